// Fetches what the last launch started from, for a rerun on the CPU.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "gpu/cpu/launch_origin.h"
#include "gpu/cuda/buffer_table.h"

namespace stridescope::cuda {

class SavedOnGpu final : public cpu::LaunchOrigin {
  // A copy takes about as long to ask for as this takes to come, and a block's rows lie far apart.
  static constexpr int64_t window_bytes = 256 << 10;
  static constexpr int64_t place_bytes = window_bytes + window_bytes / 8;
  static constexpr int64_t window_count = 16;

 public:
  static constexpr int64_t room_bytes = window_count * place_bytes;

  SavedOnGpu(const BufferTable& buffers, const PinnedBytes& room) : buffers_(buffers), room_(room) {}

  void read(BufferId buffer, ByteRange range, std::byte* data, uint64_t* written) override;
  [[nodiscard]] int cell_shift(BufferId buffer) const override { return buffers_.cell_shift(buffer); }

 private:
  struct Window {
    BufferId buffer = no_buffer;
    int64_t number = 0;
    int64_t last_use = 0;
  };

  // A buffer that is read at random comes whole, once its windows have cost as much.
  struct Fetched {
    int64_t windows = 0;
    std::vector<uint8_t> data;
    std::vector<uint32_t> written;
  };

  [[nodiscard]] bool is_paged(BufferId buffer) const;
  // But for the pages that a paged map has saved.
  [[nodiscard]] DeviceContents before_launch(BufferId buffer) const;
  // Its bytes, and from window_bytes on, their written bits.
  const std::byte* fetch(BufferId buffer, int64_t number);

  const BufferTable& buffers_;
  const PinnedBytes& room_;
  std::array<Window, window_count> windows_;
  std::map<BufferId, Fetched> fetched_;
  int64_t uses_ = 0;
};

}  // namespace stridescope::cuda
