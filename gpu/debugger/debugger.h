// The one API that the window, the commands and the tests drive: run an input, then ask about it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/debugger/answers.h"
#include "gpu/debugger/input.h"
#include "gpu/debugger/run.h"
#include "gpu/debugger/stepping/line_trace.h"

namespace stridescope {

struct Amendments;

enum class EngineChoice : uint8_t { automatic, cpu, cuda };

// Every call blocks; use it from one thread at a time. BackgroundDebugger keeps that off a window's thread.
class Debugger {
 public:
  // Throws UserError if the CUDA engine is asked for and does not work.
  Debugger(EngineChoice choice, const Limits& limits);
  Debugger(std::unique_ptr<Engine> engine, const Limits& limits);
  ~Debugger();

  [[nodiscard]] const Engine& engine() const;

  // Throws UserError for input that cannot be run at all. Null if it was cancelled.
  std::shared_ptr<const Run> run(const Input& input, const RunOptions& options, RunControl& control);

  // A formula of the last scenario that was run, with the block and grid of that launch. Throws UserError.
  [[nodiscard]] int64_t evaluate(const Formula& formula, size_t launch) const;

  // All that follows is about the selected run: the last one made, unless an earlier one is selected here.
  void select(std::shared_ptr<const Run> run);

  // These three make a new run from the recorded steps, with no compiler and no host code. Null if cancelled.
  std::shared_ptr<const Run> relaunch(const ShapeOverride& shape, RunControl& control);
  // As --declare-view. Throws UserError for one that cannot be read, or fits no kernel.
  std::shared_ptr<const Run> declare_view(const std::string& text, RunControl& control);
  // Throws UserError for a view that does not fit the buffer.
  std::shared_ptr<const Run> change_view(const BufferView& view, RunControl& control);

  void save_capture(const std::string& path) const;

  // `step` is into Run::steps, and memory is taken to just after that step first. May throw Interrupted.

  // The step as it was given: a copy's pitches, an allocation's host variable. Uploaded bytes are left out.
  [[nodiscard]] Step step(size_t step) const;
  // For a copy, a fill or a host write, the bytes taken show as read and where they landed as written. In
  // place of a thread, such a cell holds the number of the row, as the host has it, that the byte is from.
  Tile tile(size_t step, const TileRequest& request, RunControl& control);
  ElementDetail inspect(size_t step, BufferId buffer, ByteRange piece, RunControl& control);
  // Its elements, without the padding.
  Bytes contents(size_t step, BufferId buffer, RunControl& control);
  TileValues values(size_t step, const TileRequest& request, RunControl& control);
  // Every copy and access that touched the piece, over the whole run.
  History history(BufferId buffer, ByteRange piece, size_t most, RunControl& control);

  // For the rest, the step must be a launch that ran.
  Trace trace_thread(size_t step, ThreadId thread, size_t most, RunControl& control);
  Trace trace_bytes(size_t step, BufferId buffer, ByteRange piece, size_t most, RunControl& control);
  // For each of these blocks, in rising order, each of its threads.
  std::vector<ThreadState> thread_states(size_t step, const std::vector<int64_t>& blocks,
                                         RunControl& control);
  // The request that a traced access was part of.
  std::optional<WarpRequest> warp_request(size_t step, const Access& access, RunControl& control);
  // `array` is into KernelInfo::shared_arrays.
  SharedLayout shared_layout(size_t step, int64_t block, int32_t array, RunControl& control);
  // These two take the unoptimised build, which may have to be compiled first.
  LineTrace trace_lines(size_t step, ThreadId thread, size_t most, RunControl& control);
  VariablesByThread variables(size_t step, const VariablesQuestion& question, RunControl& control);
  // Runs the launch again for an observer of the caller's own.
  void observe(size_t step, const BlockSelection& blocks, Observer& observer, RunControl& control);

 private:
  struct State;

  std::shared_ptr<const Run> play_again(const Amendments& amendments, RunControl& control);

  std::unique_ptr<State> state_;
};

}  // namespace stridescope
