// The kernels that keep buffers and maps: copies, the work round each launch, and reductions.
#include "gpu/cuda/device/map_pages.cuh"
#include "gpu/engine/sample.h"

namespace stridescope::cuda {
namespace {

template <class Visit>
__device__ void for_each_index(int64_t count, Visit visit) {
  const int64_t stride = int64_t{gridDim.x} * blockDim.x;
  for (int64_t n = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; n < count; n += stride) visit(n);
}

template <class Visit>
__device__ void for_each_job(const MapJob* jobs, int64_t count, Visit visit) {
  for (int64_t n = blockIdx.y; n < count; n += gridDim.y) visit(jobs[n], n);
}

constexpr int64_t page_words = MapPages::page_bytes / 32;

// Of the planes, those that the map has. Storage comes in whole multiples of 64 bytes.
__device__ int64_t mapped_words(const DeviceBuffer& buffer) {
  const MapPages& paging = buffer.paging;
  if (paging.places == nullptr || buffer.rule.size_bytes == 0)
    return round_up(buffer.rule.size_bytes, 64) / 32;
  return min(*paging.count, paging.room) * page_words;
}

__device__ int64_t word_in_buffer(const DeviceBuffer& buffer, int64_t mapped_word) {
  if (buffer.paging.places == nullptr) return mapped_word;
  return buffer.paging.pages[mapped_word / page_words] * page_words + mapped_word % page_words;
}

__device__ void copy_contents(const DeviceContents& to, const DeviceContents& from, int64_t words) {
  for_each_index(2 * words, [&](int64_t n) {
    reinterpret_cast<uint4*>(to.data)[n] = reinterpret_cast<const uint4*>(from.data)[n];
  });
  for_each_index(words, [&](int64_t n) {
    to.written[n] = from.written[n];
    to.stored[n] = from.stored[n];
  });
}

// A warp takes 32 bytes of a row at a time: visit(offset in the buffer, offset in the packed bytes, is
// inside).
template <class Visit>
__device__ void for_each_byte(const Layout& where, Visit visit) {
  const Index3 padded{round_up(where.row_bytes(), 32), where.extent.y, where.extent.z};
  for_each_index(padded.product(), [&](int64_t n) {
    const Index3 at = unflatten(n, padded);
    visit(where.offset_of({0, at.y, at.z}) + at.x, flatten(at, {where.row_bytes(), padded.y, padded.z}),
          at.x < where.row_bytes());
  });
}

__device__ void assign_bits(uint32_t* plane, int64_t first_byte, uint32_t mask, uint32_t values) {
  const uint64_t set = uint64_t{mask & values} << (first_byte % 32);
  const uint64_t cleared = uint64_t{mask & ~values} << (first_byte % 32);
  for (int half = 0; half < 2; ++half) {
    uint32_t* word = &plane[first_byte / 32 + half];
    if (const auto bits = static_cast<uint32_t>(set >> (32 * half))) atomicOr(word, bits);
    if (const auto bits = static_cast<uint32_t>(cleared >> (32 * half))) atomicAnd(word, ~bits);
  }
}

template <class Combine>
__device__ uint64_t across_warp(uint64_t value, Combine combine) {
  for (int distance = 16; distance > 0; distance /= 2)
    value = combine(value, __shfl_xor_sync(~0U, value, distance));
  return value;
}

template <class Visit>
__device__ void for_each_cell(const DeviceBuffer& buffer, int64_t begin_bytes, int64_t end_bytes,
                              Visit visit) {
  if (buffer.ticks != Ticks::none) {
    visit(cell_from_ticks(buffer.tick_plane, buffer.ticks, begin_bytes, end_bytes));
    return;
  }
  for (int64_t start = begin_bytes; start < end_bytes;) {
    const int64_t end = buffer.paging.places == nullptr
                            ? end_bytes
                            : min(end_bytes, round_up(start + 1, MapPages::page_bytes));
    const uint64_t* cells = find_cell(buffer, start);
    const int64_t count =
        cells == nullptr ? 0 : ((end - 1) >> buffer.cell_shift) - (start >> buffer.cell_shift) + 1;
    for (int64_t n = 0; n < count; ++n) visit(Cell{cells[n]});
    start = end;
  }
}

__device__ void commit_written(const DeviceBuffer& buffer, int64_t word, uint32_t written) {
  buffer.contents.written[word] = written == ~0U ? written : written | buffer.contents.written[word];
  buffer.contents.stored[word] = written == ~0U ? written : written | buffer.contents.stored[word];
}

__device__ void commit_ticks(const DeviceBuffer& buffer, CellTotals& totals) {
  const TicksByElement<uint32_t> by_element(int64_t{1} << buffer.tick_element_shift);
  for_each_index(mapped_words(buffer), [&](int64_t word) {
    const uint32_t ticks = buffer.tick_plane[word];
    if (ticks == 0) return;
    totals.add(ticked_cell(buffer.ticks), __popc(by_element(ticks)));
    if (buffer.ticks != Ticks::loads) commit_written(buffer, word, ticks);
  });
}

// For the 32 bytes of one word of a plane.
__device__ void commit_word(const DeviceBuffer& buffer, int64_t mapped_word, CellTotals& totals) {
  constexpr int pairs_at_once = 4;
  const uint32_t shift = buffer.cell_shift;
  const uint32_t cell_bits = (1U << (1 << shift)) - 1;
  auto* pairs = reinterpret_cast<ulonglong2*>(buffer.cells + (mapped_word * 32 >> shift));
  uint32_t written = 0;
  const auto take = [&](uint64_t bits, uint32_t number) {
    totals.add(Cell{bits});
    written |= Cell{bits}.written() ? cell_bits << (number << shift) : 0;
    return with_late_reads(Cell{bits}).bits;
  };
  for (uint32_t first = 0; first < 16 >> shift; first += pairs_at_once) {
    ulonglong2 seen[pairs_at_once];
#pragma unroll
    for (int n = 0; n < pairs_at_once; ++n) seen[n] = pairs[first + n];
#pragma unroll
    for (int n = 0; n < pairs_at_once; ++n) {
      const ulonglong2 next{take(seen[n].x, 2 * (first + n)), take(seen[n].y, 2 * (first + n) + 1)};
      if (next.x != seen[n].x || next.y != seen[n].y) pairs[first + n] = next;
    }
  }
  if (written != 0) commit_written(buffer, word_in_buffer(buffer, mapped_word), written);
}

}  // namespace

extern "C" {

// With no `bytes`, writes `value`; with no `written`, marks all as written.
__global__ void scatter(DeviceContents to, Layout where, const uint8_t* bytes, const uint8_t* written,
                        uint8_t value) {
  for_each_byte(where, [&](int64_t offset, int64_t packed, bool inside) {
    if (inside) to.data[offset] = bytes != nullptr ? bytes[packed] : value;
    const uint32_t mask = __ballot_sync(~0U, inside);
    const uint32_t valued = __ballot_sync(~0U, inside && (written == nullptr || written[packed] != 0));
    if (threadIdx.x % 32 != 0) return;
    assign_bits(to.written, offset, mask, valued);
    assign_bits(to.stored, offset, mask, 0);
  });
}

__global__ void gather(DeviceContents from, Layout where, uint8_t* bytes, uint8_t* written) {
  for_each_byte(where, [&](int64_t offset, int64_t packed, bool inside) {
    if (inside) bytes[packed] = from.data[offset];
    if (inside && written != nullptr) written[packed] = (from.written[offset / 32] >> (offset % 32)) & 1;
  });
}

__global__ void prepare(const MapJob* jobs, int64_t count, DeviceBuffer* table) {
  for_each_job(jobs, count, [&](const MapJob& job, int64_t) {
    if (blockIdx.x == 0 && threadIdx.x == 0) table[job.id] = job.buffer;
    if (job.buffer.paging.places != nullptr) return;
    const int64_t words = mapped_words(job.buffer);
    if (job.buffer.ticks != Ticks::loads) copy_contents(job.buffer.before, job.buffer.contents, words);
    if (job.buffer.ticks != Ticks::none) {
      for_each_index(words, [&](int64_t n) { job.buffer.tick_plane[n] = 0; });
      return;
    }
    for_each_index(words * 16 >> job.buffer.cell_shift,
                   [&](int64_t n) { reinterpret_cast<uint4*>(job.buffer.cells)[n] = {}; });
  });
}

__global__ void undo(const MapJob* jobs, int64_t count) {
  for_each_job(jobs, count, [&](const MapJob& job, int64_t) {
    const DeviceBuffer& buffer = job.buffer;
    if (buffer.ticks == Ticks::loads) return;
    if (buffer.paging.places == nullptr) {
      copy_contents(buffer.contents, buffer.before, mapped_words(buffer));
    } else {
      for_each_index(mapped_words(buffer), [&](int64_t word) {
        copy_word(buffer.contents, word_in_buffer(buffer, word), buffer.before, word);
      });
    }
  });
}

// Adds the late reads to the counts, and moves what the cells say was written into the bit planes.
__global__ void commit(const MapJob* jobs, int64_t count, JobResult* results) {
  for_each_job(jobs, count, [&](const MapJob& job, int64_t number) {
    const DeviceBuffer buffer = job.buffer;
    CellTotals totals;
    if (buffer.ticks != Ticks::none) {
      commit_ticks(buffer, totals);
    } else {
      for_each_index(mapped_words(buffer), [&](int64_t word) { commit_word(buffer, word, totals); });
    }
    const auto add = [](uint64_t a, uint64_t b) { return a + b; };
    const uint64_t flags =
        across_warp(totals.flags, [](uint64_t a, uint64_t b) { return a | b; }) & Cell::flag_bits;
    const uint64_t read = across_warp(totals.read, add);
    const uint64_t written = across_warp(totals.written, add);
    if (threadIdx.x % 32 != 0) return;
    CellTotals& result = results[number].totals;
    if ((flags & ~result.flags) != 0) atomicOr(reinterpret_cast<unsigned long long*>(&result.flags), flags);
    if (read != 0) atomicAdd(reinterpret_cast<unsigned long long*>(&result.read), read);
    if (written != 0) atomicAdd(reinterpret_cast<unsigned long long*>(&result.written), written);
  });
}

__global__ void sample(DeviceBuffer buffer, SampleGrid grid, uint64_t* samples) {
  for_each_index(grid.samples.product(), [&](int64_t n) {
    CellMerger merger;
    for_each_sample_row(grid, unflatten(n, grid.samples), [&](int64_t begin, int64_t end) {
      for_each_cell(buffer, begin, end, [&](Cell cell) { merger.add(cell); });
    });
    samples[n] = merger.result().bits;
  });
}

// counts[0] takes the elements read, and counts[1] those written.
__global__ void count_elements(DeviceBuffer buffer, Layout view, unsigned long long* counts) {
  uint64_t read = 0;
  uint64_t written = 0;
  for_each_index(view.extent.product(), [&](int64_t n) {
    const int64_t column = offset_in_row(n, view.extent.x);
    const int64_t start = view.offset_of({column, (n - column) / view.extent.x, 0});
    const int64_t end = min(start + view.element_bytes, buffer.rule.size_bytes);
    uint64_t flags = 0;
    if (start >= 0 && start < end) for_each_cell(buffer, start, end, [&](Cell cell) { flags |= cell.bits; });
    read += (flags & (Cell::read_bit | Cell::atomic_bit)) != 0 ? 1 : 0;
    written += (flags & Cell::write_bits) != 0 ? 1 : 0;
  });
  const auto add = [](uint64_t a, uint64_t b) { return a + b; };
  read = across_warp(read, add);
  written = across_warp(written, add);
  if (threadIdx.x % 32 < 2) atomicAdd(&counts[threadIdx.x % 32], threadIdx.x % 32 == 0 ? read : written);
}

__global__ void mark(DeviceBuffer buffer, const ByteRange* ranges, int64_t count) {
  for (int64_t n = blockIdx.y; n < count; n += gridDim.y) {
    const int64_t begin = max(ranges[n].offset_bytes, int64_t{0});
    const int64_t end = min(ranges[n].offset_bytes + ranges[n].size_bytes, buffer.rule.size_bytes);
    if (begin >= end) continue;
    const int64_t first = begin >> buffer.cell_shift;
    for_each_index(((end - 1) >> buffer.cell_shift) - first + 1, [&](int64_t number) {
      if (uint64_t* cell = claim_cell(buffer, (first + number) << buffer.cell_shift))
        *cell |= Cell::fault_bit;
    });
  }
}

__global__ void mark_conflicts(DeviceBuffer buffer) {
  for_each_index(mapped_words(buffer) * 32 >> buffer.cell_shift, [&](int64_t cell) {
    if (Cell{buffer.cells[cell]}.conflict()) buffer.cells[cell] |= Cell::fault_bit;
  });
}

}  // extern "C"

}  // namespace stridescope::cuda
