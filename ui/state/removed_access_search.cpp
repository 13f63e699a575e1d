#include "ui/state/removed_access_search.h"

#include "gpu/base/transformed.h"

namespace stridescope::ui {

void RemovedAccessSearch::follow(const std::shared_ptr<const Run>& run) {
  if (worker_) worker_->deliver();
  const auto kernels = transformed(run->first_launches, [](const auto& entry) { return entry.first; });
  if (!run->compile_as_written || kernels == kernels_) return;
  kernels_ = kernels;
  if (!worker_) worker_ = std::make_unique<BackgroundDebugger>(EngineChoice::cpu, Limits{.jobs = 1}, wake_);
  worker_->ask(
      run_request, nullptr,
      [run](Debugger& /*debugger*/, RunControl& control) { return find_removed_accesses(*run, 1, control); },
      [this](RemovedAccesses removed) { removed_ = std::move(removed); });
}

std::set<SourceLine> RemovedAccessSearch::of(const LaunchSummary& launch) const {
  const auto found = removed_.find(launch.record.kernel);
  return found != removed_.end() && found->second ? *found->second : std::set<SourceLine>();
}

std::vector<Unchecked> RemovedAccessSearch::unchecked_in(const Run& run) const {
  RemovedAccesses current = removed_;
  std::erase_if(current, [&](const auto& entry) { return !run.first_launches.contains(entry.first); });
  std::vector<Unchecked> all = run.unchecked;
  std::ranges::move(as_unchecked(current), std::back_inserter(all));
  return all;
}

}  // namespace stridescope::ui
