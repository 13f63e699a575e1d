// One warp's access on its way to memory. Lanes whose addresses are adjacent travel together, as a run.
#pragma once

#include <array>
#include <bit>
#include <cstring>

#include "gpu/cpu/execution.h"

namespace stridescope::cpu {

struct LaneRun {
  int first = 0;
  int count = 0;

  [[nodiscard]] LaneRun after(int lanes) const { return {first + lanes, count - lanes}; }
};

class Request {
 public:
  // Works out the addresses, and packs what is to be stored.
  Request(Worker& running, const Operation& access, LaneMask active);

  // Calls visit(LaneRun) for runs that cover these lanes.
  template <class Visit>
  void for_each_run(LaneMask among, Visit&& visit) const {
    const uint64_t follows = adjacent_ & among & (among << 1);
    while (among != 0) {
      const int first = std::countr_zero(among);
      const int count = 1 + std::countr_one(follows >> (first + 1));
      visit(LaneRun{first, count});
      among &= static_cast<LaneMask>(~uint64_t{0} << (first + count));
    }
  }

  [[nodiscard]] uint64_t address(int lane) const { return addresses[static_cast<size_t>(lane)]; }
  // Moves the run's bytes. With no memory, loads give zero and stores are dropped.
  void transfer(LaneRun run, std::byte* memory);
  // Every lane passes through here once, after its transfer.
  void conclude(LaneRun run, Target target, int64_t offset_bytes, Fault fault) {
    if (fault != Fault::none || observed_ != nullptr) report(run, target, offset_bytes, fault);
  }
  [[gnu::noinline]] void drop(LaneRun run, Target target, int64_t offset_bytes, Fault fault);
  // Unpacks what was loaded, and tells the observer.
  void finish();

  Worker& worker;
  const Operation& operation;
  const SiteRule& site;
  LaneMask lanes;
  alignas(64) Row<uint64_t> addresses;

 private:
  [[nodiscard]] std::byte* values(int lane) { return &values_[static_cast<size_t>(lane) * site.size_bytes]; }
  void update_atomically(int lane, std::byte* memory);
  [[gnu::noinline]] void note_poll();
  [[gnu::noinline]] void note_values(LaneRun run, const std::byte* memory, AccessValue Access::* which);
  [[gnu::noinline]] void report(LaneRun run, Target target, int64_t offset_bytes, Fault fault);

