#include "gpu/program/run_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <unordered_map>

#include "gpu/base/transformed.h"
#include "gpu/model/wording.h"
#include "gpu/program/build/build.h"
#include "gpu/program/build/prebuilt.h"
#include "gpu/program/cudart/calls.h"
#include "gpu/program/cudart/capturing.h"
#include "gpu/program/cudart/device_facts.h"
#include "gpu/program/opencl/state.h"
#include "gpu/toolchain/unsupported.h"

namespace stridescope {
namespace program {
namespace {

using CallTable = std::unordered_map<std::string_view, CallEntry>;

CallTable make_call_table() {
  CallTable table;
  for (const auto& calls :
       {allocation_calls,    array_calls,        array_copy_calls,  blas_handle_calls, blas_product_calls,
        blas_sum_calls,      copy_calls,         crash_calls,       device_calls,      graph_building_calls,
        graph_capture_calls, graph_launch_calls, host_access_calls, kernel_calls,      object_calls,
        pointer_calls,       random_calls,       stream_calls,      tensor_map_calls,  texture_calls,
        opencl::calls}) {
    for (const CallEntry& call : calls()) table.emplace(call.name, call);
  }
  return table;
}

int answer_call(Device& device, const CallTable& table) {
  CallContext& context = device.context;
  const auto found = table.find(context.call_name());
  if (found == table.end()) {
    context.report(unsupported_call(context.call_name()));
    throw RunAbandoned();
  }
  if (context.process().call().from_forked_process != 0 && context.call_name().starts_with("cuda"))
    context.give_up_on(
        fmt::format("{} is called in a forked process, which is not supported", context.call_name()));
  try {
    if (found->second.needs_device) context.fail_on_sticky_error();
    check_call_suits_captures(device);
    found->second.answer(device, context.process().call().arguments);
    return cudaSuccess;
  } catch (const CallFailed& failure) {
    return failure.error();
  }
}

// Returns once the program has ended, and whether we ended it for a reason already reported.
std::pair<ProcessResult, bool> serve_calls(Device& device) {
  const CallTable table = make_call_table();
  CallContext& context = device.context;
  try {
    for (;;) {
      context.await_call();
      const int error = answer_call(device, table);
      device.mirrors.guard_busy_bytes();
      context.finish_call(error);
    }
  } catch (const RunOver&) {
    return {context.process().finish(), false};
  } catch (const RunAbandoned&) {
    return {context.process().stop(), true};
  }
}

Finding timeout_finding(std::string_view what, double seconds, std::string hint) {
  if (was_interrupted()) return {.code = Code::timeout, .message = fmt::format("{} was interrupted", what)};
  return {.code = Code::timeout,
          .message = fmt::format("{} was stopped at the time limit of {:g} s", what, seconds),
          .hint = std::move(hint)};
}

void report_timeout(CallContext& context, const ProgramRequest& request, const ProgramFacts& facts,
                    StepSink& sink, const RunControl& control) {
  const double silent_seconds = context.seconds_since_last_call();
  const bool is_stuck = silent_seconds > control.account().seconds / 2;
  Finding finding = timeout_finding(
      "the program", request.timeout_seconds,
      is_stuck ? "look for an endless loop or a wait for input in the host code, or raise --timeout"
               : "it was still making calls: give it fewer rounds, or raise --timeout");
  finding.explanation = time_spent_text(control);
  finding.where = innermost(context.stack().path());
  if (finding.where.line != 0) {
    finding.first =
        fmt::format("its last CUDA call was this {}, {:.1f} s before", context.call_name(), silent_seconds);
  } else {
    finding.where = {facts.name};
  }
  sink.apply({Report{std::move(finding)}, {}});
}

std::string death_in_words(int signal, const std::optional<Crash>& crash) {
  const char* abbreviation = sigabbrev_np(signal);
  std::string text = abbreviation == nullptr ? fmt::format("The program was ended by signal {}", signal)
                                             : fmt::format("The program was ended by SIG{}", abbreviation);
  if (crash && crash->signal == signal) {
    if (crash->where.line != 0) text += " at " + location_text(crash->where);
    if (!crash->detail.empty()) text += ": " + crash->detail;
  }
  return text + ".";
}

void remark_on_end(Device& device, const ProcessResult& end) {
  CallContext& context = device.context;
  if (end.end == ProcessEnd::signalled) context.remark(death_in_words(end.signal, device.crash));
  if (end.output_cut) context.remark("The program's output was too long to keep, and is cut short.");
  if (end.end != ProcessEnd::exited) return;
  if (device.launch_count == 0)
    context.remark("The program launched no kernel, so only its calls were checked.");
  if (context.holds_output() && !device.opencl->is_used) {
    context.remark(
        "What the last kernels printed is lost, as on a GPU, because the program ends without waiting for "
        "them. "
        "Call cudaDeviceSynchronize() before it does.");
  }
}

// A run that we never saw into must not pass for a clean one.
std::optional<Finding> nothing_checked(const Device& device, const ProcessResult& end) {
  if (!device.program.is_prebuilt || end.end == ProcessEnd::stopped || device.uses_cuda ||
      device.opencl->is_used)
    return std::nullopt;
  Finding finding{.code = Code::unsupported, .where = {device.program.name}};
  if (device.takeover.has_started()) {
    finding.message =
        "this executable and its libraries use neither the CUDA runtime nor OpenCL, so nothing was checked";
    finding.hint = "name the CUDA program itself, and not one that starts it";
  } else {
    finding.message = "this executable did not start with the stand-in runtime, so nothing was checked";
    finding.explanation = shortened(trimmed(end.standard_error), 300);
    finding.hint =
        "give the folder of a missing library with -L; an executable linked with -static needs linking "
        "without";
  }
  return finding;
}

Command command_to_run(const ProgramRequest& request, const BuiltProgram& built, const ProgramFacts& facts,
                       const Toolkit& toolkit) {
  Command command{.arguments = {facts.executable},
                  .working_directory = request.program.directory,
                  .standard_input = request.program.standard_input.value_or(""),
                  .inherit_input = request.inherit_input && !request.program.standard_input};
  command.arguments.insert(command.arguments.end(), request.program.args.begin(), request.program.args.end());
  if (facts.is_prebuilt) command.environment = preloading_environment(built, facts.stand_in_path, toolkit);
  command.environment.insert(
      command.environment.end(),
      {fmt::format("{}=1", protocol::channel_variable),
       fmt::format("{}={}/libcudart.so.{}", protocol::cudart_variable, toolkit.library_dir, toolkit.major)});
  return built.sandbox ? built.sandbox->confine(std::move(command)) : command;
}

ProgramSources::Permission permission_to_read(const BuiltProgram& built) {
  if (!built.has_prebuilt_parts) return {};
  return [&built](const std::string& path) { return !built.sandbox || built.sandbox->shares(path); };
}

void run_built(const ProgramRequest& request, const BuiltProgram& built, const ProgramFacts& facts,
               const Toolkit& toolkit, StepSink& sink, RunControl& control, ProgramResult& result) {
  control.limit_time(request.timeout_seconds);
  HostProcess process(command_to_run(request, built, facts, toolkit), control);
  ProgramSources sources(built.sources, permission_to_read(built));
  DebugInfo debug_info(sources);
  CallContext context(process, debug_info, sink);
  ToolkitTypes toolkit_types(toolkit, control);
  Device device(context, sources, facts, toolkit_types);
  if (built.settings.names_architecture)
    device.shared_opt_in_bytes = shared_opt_in_bytes_of(facts.architecture);
  device.runtime_version = toolkit.major * 1000 + toolkit.minor * 10;

  opencl::State opencl_state{request, built.sandbox ? &*built.sandbox : nullptr, control};
  device.opencl = &opencl_state;

  auto [end, abandoned] = serve_calls(device);
  if (end.succeeded()) opencl::check_at_end(device);
  if (opencl_state.is_used) result.dialect = Dialect::opencl;
  result.built_while_running = std::move(opencl_state.as_written);
  if (end.end == ProcessEnd::stopped && !abandoned && !control.cancelled())
    report_timeout(context, request, facts, sink, control);
  // A sandbox passes a signal on as an exit status.
  if (device.crash && end.exit_status == 128 + device.crash->signal) {
    end.end = ProcessEnd::signalled;
    end.signal = device.crash->signal;
  }
  if (std::optional<Finding> finding = nothing_checked(device, end)) {
    sink.apply({Report{std::move(*finding)}, {}});
  } else {
    remark_on_end(device, end);
  }
  result.sources = sources.all();
  result.outcome = {end.exit_status, std::move(end.standard_output), std::move(end.standard_error)};
  result.remarks.insert(result.remarks.end(), context.remarks().begin(), context.remarks().end());
}

ProgramResult run_executable(const std::string& path, const ProgramRequest& request, const Toolkit& toolkit,
                             StepSink& sink, RunControl& control) {
  ScratchFolder folder;
  const BuiltProgram built = take_prebuilt(path, request, toolkit, folder, control);
  ProgramResult result{.can_be_built_as_written = false, .remarks = built.remarks};
  run_built(request, built,
            {.executable = absolute_path(path),
             .name = path,
             .stand_in_path = install_stand_in(folder),
             .is_prebuilt = true,
             .architecture = built.settings.architecture},
            toolkit, sink, control, result);
  std::ranges::move(newer_sources(path, result.sources), std::back_inserter(result.remarks));
  return result;
}

}  // namespace
}  // namespace program

ProgramResult run_program(const ProgramRequest& request, StepSink& sink, RunControl& control) {
  const Toolkit toolkit = require_toolkit();
  if (const std::optional<std::string> executable = executable_of(request.program))
    return program::run_executable(*executable, request, toolkit, sink, control);
  ScratchFolder folder;
  const double build_seconds = std::max(request.timeout_seconds, Limits{}.timeout_seconds);
  control.limit_time(build_seconds);
  program::BuiltProgram built =
      program::build_program(program::make_recipe(request), toolkit, folder, control);
  ProgramResult result{.can_be_built_as_written = !built.settings.as_written,
                       .sources = built.sources,
                       .remarks = built.remarks};
  if (control.cancelled()) return result;
  if (built.products.empty() && built.errors.empty()) {
    built.errors.push_back(program::timeout_finding("the compiler", build_seconds, "raise --timeout"));
    if (!built.sources.empty()) built.errors.back().where = {built.sources.front().name};
  }
  for (const Finding& error : built.errors) sink.apply({Report{error}, {error.where}});
  if (!built.errors.empty()) return result;
  program::run_built(request, built,
                     {.executable = program::install(built, folder),
                      .name = built.sources.front().name,
                      .stand_in_path = program::install_stand_in(folder),
                      .architecture = built.settings.architecture},
                     toolkit, sink, control, result);
  return result;
}

std::vector<LoadModule> device_code_as_written(const ProgramRequest& request, const RunControl& control) {
  program::Recipe recipe = program::make_recipe(request);
  recipe.device_code_only = recipe.settings.as_written = true;
  std::erase_if(recipe.units, [](const program::Unit& unit) { return unit.extension != ".cu"; });
  if (recipe.units.empty()) return {};
  ScratchFolder folder;
  const program::BuiltProgram built = program::build_program(recipe, require_toolkit(), folder, control);
  if (built.settings.relocatable) return {{built.products, built.sources}};
  return transformed(built.products,
                     [&](const std::string& unit) { return LoadModule{{unit}, built.sources}; });
}

}  // namespace stridescope
