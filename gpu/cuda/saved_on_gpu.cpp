#include "gpu/cuda/saved_on_gpu.h"

#include <algorithm>
#include <cstring>

namespace stridescope::cuda {

bool SavedOnGpu::is_paged(BufferId buffer) const {
  const MapJob* job = buffers_.job(buffer);
  return job != nullptr && job->buffer.paging.places != nullptr;
}

DeviceContents SavedOnGpu::before_launch(BufferId buffer) const {
  const MapJob* job = buffers_.job(buffer);
  return job != nullptr && !is_paged(buffer) ? job->buffer.before : buffers_.contents(buffer);
}

void SavedOnGpu::read(BufferId buffer, ByteRange range, std::byte* data, uint64_t* written) {
  constexpr int64_t most_whole_bytes = 256 << 20;
  const auto take = [&](const void* bytes, const void* bits) {
    std::memcpy(data, bytes, static_cast<size_t>(range.size_bytes));
    std::memcpy(written, bits, static_cast<size_t>(ceil_div(range.size_bytes, 64)) * sizeof *written);
  };
  Fetched& whole = fetched_[buffer];
  const int64_t whole_bytes = round_up(buffers_.addresses()[buffer].size_bytes, 64);
  if (whole.data.empty() && whole_bytes <= most_whole_bytes &&
      whole.windows > 4 * ceil_div(whole_bytes, window_bytes)) {
    whole.data = download(before_launch(buffer).data, whole_bytes);
    whole.written = download(before_launch(buffer).written, whole_bytes / 32);
  }
  if (!whole.data.empty()) {
    take(whole.data.data() + range.offset_bytes, whole.written.data() + range.offset_bytes / 32);
    return;
  }
  const std::byte* window = fetch(buffer, range.offset_bytes / window_bytes);
  const int64_t start = range.offset_bytes % window_bytes;
  take(window + start, window + window_bytes + start / 8);
}

const std::byte* SavedOnGpu::fetch(BufferId buffer, int64_t number) {
  auto window = std::ranges::find_if(
      windows_, [&](const Window& held) { return held.buffer == buffer && held.number == number; });
  const bool is_held = window != windows_.end();
  if (!is_held) window = std::ranges::min_element(windows_, {}, &Window::last_use);
  *window = {buffer, number, ++uses_};
  std::byte* place = room_.at((window - windows_.begin()) * place_bytes);
  if (is_held) return place;

  ++fetched_[buffer].windows;
  const DeviceContents contents = before_launch(buffer);
  const int64_t start = number * window_bytes;
  const int64_t size_bytes =
      std::min(window_bytes, round_up(buffers_.addresses()[buffer].size_bytes, 64) - start);
  start_download(place, contents.data + start, size_bytes);
  download_bytes(place + window_bytes, contents.written + start / 32, size_bytes / 8);
  if (!is_paged(buffer)) return place;

  const MapJob* job = buffers_.job(buffer);
  constexpr int64_t page_bytes = MapPages::page_bytes;
  const DeviceContents& saved = job->buffer.before;
  int64_t at = 0;
  for (const uint32_t entry :
       download(job->buffer.paging.places + start / page_bytes, ceil_div(size_bytes, page_bytes))) {
    if (MapPages::is_place(entry)) {
      start_download(place + at, saved.data + (entry - 1) * page_bytes, page_bytes);
      download_bytes(place + window_bytes + at / 8, saved.written + (entry - 1) * page_bytes / 32,
                     page_bytes / 8);
    }
    at += page_bytes;
  }
  return place;
}

}  // namespace stridescope::cuda
