#include "gpu/cpu/map_queries.h"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "gpu/cpu/vectorize.h"
#include "gpu/engine/rules_for.h"
#include "gpu/engine/sample.h"

namespace stridescope::cpu {
namespace {

CellRange cells_between(const LaunchMap& map, int64_t begin_bytes, int64_t end_bytes) {
  return map.cells_of({begin_bytes, end_bytes - begin_bytes});
}

void sample_line(const LaunchMap& map, const SampleGrid& grid, int64_t line, Cell* samples) {
  for (Index3 at{0, line % grid.samples.y, line / grid.samples.y}; at.x < grid.samples.x; ++at.x) {
    CellMerger merger;
    for_each_sample_row(grid, at, [&](int64_t row_begin, int64_t row_end) {
      map.cells.for_each_alike(cells_between(map, row_begin, row_end),
                               [&](Cell cell, int) { merger.add(cell); });
    });
    samples[at.x] = merger.result();
  }
}

ElementCounts count_cells(const CellMap& map, CellRange cells) {
  const CellTotals totals = map.totals(cells);
  return {static_cast<int64_t>(totals.read), static_cast<int64_t>(totals.written)};
}

// Takes runs of bytes in rising order. An element may lie across two of them, and counts once.
class ElementCounter {
 public:
  ElementCounter(const LaunchMap& map, int64_t element_bytes) : map_(map), element_bytes_(element_bytes) {}

  void add(int64_t row_start_bytes, int64_t begin_bytes, int64_t end_bytes) {
    if (begin_bytes >= end_bytes) return;
    if (element_bytes_ == int64_t{1} << map_.cell_shift && row_start_bytes % element_bytes_ == 0) {
      const ElementCounts more = count_cells_(map_.cells, cells_between(map_, begin_bytes, end_bytes));
      counts_ = {counts_.read + more.read, counts_.written + more.written};
      return;
    }
    for (int64_t start = begin_bytes - (begin_bytes - row_start_bytes) % element_bytes_; start < end_bytes;
         start += element_bytes_) {
      const CellRange cells =
          cells_between(map_, std::max(start, begin_bytes), std::min(start + element_bytes_, end_bytes));
      const uint64_t flags = map_.cells.totals(cells).flags;
      if ((flags & (Cell::read_bit | Cell::atomic_bit)) != 0 && std::exchange(last_read_, start) != start)
        ++counts_.read;
      if ((flags & Cell::write_bits) != 0 && std::exchange(last_written_, start) != start) ++counts_.written;
    }
  }

  [[nodiscard]] ElementCounts counts() const { return counts_; }

 private:
  const LaunchMap& map_;
  int64_t element_bytes_;
  Vectorized<count_cells>::Pointer count_cells_ = Vectorized<count_cells>::best();
  ElementCounts counts_;
  int64_t last_read_ = -1;
  int64_t last_written_ = -1;
};

}  // namespace

std::vector<Cell> sample_map(const DeviceMemory& memory, const TileRequest& request) {
  std::vector<Cell> samples(static_cast<size_t>(request.samples.product()));
  const LaunchMap* map = memory.current_map(request.buffer);
  if (map == nullptr || samples.empty()) return samples;
  const SampleGrid grid{request.view, request.first, request.step, request.samples,
                        memory.storage(request.buffer).size_bytes};
  const auto sample = Vectorized<sample_line>::best();
  tbb::parallel_for(int64_t{0}, grid.samples.y * grid.samples.z, [&](int64_t line) {
    sample(*map, grid, line, &samples[static_cast<size_t>(line * grid.samples.x)]);
  });
  return samples;
}

ElementCounts count_touched(const DeviceMemory& memory, BufferId buffer, const Layout& view) {
  const LaunchMap* map = memory.current_map(buffer);
  if (map == nullptr || view.pitch_bytes() <= 0) return {};
  if (const auto counts =
          counts_from_totals(map->totals, buffer_rule(memory.addresses()[buffer]), map->cell_shift, view))
    return *counts;
  ElementCounter counter(*map, view.element_bytes);
  for (const int64_t chunk : map->touched) {
    const ByteRange range = chunk_range(memory.storage(buffer), chunk);
    const int64_t first_row =
        std::max<int64_t>(0, range.offset_bytes - view.offset_bytes) / view.pitch_bytes();
    for (int64_t row = first_row; row < view.extent.y * view.extent.z; ++row) {
      const int64_t start = view.offset_of({0, row, 0});
      if (start >= range.end_bytes()) break;
      counter.add(start, std::max(start, range.offset_bytes),
                  std::min(start + view.row_bytes(), range.end_bytes()));
    }
  }
  return counter.counts();
}

void mark_cells(DeviceMemory& memory, BufferId buffer, std::span<const ByteRange> ranges) {
  Storage* storage = memory.open(buffer).storage;
  if (storage == nullptr) return;
  for (const ByteRange& range : ranges) {
    const int64_t begin = std::max<int64_t>(range.offset_bytes, 0);
    const int64_t end = std::min(range.end_bytes(), storage->size_bytes);
    if (begin >= end) continue;
    for (int64_t chunk = begin >> chunk_shift; chunk <= (end - 1) >> chunk_shift; ++chunk)
      memory.make_ready(*storage, chunk, false);
    storage->map->cells.mark_faulty(cells_between(*storage->map, begin, end));
  }
  std::ranges::sort(storage->map->touched);
}

void mark_conflicting_cells(const DeviceMemory& memory, BufferId buffer) {
  const LaunchMap* map = memory.current_map(buffer);
  if (map == nullptr) return;
  for (const int64_t chunk : map->touched)
    map->cells.mark_conflicts(map->cells_of(chunk_range(memory.storage(buffer), chunk)));
}

}  // namespace stridescope::cpu
