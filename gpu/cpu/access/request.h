// One warp's access on its way to memory.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "gpu/cpu/access/lane_runs.h"
#include "gpu/cpu/execution.h"

namespace stridescope::cpu {

// Most runs are one lane or a few dozen bytes, for which a call to memcpy costs more than the copy.
inline void copy_bytes(std::byte* to, const std::byte* from, size_t size_bytes) {
  if (size_bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (size_bytes == 64) {
    std::memcpy(to, from, 64);
  } else if (size_bytes == 128) {
    std::memcpy(to, from, 128);
  } else {
    std::memcpy(to, from, size_bytes);
  }
}

class Request {
 public:
  // Works out the addresses, and packs what is to be stored.
  Request(Worker& running, const Operation& access, LaneMask active);

  [[nodiscard]] LaneRun alone(int lane) const { return {lane, 1, site.size_bytes}; }
  [[nodiscard]] bool is_observed() const { return observed_ != nullptr; }
  [[nodiscard]] uint64_t address(int lane) const { return addresses[static_cast<size_t>(lane)]; }
  // Moves the run's bytes. With no memory, loads give zero and stores are dropped.
  void transfer(LaneRun run, std::byte* memory);
  // The same for one lane that nobody observes.
  template <AccessOp Op>
  void transfer_lane(int lane, std::byte* memory) {
    copy_bytes(Op == AccessOp::store ? memory : values(lane), Op == AccessOp::store ? values(lane) : memory,
               site.size_bytes);
    if (Op == AccessOp::atomic) update_atomically(lane, memory);
  }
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
  LaneRuns runs;
  alignas(64) Row<uint64_t> addresses;

 private:
  [[nodiscard]] std::byte* values(int lane) { return &values_[static_cast<size_t>(lane) * site.size_bytes]; }
  [[nodiscard]] int scalar_bytes() const { return site.size_bytes >> std::countr_zero(operation.variant); }
  void transfer_same_address(LaneRun run, std::byte* memory);
  void update_atomically(int lane, std::byte* memory);
  [[gnu::noinline]] void note_poll();
  [[gnu::noinline]] void note_values(LaneRun run, const std::byte* memory, AccessValue Access::* which);
  [[gnu::noinline]] void report(LaneRun run, Target target, int64_t offset_bytes, Fault fault);

  LaneMask reported_ = 0;
  std::array<Access, warp_lanes>* observed_ = nullptr;
  bool shows_values_ = false;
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

inline Request::Request(Worker& running, const Operation& access, LaneMask active)
    : worker(running),
      operation(access),
      site(running.state.program.sites[static_cast<size_t>(access.index)]),
      lanes(active),
      observed_(running.block->observer != nullptr ? running.observed.get() : nullptr),
      shows_values_(observed_ != nullptr && !running.state.skips_values) {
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
  runs = LaneRuns(addresses, site.size_bytes);
  // An observer sees each lane's values, and an exchange may give the next lane's bytes their first one.
  if (shows_values_ || (site.op == AccessOp::atomic && site.trusts_atomics)) runs.split_same_address();
  if (site.op != AccessOp::store) return;
  const size_t components = operation.variant;
  with_scalar_type(operation.type, scalar_bytes(), [&]<class Stored, class Held>(Stored, Held) {
    auto* packed = reinterpret_cast<Stored*>(values_.data());
    if (components == 1) {
      const Row<Held>& row = row_at<Held>(registers, rows[1]);
      for (size_t lane = 0; lane < warp_lanes; ++lane) packed[lane] = static_cast<Stored>(row[lane]);
      return;
    }
    for (size_t n = 0; n < components; ++n) {
      const Row<Held>& row = row_at<Held>(registers, rows[1 + n]);
      for (size_t lane = 0; lane < warp_lanes; ++lane)
        packed[lane * components + n] = static_cast<Stored>(row[lane]);
    }
  });
}

inline void Request::transfer_same_address(LaneRun run, std::byte* memory) {
  if (site.op == AccessOp::store) {
    copy_bytes(memory, values(run.first + run.count - 1), site.size_bytes);
  } else if (site.op == AccessOp::load && site.size_bytes == sizeof(uint32_t)) {
    uint32_t value = 0;
    std::memcpy(&value, memory, sizeof value);
    std::fill_n(reinterpret_cast<uint32_t*>(values(run.first)), run.count, value);
  } else {
    for (int lane = run.first; lane < run.first + run.count; ++lane) {
      copy_bytes(values(lane), memory, site.size_bytes);
      if (site.op == AccessOp::atomic) update_atomically(lane, memory);
    }
  }
}

inline void Request::transfer(LaneRun run, std::byte* memory) {
  const size_t size_bytes = static_cast<size_t>(run.count) * site.size_bytes;
  if (shows_values_) note_values(run, memory, &Access::before);
  if (memory == nullptr) {
    std::memset(values(run.first), 0, size_bytes);
  } else if (run.at_same_address()) {
    transfer_same_address(run, memory);
  } else if (site.op == AccessOp::store) {
    copy_bytes(memory, values(run.first), size_bytes);
  } else {
    copy_bytes(values(run.first), memory, size_bytes);
    for (int n = 0; site.op == AccessOp::atomic && n < run.count; ++n)
      update_atomically(run.first + n, memory + ptrdiff_t{n} * site.size_bytes);
  }
  if (shows_values_) note_values(run, memory, &Access::after);
}

inline uint64_t atomic_operand(const Warp& warp, const Operation& atomic, size_t number, size_t lane) {
  const RowOffset row = atomic.operands.rows[2 + number];
  return atomic.size_bytes == sizeof(uint64_t) ? row_at<uint64_t>(warp.registers(), row)[lane]
                                               : row_at<uint32_t>(warp.registers(), row)[lane];
}

// Carries out one lane's atomic.
inline void update_memory(const Operation& atomic, std::byte* memory, uint64_t operand, uint64_t second) {
  with_scalar_type(ptx::Type::b8, atomic.size_bytes, [&]<class Stored, class Held>(Stored old, Held) {
    std::memcpy(&old, memory, sizeof old);
    const auto updated = static_cast<Stored>(atomic.update(static_cast<uint64_t>(old), operand, second));
    std::memcpy(memory, &updated, sizeof updated);
  });
}

inline void Request::update_atomically(int lane, std::byte* memory) {
  const auto operand = [&](size_t n) {
    return atomic_operand(*worker.warp, operation, n, static_cast<size_t>(lane));
  };
  update_memory(operation, memory, operand(0), operand(1));
}

inline void Request::finish() {
  if (observed_ != nullptr && reported_ != 0 &&
      (worker.state.program.kernel->info.site(operation.index).kind != SiteKind::own ||
       worker.block->observer->wants_own_accesses()))
    worker.block->observer->on_access(worker.place(reported_), *observed_);
  if (site.op == AccessOp::store) return;
  if (site.polls) note_poll();
  const size_t components = operation.variant;
  with_scalar_type(operation.type, scalar_bytes(), [&]<class Stored, class Held>(Stored, Held) {
    const auto* packed = reinterpret_cast<const Stored*>(values_.data());
    for (size_t n = 0; n < components; ++n) {
      Row<Held>& row = row_at<Held>(worker.warp->registers(), operation.operands.rows[1 + n]);
      if (lanes == all_lanes && components == 1) {
        for (size_t lane = 0; lane < warp_lanes; ++lane) row[lane] = static_cast<Held>(packed[lane]);
      } else {
        for_lanes(lanes, [&](size_t lane) { row[lane] = static_cast<Held>(packed[lane * components + n]); });
      }
    }
  });
}

}  // namespace stridescope::cpu
