#include "gpu/debugger/queries/removed_accesses.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/cpu/cpu_engine.h"
#include "gpu/model/wording.h"
#include "gpu/ptx/link.h"
#include "gpu/ptx/names.h"
#include "gpu/ptx/parser.h"
#include "gpu/source/device_code.h"
#include "gpu/source/opencl_text.h"

namespace stridescope {
namespace {

// The lines of each kernel, and of all device functions, that look as if they touch memory and do not.
auto lines_without_sites(const Run& run) {
  std::map<std::shared_ptr<const KernelInfo>, std::set<SourceLine>> found;
  for (const SourceFile& source : run.sources) {
    for (const AccessingFunction& function : accessing_functions(as_cuda_text(source.text))) {
      for (const auto& [kernel, launch] : run.first_launches) {
        const SourceLine& start = kernel->defined_at;
        if (function.is_kernel && (start.file != source.name || start.line < function.first_line ||
                                   start.line > function.last_line))
          continue;
        for (const int line : function.accessing_lines) found[kernel].insert({source.name, line});
      }
    }
  }
  for (auto& [kernel, lines] : found) {
    for (const Site& site : kernel->sites) {
      for (const SourceLine& line : site.path) lines.erase(line);
    }
  }
  std::erase_if(found, [](const auto& entry) { return entry.second.empty(); });
  return found;
}

// By ModuleId.
std::vector<ptx::Module> load_as_written(Engine& engine, const Run& run, const RunControl& control) try {
  std::vector<ptx::Module> modules;
  for (const LoadModule& module : run.compile_as_written(control)) {
    engine.load(module);
    modules.push_back(
        ptx::link(transformed(module.ptx, [](const std::string& unit) { return ptx::parse(unit); })));
  }
  return modules;
} catch (const UserError&) {
  return {};
}

// Only running it tells a buffer from a local variable. With no buffers, each access to one is a fault.
std::optional<std::set<SourceLine>> lines_reached(Engine& engine, const std::vector<ptx::Module>& modules,
                                                  const std::set<SourceLine>& suspects, Launch launch,
                                                  RunControl& control) try {
  constexpr double trial_seconds = 0.25;
  constexpr int64_t blocks_an_axis = 2;
  const auto same = ptx::find_kernel(modules, launch.kernel);
  if (!same) return std::nullopt;
  launch.module = static_cast<ModuleId>(same->module);
  launch.kernel = same->function->name;
  const std::shared_ptr<const KernelInfo> kernel = engine.kernel(launch.module, launch.kernel);
  const auto fits = [&](const KernelParameter& parameter) {
    return parameter.offset_bytes + parameter.size_bytes <= std::ssize(launch.arguments);
  };
  if (!kernel->unsupported.empty() || !std::ranges::all_of(kernel->parameters, fits)) return std::nullopt;
  const auto is_suspect = [&](const Site& site) { return suspects.contains(innermost(site.path)); };
  if (std::ranges::none_of(kernel->sites, is_suspect)) return std::set<SourceLine>();

  for (int64_t* blocks : {&launch.shape.grid.x, &launch.shape.grid.y, &launch.shape.grid.z})
    *blocks = std::min(*blocks, blocks_an_axis);
  control.limit_time(trial_seconds);
  const LaunchRecord trial = engine.launch(launch, control);
  std::set<SourceLine> reached;
  const auto reach = [&](SiteId site) { reached.insert(innermost(kernel->site(site).path)); };
  for (const SiteCounts& counts : trial.sites) reach(counts.site);
  for (const FaultRecord& fault : trial.faults) reach(fault.site);
  return reached;
} catch (const UserError&) {
  return std::nullopt;
}

}  // namespace

RemovedAccesses find_removed_accesses(const Run& run, int jobs, RunControl& control) {
  if (!run.compile_as_written) return {};
  auto suspects = lines_without_sites(run);
  if (suspects.empty()) return {};
  control.limit_time(Limits{}.timeout_seconds);
  const std::unique_ptr<Engine> engine = make_cpu_engine({.jobs = jobs});
  const std::vector<ptx::Module> as_written = load_as_written(*engine, run, control);
  RemovedAccesses removed;
  for (auto& [kernel, lines] : suspects) {
    const auto reached = lines_reached(*engine, as_written, lines, run.first_launches.at(kernel), control);
    std::erase_if(lines, [&](const SourceLine& line) { return reached && !reached->contains(line); });
    removed[kernel] = reached ? std::optional(lines) : std::nullopt;
  }
  return removed;
}

std::vector<Unchecked> as_unchecked(const RemovedAccesses& removed) {
  std::map<SourceLine, std::set<std::string>> kernels_by_line;
  std::set<std::pair<SourceLine, std::string>> untried;
  for (const auto& [kernel, lines] : removed) {
    const std::string name = "`" + kernel->display_name + "`";
    if (!lines) untried.emplace(kernel->defined_at, name);
    for (const SourceLine& line : lines.value_or(std::set<SourceLine>())) kernels_by_line[line].insert(name);
  }
  std::vector<Unchecked> unchecked;
  unchecked.reserve(untried.size() + kernels_by_line.size());
  for (const auto& [line, name] : untried)
    unchecked.push_back(
        {line, "whether the optimiser removed accesses in " + name, "it cannot be run as written"});
  for (const auto& [line, kernels] : kernels_by_line) {
    unchecked.push_back({line, "this line's accesses in " + list_in_words({kernels.begin(), kernels.end()}),
                         "the optimiser removed them, or merged them with another line's; --as-written "
                         "checks them as they stand"});
  }
  return unchecked;
}

}  // namespace stridescope
