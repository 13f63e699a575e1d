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
      const auto is_touched = [&](int64_t byte) { return map.chunks[byte >> chunk_shift].ready; };
      while (row_begin < row_end && !is_touched(row_begin)) row_begin = (row_begin | (chunk_bytes - 1)) + 1;
      if (row_begin >= row_end) return;
      if (map.ticks != Ticks::none) {
        merger.add(cell_from_ticks(map.tick_plane.at(0), map.ticks, row_begin, row_end));
        return;
      }
      map.cells.for_each_alike(cells_between(map, row_begin, row_end),
                               [&](Cell cell, int) { merger.add(cell); });
    });
    samples[at.x] = merger.result();
  }
}

CellTotals count_cells(const LaunchMap& map, int64_t begin_bytes, int64_t end_bytes) {
  if (map.ticks == Ticks::none) return map.cells.totals(cells_between(map, begin_bytes, end_bytes));
  return {cell_from_ticks(map.tick_plane.at(0), map.ticks, begin_bytes, end_bytes).bits};
}

CellTotals count_ticks(const LaunchMap& map, int64_t begin_bytes, int64_t end_bytes,
                       TicksByElement<uint64_t> by_element) {
  uint64_t count = 0;
  for_each_tick_word(map.tick_plane.at(0), begin_bytes, end_bytes,
                     [&](uint64_t word) { count += static_cast<uint64_t>(std::popcount(by_element(word))); });
  CellTotals totals;
  totals.add(ticked_cell(map.ticks), count);
  return totals;
}

// Takes runs of bytes in rising order. An element may lie across two of them, and counts once.
class ElementCounter {
 public:
  ElementCounter(const LaunchMap& map, int64_t element_bytes) : map_(map), element_bytes_(element_bytes) {}

  void add(int64_t row_start_bytes, int64_t begin_bytes, int64_t end_bytes) {
    if (begin_bytes >= end_bytes) return;
    if (counts_at_once() && row_start_bytes % element_bytes_ == 0) {
      const CellTotals more = map_.ticks == Ticks::none
                                  ? count_cells_(map_, begin_bytes, end_bytes)
                                  : count_ticks_(map_, begin_bytes, end_bytes, by_element_);
      counts_.read += static_cast<int64_t>(more.read);
      counts_.written += static_cast<int64_t>(more.written);
      return;
    }
    for (int64_t start = begin_bytes - (begin_bytes - row_start_bytes) % element_bytes_; start < end_bytes;
         start += element_bytes_) {
      const uint64_t flags =
          count_cells(map_, std::max(start, begin_bytes), std::min(start + element_bytes_, end_bytes)).flags;
      if ((flags & (Cell::read_bit | Cell::atomic_bit)) != 0 && std::exchange(last_read_, start) != start)
        ++counts_.read;
      if ((flags & Cell::write_bits) != 0 && std::exchange(last_written_, start) != start) ++counts_.written;
    }
  }

  [[nodiscard]] ElementCounts counts() const { return counts_; }

 private:
  using ByElement = TicksByElement<uint64_t>;

  [[nodiscard]] bool counts_at_once() const {
    return map_.ticks == Ticks::none ? element_bytes_ == int64_t{1} << map_.cell_shift
                                     : ByElement::can_take(element_bytes_);
  }

  const LaunchMap& map_;
  int64_t element_bytes_;
  ByElement by_element_{counts_at_once() ? element_bytes_ : 1};
  Vectorized<count_ticks>::Pointer count_ticks_ = Vectorized<count_ticks>::best();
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

ElementCounts count_touched(const DeviceMemory& memory, BufferId buffer, const Layout& rows) {
  const LaunchMap* map = memory.current_map(buffer);
  if (map == nullptr || rows.pitch_bytes() <= 0 || rows.extent.product() <= 0) return {};
  const int shift = map->ticks == Ticks::none ? map->cell_shift : map->tick_element_shift;
  if (const auto counts =
          counts_from_totals(map->totals, buffer_rule(memory.addresses()[buffer]), shift, rows))
    return *counts;
  // Short rows with nothing between them are quicker to count as one.
  const Layout view = rows.row_bytes() != rows.pitch_bytes() ? rows : [&] {
    Layout joined = Layout::dense(rows.element_bytes, {rows.extent.product(), 1, 1});
    joined.offset_bytes = rows.offset_bytes;
    return joined;
  }();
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
