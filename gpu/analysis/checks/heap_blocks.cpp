// out-of-bounds, use-after-free and invalid-free in the blocks that a kernel's malloc gives. The engines
// check only against the heap as a whole, so a launch that touches it is run again.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "gpu/analysis/checks/checks.h"
#include "gpu/analysis/checks/fault_finding.h"
#include "gpu/engine/access_rules.h"
#include "gpu/model/kernel_heap.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

using HeapBlocks = std::map<int64_t, uint64_t>;

int64_t block_size_bytes(uint64_t entry) { return static_cast<int64_t>(entry >> kernel_heap::size_shift); }

struct BlockFault {
  FaultRecord fault;  // Its offset is in the heap.
  int64_t offset_in_block_bytes = 0;
  int64_t block_bytes = 0;
  std::optional<SiteId> allocated_by;  // If that was in this launch.
};

class BlockWatch final : public Observer {
 public:
  BlockWatch(const KernelInfo& kernel, BufferId heap, HeapBlocks blocks)
      : kernel_(kernel), heap_(heap), blocks_(std::move(blocks)) {}

  void on_access(const WarpPlace& place, const std::array<Access, warp_lanes>& accesses) override {
    for_each_lane(place.lanes, [&](int lane) {
      const Access& access = accesses[static_cast<size_t>(lane)];
      if (access.target != Target{Space::global, heap_} || !is_carried_out(access.fault)) return;
      if (kernel_.site(access.site).kind == SiteKind::heap) {
        note_entry(access);
      } else {
        check(access);
      }
    });
  }

  std::map<std::pair<SiteId, Fault>, BlockFault> faults;

 private:
  void note_entry(const Access& access) {
    uint64_t entry = 0;
    std::memcpy(&entry, access.after.data(), sizeof entry);
    if (access.offset_bytes < kernel_heap::table_at || (entry & kernel_heap::allocated_bit) == 0) return;
    const int64_t start = kernel_heap::block_of(access.offset_bytes);
    if (blocks_.insert_or_assign(start, entry).second) allocators_[start] = access.site;
  }

  // An access in a gap is blamed on the block before it.
  void check(const Access& access) {
    if (blocks_.empty()) return;
    auto block = blocks_.upper_bound(access.offset_bytes);
    if (block != blocks_.begin()) --block;
    const int64_t offset_bytes = access.offset_bytes - block->first;
    const int64_t size_bytes = block_size_bytes(block->second);
    Fault fault = (block->second & kernel_heap::freed_bit) != 0 ? Fault::freed : Fault::none;
    if (offset_bytes < 0 || offset_bytes + kernel_.site(access.site).size_bytes > size_bytes)
      fault = Fault::out_of_bounds;
    if (fault == Fault::none) return;
    const auto allocator = allocators_.find(block->first);
    const BlockFault first{{access.site, access.target, fault, 0, access.thread, access.offset_bytes},
                           offset_bytes,
                           size_bytes,
                           allocator == allocators_.end() ? std::nullopt : std::optional(allocator->second)};
    ++faults.try_emplace({access.site, fault}, first).first->second.fault.count;
  }

  const KernelInfo& kernel_;
  BufferId heap_;
  HeapBlocks blocks_;
  std::map<int64_t, SiteId> allocators_;
};

HeapBlocks read_blocks(const Engine& engine, const Buffer& heap) {
  int64_t next_block = 0;
  engine.read(heap.id, Layout::flat({kernel_heap::next_block_at, sizeof next_block}),
              std::as_writable_bytes(std::span(&next_block, 1)));
  const int64_t first_block = kernel_heap::first_block(heap.size_bytes);
  const int64_t used_bytes = std::clamp(next_block, first_block, heap.size_bytes) - first_block;
  std::vector<uint64_t> table(static_cast<size_t>(used_bytes / kernel_heap::granule_bytes));
  const auto bytes = std::as_writable_bytes(std::span(table));
  if (!table.empty())
    engine.read(heap.id, Layout::flat({kernel_heap::entry_of(first_block), std::ssize(bytes)}), bytes);
  HeapBlocks blocks;
  for (int64_t start = first_block; const uint64_t entry : table) {
    if ((entry & kernel_heap::allocated_bit) != 0) blocks.emplace_hint(blocks.end(), start, entry);
    start += kernel_heap::granule_bytes;
  }
  return blocks;
}

void raise_block_fault(LaunchContext& launch, const Buffer& heap, const BlockFault& found) {
  const FaultRecord& fault = found.fault;
  const bool is_freed = fault.fault == Fault::freed;
  Finding finding = fault_finding(launch, fault, is_freed ? Code::use_after_free : Code::out_of_bounds, heap);
  finding.first =
      fmt::format("{} at byte {} of a block of {}",
                  thread_text(launch.record.shape, launch.record.shape.place_of(fault.first_thread)),
                  found.offset_in_block_bytes, counted(found.block_bytes, "byte"));
  if (found.allocated_by)
    relate(finding, launch.site(*found.allocated_by).path, "the block is allocated here");
  finding.explanation = is_freed ? "the pointer outlives its block"
                                 : "the index leads out of the bytes that malloc or new was asked for";
  finding.hint = is_freed
                     ? "free the block after its last use, by any thread"
                     : "ask for the count of elements times their size, and keep the index below that count";
  const std::string rest = is_freed ? "in a heap block that was freed" : "outside a heap block";
  launch.mistakes.push_back(
      {raise_fault(launch, fault, std::move(finding), "lands " + rest, "land " + rest), fault.target});
}

}  // namespace

void check_heap(LaunchContext& launch) {
  const LaunchRecord& record = launch.record;
  for (const MarkRecord& passed : launch.marks_of(MarkKind::bad_free)) {
    Finding finding = launch.mark_finding(Code::invalid_free, passed);
    const bool was_block = (passed.highest_value & kernel_heap::allocated_bit) != 0;
    finding.message = was_block ? "a kernel frees a heap block a second time"
                                : "a kernel frees a pointer that no kernel's malloc or new gave";
    finding.hint =
        was_block
            ? "leave each block to one thread to free"
            : "free the very pointer that was given; what cudaMalloc gave goes to cudaFree, on the host";
    launch.step.raise(std::move(finding));
  }
  const auto ran = [&](bool keeps_heap) {
    return std::ranges::any_of(record.sites, [&](const SiteCounts& counts) {
      return (launch.site(counts.site).kind == SiteKind::heap) == keeps_heap;
    });
  };
  for (const BufferUse& use : record.buffers) {
    const Buffer& heap = launch.step.engine.memory()[use.buffer];
    if (heap.kind != BufferKind::heap) continue;
    HeapBlocks& blocks = launch.step.run_state.buffers[heap.id].heap_blocks;
    if (record.end == LaunchEnd::finished && ran(false)) {
      BlockWatch watch(*record.kernel, heap.id, blocks);
      launch.step.engine.rerun(std::nullopt, watch, launch.control);
      for (const auto& [key, found] : watch.faults) raise_block_fault(launch, heap, found);
    }
    if (ran(true)) blocks = read_blocks(launch.step.engine, heap);
  }
}

}  // namespace stridescope::analysis
