#include "gpu/program/cudart/transfer.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/bulk_bytes.h"
#include "gpu/program/cudart/copy_pointers.h"

namespace stridescope::program {
namespace {

// One side of a copy, with what is known of the memory there.
struct LocatedSide {
  CopySide step;
  protocol::Area area;  // On the host's side, in the program's memory.
  bool on_host = false;
  const Buffer* buffer = nullptr;  // Device memory, or pinned.
  int64_t span_bytes = 0;

  [[nodiscard]] ByteRange range_in_buffer() const {
    return {static_cast<int64_t>(step.address - buffer->address), span_bytes};
  }
  // What may be touched, from the first byte on.
  [[nodiscard]] int64_t room_bytes() const {
    return step.host_block == ByteRange{} ? span_bytes : std::max<int64_t>(step.host_block.end_bytes(), 0);
  }
  [[nodiscard]] bool is_shared() const { return buffer != nullptr && is_shared_with_host(buffer->kind); }
  [[nodiscard]] bool is_pageable() const { return on_host && !is_shared(); }
  [[nodiscard]] bool overruns_host_block() const { return room_bytes() < span_bytes; }
  [[nodiscard]] bool lies_in_live_buffer() const {
    return buffer != nullptr && !buffer->freed && range_in_buffer().offset_bytes >= 0 &&
           range_in_buffer().end_bytes() <= buffer->size_bytes;
  }
};

Index3 extent_of(const StatedExtent& extent) {
  return {static_cast<int64_t>(extent.row_bytes), static_cast<int64_t>(extent.rows),
          static_cast<int64_t>(extent.slices)};
}

protocol::Span host_block_around(CallContext& context, HostAddress address) {
  if (const std::optional<PlacedVariable> placed = context.stack().variable_around(address))
    return {placed->address, placed->variable->size_bytes};
  return context.process().heap_block_around(address);
}

LocatedSide locate_on_device(CallContext& context, const StatedSide& stated, const StatedExtent& extent) {
  const uint64_t slice_pitch_bytes = stated.pitch_bytes * stated.rows_per_slice;
  LocatedSide side{
      .step = {stated.address, static_cast<int64_t>(stated.pitch_bytes),
               static_cast<int64_t>(slice_pitch_bytes)},
      .area = {stated.address, extent.row_bytes, extent.rows, extent.slices, stated.pitch_bytes,
               slice_pitch_bytes},
      .buffer = context.buffer_near(stated.address),
      .span_bytes = static_cast<int64_t>((extent.slices - 1) * slice_pitch_bytes +
                                         (extent.rows - 1) * stated.pitch_bytes + extent.row_bytes)};
  if (side.area.packed_bytes() == static_cast<uint64_t>(side.span_bytes) &&
      stated.pitch_bytes == extent.row_bytes)
    side.area = {stated.address, side.area.packed_bytes()};
  return side;
}

StatedSide as_on_device(Device& device, StatedSide stated) {
  stated.address = device.mirrors.on_device(stated.address);
  return stated;
}

LocatedSide locate_side(Device& device, const StatedSide& stated, const StatedExtent& extent) {
  LocatedSide side = locate_on_device(device.context, as_on_device(device, stated), extent);
  protocol::Span block;
  if (side.buffer != nullptr && side.buffer->kind == BufferKind::mapped && !side.buffer->freed) {
    block = {device.mirrors.host_address(*side.buffer), static_cast<uint64_t>(side.buffer->size_bytes)};
    side.area.address += block.address - side.buffer->address;
    side.step.address |= pinned_mark;
  } else if (!address_map::is_device(stated.address)) {
    block = host_block_around(device.context, stated.address);
  } else {
    return side;
  }
  side.on_host = true;
  if (block.size_bytes != 0) {
    side.step.host_block = {static_cast<int64_t>(block.address - side.area.address),
                            static_cast<int64_t>(block.size_bytes)};
  }
  return side;
}

// Calls move(area, packed bytes) for the host's side, less what lies outside its block: the program is spared
// the damage, as a kernel's stray write is dropped.
template <class Byte, class Move>
bool move_within_block(const LocatedSide& side, std::span<Byte> packed, const Move& move) {
  const protocol::Area& area = side.area;
  if (side.step.host_block.offset_bytes > 0) return true;
  if (!side.overruns_host_block()) return move(area, packed);
  const auto room_bytes = static_cast<uint64_t>(side.room_bytes());
  for (uint64_t row = 0; row < area.rows * area.slices; ++row) {
    const uint64_t offset = row / area.rows * area.slice_pitch_bytes + row % area.rows * area.pitch_bytes;
    if (offset >= room_bytes) break;
    const uint64_t size_bytes = std::min(area.row_bytes, room_bytes - offset);
    if (!move({area.address + offset, size_bytes}, packed.subspan(row * area.row_bytes, size_bytes)))
      return false;
  }
  return true;
}

SharedBytes read_host_side(CallContext& context, const LocatedSide& side) {
  const auto size_bytes = static_cast<int64_t>(side.area.packed_bytes());
  // The CPU engine has better use for the host's memory. What lies outside the block must come as zeros.
  const bool recycles = context.engine().kind() == EngineKind::cuda && !side.overruns_host_block() &&
                        side.step.host_block.offset_bytes <= 0;
  const auto packed =
      recycles ? context.recycler().take(size_bytes) : std::make_shared<Bytes>(zeroed_bulk(size_bytes));
  const auto read = [&](const protocol::Area& area, std::span<std::byte> bytes) {
    return context.process().read(area, bytes);
  };
  if (!move_within_block(side, std::span(*packed), read))
    context.refuse_wild_pointer(side.area.address, fmt::format("a source of {} bytes", side.span_bytes));
  return packed;
}

void write_host_side(CallContext& context, const LocatedSide& side, std::span<const std::byte> packed) {
  const auto write = [&](const protocol::Area& area, std::span<const std::byte> bytes) {
    return context.process().write(area, bytes);
  };
  if (!move_within_block(side, packed, write))
    context.refuse_wild_pointer(side.area.address, fmt::format("a destination of {} bytes", side.span_bytes));
}

bool rows_overlap(const LocatedSide& side, const StatedExtent& extent) {
  return overlap_in(side.step, extent.form, extent_of(extent)) != Overlap::none;
}

// No step stands for this, so nothing else judges it.
void copy_within_host(CallContext& context, const LocatedSide& to, const LocatedSide& from,
                      const StatedExtent& extent) {
  if (rows_overlap(to, extent) || rows_overlap(from, extent))
    context.refuse_argument(cudaErrorInvalidPitchValue,
                            "is given a pitch that is less than a row or a slice");
  for (const LocatedSide* side : {&to, &from}) {
    if (!side->overruns_host_block()) continue;
    context.refuse(
        cudaErrorInvalidValue,
        {.code = Code::copy_out_of_bounds,
         .message = fmt::format("{} {} {} bytes of host memory, where only {} are left", context.call_name(),
                                side == &to ? "writes" : "reads", side->span_bytes, side->room_bytes())});
  }
  write_host_side(context, to, *read_host_side(context, from));
}

void fail_unless_done(StepStatus status) {
  if (status == StepStatus::done) return;
  throw CallFailed(status == StepStatus::invalid_pitch ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue);
}

}  // namespace

void transfer(Device& device, const StatedSide& stated_to, const StatedSide& stated_from,
              const StatedExtent& extent, int kind) {
  CallContext& context = device.context;
  if (extent.empty()) return;
  check_copy(device, stated_to, stated_from, extent, kind);
  const LocatedSide to = locate_side(device, stated_to, extent);
  const LocatedSide from = locate_side(device, stated_from, extent);
  if (to.on_host && from.on_host) {
    imply_wait(device, device.submission.stream);
    copy_within_host(context, to, from, extent);
    for (const LocatedSide* side : {&from, &to}) {
      if (side->is_shared() && extent.form == CopyForm::flat)
        context.apply(HostAccess{side->step.address & ~pinned_mark, side->span_bytes, side == &to});
    }
    return;
  }
  for (const LocatedSide* side : {&to, &from}) {
    if (!side->on_host && side->lies_in_live_buffer())
      device.mirrors.push(*side->buffer, side->range_in_buffer());
  }
  Copy copy{extent.form, from.step, to.step, extent_of(extent)};
  // A copy that will be refused needs no bytes.
  if (from.on_host && to.lies_in_live_buffer() && !rows_overlap(to, extent)) {
    copy.uploaded = read_host_side(context, from);
    device.mirrors.notice_addresses_in(*copy.uploaded);
  }
  // As "API synchronization behavior" in the runtime's manual has it. From pageable memory, cudaMemcpy waits
  // for earlier work, but returns once the data is staged; between two device buffers it waits for nothing.
  const auto [stream, is_asynchronous, never_waits] = device.submission;
  if (!is_asynchronous && from.is_pageable()) imply_wait(device, stream);
  const bool host_waits = to.is_pageable() || (!is_asynchronous && (to.is_shared() || from.is_shared()));
  const StepResult result = context.apply(std::move(copy), stream, host_waits && !never_waits);
  fail_unless_done(result.status);
  if (to.on_host) {
    write_host_side(context, to, result.downloaded);
  } else {
    device.mirrors.pull(*to.buffer, to.range_in_buffer());
  }
}

void set_bytes(Device& device, const StatedSide& stated_to, const StatedExtent& extent, int value) {
  if (extent.empty()) return;
  check_fill(device, stated_to, extent);
  const LocatedSide to = locate_on_device(device.context, as_on_device(device, stated_to), extent);
  if (to.lies_in_live_buffer()) device.mirrors.push(*to.buffer, to.range_in_buffer());
  const Fill fill{extent.form, to.step, extent_of(extent), static_cast<uint8_t>(value)};
  if (device.context
          .apply(fill, device.submission.stream, !device.submission.is_asynchronous && to.is_shared())
          .status != StepStatus::done)
    throw CallFailed(cudaErrorInvalidValue);
  device.mirrors.pull(*to.buffer, to.range_in_buffer());
}

}  // namespace stridescope::program
