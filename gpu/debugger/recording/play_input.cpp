#include "gpu/debugger/recording/play_input.h"

#include <algorithm>
#include <utility>

#include "gpu/capture/capture.h"
#include "gpu/debugger/recording/run_builder.h"
#include "gpu/program/run_program.h"

namespace stridescope {
namespace {

constexpr StepSource recorded_source(const RunOrigin& origin) {
  return origin.is_program ? StepSource::recorded_program : StepSource::recorded_scenario;
}

RunOrigin origin_after_reshaping(RunOrigin origin) {
  const std::string remark =
      "A launch was run again without the host code, whose output and uploads are as recorded.";
  if (origin.is_program && std::ranges::count(origin.remarks, remark) == 0) origin.remarks.push_back(remark);
  return origin;
}

std::shared_ptr<Run> play_kernels(SeekableEngine& seekable, ScenarioPlayer& player, const Scenario& scenario,
                                  const RunOptions& options, RunControl& control) {
  RunBuilder builder(
      seekable, StepSource::scenario,
      {.views = options.views, .digests_results = options.digests_results, .launches = options.launches},
      control);

  Scenario aligned = scenario;
  if (options.align_bytes) realign(aligned, *options.align_bytes);
  PlayedScenario played = player.play(aligned, options.scenario, builder, control);
  CompileAsWritten as_written;
  if (const auto code = played.as_written)
    as_written = [code](const RunControl& /*control*/) { return std::vector{*code}; };
  return builder.finish(
      {.sources = std::move(played.sources), .remarks = std::move(played.remarks), .dialect = played.dialect},
      options.muting, as_written);
}

std::shared_ptr<Run> play_program(SeekableEngine& seekable, const Program& program, const RunOptions& options,
                                  RunControl& control) {
  ProgramRequest request{program, options.scenario.compiler, options.inherit_input,
                         seekable.limits().timeout_seconds};
  if (!options.program_arguments.empty()) request.program.args = options.program_arguments;
  RunBuilder builder(seekable, StepSource::program,
                     {options.scenario.shape, options.views, options.digests_results, options.launches},
                     control);
  ProgramResult result = run_program(request, builder, control);
  RunOrigin origin{.program = std::move(result.outcome),
                   .sources = std::move(result.sources),
                   .remarks = std::move(result.remarks),
                   .dialect = result.dialect};
  CompileAsWritten as_written;
  if (!result.built_while_running.empty())
    as_written = [code = std::move(result.built_while_running)](const RunControl& /*control*/) {
      return code;
    };
  else if (result.can_be_built_as_written)
    as_written = [request](const RunControl& compiling) {
      return device_code_as_written(request, compiling);
    };
  return builder.finish(std::move(origin), options.muting, as_written);
}

std::shared_ptr<Run> play_capture(SeekableEngine& seekable, const std::string& path,
                                  const RunOptions& options, RunControl& control) {
  const int64_t memory_bytes = seekable.limits().memory_bytes;
  CaptureReader capture(path, memory_bytes > 0 ? memory_bytes : default_memory_limit_bytes(), control);
  const RunOrigin& origin = capture.origin();
  RunBuilder builder(seekable, recorded_source(origin),
                     {.shape = options.scenario.shape, .views = options.views, .launches = options.launches},
                     control);
  capture.play(builder, control);
  Muting muting = options.muting;
  if (origin.ignores_comments) muting.obey_comments = false;
  return builder.finish(options.scenario.shape ? origin_after_reshaping(origin) : origin, muting);
}

}  // namespace

std::shared_ptr<Run> play_input(SeekableEngine& seekable, ScenarioPlayer& player, const Input& input,
                                const RunOptions& given, RunControl& control) {
  control.limit_time(seekable.limits().timeout_seconds);
  RunOptions options = given;
  options.scenario.compiler.architecture = seekable.engine().architecture();
  if (const auto* scenario = std::get_if<Scenario>(&input))
    return play_kernels(seekable, player, *scenario, options, control);
  if (!options.scenario.params.empty())
    throw UserError(
        "--set changes a scenario's parameters, and a program or a capture has none; a program takes -D");
  if (options.align_bytes)
    throw UserError("--align is for a scenario: a program gets the pitches that the device gives");
  if (const auto* program = std::get_if<Program>(&input))
    return play_program(seekable, *program, options, control);
  return play_capture(seekable, std::get<CaptureFile>(input).path, options, control);
}

std::shared_ptr<Run> play_amended(SeekableEngine& seekable, const Run& run, const Amendments& amendments,
                                  RunControl& control) {
  const Recording& recording = *run.recording;
  control.limit_time(seekable.limits().timeout_seconds);
  Amendments filtered = amendments;
  filtered.launches = recording.launches;
  RunBuilder builder(seekable, recorded_source(recording.origin), std::move(filtered), control);
  for (size_t index = 0; index < recording.timeline.size() && !control.should_stop(); ++index) {
    const Step step = recording.timeline.step(index);
    if (builder.apply(step).status == StepStatus::abandoned) break;
  }
  return builder.finish(amendments.shape ? origin_after_reshaping(recording.origin) : recording.origin,
                        recording.muting, run.compile_as_written);
}

}  // namespace stridescope
