#include "gpu/repair/edits/launch_changes.h"

#include <algorithm>

#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

const Buffer* buffer_passed_as(const Scene& scene, const Call& launch, const Lead& parameter) {
  for (const PassedPointer& pointer : scene.pointers_of(launch)) {
    if (pointer.parameter.node == parameter.node && pointer.parameter.members == parameter.members &&
        pointer.buffer != no_buffer)
      return &scene.run.buffer(pointer.buffer);
  }
  return nullptr;
}

Splices add_arguments(const Scene& scene, const NewParameter& parameter, const Lead& pointer) {
  Splices splices;
  for (const Node* launch : scene.tree.calls_of(*scene.kernel)) {
    const auto call =
        std::ranges::find(scene.read.calls, launch, [](const Call& each) { return each.call.node; });
    const Buffer* buffer = call != scene.read.calls.end() ? buffer_passed_as(scene, *call, pointer) : nullptr;
    const std::optional<std::string> argument =
        buffer != nullptr ? parameter.argument(*buffer, call->call) : std::nullopt;
    if (!argument) return {};
    splices.push_back(append_argument(*launch, *argument));
  }
  return splices;
}

Splices add_formulas(const Scene& scene, const NewParameter& parameter, const Lead& pointer) {
  return change_scenario(scene, [&](Scenario& scenario) {
    for (const Call& call : scene.read.calls) {
      const Buffer* buffer = call.as<Launch>() != nullptr ? buffer_passed_as(scene, call, pointer) : nullptr;
      if (buffer != nullptr)
        scenario.launches.at(launch_at(scene.run, call.index)->number)
            .args.push_back({{buffer->name + parameter.formula}});
    }
  });
}

}  // namespace

Splices change_scenario(const Scene& scene, const std::function<void(Scenario&)>& change) {
  if (scene.scenario == nullptr || scene.scenario->text.empty()) return {};
  Scenario changed = *scene.scenario;
  change(changed);
  const std::string& before = scene.scenario->text;
  const std::string after = scenario_text({changed});
  const auto same_start = std::ranges::mismatch(before, after).in1 - before.begin();
  const auto same_end =
      std::mismatch(before.rbegin(), before.rend() - same_start, after.rbegin(), after.rend() - same_start)
          .first -
      before.rbegin();
  if (before == after) return {};
  return {{scene.scenario->path,
           static_cast<size_t>(same_start),
           before.size() - static_cast<size_t>(same_end),
           {after.begin() + same_start, after.end() - same_end}}};
}

Splices add_parameter(const Scene& scene, const NewParameter& parameter) {
  const std::vector<PassedPointer> pointers = scene.pointers_of(*scene.launch);
  const auto own = std::ranges::find(pointers, scene.finding.buffer_id, &PassedPointer::buffer);
  if (own == pointers.end() || own->buffer == no_buffer) return {};
  Splices splices =
      (scene.scenario != nullptr ? add_formulas : add_arguments)(scene, parameter, own->parameter);
  for (const Node* function : splices.empty() ? Nodes() : scene.tree.all(Kind::function)) {
    if (function->word == scene.kernel->word &&
        function->arguments().size() == scene.kernel->arguments().size())
      splices.push_back(append_argument(*function, parameter.type + " " + parameter.name));
  }
  return splices;
}

}  // namespace stridescope::repair
