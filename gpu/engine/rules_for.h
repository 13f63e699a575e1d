// Works out the rules of access_rules.h, and the sizes of cells, for a kernel or a buffer.
#pragma once

#include <optional>
#include <vector>

#include "gpu/engine/access_rules.h"
#include "gpu/model/buffer.h"
#include "gpu/model/launch_record.h"
#include "gpu/ptx/lower.h"

namespace stridescope {

// Of a buffer this large, a launch may well touch only a little, so its map grows with what is touched.
inline constexpr int64_t sparse_from_bytes = 512 << 20;

std::vector<SiteRule> site_rules(const ptx::Kernel& kernel);
BufferRule buffer_rule(const Buffer& buffer);

// A program that goes back and forth between buffers reuses their maps; one that has moved on gets the memory
// back.
inline constexpr uint32_t launches_to_keep_a_map = 16;

// The data and its two planes.
constexpr int64_t contents_bytes(int64_t size_bytes) { return size_bytes + size_bytes / 4; }

// A cell stands for 1 << shift bytes: four, or fewer where something narrower is accessed.
int cell_shift_for(int64_t access_bytes);
int first_cell_shift(const Buffer& buffer);
int shared_cell_shift(const KernelInfo& kernel);
// The totals of a buffer's ticks count pieces of 1 << this bytes: its elements, if they are of such a size.
int tick_element_shift(const Buffer& buffer);

// From the flags of all its cells.
BufferUse buffer_use(BufferId buffer, Cell all, int cell_shift);
// Nothing unless the touched cells are exactly the view's touched elements.
std::optional<ElementCounts> counts_from_totals(const CellTotals& totals, const BufferRule& buffer,
                                                int cell_shift, const Layout& view);

// Where each shared array lies in a block's shared memory, in this launch.
std::vector<ByteRange> shared_array_ranges(const KernelInfo& kernel, const LaunchShape& shape);
int64_t block_shared_bytes(const KernelInfo& kernel, const LaunchShape& shape);

}  // namespace stridescope
