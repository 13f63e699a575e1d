#include "gpu/debugger/debugger.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "gpu/base/text.h"
#include "gpu/capture/capture.h"
#include "gpu/cpu/cpu_engine.h"
#include "gpu/cuda/cuda_engine.h"
#include "gpu/debugger/queries/removed_accesses.h"
#include "gpu/debugger/queries/traces.h"
#include "gpu/debugger/queries/transfer_map.h"
#include "gpu/debugger/queries/values.h"
#include "gpu/debugger/recording/execute_step.h"
#include "gpu/debugger/recording/play_input.h"
#include "gpu/debugger/recording/seekable_engine.h"
#include "gpu/debugger/stepping/stepper.h"

namespace stridescope {
namespace {

std::unique_ptr<Engine> make_engine(EngineChoice choice, const Limits& limits) {
  const bool on_gpu =
      choice == EngineChoice::cuda || (choice == EngineChoice::automatic && cuda_status().usable);
  return on_gpu ? make_cuda_engine(limits) : make_cpu_engine(limits);
}

Layout layout_of_view(const Buffer& buffer, const BufferView& view) {
  const int64_t element_bytes = view.type.size_bytes();
  const bool pitched = buffer.kind == BufferKind::pitched;
  const int64_t run_bytes = pitched ? buffer.layout.row_bytes() : buffer.size_bytes;
  if (element_bytes <= 0 || run_bytes < element_bytes || run_bytes % element_bytes != 0) {
    throw UserError(fmt::format("the {} bytes of {}{} do not divide into elements of {} bytes", run_bytes,
                                pitched ? "a row of " : "", buffer.name, element_bytes));
  }
  const int64_t count = run_bytes / element_bytes;
  if (pitched) {
    return Layout::pitched(element_bytes, {count, buffer.layout.extent.y, buffer.layout.extent.z},
                           buffer.layout.pitch_bytes());
  }
  const int64_t width = view.row_elements > 0 ? std::min(view.row_elements, count) : count;
  return Layout::dense(element_bytes, {width, ceil_div(count, width), 1});
}

TileRequest request_for_piece(const Run& run, BufferId buffer, ByteRange piece) {
  return {.buffer = buffer,
          .view = Layout::flat({0, run.buffer(buffer).size_bytes}),
          .first = {piece.offset_bytes, 0, 0},
          .step = {std::max<int64_t>(piece.size_bytes, 1), 1, 1},
          .samples = {1, 1, 1}};
}

}  // namespace

struct Debugger::State {
  SeekableEngine seekable;
  ScenarioPlayer player;
  Stepper stepper;
  std::shared_ptr<const Run> selected;

  State(std::unique_ptr<Engine> engine, const Limits& limits, bool prefers_room)
      : seekable(std::move(engine), limits, prefers_room) {}

  [[nodiscard]] const Run& run() const {
    if (!selected) throw std::logic_error("there is no run to ask about");
    return *selected;
  }

  std::shared_ptr<const Run> adopt(std::shared_ptr<const Run> made) {
    if (made) selected = made;
    return made;
  }

  // Calls answer() with memory at the step, on the CPU engine if the GPU fails meanwhile.
  template <class Answer>
  auto at(size_t step, RunControl& control, const Answer& answer, MapDetail detail = MapDetail::touches) {
    if (step >= run().steps.size()) throw std::out_of_range("the run has no such step");
    try {
      seekable.seek(run(), step, detail, control);
      return answer();
    } catch (const EngineLost& error) {
      seekable.fall_back(error);
      seekable.seek(run(), step, detail, control);
      return answer();
    }
  }

