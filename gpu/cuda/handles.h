// Move-only owners of the driver's resources, and typed copies and launches.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpu/cuda/driver.h"

namespace stridescope::cuda {

// Host code keeps device addresses as typed pointers, but never follows them.
inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

class DeviceBytes {
 public:
  DeviceBytes() = default;
  explicit DeviceBytes(int64_t size_bytes);
  // With the driver's pitched call, where that gives the same pitch.
  static DeviceBytes pitched(int64_t row_bytes, int64_t pitch_bytes, int64_t rows);

  static DeviceBytes zeroed(int64_t size_bytes);
  // The same, but only the pages that are touched take memory, where the GPU can fault them in.
  static DeviceBytes zeroed_on_demand(int64_t size_bytes);

  template <class T = uint8_t>
  [[nodiscard]] T* at(int64_t offset_bytes = 0) const {
    return reinterpret_cast<T*>(memory_.get() + offset_bytes);
  }
  [[nodiscard]] int64_t size_bytes() const { return size_bytes_; }
  // What it held is lost if it has to grow. True if it did.
  bool reserve(int64_t size_bytes);

 private:
  struct Release {
    void operator()(uint8_t* memory) const;
  };

  std::unique_ptr<uint8_t, Release> memory_;
  int64_t size_bytes_ = 0;
};

// Host memory that the GPU copies to directly.
class PinnedBytes {
 public:
  explicit PinnedBytes(int64_t size_bytes);

  template <class T = std::byte>
  [[nodiscard]] T* at(int64_t offset_bytes = 0) const {
    return reinterpret_cast<T*>(memory_.get() + offset_bytes);
  }

 private:
  struct Release {
    void operator()(std::byte* memory) const;
  };

  std::unique_ptr<std::byte, Release> memory_;
};

// All work goes in order through the default stream. The host's side may be reused at once.
void upload_bytes(void* to, const void* from, int64_t size_bytes);
void download_bytes(void* to, const void* from, int64_t size_bytes);
// To pinned memory, where it has arrived once a later download has.
void start_download(void* to, const void* from, int64_t size_bytes);
void fill_bytes(void* to, uint8_t value, int64_t size_bytes);

// Moves long runs through pinned memory, which several cores fill or empty. The driver would use one.
class BulkCopier {
 public:
  void upload(uint8_t* to, std::span<const std::byte> bytes);
  void download(std::span<std::byte> bytes, const uint8_t* from);

 private:
  static constexpr int64_t half_bytes = 8 << 20;
  std::byte* half_for(int64_t offset_bytes);

  std::optional<PinnedBytes> pinned_;
};

template <class T>
void upload(T* to, std::span<const T> values) {
  upload_bytes(to, values.data(), static_cast<int64_t>(values.size_bytes()));
}

// Grows `to` as needed, and returns where the values are.
template <class T>
T* upload_into(DeviceBytes& to, std::span<const T> values) {
  to.reserve(static_cast<int64_t>(values.size_bytes()));
  upload(to.at<T>(), values);
  return to.at<T>();
}

template <class T>
std::vector<T> download(const T* from, int64_t count) {
  std::vector<T> values(static_cast<size_t>(count));
  download_bytes(values.data(), from, count * int64_t{sizeof(T)});
  return values;
}

class LoadedModule {
 public:
  // Machine code, or PTX for the driver to compile.
  LoadedModule(const std::string& code, int max_registers);

  [[nodiscard]] CUfunction function(const char* name) const;
  [[nodiscard]] void* variable(const char* name) const;

 private:
  struct Release {
    void operator()(CUmodule module) const;
  };

  std::unique_ptr<CUmod_st, Release> module_;
};

}  // namespace stridescope::cuda
