#include "gpu/cpu/zeroed_array.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "gpu/engine/memory_budget.h"

namespace stridescope::cpu {
namespace {

constexpr size_t line_bytes = 64;
constexpr size_t mapped_from_bytes = size_t{2} << 20;
// Huge pages take one fault in place of 512, but a fresh one is slow to come by in a virtual machine.
constexpr size_t huge_from_bytes = size_t{32} << 20;

}  // namespace

void ZeroedRelease::operator()(void* memory) const {
  if (size_bytes >= mapped_from_bytes) {
    munmap(memory, size_bytes);
  } else {
    std::free(allocation);
  }
}

std::unique_ptr<void, ZeroedRelease> allocate_zeroed(size_t size_bytes, Use use) {
  void* memory = size_bytes < mapped_from_bytes ? std::calloc(size_bytes + line_bytes, 1)
                                                : mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE,
                                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == nullptr || memory == MAP_FAILED) throw OutOfMemory("this machine's memory has run out");
  if (use == Use::sparse && size_bytes >= mapped_from_bytes) madvise(memory, size_bytes, MADV_NOHUGEPAGE);
  if (use == Use::dense && size_bytes >= huge_from_bytes) madvise(memory, size_bytes, MADV_HUGEPAGE);
  const ZeroedRelease release{size_bytes, memory};
  size_t room_bytes = size_bytes + line_bytes;
  return {std::align(line_bytes, size_bytes, memory, room_bytes), release};
}

void fault_pages_in(void* memory, size_t size_bytes) {
  static const auto page_bytes = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page_bytes, page_bytes, memory, size_bytes) != nullptr)
    madvise(memory, size_bytes / page_bytes * page_bytes, MADV_POPULATE_WRITE);
}

}  // namespace stridescope::cpu
