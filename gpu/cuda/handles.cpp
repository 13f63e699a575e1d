#include "gpu/cuda/handles.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "gpu/base/bulk_bytes.h"
#include "gpu/engine/engine.h"

namespace stridescope::cuda {
namespace {

// Less would not repay the pinning.
constexpr int64_t staged_from_bytes = 12 << 20;

void copy_in_parallel(std::byte* to, const std::byte* from, int64_t size_bytes) {
  for_each_piece_in_parallel(size_bytes, [&](ByteRange piece) {
    std::memcpy(to + piece.offset_bytes, from + piece.offset_bytes, static_cast<size_t>(piece.size_bytes));
  });
}

void await_copies() { driver().check(driver().cuStreamSynchronize(nullptr), "copy"); }

}  // namespace

DeviceBytes::DeviceBytes(int64_t size_bytes) : size_bytes_(size_bytes) {
  CUdeviceptr address = 0;
  driver().check(driver().cuMemAlloc(&address, static_cast<size_t>(std::max<int64_t>(size_bytes, 1))),
                 "allocate memory");
  memory_.reset(std::bit_cast<uint8_t*>(address));
}

DeviceBytes DeviceBytes::pitched(int64_t row_bytes, int64_t pitch_bytes, int64_t rows) {
  constexpr unsigned widest_access_bytes = 16;
  CUdeviceptr address = 0;
  size_t given_bytes = 0;
  DeviceBytes bytes;
  if (driver().cuMemAllocPitch(&address, &given_bytes, static_cast<size_t>(row_bytes),
                               static_cast<size_t>(rows), widest_access_bytes) == CUDA_SUCCESS) {
    bytes.memory_.reset(std::bit_cast<uint8_t*>(address));
    bytes.size_bytes_ = pitch_bytes * rows;
    if (std::cmp_equal(given_bytes, pitch_bytes)) return bytes;
  }
  bytes = {};
  return DeviceBytes(round_up(pitch_bytes * rows, 64));
}

DeviceBytes DeviceBytes::zeroed(int64_t size_bytes) {
  DeviceBytes bytes(size_bytes);
  fill_bytes(bytes.at(), 0, size_bytes);
  return bytes;
}

// The manual does not promise zeros, but the driver clears each managed page that it populates, as a test
// shows for memory that is used again.
DeviceBytes DeviceBytes::zeroed_on_demand(int64_t size_bytes) {
  CUdeviceptr address = 0;
  if (driver().attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) == 0) return zeroed(size_bytes);
  driver().check(driver().cuMemAllocManaged(&address, static_cast<size_t>(size_bytes), CU_MEM_ATTACH_GLOBAL),
                 "allocate memory");
  DeviceBytes bytes;
  bytes.memory_.reset(std::bit_cast<uint8_t*>(address));
  bytes.size_bytes_ = size_bytes;
  return bytes;
}

bool DeviceBytes::reserve(int64_t size_bytes) {
  if (memory_ && size_bytes <= size_bytes_) return false;
  const int64_t roomy_bytes = std::max(size_bytes, 2 * size_bytes_);
  *this = {};
  *this = DeviceBytes(roomy_bytes);
  return true;
}

void DeviceBytes::Release::operator()(uint8_t* memory) const {
  if (!driver().given_up()) driver().cuMemFree(address_of(memory));
}

PinnedBytes::PinnedBytes(int64_t size_bytes) {
  void* memory = nullptr;
  driver().check(driver().cuMemHostAlloc(&memory, static_cast<size_t>(size_bytes), 0), "pin memory");
  memory_.reset(static_cast<std::byte*>(memory));
}

void PinnedBytes::Release::operator()(std::byte* memory) const {
  if (!driver().given_up()) driver().cuMemFreeHost(memory);
}

void upload_bytes(void* to, const void* from, int64_t size_bytes) {
  if (size_bytes == 0) return;
  // From pageable memory, this returns once the bytes are staged.
  driver().check(driver().cuMemcpyHtoDAsync(address_of(to), from, static_cast<size_t>(size_bytes), nullptr),
                 "copy from the host");
}

void download_bytes(void* to, const void* from, int64_t size_bytes) {
  if (size_bytes == 0) return;
  driver().check(driver().cuMemcpyDtoH(to, address_of(from), static_cast<size_t>(size_bytes)),
                 "copy to the host");
}

void start_download(void* to, const void* from, int64_t size_bytes) {
  driver().check(driver().cuMemcpyDtoHAsync(to, address_of(from), static_cast<size_t>(size_bytes), nullptr),
                 "copy to the host");
}

void fill_bytes(void* to, uint8_t value, int64_t size_bytes) {
  if (size_bytes == 0) return;
  driver().check(driver().cuMemsetD8(address_of(to), value, static_cast<size_t>(size_bytes)), "fill memory");
}

std::byte* BulkCopier::half_for(int64_t offset_bytes) {
  if (!pinned_) pinned_.emplace(2 * half_bytes);
  return pinned_->at(offset_bytes % (2 * half_bytes));
}

void BulkCopier::upload(uint8_t* to, std::span<const std::byte> bytes) {
  if (std::ssize(bytes) < staged_from_bytes) {
    upload_bytes(to, bytes.data(), std::ssize(bytes));
    return;
  }
  for (int64_t at = 0; at < std::ssize(bytes); at += half_bytes) {
    const int64_t size_bytes = std::min(half_bytes, std::ssize(bytes) - at);
    copy_in_parallel(half_for(at), bytes.data() + at, size_bytes);
    await_copies();
    upload_bytes(to + at, half_for(at), size_bytes);
  }
  await_copies();
}

void BulkCopier::download(std::span<std::byte> bytes, const uint8_t* from) {
  if (std::ssize(bytes) < staged_from_bytes) {
    download_bytes(bytes.data(), from, std::ssize(bytes));
    return;
  }
  const auto size_at = [&](int64_t at) { return std::min(half_bytes, std::ssize(bytes) - at); };
  start_download(half_for(0), from, half_bytes);
  for (int64_t at = 0; at < std::ssize(bytes); at += half_bytes) {
    await_copies();
    if (const int64_t next = at + half_bytes; size_at(next) > 0)
      start_download(half_for(next), from + next, size_at(next));
    copy_in_parallel(bytes.data() + at, half_for(at), size_at(at));
  }
}

LoadedModule::LoadedModule(const std::string& code, int max_registers) {
  std::string log(1024, '\0');
  std::array options{CU_JIT_MAX_REGISTERS, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 3> values{std::bit_cast<void*>(intptr_t{max_registers}), log.data(),
                              std::bit_cast<void*>(log.size())};
  CUmodule module = nullptr;
  const CUresult status =
      driver().cuModuleLoadDataEx(&module, code.c_str(), options.size(), options.data(), values.data());
  log.resize(std::min(log.find('\0'), log.find('\n')));
  driver().check(status, log.empty() ? "compile the kernel" : "compile the kernel: " + log);
  module_.reset(module);
}

CUfunction LoadedModule::function(const char* name) const {
  CUfunction found = nullptr;
  driver().check(driver().cuModuleGetFunction(&found, module_.get(), name), "load a kernel");
  return found;
}

void* LoadedModule::variable(const char* name) const {
  CUdeviceptr found = 0;
  driver().check(driver().cuModuleGetGlobal(&found, nullptr, module_.get(), name), "find a variable");
  return std::bit_cast<void*>(found);
}

void LoadedModule::Release::operator()(CUmodule module) const {
  if (!driver().given_up()) driver().cuModuleUnload(module);
}

}  // namespace stridescope::cuda
