// Bulk and tensor copies, which the issuing thread makes 16 bytes at a time.
#pragma once

#include <cstring>

#include "gpu/model/descriptors.h"

namespace stridescope::ptx {

constexpr uint32_t piece_bytes = 16;

#define STRIDESCOPE_LOAD_PIECE(space, constraint, address, piece)            \
  asm volatile("ld." space ".site::bulk_copy.v4.b32 {%0, %1, %2, %3}, [%4];" \
               : "=r"(piece.x), "=r"(piece.y), "=r"(piece.z), "=r"(piece.w)  \
               : constraint(address)                                         \
               : "memory")
#define STRIDESCOPE_STORE_PIECE(space, constraint, address, piece)                                  \
  asm volatile("st." space ".site::bulk_copy.v4.b32 [%0], {%1, %2, %3, %4};" ::constraint(address), \
               "r"(piece.x), "r"(piece.y), "r"(piece.z), "r"(piece.w)                               \
               : "memory")
#define STRIDESCOPE_ADD(type, constraint, value)                                                     \
  asm volatile("red.global.site::bulk_copy.add." type " [%0], %1;" ::"l"(address), constraint(value) \
               : "memory")

// The first bytes of a piece, over `rest`.
template <bool IsBulk>
__device__ __forceinline__ uint4 read_part(uint64_t address, uint32_t size_bytes, uint32_t rest) {
  uint64_t low = uint64_t{rest} << 32 | rest;
  uint64_t high = low;
#pragma unroll 1
  for (uint32_t n = 0; n < size_bytes; ++n) {
    uint64_t byte = 0;
    if constexpr (IsBulk) {
      asm volatile("ld.global.site::bulk_copy.site::repeats.u8 %0, [%1];"
                   : "=l"(byte)
                   : "l"(address + n)
                   : "memory");
    } else {
      asm volatile("ld.global.site::async_copy.site::repeats.u8 %0, [%1];"
                   : "=l"(byte)
                   : "l"(address + n)
                   : "memory");
    }
    const uint32_t shift = n % 8 * 8;
    const uint64_t word = ((n < 8 ? low : high) & ~(uint64_t{0xff} << shift)) | byte << shift;
    low = n < 8 ? word : low;
    high = n < 8 ? high : word;
  }
  return make_uint4(low, low >> 32, high, high >> 32);
}

__device__ __forceinline__ void add_piece(uint64_t address, uint4 piece, TensorType type) {
  const bool is_wide = type == TensorType::u64 || type == TensorType::s64 || type == TensorType::f64;
#pragma unroll 1
  for (uint32_t n = 0; n < 4; n += is_wide ? 2 : 1, address += is_wide ? 8 : 4) {
    const uint32_t word = n < 2 ? (n == 0 ? piece.x : piece.y) : (n == 2 ? piece.z : piece.w);
    const uint64_t wide = uint64_t{n == 0 ? piece.y : piece.w} << 32 | word;
    if (type == TensorType::f64) {
      STRIDESCOPE_ADD("f64", "l", wide);
    } else if (is_wide) {
      STRIDESCOPE_ADD("u64", "l", wide);
    } else if (type == TensorType::f32) {
      STRIDESCOPE_ADD("f32", "r", word);
    } else if (type == TensorType::f16) {
      STRIDESCOPE_ADD("noftz.f16x2", "r", word);
    } else if (type == TensorType::bf16) {
      STRIDESCOPE_ADD("noftz.bf16x2", "r", word);
    } else {
      STRIDESCOPE_ADD("u32", "r", word);
    }
  }
}

enum class Direction { load, store, add };

// `inside_bytes` of the piece lie in the tensor. As on hardware, a store writes all of a piece or none.
template <Direction Way>
__device__ __forceinline__ void copy_piece(uint32_t tile, uint64_t far, uint32_t inside_bytes, uint32_t fill,
                                           TensorType type) {
  uint4 piece;
  if constexpr (Way == Direction::load) {
    if (inside_bytes == piece_bytes) {
      STRIDESCOPE_LOAD_PIECE("global", "l", far, piece);
    } else {
      piece = read_part<true>(far, inside_bytes, fill);
    }
    STRIDESCOPE_STORE_PIECE("shared", "r", tile, piece);
  } else if (inside_bytes > 0) {
    STRIDESCOPE_LOAD_PIECE("shared", "r", tile, piece);
    if constexpr (Way == Direction::add) {
      add_piece(far, piece, type);
    } else {
      STRIDESCOPE_STORE_PIECE("global", "l", far, piece);
    }
  }
}

template <Direction Way>
__device__ __forceinline__ void copy_bytes(uint32_t tile, uint64_t far, uint32_t size_bytes, uint32_t type) {
  // No block has this much shared memory, so what lies past it would only repeat the fault.
  const uint32_t end = min(size_bytes, 1U << 18);
#pragma unroll 1
  for (uint32_t done = 0; done + piece_bytes <= end; done += piece_bytes)
    copy_piece<Way>(tile + done, far + done, piece_bytes, 0, static_cast<TensorType>(type));
}

__device__ __forceinline__ TensorRecord read_tensor(uint64_t address) {
  uint4 parts[128 / piece_bytes];
#pragma unroll
  for (uint4& part : parts) {
    asm volatile("ld.site::own.v4.b32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(part.x), "=r"(part.y), "=r"(part.z), "=r"(part.w)
                 : "l"(address)
                 : "memory");
    address += piece_bytes;
  }
  TensorRecord tensor;
  memcpy(&tensor, parts, sizeof tensor);
  return tensor;
}

// Returns the bytes of the box, those outside the tensor too.
template <Direction Way>
__device__ __forceinline__ uint32_t copy_box(uint32_t tile, uint64_t map,
                                             const int (&corner)[TensorRecord::most_axes]) {
  const TensorRecord tensor = read_tensor(map);
  uint32_t counts[TensorRecord::most_axes];
  uint32_t rows = 1;
#pragma unroll
  for (int axis = 1; axis < TensorRecord::most_axes; ++axis) {
    const uint32_t step = max(tensor.step[axis], 1U);
    rows *= counts[axis] = (min(tensor.box[axis], 256U) + step - 1) / step;
  }
  const uint32_t row_bytes = min(tensor.box[0] * tensor.element_bytes, 2048U);
  const uint32_t tile_pitch_bytes = max(row_bytes, tensor.swizzle_bytes);
  const uint32_t swizzle_mask = tensor.swizzle_bytes == 0 ? 0 : tensor.swizzle_bytes - piece_bytes;
  const int64_t first_bytes = int64_t{corner[0]} * tensor.element_bytes;
  const int64_t end_bytes = int64_t{tensor.size[0]} * tensor.element_bytes;
#pragma unroll 1
  for (uint32_t row = 0; row < rows && row * tile_pitch_bytes < 1U << 18; ++row) {
    uint64_t start = tensor.address;
    bool is_inside = true;
    uint32_t rest = row;
#pragma unroll
    for (int axis = 1; axis < TensorRecord::most_axes; ++axis) {
      const uint32_t at = corner[axis] + rest % counts[axis] * tensor.step[axis];
      rest /= counts[axis];
      is_inside &= at < tensor.size[axis];
      start += at * tensor.stride_bytes[axis - 1];
    }
#pragma unroll 1
    for (uint32_t done = 0; done < row_bytes; done += piece_bytes) {
      const int64_t at = first_bytes + done;
      const int64_t inside_bytes =
          is_inside && at >= 0 ? max(min(end_bytes - at, int64_t{piece_bytes}), int64_t{0}) : 0;
      const uint32_t place = tile + row * tile_pitch_bytes + done;
      copy_piece<Way>(place ^ (place >> 3 & swizzle_mask), start + at, inside_bytes, tensor.fill,
                      static_cast<TensorType>(tensor.type));
    }
  }
  return rows * row_bytes;
}

#define STRIDESCOPE_COPIES(way)                                                                        \
  __device__ void stridescope_##way##_bytes(uint32_t tile, uint64_t far, uint32_t size_bytes,          \
                                            uint32_t type) {                                           \
    copy_bytes<Direction::way>(tile, far, size_bytes, type);                                           \
  }                                                                                                    \
  __device__ uint32_t stridescope_##way##_box(uint32_t tile, uint64_t map, int a, int b, int c, int d, \
                                              int e) {                                                 \
    return copy_box<Direction::way>(tile, map, {a, b, c, d, e});                                       \
  }

extern "C" {

STRIDESCOPE_COPIES(load)
STRIDESCOPE_COPIES(store)
STRIDESCOPE_COPIES(add)

__device__ uint4 stridescope_read_first_bytes(uint64_t address, uint32_t size_bytes) {
  return read_part<false>(address, size_bytes, 0);
}

}  // extern "C"

}  // namespace stridescope::ptx
