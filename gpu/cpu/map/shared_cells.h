// SharedCell::after for eight cells at once.
#pragma once

#include "gpu/cpu/vectors.h"
#include "gpu/engine/access_rules.h"

namespace stridescope::cpu {

template <AccessOp Op>
void update_shared_cells(Octet& cells, const Octet& threads_in_block, uint32_t phase) {
  const Octet fresh = threads_in_block | SharedCell{}.after(0, phase, Op).bits;
  const Octet differences = cells ^ fresh;
  const Octet state = cells & (SharedCell::store_bit - 1) & (differences >> SharedCell::phase_shift == 0);
  const Octet others = ((differences & PhaseState::thread_mask) != 0) & PhaseState::many_threads;
  const Octet kept = (fresh & ~PhaseState::thread_mask) | state | others;
  cells =
      (cells & (SharedCell::store_bit | SharedCell::atomic_bit)) | (kept ^ ((state == 0) & (kept ^ fresh)));
}

}  // namespace stridescope::cpu
