#include "gpu/cpu/arithmetic/product.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "gpu/cpu/arithmetic/floats.h"
#include "gpu/cpu/vectorize.h"

namespace stridescope::cpu {
namespace matrix {
namespace {

struct ElementEntry {
  std::string_view name;
  size_t bits;
};

constexpr auto elements = std::to_array<ElementEntry>({{"f16", 16},
                                                       {"bf16", 16},
                                                       {"tf32", 32},
                                                       {"f32", 32},
                                                       {"f64", 64},
                                                       {"e4m3", 8},
                                                       {"e5m2", 8},
                                                       {"s4", 4},
                                                       {"u4", 4},
                                                       {"s8", 8},
                                                       {"u8", 8},
                                                       {"s32", 32}});

size_t bits_of(MatrixElement element) { return elements.at(static_cast<size_t>(element)).bits; }
size_t per_register(MatrixElement element) { return std::max<size_t>(32 / bits_of(element), 1); }

constexpr size_t tile_lines = 8;
constexpr size_t line_lanes = 4;
constexpr size_t most_depth = 64;

// One element of a register, for every lane.
template <class Number>
Row<Number> element_of(const std::byte* row, MatrixElement type, size_t element) {
  Row<Number> values;
  if (type == MatrixElement::f64) {
    std::ranges::transform(*reinterpret_cast<const Row<double>*>(row), values.begin(),
                           [](double value) { return static_cast<Number>(value); });
    return values;
  }
  const auto fill = [&](auto&& decode) {
    const size_t shift = element * bits_of(type);
    const auto& words = *reinterpret_cast<const Row<uint32_t>*>(row);
    for (size_t lane = 0; lane < warp_lanes; ++lane)
      values[lane] = static_cast<Number>(decode(words[lane] >> shift));
  };
  switch (type) {
    case MatrixElement::f16:
      fill([](uint32_t bits) { return f16_to_f32(static_cast<uint16_t>(bits)); });
      break;
    case MatrixElement::bf16: fill([](uint32_t bits) { return std::bit_cast<float>(bits << 16); }); break;
    case MatrixElement::tf32:
      fill([](uint32_t bits) { return std::bit_cast<float>(bits & ~0x1fffU); });
      break;
    case MatrixElement::f32: fill([](uint32_t bits) { return std::bit_cast<float>(bits); }); break;
    case MatrixElement::e4m3:
    case MatrixElement::e5m2:
      fill(
          [&](uint32_t bits) { return decode_fp8(type == MatrixElement::e4m3, static_cast<uint8_t>(bits)); });
      break;
    case MatrixElement::u4:
    case MatrixElement::u8:
      fill([mask = (1U << bits_of(type)) - 1](uint32_t bits) { return bits & mask; });
      break;
    default:
      fill([spare = 32 - bits_of(type)](uint32_t bits) {
        return static_cast<int32_t>(bits << spare) >> spare;
      });
  }
  return values;
}

// By depth, then line.
template <class Number>
using Panel = std::array<std::array<Number, tile_lines>, most_depth>;

// Of every `step`th register from `first` on. Returns the depth.
template <class Number>
size_t read_panel(const std::byte* registers, const std::vector<uint32_t>& rows, size_t first, size_t step,
                  MatrixElement type, Panel<Number>& panel) {
  const size_t count = per_register(type);
  size_t depth = 0;
  for (size_t n = first; n < rows.size(); n += step, depth += line_lanes * count) {
    for (size_t element = 0; element < count; ++element) {
      const Row<Number> values = element_of<Number>(registers + rows[n], type, element);
      for (size_t lane = 0; lane < warp_lanes; ++lane)
        panel[depth + lane % line_lanes * count + element][lane / line_lanes] = values[lane];
    }
  }
  return depth;
}

template <class Number>
void write_sum(const Product& product, std::byte* row, size_t lane, size_t element, Number value) {
  const auto put = [&](auto bits, size_t place) {
    std::memcpy(row + place * sizeof bits, &bits, sizeof bits);
  };
  if (product.sum == MatrixElement::f16) {
    put(encode_half({}, ptx::Type::f16, static_cast<double>(value)), 2 * lane + element);
  } else if (product.sum == MatrixElement::s32) {
    const auto whole = static_cast<int64_t>(value);
    put(static_cast<int32_t>(product.saturates ? std::clamp<int64_t>(whole, INT32_MIN, INT32_MAX) : whole),
        lane);
  } else {
    put(canonical(value), lane);
  }
}

// Hardware adds in an order, and with a width, of its own, so the last bits of an inexact sum may differ.
template <class Number>
void multiply_as(const Product& product, std::byte* registers, LaneMask active) {
  const auto& [results, left, right, addends] = product.rows;
  const size_t packed = per_register(product.sum);
  Panel<Number> a;
  Panel<Number> b;
  const size_t depth = read_panel(registers, right, 0, 1, product.b, b);
  // A result may be an operand too, so none is written until all are known.
  std::array<std::array<std::array<Number, tile_lines>, tile_lines>, 2> sums;
  const auto sum_of = [&](size_t number, size_t lane) -> Number& {
    return sums[number / 2][lane / line_lanes][2 * (lane % line_lanes) + number % 2];
  };
  for (size_t number = 0; number < 2 * product.tiles; ++number) {
    const Row<Number> values =
        element_of<Number>(registers + addends[number / packed], product.sum, number % packed);
    for (size_t lane = 0; lane < warp_lanes; ++lane) sum_of(number, lane) = values[lane];
  }
  for (size_t tile = 0; tile < product.tiles; ++tile) {
    read_panel(registers, left, tile, product.tiles, product.a, a);
    for (size_t k = 0; k < depth; ++k) {
      for (size_t row = 0; row < tile_lines; ++row) {
        for (size_t column = 0; column < tile_lines; ++column)
          sums[tile][row][column] = std::fma(a[k][row], b[k][column], sums[tile][row][column]);
      }
    }
  }
  for (size_t number = 0; number < 2 * product.tiles; ++number) {
    for_each_lane(active, [&](int lane) {
      const auto own = static_cast<size_t>(lane);
      write_sum(product, registers + results[number / packed], own, number % packed, sum_of(number, own));
    });
  }
}

void multiply_any(const Product& product, std::byte* registers, LaneMask active) {
  // A double holds any sum of integers exactly.
  if (product.sum == MatrixElement::f64 || product.sum == MatrixElement::s32) {
    multiply_as<double>(product, registers, active);
  } else {
    multiply_as<float>(product, registers, active);
  }
}

}  // namespace
}  // namespace matrix

std::optional<Product> find_product(const ptx::Instruction& instruction) {
  using namespace matrix;
  if (instruction.opcode != "mma" || instruction.operands.size() != 4) return std::nullopt;
  std::vector<MatrixElement> types;
  for (const std::string& modifier : instruction.modifiers) {
    const auto* entry = std::ranges::find(elements, modifier, &ElementEntry::name);
    if (entry != elements.end()) types.push_back(static_cast<MatrixElement>(entry - elements.begin()));
  }
  if (types.size() != 4 || types[0] != types[3] || bits_of(types[0]) < 16 ||
      bits_of(types[1]) != bits_of(types[2]))
    return std::nullopt;
  const auto count = [&](size_t n) { return std::max<size_t>(instruction.operands[n].items.size(), 1); };
  const Product product{types[1], types[2], types[0], count(1) / count(2), instruction.has("satfinite")};
  const size_t depth = count(2) * line_lanes * per_register(product.b);
  const size_t sums = 2 * product.tiles / per_register(product.sum);
  const bool fits = (product.tiles == 1 || product.tiles == 2) && count(1) == product.tiles * count(2) &&
                    depth <= most_depth && count(0) == sums && count(3) == sums &&
                    instruction.has(fmt::format("m{}n8k{}", tile_lines * product.tiles, depth));
  return fits ? std::optional(product) : std::nullopt;
}

void multiply(const Product& product, std::byte* registers, LaneMask active) {
  static const auto best = Vectorized<matrix::multiply_any>::best();
  best(product, registers, active);
}

}  // namespace stridescope::cpu
