// Gives a warp its registers, and fills the rows that hold constants, arguments, indices and steady values.
#include <algorithm>
#include <cstring>

#include "gpu/cpu/execution.h"
#include "gpu/cpu/vectorize.h"
#include "gpu/cpu/vectors.h"

namespace stridescope::cpu {
namespace {

uint64_t argument_bits(const FixedRow& fixed, const Bytes& arguments) {
  const int size_bytes = ptx::size_bytes(fixed.type);
  const int spare_bits = 64 - 8 * size_bytes;
  uint64_t bits = 0;
  std::memcpy(&bits, &arguments[fixed.value], static_cast<size_t>(size_bytes));
  return ptx::is_signed(fixed.type)
             ? static_cast<uint64_t>(static_cast<int64_t>(bits << spare_bits) >> spare_bits)
             : bits;
}

int64_t axis_of(Index3 index, ptx::Special special) {
  return std::array{index.x, index.y, index.z}[static_cast<size_t>(special) % 3];
}

void fill_warp_rows(Warp& warp, const LaunchState& state) {
  const auto& indices = state.thread_indices[static_cast<size_t>(warp.number)];
  for (const FixedRow& fixed : state.program.warp_rows) {
    Row<uint32_t>& row = row_at<uint32_t>(warp.registers(), fixed.row);
    if (fixed.value < indices.size()) {
      copy_octets(row.data(), indices[fixed.value].data(), warp_lanes);
    } else {
      row.fill(static_cast<uint32_t>(warp.number));
    }
  }
}

void fill_block_rows(Warp& warp, const KernelProgram& program, const Block& block) {
  for (const FixedRow& fixed : program.block_rows) {
    const auto special = static_cast<ptx::Special>(fixed.value);
    row_at<uint32_t>(warp.registers(), fixed.row)
        .fill(static_cast<uint32_t>(special == ptx::Special::smid
                                        ? block.number % device_limits::multiprocessors
                                        : axis_of(block.index, special)));
  }
}

int64_t launch_wide_special(ptx::Special special, const Launch& launch, int lane) {
  const LaunchShape& shape = launch.shape;
  using enum ptx::Special;
  const int64_t own = int64_t{1} << lane;
  switch (special) {
    case laneid: return lane;
    case nwarpid: return device_limits::block_threads / warp_lanes;
    case nsmid: return device_limits::multiprocessors;
    case lanemask_eq: return own;
    case lanemask_le: return 2 * own - 1;
    case lanemask_lt: return own - 1;
    case lanemask_ge: return ~(own - 1);
    case lanemask_gt: return ~(2 * own - 1);
    case dynamic_smem_size: return shape.shared_bytes;
    case envreg1: return static_cast<int64_t>(launch.grid_workspace >> 32);
    case envreg2: return static_cast<int64_t>(launch.grid_workspace);
    case envreg3: return launch.global_offset.x;
    case envreg4: return launch.global_offset.y;
    case envreg5: return launch.global_offset.z;
    case envreg6: return launch.dimensions;
    default: return axis_of(special <= ntid_z ? shape.block : shape.grid, special);
  }
}

std::unique_ptr<Warp> make_warp(const LaunchState& state) {
  auto warp = std::make_unique<Warp>();
  constexpr size_t row_alignment_bytes = 64;
  size_t room_bytes = state.program.register_bytes + row_alignment_bytes;
  warp->register_room.resize(room_bytes);
  void* start = warp->register_room.data();
  warp->first_register = static_cast<std::byte*>(
      std::align(row_alignment_bytes, state.program.register_bytes, start, room_bytes));
  for (const FixedRow& fixed : state.program.fixed_rows) {
    const uint64_t bits = fixed.source == FixedRow::Source::argument
                              ? argument_bits(fixed, state.launch.arguments)
                              : fixed.value;
    if (fixed.source == FixedRow::Source::special) {
      int lane = 0;
      for (uint32_t& value : row_at<uint32_t>(warp->registers(), fixed.row)) {
        value = static_cast<uint32_t>(
            launch_wide_special(static_cast<ptx::Special>(fixed.value), state.launch, lane++));
      }
    } else if (fixed.wide) {
      row_at<uint64_t>(warp->registers(), fixed.row).fill(bits);
    } else {
      row_at<uint32_t>(warp->registers(), fixed.row).fill(static_cast<uint32_t>(bits));
    }
  }
  return warp;
}

// Each place in a block keeps a warp of its own, with its steady registers, unless they would crowd the
// cache.
[[gnu::noinline]] std::unique_ptr<Warp> warp_for_place(Worker& worker, int number) {
  constexpr uint32_t most_bytes_kept_apart = 32 << 10;
  auto* spare = std::ranges::find_if(worker.spare_warps, [](const auto& warp) { return warp != nullptr; });
  const bool takes_spare =
      spare != worker.spare_warps.end() && worker.state.program.register_bytes > most_bytes_kept_apart;
  std::unique_ptr<Warp> warp = takes_spare ? std::move(*spare) : make_warp(worker.state);
  warp->number = number;
  warp->first_block_in_row = -1;
  fill_warp_rows(*warp, worker.state);
  return warp;
}

[[gnu::noinline]] void reset_stacks(Warp& warp, const Routine& kernel) {
  for (auto& stack : warp.stacks) stack.assign(static_cast<size_t>(kernel.stack_bytes), std::byte{});
  for (auto& saved : warp.saved) saved.clear();
  warp.frame_bytes.fill(0);
}

void reset_warp(Warp& warp, const Worker& worker) {
  const KernelProgram& program = worker.state.program;
  const int lanes =
      std::min(static_cast<int>(worker.state.block_threads) - warp.number * warp_lanes, warp_lanes);
  warp.alive = warp.launched = all_lanes >> (warp_lanes - lanes);
  warp.busy = warp.accessed_in_phase = 0;
  warp.groups.push_back({.lanes = warp.alive});
  warp.spin = {};
  warp.clock = 0;
  const Block& block = *worker.block;
  fill_block_rows(warp, program, block);
  if (std::exchange(warp.first_block_in_row, block.number - block.index.x) != block.number - block.index.x) {
    for (const Operation& operation : program.steady_operations)
      operation.compute.function(warp.registers(), operation.operands, all_lanes);
  }
  if (program.routines[0].stack_bytes > 0 || program.routines.size() > 1)
    reset_stacks(warp, program.routines[0]);
  // What an uninitialised variable holds must not depend on which warp ran here before.
  std::memset(warp.registers(), 0, program.lasting_bytes);
}

}  // namespace

std::vector<std::array<Row<uint32_t>, 3>> thread_indices(const LaunchShape& shape) {
  std::vector<std::array<Row<uint32_t>, 3>> warps(static_cast<size_t>(shape.block_warps()));
  Index3 at{0, 0, 0};
  for (auto& [xs, ys, zs] : warps) {
    for (size_t lane = 0; lane < warp_lanes; ++lane) {
      xs[lane] = static_cast<uint32_t>(at.x);
      ys[lane] = static_cast<uint32_t>(at.y);
      zs[lane] = static_cast<uint32_t>(at.z);
      if (++at.x < shape.block.x) continue;
      at.x = 0;
      if (++at.y == shape.block.y) at = {0, 0, at.z + 1};
    }
  }
  return warps;
}

std::unique_ptr<Warp> start_warp(Worker& worker, int number) {
  static const auto reset = Vectorized<reset_warp>::best();
  std::unique_ptr<Warp> warp = std::move(worker.spare_warps[static_cast<size_t>(number)]);
  if (!warp) warp = warp_for_place(worker, number);
  reset(*warp, worker);
  return warp;
}

}  // namespace stridescope::cpu
