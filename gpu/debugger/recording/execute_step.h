// Has an engine do what a step says, once the step is known to be valid.
#pragma once

#include "gpu/engine/engine.h"

namespace stridescope {

// Any step but a launch. A copy to the host reads nothing unless `deliver_download` is set.
StepResult execute_step(Engine& engine, const Step& step, bool deliver_download);

// The buffer that a side of a copy is in or near; no_buffer for the host.
BufferId buffer_at(const Engine& engine, uint64_t address);

// Its elements, without the padding.
Bytes packed_contents(Engine& engine, const Buffer& buffer);

}  // namespace stridescope
