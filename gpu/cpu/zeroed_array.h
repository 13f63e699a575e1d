// An array of zeros whose pages cost nothing until they are touched.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace stridescope::cpu {

struct ZeroedRelease {
  size_t size_bytes = 0;
  void* allocation = nullptr;  // It may start a little before the array.
  void operator()(void* memory) const;
};

// Whether most of an array will be touched, or a few places.
enum class Use : uint8_t { dense, sparse };

// Aligned to a cache line. Throws OutOfMemory.
std::unique_ptr<void, ZeroedRelease> allocate_zeroed(size_t size_bytes, Use use);

void fault_pages_in(void* memory, size_t size_bytes);

template <class T>
class ZeroedArray {
 public:
  ZeroedArray(int64_t count, Use use)
      : memory_(allocate_zeroed(static_cast<size_t>(count) * sizeof(T), use)) {}

  [[nodiscard]] T* at(int64_t index) const { return static_cast<T*>(memory_.get()) + index; }
  T& operator[](int64_t index) const { return *at(index); }
  // A page that is read before it is written faults twice, and the second time interrupts every core.
  void fault_in() const { fault_pages_in(memory_.get(), memory_.get_deleter().size_bytes); }

 private:
  std::unique_ptr<void, ZeroedRelease> memory_;
};

}  // namespace stridescope::cpu