  template <class Answer>
  auto at_launch(size_t step, RunControl& control, const Answer& answer,
                 MapDetail detail = MapDetail::touches) {
    const auto launch = launch_at(run(), step);
    if (launch == nullptr || !launch->ran)
      throw UserError(run().steps.at(step).where, "no kernel ran at this step");
    return at(
        step, control,
        [&] { return answer(LaunchInEngine{seekable.engine(), run(), launch->record, control}); }, detail);
  }
};

Debugger::Debugger(EngineChoice choice, const Limits& limits)
    : state_(
          std::make_unique<State>(make_engine(choice, limits), limits, choice == EngineChoice::automatic)) {}

Debugger::Debugger(std::unique_ptr<Engine> engine, const Limits& limits)
    : state_(std::make_unique<State>(std::move(engine), limits, false)) {}

Debugger::~Debugger() = default;

const Engine& Debugger::engine() const { return state_->seekable.engine(); }

std::shared_ptr<const Run> Debugger::run(const Input& input, const RunOptions& options, RunControl& control) {
  try {
    const std::shared_ptr<Run> made = play_input(state_->seekable, state_->player, input, options, control);
    if (made && options.lists_removed_accesses && made->verdict != Verdict::none)
      std::ranges::move(as_unchecked(find_removed_accesses(*made, state_->seekable.limits().jobs, control)),
                        std::back_inserter(made->unchecked));
    return state_->adopt(made);
  } catch (const UserError&) {
    if (control.cancelled()) return nullptr;
    throw;
  }
}

int64_t Debugger::evaluate(const Formula& formula, size_t launch) const {
  return state_->player.evaluate(formula, launch);
}

void Debugger::select(std::shared_ptr<const Run> run) { state_->selected = std::move(run); }

std::shared_ptr<const Run> Debugger::relaunch(const ShapeOverride& shape, RunControl& control) {
  return play_again({.shape = shape}, control);
}

std::shared_ptr<const Run> Debugger::declare_view(const std::string& text, RunControl& control) {
  const std::shared_ptr<const Run> before = state_->selected;
  auto made = play_again({.views = {text}}, control);
  if (made && std::ranges::any_of(made->unchecked, [&](const Unchecked& part) {
        return contains(part.what, "`" + text + "`");
      })) {
    select(before);
    throw UserError(fmt::format("the view `{}` has a name that is none of the kernel's parameters", text));
  }
  return made;
}

std::shared_ptr<const Run> Debugger::play_again(const Amendments& amendments, RunControl& control) {
  const std::vector<BufferView> views = state_->run().views;
  auto made = state_->adopt(play_amended(state_->seekable, state_->run(), amendments, control));
  for (const BufferView& view : views) {
    if (made && view.buffer < std::ssize(made->buffers)) made = change_view(view, control);
  }
  return made;
}

std::shared_ptr<const Run> Debugger::change_view(const BufferView& view, RunControl& control) {
  auto changed = std::make_shared<Run>(state_->run());
  Buffer& buffer = changed->buffers.at(static_cast<size_t>(view.buffer));
  const bool same_elements = view.type.size_bytes() == buffer.layout.element_bytes;
  buffer.layout = layout_of_view(buffer, view);
  buffer.type = view.type;
  std::erase_if(changed->views, [&](const BufferView& old) { return old.buffer == view.buffer; });
  changed->views.push_back(view);
  try {
    for (LaunchSummary launch : same_elements ? LaunchList{} : std::exchange(changed->launches, {})) {
      const auto touched = std::ranges::find(launch.touched, buffer.id, &TouchedBuffer::buffer);
      if (touched != launch.touched.end()) {
        touched->elements = state_->at(launch.step, control,
                                       [&] { return engine().count_elements(buffer.id, buffer.layout); });
      }
      changed->launches.push_back(std::move(launch));
    }
  } catch (const Interrupted&) {
    if (control.cancelled()) return nullptr;
    throw;
  }
  return state_->adopt(changed);
}

void Debugger::save_capture(const std::string& path) const {
  const Recording& recording = *state_->run().recording;
  write_capture(path, recording.origin, recording.timeline);
}

Step Debugger::step(size_t step) const { return state_->run().recording->timeline.outline(step); }

Tile Debugger::tile(size_t step, const TileRequest& request, RunControl& control) {
  const Run& run = state_->run();
  const auto launch = launch_at(run, step);
  if (launch == nullptr || !launch->ran) return transfer_tile(run, step, request);
  return state_->at(
      step, control,
      [&] {
        return is_live(engine(), request.buffer) ? engine().tile(request) : transfer_tile(run, step, request);
      },
      MapDetail::threads);
}

ElementDetail Debugger::inspect(size_t step, BufferId buffer, ByteRange piece, RunControl& control) {
  ElementDetail detail;
  if (piece.offset_bytes < 0) return detail;
  detail.cell = tile(step, request_for_piece(state_->run(), buffer, piece), control).samples().front();
  detail.value = state_->at(step, control, [&] { return value_of_piece(state_->seekable, buffer, piece); });
  return detail;
}

Bytes Debugger::contents(size_t step, BufferId buffer, RunControl& control) {
  return state_->at(step, control,
                    [&] { return packed_contents(state_->seekable.engine(), state_->run().buffer(buffer)); });
}

TileValues Debugger::values(size_t step, const TileRequest& request, RunControl& control) {
  return state_->at(step, control, [&] { return values_of_tile(state_->seekable, state_->run(), request); });
}

History Debugger::history(BufferId buffer, ByteRange piece, size_t most, RunControl& control) {
  const Run& run = state_->run();
  const auto value_after = [&](size_t step) {
    return state_->at(step, control, [&] { return value_of_piece(state_->seekable, buffer, piece); });
  };
  History history;
  for (size_t step = 0; step < run.steps.size() && !history.cut_short; ++step) {
    const StepSummary summary = run.steps[step];
    const size_t room = most - history.entries.size();
    if (summary.refused) continue;
    if (const auto launch = launch_at(run, step)) {
      if (std::ranges::count(launch->record.buffers, buffer, &BufferUse::buffer) == 0) continue;
      Trace trace = trace_bytes(step, buffer, piece, room, control);
      for (TracedAccess& access : trace.accesses)
        history.entries.push_back({.step = step, .access = access, .op = access.op});
      history.cut_short = trace.cut_short;
    } else if (is_transfer(summary.kind)) {
      const Cell cell = transfer_tile(run, step, request_for_piece(run, buffer, piece)).on_host.front();
      history.cut_short = cell.touched() && room == 0;
      if (!cell.touched() || room == 0) continue;
      history.entries.push_back({step, std::nullopt, cell.written() ? AccessOp::store : AccessOp::load,
                                 value_after(step - 1), value_after(step)});
    }
  }
  return history;
}

Trace Debugger::trace_thread(size_t step, ThreadId thread, size_t most, RunControl& control) {
  return state_->at_launch(
      step, control, [&](const LaunchInEngine& launch) { return trace_of_thread(launch, thread, most); });
}

Trace Debugger::trace_bytes(size_t step, BufferId buffer, ByteRange piece, size_t most, RunControl& control) {
  return state_->at_launch(
      step, control,
      [&](const LaunchInEngine& launch) { return trace_of_bytes(launch, buffer, piece, most); },
      MapDetail::threads);
}

std::vector<ThreadState> Debugger::thread_states(size_t step, const std::vector<int64_t>& blocks,
                                                 RunControl& control) {
  return state_->at_launch(step, control,
                           [&](const LaunchInEngine& launch) { return states_of_threads(launch, blocks); });
}

std::optional<WarpRequest> Debugger::warp_request(size_t step, const Access& access, RunControl& control) {
  return state_->at_launch(step, control,
                           [&](const LaunchInEngine& launch) { return request_of_access(launch, access); });
}

SharedLayout Debugger::shared_layout(size_t step, int64_t block, int32_t array, RunControl& control) {
  return state_->at_launch(step, control, [&](const LaunchInEngine& launch) {
    return layout_of_shared_array(launch, block, array);
  });
}

LineTrace Debugger::trace_lines(size_t step, ThreadId thread, size_t most, RunControl& control) {
  return state_->at_launch(step, control, [&](const LaunchInEngine& launch) {
    return state_->stepper.trace(launch, step, thread, most);
  });
}

VariablesByThread Debugger::variables(size_t step, const VariablesQuestion& question, RunControl& control) {
  return state_->at_launch(step, control, [&](const LaunchInEngine& launch) {
    return state_->stepper.variables(launch, step, question);
  });
}

void Debugger::observe(size_t step, const BlockSelection& blocks, Observer& observer, RunControl& control) {
  state_->at_launch(step, control,
                    [&](const LaunchInEngine& launch) { launch.engine.rerun(blocks, observer, control); });
}

}  // namespace stridescope
