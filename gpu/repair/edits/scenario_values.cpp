// Mistakes that stand in a scenario's own tables, and not in its code.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/model/wording.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/launch_changes.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

std::vector<Formula> formulas_of(Index3 extent) {
  std::vector<Formula> formulas;
  const std::string sizes = extent_text(extent);
  for (const std::string_view size : split(sizes, 'x')) formulas.push_back({std::string(size)});
  return formulas;
}

void mend_launch(const Scene& scene, Proposals& proposals) {
  const auto propose = [&](const std::string& summary, const std::function<void(LaunchSpec&)>& change,
                           int rank) {
    proposals.push_back(
        {summary,
         change_scenario(scene,
                         [&](Scenario& scenario) { change(scenario.launches.at(scene.launched->number)); }),
         rank});
  };
  const LaunchSpec& spec = scene.scenario->launches.at(scene.launched->number);
  const Facts& facts = scene.finding.facts;
  if (scene.has(Cause::launch_arguments_swapped) && spec.cover.empty())
    propose(
        "exchange the grid and the block", [](LaunchSpec& launch) { std::swap(launch.grid, launch.block); },
        0);
  if (facts.due_shape && facts.due_shape->block != scene.shape().block &&
      (scene.has(Cause::unused_axis) ? facts.due_shape->block.x == scene.shape().block.x
                                     : !spec.cover.empty()))
    propose(
        "make the block " + extent_text(facts.due_shape->block),
        [&](LaunchSpec& launch) { launch.block = formulas_of(facts.due_shape->block); }, 1);
  if (scene.buffer != nullptr &&
      (scene.has(Cause::grid_too_small) || (scene.has(Cause::axes_swapped) && facts.due_shape))) {
    propose(
        fmt::format("let the grid cover `{}`", scene.buffer->name),
        [&](LaunchSpec& launch) {
          launch.grid.clear();
          launch.cover = scene.buffer->name;
        },
        1);
  }
  if (!facts.misfit) return;
  if (scene.buffer == nullptr && scene.has(Cause::size_in_elements) && spec.shared) {
    const std::string bytes = fmt::format("{} * {}", as_operand(spec.shared->text, "*"),
                                          facts.misfit->due_bytes / facts.misfit->taken_bytes);
    propose("give the shared size in bytes", [&](LaunchSpec& launch) { launch.shared = {bytes}; }, 0);
  }
  for (size_t n = 0; scene.buffer != nullptr && scene.kernel != nullptr &&
                     n < std::min(spec.args.size(), scene.kernel->arguments().size());
       ++n) {
    const Node* parameter = scene.kernel->argument(n);
    const std::string pitch = scene.buffer->name + ".pitch";
    if (role_of_name(std::string(parameter->word)) == ParameterRole::pitch &&
        scene.values.of({parameter}) == facts.misfit->taken_bytes)
      propose(
          fmt::format("pass `{}` as `{}`", pitch, parameter->word),
          [&](LaunchSpec& launch) { launch.args[n].value.text = pitch; }, 0);
  }
}

}  // namespace

void mend_scenario(const Scene& scene, Proposals& proposals) {
  if (scene.scenario == nullptr) return;
  if (scene.launched) mend_launch(scene, proposals);
  if (!scene.has(Cause::flat_copy) || scene.own == nullptr) return;
  proposals.push_back({"copy it by rows", change_scenario(scene, [&](Scenario& scenario) {
                         for (BufferSpec& buffer : scenario.buffers) {
                           if (buffer.name == scene.finding.buffer)
                             (scene.own->to.buffer != no_buffer ? buffer.upload_flat : buffer.download_flat) =
                                 false;
                         }
                       })});
}

}  // namespace stridescope::repair
