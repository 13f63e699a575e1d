// Sends the steps of each kind of input through an engine.
#pragma once

#include "gpu/debugger/debugger.h"
#include "gpu/debugger/recording/run_builder.h"
#include "gpu/debugger/recording/seekable_engine.h"

namespace stridescope {

// Both give null if they are cancelled.
std::shared_ptr<Run> play_input(SeekableEngine& seekable, ScenarioPlayer& player, const Input& input,
                                const RunOptions& given, RunControl& control);
std::shared_ptr<Run> play_amended(SeekableEngine& seekable, const Run& run, const Amendments& amendments,
                                  RunControl& control);

}  // namespace stridescope
