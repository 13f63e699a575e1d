// mma: a warp's product of two small matrices, whose elements are spread over its lanes' registers.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "gpu/cpu/arithmetic/arithmetic.h"

namespace stridescope::cpu {

enum class MatrixElement : uint8_t { f16, bf16, tf32, f32, f64, e4m3, e5m2, s4, u4, s8, u8, s32 };

struct Product {
  MatrixElement a = MatrixElement::f16;
  MatrixElement b = MatrixElement::f16;
  MatrixElement sum = MatrixElement::f32;
  size_t tiles = 1;  // Of 8 rows each.
  bool saturates = false;
  std::array<std::vector<uint32_t>, 4> rows;  // Of D, A, B and C, for the caller to fill.
};

// Nothing for another instruction, or a form that we lack.
std::optional<Product> find_product(const ptx::Instruction& instruction);

void multiply(const Product& product, std::byte* registers, LaneMask active);

}  // namespace stridescope::cpu
