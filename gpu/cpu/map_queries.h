// Reads and marks the maps that the CPU engine's last launch left.
#pragma once

#include <span>
#include <vector>

#include "gpu/cpu/device_memory.h"
#include "gpu/model/tile.h"

namespace stridescope::cpu {

std::vector<Cell> sample_map(const DeviceMemory& memory, const TileRequest& request);
ElementCounts count_touched(const DeviceMemory& memory, BufferId buffer, const Layout& rows);
void mark_cells(DeviceMemory& memory, BufferId buffer, std::span<const ByteRange> ranges);
void mark_conflicting_cells(const DeviceMemory& memory, BufferId buffer);

}  // namespace stridescope::cpu
