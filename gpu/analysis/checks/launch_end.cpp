// unsupported, timeout, device-assert and a full stack: kernels that cannot run, or do not run to their end.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/analysis/checks/checks.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {

namespace {

std::optional<MarkRecord> deepest_call(const LaunchContext& launch) {
  const std::vector<MarkRecord> calls = launch.marks_of(MarkKind::deep_stack);
  const auto limit_bytes = static_cast<uint64_t>(launch.launch.stack_limit_bytes);
  if (calls.empty() || limit_bytes == 0) return std::nullopt;
  const MarkRecord deepest = std::ranges::max(calls, {}, &MarkRecord::highest_value);
  return deepest.highest_value > limit_bytes ? std::optional(deepest) : std::nullopt;
}

void explain_stop(const LaunchContext& launch, Finding& finding) {
  const LaunchRecord& record = launch.record;
  finding.message = fmt::format("{} was still running {}", record.kernel->display_name, stop_text());
  finding.explanation = time_spent_text(launch.control);
  if (record.stalled_seconds > launch.control.account().seconds / 2) {
    finding.first = fmt::format("one block had been running for {:.1f} s, so a loop may never end",
                                record.stalled_seconds);
    finding.hint = "check that each loop's condition can become false, or allow more time\n--timeout SECONDS";
  } else {
    finding.first = fmt::format("about {:.0f}% of its {} had run", 100 * launch.control.progress(),
                                counted(record.shape.block_count(), "block"));
    finding.hint = "try a smaller size or fewer rounds, or allow more time\n--timeout SECONDS";
  }
}

}  // namespace

void check_stack(LaunchContext& launch) {
  const std::optional<MarkRecord> call = deepest_call(launch);
  if (!call) return;
  Finding finding = launch.kernel_finding(Code::out_of_bounds, launch.mark(call->mark).path);
  finding.message = fmt::format("the recursion overflows the stack of {}",
                                counted(launch.launch.stack_limit_bytes, "byte"));
  if (launch.record.end == LaunchEnd::finished) {
    finding.explanation = fmt::format(
        "its variables and return addresses alone take {} bytes, and a GPU saves registers there too",
        call->highest_value);
  } else {
    finding.explanation = "it goes on for thousands of calls, and may never end";
  }
  finding.hint =
      "check that the recursion ends; turn it into a loop, or raise cudaLimitStackSize with "
      "cudaDeviceSetLimit";
  launch.step.raise(std::move(finding));
}

StepStatus check_supported(const StepContext& step, const KernelInfo& kernel) {
  for (const UnsupportedFeature& feature : kernel.unsupported) {
    Finding finding = finding_at(Code::unsupported, feature.path.empty() ? step.path : feature.path);
    relate(finding, step.path, "launched here");
    finding.message =
        fmt::format("{} uses {}, which Stridescope cannot run", kernel.display_name, feature.what);
    finding.explanation = "this is a limit of the tool and says nothing about the program; the run ends here";
    step.raise(std::move(finding));
    step.run_state.cut_short = true;
  }
  return kernel.unsupported.empty() ? StepStatus::done : StepStatus::abandoned;
}

void check_endless_waits(LaunchContext& launch) {
  const std::vector<MarkRecord> waits = launch.marks_of(MarkKind::waits_for_good);
  if (waits.empty()) return;
  Finding finding = launch.mark_finding(Code::barrier_divergence, waits.front());
  for (const MarkRecord& other : waits)
    relate(finding, launch.mark(other.mark).path, "other threads wait here");
  finding.message = "threads wait at this barrier for good, so the kernel never ends";
  finding.explanation =
      "no thread of the block will arrive any more: the barrier expects more arrivals or bytes than come, or "
      "the wait is for another phase";
  finding.hint =
      "make its count that of the threads that arrive, and the expected bytes those that are copied; flip "
      "the parity after each phase";
  if (!launch.mistakes.empty()) finding.follows = launch.mistakes.front().id;
  launch.note_mistake_in_all(launch.step.raise(std::move(finding)));
}

void check_launch_end(LaunchContext& launch) {
  const LaunchRecord& record = launch.record;
  if (record.end == LaunchEnd::finished) return;
  launch.step.run_state.cut_short = true;
  const bool is_explained = record.end == LaunchEnd::deadlock
                                ? launch.mistake_in({Space::generic}).has_value()
                                : record.end == LaunchEnd::stack_overflow && deepest_call(launch).has_value();
  if (is_explained) return;
  const std::string& name = record.kernel->display_name;
  Finding finding =
      launch.kernel_finding(record.end >= LaunchEnd::stack_overflow ? Code::unsupported : Code::timeout, {});
  if (record.end == LaunchEnd::stopped) {
    explain_stop(launch, finding);
  } else if (record.end == LaunchEnd::heap_full) {
    finding.message = fmt::format(
        "{} and the kernels before it allocate over 40 MiB more in all than the heap's limit", name);
    finding.explanation = "Stridescope does not reuse what a kernel frees";
  } else if (record.end == LaunchEnd::deadlock) {
    finding.message = fmt::format("{} never ends: threads of a block wait for each other", name);
    finding.hint = "have every thread that a barrier or a warp's mask names arrive there";
  } else {
    finding.message = fmt::format("calls in {} nest more deeply than the stack allows", name);
    finding.hint = "check that the recursion ends, or turn it into a loop";
  }
  launch.step.raise(std::move(finding));
}

void check_asserts(LaunchContext& launch) {
  const LaunchRecord& record = launch.record;
  for (const StopRecord& stop : record.stops) {
    Finding finding =
        launch.kernel_finding(Code::device_assert, record.kernel->stops[static_cast<size_t>(stop.stop)]);
    const std::string threads = counted(stop.count, "thread");
    finding.message = stop.is_assert
                          ? fmt::format("assert({}) fails in {}", stop.condition, threads)
                          : fmt::format("{} {} a trap", threads, agreeing(stop.count, "reaches", "reach"));
    finding.count = stop.count;
    finding.first_thread = record.shape.place_of(stop.first_thread);
    finding.first = thread_text(record.shape, *finding.first_thread);
    finding.explanation = "on a GPU this ends the kernel, and every later call fails";
    if (!stop.is_assert && record.kernel->waits_for_grid && launch.launch.grid_workspace == 0)
      finding.hint = "grid.sync() traps unless the kernel is launched with cudaLaunchCooperativeKernel";
    launch.note_mistake_in_all(launch.step.raise(std::move(finding)));
  }
}

}  // namespace stridescope::analysis
