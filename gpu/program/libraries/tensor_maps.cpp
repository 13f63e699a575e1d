// The driver's cuTensorMapEncodeTiled, with the rules of its manual. It writes a TensorRecord into the map.
#include <fmt/core.h>

#include <cstring>

#include "gpu/program/libraries/library_launch.h"

namespace stridescope::program {
namespace {

constexpr uint64_t piece_bytes = 16;
constexpr uint32_t most_box_side = 256;

// CUDA_ERROR_INVALID_VALUE has the runtime's number, as have the errors that kernels leave.
int driver_status(cudaError_t error) { return error; }

void require_of_map(CallContext& context, bool holds, const std::string& rule, std::string hint = "") {
  if (!holds) context.refuse_argument(cudaErrorInvalidValue, "is refused: " + rule, std::move(hint));
}

void read_axis(CallContext& context, TensorRecord& tensor, size_t axis,
               const std::array<HostAddress, 4>& lists) {
  const auto [sizes, strides, box, steps] = lists;
  const auto size = context.take<uint64_t>(sizes + 8 * axis, "the sizes");
  require_of_map(context, size > 0 && size <= UINT32_MAX, fmt::format("globalDim[{}] is {}", axis, size));
  tensor.size[axis] = static_cast<uint32_t>(size);
  tensor.box[axis] = context.take<uint32_t>(box + 4 * axis, "the box");
  require_of_map(
      context, tensor.box[axis] - 1 < most_box_side,
      fmt::format("boxDim[{}] is {}, and must be from 1 to {}", axis, tensor.box[axis], most_box_side));
  tensor.step[axis] = context.take<uint32_t>(steps + 4 * axis, "the element strides");
  require_of_map(context, tensor.step[axis] - 1 < 8,
                 fmt::format("elementStrides[{}] is {}, and must be from 1 to 8", axis, tensor.step[axis]));
  if (axis == 0) return;
  const auto stride_bytes = tensor.stride_bytes[axis - 1] =
      context.take<uint64_t>(strides + 8 * (axis - 1), "the strides");
  require_of_map(context, stride_bytes % piece_bytes == 0 && stride_bytes >> 40 == 0,
                 fmt::format("globalStrides[{}] is {}, and must be a multiple of {} bytes", axis - 1,
                             stride_bytes, piece_bytes),
                 "give strides in bytes, from the second axis on, and pad the rows");
}

// CUDA accepts this, and it may be meant, as in a convolution.
void note_overlapping_rows(CallContext& context, const TensorRecord& tensor) {
  const uint64_t row_bytes = uint64_t{tensor.size[0]} * tensor.element_bytes;
  if (tensor.size[1] == 1 || tensor.stride_bytes[0] == 0 || tensor.stride_bytes[0] >= row_bytes) return;
  const bool is_in_elements = tensor.stride_bytes[0] == tensor.size[0];
  context.report(finding_about(
      context.buffer_near(tensor.address),
      {.code = Code::wrong_stride,
       .severity = is_in_elements ? Severity::error : Severity::note,
       .cause = is_in_elements ? std::optional(Cause::size_in_elements) : std::nullopt,
       .message = "the tensor map has rows that overlap",
       .explanation =
           fmt::format("globalStrides[0] is {}, and a row takes {} bytes", tensor.stride_bytes[0], row_bytes),
       .hint = "give the stride in bytes, and the sizes with the innermost first"}));
}

void encode_tiled(Device& device, HostAddress map, unsigned type, unsigned rank, uint64_t address,
                  HostAddress sizes, HostAddress strides, HostAddress box, HostAddress steps,
                  unsigned interleave, unsigned swizzle, unsigned /*promotion*/, unsigned fills_nan) {
  CallContext& context = device.context;
  // By CUtensorMapDataType. The last three are floats that hardware flushes or rounds.
  constexpr auto type_bytes = std::to_array<uint32_t>({1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4});
  if (type >= type_bytes.size() || interleave != 0 || swizzle > 3)
    context.give_up_on("tensor maps with packed types, interleaving or the newer swizzles are not supported");
  const auto element =
      type > static_cast<unsigned>(TensorType::bf16) ? TensorType::f32 : static_cast<TensorType>(type);
  TensorRecord tensor{.address = device.mirrors.on_device(address),
                      .size = {1, 1, 1, 1, 1},
                      .box = {1, 1, 1, 1, 1},
                      .step = {1, 1, 1, 1, 1},
                      .element_bytes = type_bytes.at(type),
                      .type = static_cast<uint32_t>(element),
                      .swizzle_bytes = swizzle == 0 ? 0 : 16U << swizzle,
                      .fill = fills_nan != 0 ? 0x7ff77ff7U : 0};
  require_of_map(context, rank - 1 < TensorRecord::most_axes, fmt::format("its rank is {}", rank));
  require_of_map(context, address % piece_bytes == 0,
                 fmt::format("the tensor starts at no multiple of {} bytes", piece_bytes));
  require_of_map(context, fills_nan == 0 || element >= TensorType::f16, "integers cannot be filled with NaN");
  for (size_t axis = 0; axis < rank; ++axis) read_axis(context, tensor, axis, {sizes, strides, box, steps});
  const uint32_t row_bytes = tensor.box[0] * tensor.element_bytes;
  require_of_map(
      context, row_bytes % piece_bytes == 0,
      fmt::format("a row of the box takes {} bytes, which is no multiple of {}", row_bytes, piece_bytes));
  require_of_map(context, swizzle == 0 || row_bytes <= tensor.swizzle_bytes,
                 fmt::format("a row of the box takes {} bytes, and the swizzle spans {}", row_bytes,
                             tensor.swizzle_bytes),
                 "make the box narrower, and copy several");
  note_overlapping_rows(context, tensor);
  std::array<std::byte, 128> whole{};
  static_assert(sizeof tensor <= sizeof whole);
  std::memcpy(whole.data(), &tensor, sizeof tensor);
  context.give(map, whole, "the map");
}

}  // namespace

std::vector<CallEntry> tensor_map_calls() {
  return {library_entry<driver_status, encode_tiled>("cuTensorMapEncodeTiled")};
}

}  // namespace stridescope::program
