// The many forms of cudaMemcpy and cudaMemset.
#include <fmt/core.h>

#include "gpu/program/cudart/arrays.h"
#include "gpu/program/cudart/transfer.h"

namespace stridescope::program {
namespace {

void copy_between_peers(Device& device, uint64_t to, int to_number, uint64_t from, int from_number,
                        uint64_t size_bytes) {
  check_device_number(device, to_number);
  check_device_number(device, from_number);
  copy_flat(device, to, from, size_bytes, cudaMemcpyDeviceToDevice);
}

void copy_rows(Device& device, uint64_t to, uint64_t to_pitch_bytes, uint64_t from, uint64_t from_pitch_bytes,
               uint64_t row_bytes, uint64_t rows, int kind) {
  transfer(device, {to, to_pitch_bytes, rows}, {from, from_pitch_bytes, rows},
           {CopyForm::rows, row_bytes, rows}, kind);
}

// An extent that is too large by itself is left to the checks of pitches.
void check_position(CallContext& context, std::string_view name, const cudaPitchedPtr& volume,
                    const cudaPos& position, const cudaExtent& extent) {
  const bool leaves_row = extent.width <= volume.pitch && position.x > volume.pitch - extent.width;
  const bool leaves_slice =
      extent.depth > 1 && extent.height <= volume.ysize && position.y > volume.ysize - extent.height;
  if (volume.ptr == nullptr || (!leaves_row && !leaves_slice)) return;
  std::string message = leaves_row ? fmt::format("{}.x of {} plus a width of {} bytes passes the pitch of {}",
                                                 name, position.x, extent.width, volume.pitch)
                                   : fmt::format("{}.y of {} plus a height of {} rows passes the slice's {}",
                                                 name, position.y, extent.height, volume.ysize);
  const Buffer* buffer = context.buffer_near(reinterpret_cast<uint64_t>(volume.ptr));
  Finding finding = finding_about(buffer, {.code = Code::copy_out_of_bounds, .message = std::move(message)});
  finding.hint = "make the extent smaller by the position";
  context.refuse(cudaErrorInvalidValue, std::move(finding));
}

void copy_volume(Device& device, const cudaMemcpy3DParms& copy) {
  CallContext& context = device.context;
  if (copy.srcArray != nullptr || copy.dstArray != nullptr) {
    copy_box_of_array(device, copy);
    return;
  }
  const StatedExtent extent{CopyForm::slices, copy.extent.width, copy.extent.height, copy.extent.depth};
  if (extent.empty()) return;
  check_position(context, "srcPos", copy.srcPtr, copy.srcPos, copy.extent);
  check_position(context, "dstPos", copy.dstPtr, copy.dstPos, copy.extent);
  int kind = 0;  // It may be no value of its enumeration.
  std::memcpy(&kind, &copy.kind, sizeof kind);
  transfer(device, side_in_volume(copy.dstPtr, copy.dstPos, copy.extent),
           side_in_volume(copy.srcPtr, copy.srcPos, copy.extent), extent, kind);
}

void copy_slices(Device& device, HostAddress parameters) {
  copy_volume(device, device.context.take<cudaMemcpy3DParms>(parameters, "the parameters"));
}

void copy_slices_in_stream(Device& device, HostAddress parameters, Handle stream) {
  submit(device, stream, volume_copy_node(device, parameters));
}

void check_symbol_direction(CallContext& context, const Buffer& symbol, int kind, cudaMemcpyKind usual) {
  const bool contrary = kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToDevice - usual;
  if (!contrary) return;
  const bool upload = usual == cudaMemcpyHostToDevice;
  Finding finding = finding_about(symbol, Code::copy_direction,
                                  fmt::format("{} copies {} {} on the device, but its kind says the host",
                                              context.call_name(), upload ? "to" : "from", symbol.name));
  finding.explanation = "CUDA refuses the call, so nothing is copied";
  finding.hint = upload ? "say cudaMemcpyHostToDevice" : "say cudaMemcpyDeviceToHost";
  context.refuse(cudaErrorInvalidMemcpyDirection, std::move(finding));
}

void copy_to_symbol(Device& device, HostAddress symbol, uint64_t from, uint64_t size_bytes,
                    uint64_t offset_bytes, int kind) {
  const Buffer& buffer = require_symbol(device, symbol);
  check_symbol_direction(device.context, buffer, kind, cudaMemcpyHostToDevice);
  copy_flat(device, buffer.address + offset_bytes, from, size_bytes, kind);
}

void copy_from_symbol(Device& device, uint64_t to, HostAddress symbol, uint64_t size_bytes,
                      uint64_t offset_bytes, int kind) {
  const Buffer& buffer = require_symbol(device, symbol);
  check_symbol_direction(device.context, buffer, kind, cudaMemcpyDeviceToHost);
  copy_flat(device, to, buffer.address + offset_bytes, size_bytes, kind);
}

void set_flat(Device& device, uint64_t to, int value, uint64_t size_bytes) {
  set_bytes(device, {to, size_bytes, 1}, {CopyForm::flat, size_bytes}, value);
}

void set_rows(Device& device, uint64_t to, uint64_t pitch_bytes, int value, uint64_t row_bytes,
              uint64_t rows) {
  set_bytes(device, {to, pitch_bytes, rows}, {CopyForm::rows, row_bytes, rows}, value);
}

auto filling_of_slices(Device& device, HostAddress volume_address, int value, HostAddress extent_address) {
  const auto volume = device.context.take<cudaPitchedPtr>(volume_address, "the destination");
  const auto extent = device.context.take<cudaExtent>(extent_address, "the extent");
  return [=](Device& running) {
    set_bytes(running, side_in_volume(volume, {}, extent),
              {CopyForm::slices, extent.width, extent.height, extent.depth}, value);
  };
}

void set_slices(Device& device, HostAddress volume, int value, HostAddress extent) {
  filling_of_slices(device, volume, value, extent)(device);
}

void set_slices_in_stream(Device& device, HostAddress volume, int value, HostAddress extent, Handle stream) {
  submit(device, stream, transfer_node(NodeKind::fill, filling_of_slices(device, volume, value, extent)));
}

}  // namespace

// The height of a slice matters only where slices are stepped over.
StatedSide side_in_volume(const cudaPitchedPtr& volume, const cudaPos& position, const cudaExtent& extent) {
  const auto start = reinterpret_cast<uint64_t>(volume.ptr);
  const uint64_t offset_bytes = (position.z * volume.ysize + position.y) * volume.pitch + position.x;
  return {start == 0 ? 0 : start + offset_bytes, volume.pitch,
          extent.depth > 1 ? volume.ysize : extent.height};
}

void copy_flat(Device& device, uint64_t to, uint64_t from, uint64_t size_bytes, int kind) {
  transfer(device, {to, size_bytes, 1}, {from, size_bytes, 1}, {CopyForm::flat, size_bytes}, kind);
}

GraphNode transfer_node(NodeKind kind, std::function<void(Device&)> move_bytes) {
  return {kind, [move_bytes = std::move(move_bytes)](Device& device, StreamId stream) {
            device.submission = {stream, true};
            move_bytes(device);
          }};
}

GraphNode volume_copy_node(Device& device, HostAddress parameters) {
  const auto copy = device.context.take<cudaMemcpy3DParms>(parameters, "the parameters");
  return transfer_node(NodeKind::copy, [copy](Device& running) { copy_volume(running, copy); });
}

std::vector<CallEntry> copy_calls() {
  return {entry_that_waits<copy_flat>("cudaMemcpy"),
          entry_in_stream<copy_flat, 4>("cudaMemcpyAsync"),
          entry_that_waits<copy_between_peers>("cudaMemcpyPeer"),
          entry_in_stream<copy_between_peers, 5>("cudaMemcpyPeerAsync"),
          entry_that_waits<copy_rows>("cudaMemcpy2D"),
          entry_in_stream<copy_rows, 7>("cudaMemcpy2DAsync"),
          entry_that_waits<copy_slices>("cudaMemcpy3D"),
          entry<copy_slices_in_stream>("cudaMemcpy3DAsync"),
          entry_that_waits<copy_to_symbol>("cudaMemcpyToSymbol"),
          entry_in_stream<copy_to_symbol, 5>("cudaMemcpyToSymbolAsync"),
          entry_that_waits<copy_from_symbol>("cudaMemcpyFromSymbol"),
          entry_in_stream<copy_from_symbol, 5>("cudaMemcpyFromSymbolAsync"),
          {"cudaMemset", answer_in_default_stream<set_flat>},
          entry_in_stream<set_flat, 3>("cudaMemsetAsync"),
          {"cudaMemset2D", answer_in_default_stream<set_rows>},
          entry_in_stream<set_rows, 5>("cudaMemset2DAsync"),
          {"cudaMemset3D", answer_in_default_stream<set_slices>},
          entry<set_slices_in_stream>("cudaMemset3DAsync")};
}

}  // namespace stridescope::program
