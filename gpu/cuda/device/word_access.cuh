// The short cut for the commonest request to cells: a whole warp, one word a lane, in rows of rising
// addresses.
#pragma once

#include "gpu/cuda/device/buffer_access.cuh"

namespace stridescope::cuda {

// `seen` is a guess at the cell.
template <AccessOp Op>
__device__ void update_word_cell(uint64_t* cell, Cell seen, uint32_t same_address) {
  const Touch touch{block_header().first_thread, context().block_threads, thread_in_block(), phase(), Op};
  __builtin_assume(touch.thread_in_block <= PhaseState::thread_mask);
  if (Op == AccessOp::load && add_late_reads(cell, seen, touch, same_address)) return;
  if (seen.bits == 0 && same_address == 1) {
    seen.bits = exchange_globally(cell, 0, Cell{}.after(touch).bits);
    if (seen.bits == 0) return;
  }
  update_buffer_cell<Op>(cell, seen, touch, same_address, 0);
}

template <AccessOp Op>
__device__ __noinline__ uint64_t access_word_cells(uint64_t address, PackedSite site) {
  const NearBuffer& buffer =
      context().near_buffers[__shfl_sync(whole_warp, NearBuffer::place_of(address), 0)];
  const auto offset = static_cast<uint32_t>(address);
  const uint32_t previous = __shfl_up_sync(whole_warp, offset, 1);
  uint64_t* cell = buffer.cells + offset / word_bytes;
  const uint8_t* data = buffer.data + offset;
  bool is_plain = buffer.admits(address, word_bytes, Op) && buffer.cell_shift == word_shift;
  // A store mostly finds its cell untouched, and does not look first.
  Cell seen;
  if (Op != AccessOp::store && is_plain) {
    if (Op == AccessOp::load) prefetch(data);
    seen.bits = read_now(cell);
    is_plain = (~__ldg(buffer.written + offset / 32) >> (offset % 32) & ((1U << word_bytes) - 1)) == 0;
  }
  const RisingRows rows = find_rising_rows(whole_warp, offset, previous);
  if (!__all_sync(whole_warp, is_plain && rows.holds)) return access_near_cells<Op>(address, site);

  const uint32_t leaders = count_rising_rows(whole_warp, site.sized(word_shift), rows, offset, previous);
  // In each row, up to the next leader or the row's end.
  const uint32_t same_address = __ffs((leaders >> 1 | ~(rows.first_lanes >> 1)) >> lane())
                                << rows.count_shift;
  if ((leaders >> lane() & 1) != 0) update_word_cell<Op>(cell, seen, same_address);
  __syncwarp();
  return reinterpret_cast<uint64_t>(data);
}

}  // namespace stridescope::cuda
