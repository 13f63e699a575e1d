// Copies to and from CUDA arrays. Their x and their width are in bytes, but in texels for cudaMemcpy3D.
#include <fmt/core.h>

#include <cstring>

#include "gpu/program/cudart/arrays.h"
#include "gpu/program/cudart/transfer.h"

namespace stridescope::program {
namespace {

const Buffer& buffer_of(Device& device, Handle array) {
  return device.context.engine().memory()[require_array(device, array).buffer];
}

bool passes(uint64_t start, uint64_t count, int64_t size) {
  return count > static_cast<uint64_t>(size) || start > static_cast<uint64_t>(size) - count;
}

[[noreturn]] void refuse_box(CallContext& context, const Buffer& array, const cudaPos& start,
                             const cudaExtent& box, int64_t unit_bytes) {
  const Layout& layout = array.layout;
  const int64_t width = layout.row_bytes() / unit_bytes;
  const bool counts_texels = context.call_name().starts_with("cudaMemcpy3D");
  Finding finding =
      finding_about(array, Code::copy_out_of_bounds,
                    fmt::format("{} reaches outside the array {}", context.call_name(), array.name));
  finding.explanation = fmt::format(
      "it copies {} x {} x {} from ({},{},{}), and the array has {} x {} x {}, with widths in {}; CUDA "
      "refuses the call",
      box.width, box.height, box.depth, start.x, start.y, start.z, width, layout.extent.y, layout.extent.z,
      counts_texels ? "texels" : "bytes");
  finding.hint = "keep the position plus the extent within the array";
  if (counts_texels && unit_bytes > 1 && std::cmp_equal(box.width, layout.row_bytes())) {
    finding.hint = "with an array on either side, give the extent's width in texels, not in bytes";
    finding.facts.misfit = {layout.row_bytes(), width};
  } else if (std::cmp_equal(box.height, layout.extent.x) &&
             box.width * static_cast<uint64_t>(unit_bytes) ==
                 static_cast<uint64_t>(layout.extent.y * layout.element_bytes)) {
    finding.cause = Cause::axes_swapped;
    finding.hint = "exchange the width and the height, of the array or of the copy";
  }
  context.refuse(cudaErrorInvalidValue, std::move(finding));
}

// Widths are in units of so many bytes.
StatedSide side_in_array(Device& device, Handle handle, const cudaPos& start, const cudaExtent& box,
                         int64_t unit_bytes = 1) {
  const Buffer& array = buffer_of(device, handle);
  const Layout& layout = array.layout;
  if (passes(start.x, box.width, layout.row_bytes() / unit_bytes) ||
      passes(start.y, box.height, layout.extent.y) || passes(start.z, box.depth, layout.extent.z))
    refuse_box(device.context, array, start, box, unit_bytes);
  const auto pitch_bytes = static_cast<uint64_t>(layout.row_bytes());
  const auto rows = static_cast<uint64_t>(layout.extent.y);
  return {
      array.address + (start.z * rows + start.y) * pitch_bytes + start.x * static_cast<uint64_t>(unit_bytes),
      pitch_bytes, box.depth > 1 ? rows : box.height};
}

void check_array_direction(Device& device, Handle to, Handle from, int kind) {
  const bool fits =
      kind == cudaMemcpyDefault || ((to == 0 || (kind & 1) != 0) && (from == 0 || (kind & 2) != 0));
  if (fits) return;
  const Buffer& array = buffer_of(device, to != 0 ? to : from);
  Finding finding =
      finding_about(array, Code::copy_direction,
                    fmt::format("{} copies {} the array {}, but its kind says the host",
                                device.context.call_name(), to != 0 ? "to" : "from", array.name));
  finding.explanation = "CUDA refuses the call, so nothing is copied";
  finding.hint = "say cudaMemcpyDefault, which goes by the pointers";
  finding.facts.due_name = "cudaMemcpyDefault";
  device.context.refuse(cudaErrorInvalidMemcpyDirection, std::move(finding));
}

void copy_rows_to_array(Device& device, Handle to, uint64_t x, uint64_t y, uint64_t from,
                        uint64_t pitch_bytes, uint64_t row_bytes, uint64_t rows, int kind) {
  check_array_direction(device, to, 0, kind);
  transfer(device, side_in_array(device, to, {x, y, 0}, {row_bytes, rows, 1}), {from, pitch_bytes, rows},
           {CopyForm::rows, row_bytes, rows}, kind);
}

void copy_rows_from_array(Device& device, uint64_t to, uint64_t pitch_bytes, Handle from, uint64_t x,
                          uint64_t y, uint64_t row_bytes, uint64_t rows, int kind) {
  check_array_direction(device, 0, from, kind);
  transfer(device, {to, pitch_bytes, rows}, side_in_array(device, from, {x, y, 0}, {row_bytes, rows, 1}),
           {CopyForm::rows, row_bytes, rows}, kind);
}

void copy_rows_between_arrays(Device& device, Handle to, uint64_t to_x, uint64_t to_y, Handle from,
                              uint64_t x, uint64_t y, uint64_t row_bytes, uint64_t rows, int kind) {
  check_array_direction(device, to, from, kind);
  const cudaExtent box{row_bytes, rows, 1};
  const StatedSide target = side_in_array(device, to, {to_x, to_y, 0}, box);
  transfer(device, target, side_in_array(device, from, {x, y, 0}, box), {CopyForm::rows, row_bytes, rows},
           kind);
}

// The older calls run on from row to row.
uint64_t flat_address(Device& device, Handle array, uint64_t x, uint64_t y) {
  return side_in_array(device, array, {x, y, 0}, {0, 1, 1}).address;
}

void copy_to_array(Device& device, Handle to, uint64_t x, uint64_t y, uint64_t from, uint64_t size_bytes,
                   int kind) {
  check_array_direction(device, to, 0, kind);
  copy_flat(device, flat_address(device, to, x, y), from, size_bytes, kind);
}

void copy_from_array(Device& device, uint64_t to, Handle from, uint64_t x, uint64_t y, uint64_t size_bytes,
                     int kind) {
  check_array_direction(device, 0, from, kind);
  copy_flat(device, to, flat_address(device, from, x, y), size_bytes, kind);
}

void copy_between_arrays(Device& device, Handle to, uint64_t to_x, uint64_t to_y, Handle from, uint64_t x,
                         uint64_t y, uint64_t size_bytes, int kind) {
  check_array_direction(device, to, from, kind);
  const uint64_t target = flat_address(device, to, to_x, to_y);
  copy_flat(device, target, flat_address(device, from, x, y), size_bytes, kind);
}

// These have nine arguments, so they come as the address of their words.
protocol::LibraryArguments take_words(Device& device, HostAddress words) {
  return device.context.take<protocol::LibraryArguments>(words, "the arguments");
}

void copy_many_between_arrays(Device& device, HostAddress words) {
  call_with_words(copy_rows_between_arrays, device, take_words(device, words));
}

template <auto Answer>
void copy_rows_in_stream(Device& device, HostAddress address) {
  const protocol::LibraryArguments words = take_words(device, address);
  submit(device, words[8], transfer_node(NodeKind::copy, [words](Device& running) {
           call_with_words(Answer, running, words);
         }));
}

}  // namespace

void copy_box_of_array(Device& device, const cudaMemcpy3DParms& copy) {
  CallContext& context = device.context;
  const auto to = reinterpret_cast<Handle>(copy.dstArray);
  const auto from = reinterpret_cast<Handle>(copy.srcArray);
  const auto is_sound = [&](Handle array, const cudaPitchedPtr& volume) {
    return array == 0 || (device.arrays.contains(array) && volume.ptr == nullptr);
  };
  if (!is_sound(to, copy.dstPtr) || !is_sound(from, copy.srcPtr)) {
    context.refuse_argument(
        cudaErrorInvalidValue,
        "is given a srcArray or dstArray that is no CUDA array, or one with a pointer beside it",
        "clear the parameters first: cudaMemcpy3DParms p = {};");
  }
  int kind = 0;  // It may be no value of its enumeration.
  std::memcpy(&kind, &copy.kind, sizeof kind);
  check_array_direction(device, to, from, kind);
  const int64_t texel_bytes = require_array(device, to != 0 ? to : from).texel.size_bytes();
  const cudaExtent& box = copy.extent;
  const StatedExtent extent{CopyForm::slices, box.width * static_cast<uint64_t>(texel_bytes), box.height,
                            box.depth};
  if (extent.empty()) {
    context.report({.code = Code::invalid_argument,
                    .severity = Severity::note,
                    .message = fmt::format("{} copies nothing, since its extent is {} x {} x {}",
                                           context.call_name(), box.width, box.height, box.depth),
                    .hint = "an axis that an array lacks is 0 when it is allocated, but 1 in a copy"});
    return;
  }
  // The manual has a pointer's x in bytes, but beside an array the runtime takes it in texels.
  const auto side = [&](Handle array, const cudaPitchedPtr& volume, const cudaPos& start) {
    return array != 0
               ? side_in_array(device, array, start, box, texel_bytes)
               : side_in_volume(volume, {start.x * static_cast<size_t>(texel_bytes), start.y, start.z}, box);
  };
  const StatedSide target = side(to, copy.dstPtr, copy.dstPos);
  try {
    transfer(device, target, side(from, copy.srcPtr, copy.srcPos), extent, kind);
  } catch (const CallFailed& failure) {
    throw CallFailed(failure.error() == cudaErrorInvalidPitchValue ? int{cudaErrorInvalidValue}
                                                                   : failure.error());
  }
}

std::vector<CallEntry> array_copy_calls() {
  return {entry_that_waits<copy_rows_to_array>("cudaMemcpy2DToArray"),
          entry_that_waits<copy_rows_from_array>("cudaMemcpy2DFromArray"),
          entry_that_waits<copy_many_between_arrays>("cudaMemcpy2DArrayToArray"),
          entry<copy_rows_in_stream<copy_rows_to_array>>("cudaMemcpy2DToArrayAsync"),
          entry<copy_rows_in_stream<copy_rows_from_array>>("cudaMemcpy2DFromArrayAsync"),
          entry_that_waits<copy_to_array>("cudaMemcpyToArray"),
          entry_that_waits<copy_from_array>("cudaMemcpyFromArray"),
          entry_that_waits<copy_between_arrays>("cudaMemcpyArrayToArray"),
          entry_in_stream<copy_to_array, 6>("cudaMemcpyToArrayAsync"),
          entry_in_stream<copy_from_array, 6>("cudaMemcpyFromArrayAsync")};
}

}  // namespace stridescope::program