  LaneMask adjacent_ = 0;  // Lanes whose bytes follow those of the lane before.
  LaneMask reported_ = 0;
  std::array<Access, warp_lanes>* observed_ = nullptr;
  alignas(64) std::array<std::byte, sizeof(AccessValue) * warp_lanes> values_;  // Packed, lane after lane.
};

// Calls act(the type in memory, the type in a row).
template <class Act>
void with_scalar_type(ptx::Type type, int size_bytes, Act&& act) {
  const bool is_signed = ptx::is_signed(type);
  switch (size_bytes) {
    case 1: return is_signed ? act(int8_t{}, uint32_t{}) : act(uint8_t{}, uint32_t{});
    case 2: return is_signed ? act(int16_t{}, uint32_t{}) : act(uint16_t{}, uint32_t{});
    case 4: return act(uint32_t{}, uint32_t{});
    default: return act(uint64_t{}, uint64_t{});
  }
}

// Most runs are one lane or a few dozen bytes, for which a call to memcpy costs more than the copy.
inline void copy_bytes(std::byte* to, const std::byte* from, size_t size_bytes) {
  if (size_bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (size_bytes == 64) {
    std::memcpy(to, from, 64);
  } else {
    std::memcpy(to, from, size_bytes);
  }
}

inline Request::Request(Worker& running, const Operation& access, LaneMask active)
    : worker(running),
      operation(access),
      site(running.state.program.sites[static_cast<size_t>(access.index)]),
      lanes(active),
      observed_(running.block->observer != nullptr ? running.observed.get() : nullptr) {
  std::byte* registers = worker.warp->registers();
  const auto& rows = operation.operands.rows;
  const auto offset = static_cast<uint64_t>(operation.offset_bytes);
  if (site.space == Space::shared) {
    const Row<uint32_t>& bases = row_at<uint32_t>(registers, rows[0]);
    for (size_t lane = 0; lane < warp_lanes; ++lane)
      addresses[lane] = static_cast<uint32_t>(bases[lane] + offset);
  } else {
    const Row<uint64_t>& bases = row_at<uint64_t>(registers, rows[0]);
    for (size_t lane = 0; lane < warp_lanes; ++lane) addresses[lane] = bases[lane] + offset;
  }
  const uint64_t size_bytes = site.size_bytes;
  for (size_t lane = 1; lane < warp_lanes; ++lane) {
    adjacent_ |= static_cast<LaneMask>(addresses[lane] - addresses[lane - 1] == size_bytes) << lane;
  }
  if (site.op != AccessOp::store) return;
  const size_t components = operation.variant;
  with_scalar_type(operation.type, site.size_bytes / operation.variant,
                   [&]<class Stored, class Held>(Stored, Held) {
                     auto* packed = reinterpret_cast<Stored*>(values_.data());
                     for (size_t n = 0; n < components; ++n) {
                       const Row<Held>& row = row_at<Held>(registers, rows[1 + n]);
                       for (size_t lane = 0; lane < warp_lanes; ++lane)
                         packed[lane * components + n] = static_cast<Stored>(row[lane]);
                     }
                   });
}

inline void Request::transfer(LaneRun run, std::byte* memory) {
  const size_t size_bytes = static_cast<size_t>(run.count) * site.size_bytes;
  if (observed_ != nullptr) note_values(run, memory, &Access::before);
  if (memory == nullptr) {
    std::memset(values(run.first), 0, size_bytes);
  } else if (site.op == AccessOp::store) {
    copy_bytes(memory, values(run.first), size_bytes);
  } else {
    copy_bytes(values(run.first), memory, size_bytes);
    for (int n = 0; site.op == AccessOp::atomic && n < run.count; ++n)
      update_atomically(run.first + n, memory + ptrdiff_t{n} * site.size_bytes);
  }
  if (observed_ != nullptr) note_values(run, memory, &Access::after);
}

inline void Request::update_atomically(int lane, std::byte* memory) {
  with_scalar_type(ptx::Type::b8, site.size_bytes, [&]<class Stored, class Held>(Stored old, Held) {
    const auto operand = [&](size_t n) {
      return row_at<Held>(worker.warp->registers(), operation.operands.rows[n])[static_cast<size_t>(lane)];
    };
    std::memcpy(&old, memory, sizeof old);
    const auto updated =
        static_cast<Stored>(operation.update(static_cast<uint64_t>(old), operand(2), operand(3)));
    std::memcpy(memory, &updated, sizeof updated);
  });
}

inline void Request::finish() {
  if (observed_ != nullptr && reported_ != 0)
    worker.block->observer->on_access(worker.place(reported_), *observed_);
  if (site.op == AccessOp::store) return;
  if (site.polls) note_poll();
  const size_t components = operation.variant;
  with_scalar_type(
      operation.type, site.size_bytes / operation.variant, [&]<class Stored, class Held>(Stored, Held) {
        const auto* packed = reinterpret_cast<const Stored*>(values_.data());
        for (size_t n = 0; n < components; ++n) {
          Row<Held>& row = row_at<Held>(worker.warp->registers(), operation.operands.rows[1 + n]);
          if (lanes == all_lanes && components == 1) {
            for (size_t lane = 0; lane < warp_lanes; ++lane) row[lane] = static_cast<Held>(packed[lane]);
          } else {
            for_lanes(lanes,
                      [&](size_t lane) { row[lane] = static_cast<Held>(packed[lane * components + n]); });
          }
        }
      });
}

}  // namespace stridescope::cpu
