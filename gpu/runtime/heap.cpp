#include "gpu/runtime/heap.h"

#include <malloc.h>
#include <pthread.h>

#include <bit>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <mutex>

#include "gpu/model/address_map.h"
#include "gpu/runtime/channel.h"
#include "gpu/runtime/forward.h"

// glibc's allocator, by the names that stay its own.
extern "C" {
void* glibc_malloc(size_t) noexcept asm("__libc_malloc");
void* glibc_calloc(size_t, size_t) noexcept asm("__libc_calloc");
void* glibc_realloc(void*, size_t) noexcept asm("__libc_realloc");
void* glibc_memalign(size_t, size_t) noexcept asm("__libc_memalign");
void glibc_free(void*) noexcept asm("__libc_free");
}

namespace stridescope::runtime {
namespace {

template <class T>
struct UntrackedAllocator {
  using value_type = T;

  UntrackedAllocator() = default;
  template <class Other>
  explicit UntrackedAllocator(const UntrackedAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) {
    void* memory = glibc_malloc(count * sizeof(T));
    if (memory == nullptr) give_up("out of memory");
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, size_t /*count*/) { glibc_free(memory); }
  friend bool operator==(UntrackedAllocator, UntrackedAllocator) = default;
};

struct Heap {
  std::mutex lock;
  std::map<uint64_t, size_t, std::less<>, UntrackedAllocator<std::pair<const uint64_t, size_t>>> sizes_bytes;
};

// Never destroyed: blocks are freed until the process ends.
Heap& heap() {
  static Heap& only = *new (UntrackedAllocator<Heap>().allocate(1)) Heap;
  return only;
}

void* remember(void* block, size_t size_bytes) {
  if (block == nullptr) return nullptr;
  const std::scoped_lock guard(heap().lock);
  heap().sizes_bytes[address_of(block)] = size_bytes;
  return block;
}

void forget(const void* block) {
  const std::scoped_lock guard(heap().lock);
  heap().sizes_bytes.erase(address_of(block));
}

void release(void* block) {
  if (block == nullptr) return;
  if (address_map::is_device(address_of(block))) {
    forward(protocol::host_free_call, {address_of(block)});
    return;
  }
  forget(block);
  glibc_free(block);
}

}  // namespace

protocol::Span heap_block_around(uint64_t address) {
  const std::scoped_lock guard(heap().lock);
  const auto above = heap().sizes_bytes.upper_bound(address);
  if (above == heap().sizes_bytes.begin()) return {};
  const auto [start, size_bytes] = *std::prev(above);
  // No other block can start right at the end of this one.
  return address - start <= size_bytes ? protocol::Span{start, size_bytes} : protocol::Span{};
}

void guard_heap_against_forks() {
  const auto unlock = [] { heap().lock.unlock(); };
  pthread_atfork([] { heap().lock.lock(); }, unlock, unlock);
}

STRIDESCOPE_EXPORT void* malloc(size_t size) noexcept { return remember(glibc_malloc(size), size); }

STRIDESCOPE_EXPORT void* calloc(size_t nmemb, size_t size) noexcept {
  return remember(glibc_calloc(nmemb, size), nmemb * size);
}

STRIDESCOPE_EXPORT void* realloc(void* ptr, size_t size) noexcept {
  forget(ptr);
  return remember(glibc_realloc(ptr, size), size);
}

STRIDESCOPE_EXPORT void* memalign(size_t alignment, size_t size) noexcept {
  return remember(glibc_memalign(alignment, size), size);
}

STRIDESCOPE_EXPORT void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return remember(glibc_memalign(alignment, size), size);
}

STRIDESCOPE_EXPORT int posix_memalign(void** memptr, size_t alignment, size_t size) noexcept {
  if (alignment < sizeof(void*) || !std::has_single_bit(alignment)) return EINVAL;
  void* block = remember(glibc_memalign(alignment, size), size);
  if (block == nullptr) return ENOMEM;
  *memptr = block;
  return 0;
}

STRIDESCOPE_EXPORT void free(void* ptr) noexcept { release(ptr); }

}  // namespace stridescope::runtime
