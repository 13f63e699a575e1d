// The one API that the window, the commands and the tests drive: run an input, then ask about it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gpu/debugger/run.h"
#include "gpu/input/scenario/play_scenario.h"
#include "gpu/model/observer.h"
#include "gpu/model/tile.h"

namespace stridescope {

enum class EngineChoice : uint8_t { automatic, cpu, cuda };

struct CaptureFile {
  std::string path;
};

// A whole program is a scenario with a `program`.
using Input = std::variant<Scenario, CaptureFile>;

// Tells what kind of input the files are, and reads them. Runs nothing. Throws UserError.
Input open_input(const std::vector<std::string>& paths);

struct RunOptions {
  ScenarioOptions scenario;
  std::vector<std::string> program_arguments;
  std::vector<Code> allowed;
  std::vector<Code> denied;
};

struct TracedAccess {
  Access access;
  ThreadPlace place;
  AccessOp op = AccessOp::load;
  int size_bytes = 0;
  CallPath path;
  std::string target_name;
  Location location;
};

struct Trace {
  std::vector<TracedAccess> accesses;
  bool cut_short = false;  // There were more than asked for.
};

struct ElementDetail {
  Cell cell;                   // What the launch did to it.
  std::optional<Bytes> value;  // After the launch; nothing if no byte of it was ever written.
};

enum class ThreadState : uint8_t { idle, busy, faulty };

// Every call blocks; use it from one thread at a time. BackgroundDebugger keeps that off a window's thread.
class Debugger {
 public:
  // Throws UserError if the CUDA engine is asked for and does not work.
  Debugger(EngineChoice choice, const Limits& limits);
  ~Debugger();

  [[nodiscard]] const Engine& engine() const;

  // Throws UserError for input that cannot be run at all. Null if it was cancelled.
  std::shared_ptr<const Run> run(const Input& input, const RunOptions& options, RunControl& control);

  // Questions about the last run. `step` is into Run::steps, and memory is taken to just after that step
  // first.
  Tile tile(size_t step, const TileRequest& request, RunControl& control);
  ElementDetail inspect(size_t step, BufferId buffer, ByteRange piece, RunControl& control);
  // For the rest, the step must be a launch that ran.
  Trace trace_thread(size_t step, ThreadId thread, size_t most, RunControl& control);
  Trace trace_bytes(size_t step, BufferId buffer, ByteRange piece, size_t most, RunControl& control);
  // For each of these blocks, in rising order, each of its threads.
  std::vector<ThreadState> thread_states(size_t step, const std::vector<int64_t>& blocks,
                                         RunControl& control);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stridescope
