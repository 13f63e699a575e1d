// ldmatrix, stmatrix, movmatrix and wmma. Each lane accesses the very elements of its fragment.
//
// A register of a fragment is one tile of 8 lines: lane n holds a quarter of line n / 4. Lines are the rows
// of A and of the sum, and the columns of B.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/ptx/wide/wide.h"

namespace stridescope::ptx {
namespace {

Operand list_of(std::span<const Operand> items) {
  return items.size() == 1 ? items.front()
                           : Operand{.kind = Operand::Kind::list, .items = {items.begin(), items.end()}};
}

// The accesses of one instruction. Only the first counts as a request.
class FragmentAccesses {
 public:
  FragmentAccesses(WideCode& code, bool loads, std::string_view space)
      : code_(code),
        loads_(loads),
        space_(space),
        lane_(code.lane()),
        line_(code.word("shr.u32", lane_, 2)),
        quarter_(code.word("and.b32", lane_, 3)) {}

  [[nodiscard]] const Operand& line() const { return line_; }
  [[nodiscard]] const Operand& quarter() const { return quarter_; }

  void move(const Operand& address, int64_t offset_bytes, std::span<const Operand> values, int scalar_bytes,
            bool repeats = false) {
    const std::string_view share =
        repeats ? ".site::repeats" : (std::exchange(is_first_, false) ? "" : ".site::follows");
    const std::string name = fmt::format("{}{}.site::fragment{}{}.b{}", loads_ ? "ld" : "st", space_, share,
                                         values.size() > 1 ? ".v2" : "", 8 * scalar_bytes);
    const Operand place = Operand::of_address(address, offset_bytes);
    code_.add(name, loads_ ? std::vector{list_of(values), place} : std::vector{place, list_of(values)});
  }

  // A register whose narrow elements lie apart; address_of(n) gives that of the nth. Neighbouring lines start
  // with different ones, so that the first access covers the whole tile, and costs what hardware's does.
  template <class AddressOf>
  void move_scattered(const Operand& value, int element_bytes, AddressOf&& address_of) {
    const int count = 4 / element_bytes;
    const int bits = 8 * element_bytes;
    Operand packed = loads_ ? as_operand(0) : code_.word("mov.b32", value);
    for (int turn = 0; turn < count; ++turn) {
      const Operand element = code_.word("and.b32", code_.word("add.u32", line_, turn), count - 1);
      const Operand first_bit = code_.word("mul.lo.u32", element, bits);
      const Operand part = loads_ ? code_.fresh(Type::b32) : code_.word("shr.u32", packed, first_bit);
      move(address_of(element), 0, {&part, 1}, element_bytes, turn > 0);
      if (loads_) packed = code_.word("bfi.b32", part, packed, first_bit, bits);
    }
    if (loads_) code_.add("mov.b32", {value, packed});
  }

 private:
  WideCode& code_;
  bool loads_;
  std::string_view space_;
  Operand lane_;
  Operand line_;
  Operand quarter_;
  bool is_first_ = true;
};

struct ProductShape {
  int m = 0;
  int n = 0;
  int k = 0;

  // Hardware works out the transposed product, in which B takes the place of A.
  [[nodiscard]] bool is_turned() const { return m == 8 && n == 32; }
  [[nodiscard]] int tall() const { return is_turned() ? n : m; }
  [[nodiscard]] int broad() const { return is_turned() ? m : n; }
  [[nodiscard]] int tiles_a_product() const { return std::min(tall() / 8, 2); }
};

std::optional<ProductShape> shape_of(const Instruction& instruction) {
  for (const ProductShape shape :
       {ProductShape{16, 16, 16}, {32, 8, 16}, {8, 32, 16}, {16, 16, 8}, {8, 8, 4}}) {
    if (instruction.has(fmt::format("m{}n{}k{}", shape.m, shape.n, shape.k))) return shape;
  }
  return std::nullopt;
}

int element_bytes_of(std::string_view type) {
  const std::optional<Type> known = type == "tf32" ? Type::f32 : find_type(type);
  return known ? size_bytes(*known) : 0;
}

// Where a register's tile lies in its matrix.
struct TilePlace {
  int first_line = 0;
  int first_element = 0;
};

struct FragmentPlan {
  std::vector<TilePlace> tiles;
  int lane_elements = 0;  // In each tile.
  bool lines_are_rows = true;
};

// The tiles come in the order of the mma instructions that take them.
FragmentPlan plan_fragment(char matrix, ProductShape shape, int element_bytes) {
  const int pair = shape.tiles_a_product();
  const bool is_sum = matrix == 'c';
  FragmentPlan plan{.lane_elements = is_sum ? 2 : std::max(4 / element_bytes, 1),
                    .lines_are_rows = is_sum ? !shape.is_turned() : matrix == 'a'};
  const bool is_tall = is_sum || (matrix == 'a') != shape.is_turned();
  const int lines_at_once = is_tall ? 8 * pair : 8;
  for (int first = 0; first < (is_tall ? shape.tall() : shape.broad()); first += lines_at_once) {
    for (int element = 0; element < (is_sum ? shape.broad() : shape.k); element += 4 * plan.lane_elements) {
      for (int line = first; line < first + lines_at_once; line += 8) plan.tiles.push_back({line, element});
    }
  }
  return plan;
}

char matrix_of(const Instruction& access) { return access.has("a") ? 'a' : (access.has("b") ? 'b' : 'c'); }

int dense_step_of(char matrix, bool by_rows, ProductShape shape) {
  if (by_rows) return matrix == 'a' ? shape.k : shape.n;
  return matrix == 'b' ? shape.k : shape.m;
}

bool lower_fragment_access(const Instruction& access, ProductShape shape, WideCode& code) {
  const bool loads = access.has("load");
  const int element_bytes = element_bytes_of(access.modifiers.back());
  if (access.operands.size() < 2 || access.operands.size() > 3 || element_bytes == 0) return false;
  const char matrix = matrix_of(access);
  const FragmentPlan plan = plan_fragment(matrix, shape, element_bytes);
  const std::span<const Operand> registers = items_of(access.operands[loads ? 0 : 1]);
  const auto tile_registers = static_cast<size_t>(element_bytes < 4 ? 1 : plan.lane_elements);
  const size_t distinct = plan.tiles.size() * tile_registers;
  if (registers.size() < distinct) return false;

  code.require_whole_warp();
  const bool is_shared = access.has("shared");
  const bool by_rows = access.has("row");
  const int dense_step = dense_step_of(matrix, by_rows, shape);
  const Operand start = code.address_of(access.operands[loads ? 1 : 0], is_shared);
  const Operand step_bytes = code.word(
      "mul.lo.u32", access.operands.size() == 3 ? access.operands[2] : as_operand(dense_step), element_bytes);
  check_alignment(code, start, AlignmentRule::fragment_start);
  check_alignment(code, step_bytes, AlignmentRule::fragment_step);
  // In steps of the leading dimension, and then in elements.
  const auto address_at = [&](const Operand& major, const Operand& minor) {
    const Operand offset =
        code.word("mad.lo.u32", major, step_bytes, code.word("mul.lo.u32", minor, element_bytes));
    return is_shared ? code.word("add.u32", start, offset)
                     : code.wide("add.u64", start, code.wide("cvt.u64.u32", offset));
  };
  FragmentAccesses accesses(code, loads, is_shared ? ".shared" : (access.has("global") ? ".global" : ""));
  for (size_t tile = 0; tile < plan.tiles.size(); ++tile) {
    const Operand line = code.word("add.u32", accesses.line(), plan.tiles[tile].first_line);
    const Operand first =
        code.word("mad.lo.u32", accesses.quarter(), plan.lane_elements, plan.tiles[tile].first_element);
    const auto across = [&](const Operand& element) {
      return address_at(code.word("add.u32", first, element), line);
    };
    const std::span<const Operand> values = registers.subspan(tile * tile_registers, tile_registers);
    if (plan.lines_are_rows == by_rows) {
      accesses.move(address_at(line, first), 0, values, std::max(element_bytes, 4));
    } else if (element_bytes < 4) {
      accesses.move_scattered(values.front(), element_bytes, across);
    } else {
      for (size_t n = 0; n < values.size(); ++n)
        accesses.move(across(as_operand(n)), 0, values.subspan(n, 1), element_bytes);
    }
  }
  // A fragment of halves keeps the size that it had on the first GPUs, and repeats itself.
  for (size_t n = distinct; loads && n < registers.size(); ++n)
    code.add("mov.b32", {registers[n], registers[n % distinct]});
  return true;
}

bool lower_fragment_product(const Instruction& product, ProductShape shape, WideCode& code) {
  std::vector<std::string> types;
  std::ranges::copy_if(product.modifiers, std::back_inserter(types),
                       [](const std::string& name) { return element_bytes_of(name) > 0; });
  if (types.size() == 2) types.insert(types.begin() + 1, 2, "f16");
  if (types.size() != 4 || types[0] != types[3] || product.operands.size() != 4) return false;
  const size_t tall_at = shape.is_turned() ? 2 : 1;
  const auto pair = static_cast<size_t>(shape.tiles_a_product());
  const auto depth = static_cast<size_t>(std::max(shape.k * element_bytes_of(types[1]) / 16, 1)) /
                     (types[1] == "f64" ? 2 : 1);
  const size_t sums = pair * (types[0] == "f16" ? 1 : 2);
  const size_t talls = static_cast<size_t>(shape.tall() / 8) / pair;
  const auto broads = static_cast<size_t>(shape.broad() / 8);
  const auto tall = items_of(product.operands[tall_at]);
  const auto broad = items_of(product.operands[3 - tall_at]);
  const auto results = items_of(product.operands[0]);
  const auto addends = items_of(product.operands[3]);
  if (tall.size() < talls * pair * depth || broad.size() < broads * depth ||
      results.size() != talls * broads * sums || addends.size() != results.size())
    return false;
  code.require_whole_warp();
  const std::string name = fmt::format("mma.sync.aligned.m{}n8k{}.row.col{}.{}.{}.{}.{}", 8 * pair, shape.k,
                                       product.has("satfinite") && types[0] == "s32" ? ".satfinite" : "",
                                       types[0], types[tall_at], types[3 - tall_at], types[3]);
  for (size_t n = 0; n < talls * broads; ++n) {
    const auto braced = [](std::span<const Operand> items) {
      return Operand{.kind = Operand::Kind::list, .items = {items.begin(), items.end()}};
    };
    code.add(name,
             {braced(results.subspan(n * sums, sums)),
              braced(tall.subspan(n / broads * pair * depth, pair * depth)),
              braced(broad.subspan(n % broads * depth, depth)), braced(addends.subspan(n * sums, sums))});
  }
  return true;
}

}  // namespace

// Lanes 8n to 8n + 7 give the addresses of the rows of matrix n.
bool lower_matrix_rows(const Instruction& access, WideCode& code) {
  const bool loads = access.opcode == "ldmatrix";
  if (access.operands.size() != 2 || !access.has("m8n8") || !access.has("b16")) return false;
  const std::span<const Operand> registers = items_of(access.operands[loads ? 0 : 1]);
  code.require_whole_warp();
  const Operand own_row = code.address_of(access.operands[loads ? 1 : 0], true);
  const Operand names_a_row = code.test("setp.lt.u32", code.lane(), 8 * registers.size());
  check_alignment(code, code.word("selp.b32", own_row, 0, names_a_row), AlignmentRule::matrix_row);
  FragmentAccesses accesses(code, loads, ".shared");
  for (size_t matrix = 0; matrix < registers.size(); ++matrix) {
    const auto address_in = [&](const Operand& row, const Operand& place, int place_bytes) {
      return code.word("mad.lo.u32", place, place_bytes,
                       code.shuffle(own_row, code.word("add.u32", row, 8 * matrix)));
    };
    if (!access.has("trans")) {
      accesses.move(address_in(accesses.line(), accesses.quarter(), 4), 0, registers.subspan(matrix, 1), 4);
      continue;
    }
    accesses.move_scattered(registers[matrix], 2, [&](const Operand& element) {
      return address_in(code.word("mad.lo.u32", accesses.quarter(), 2, element), accesses.line(), 2);
    });
  }
  return true;
}

bool lower_matrix_transpose(const Instruction& move, WideCode& code) {
  if (move.operands.size() != 2 || !move.has("m8n8") || !move.has("b16")) return false;
  code.require_whole_warp();
  const Operand lane = code.lane();
  // Column lane / 4, of the two rows from 2 * (lane % 4) on.
  const Operand from =
      code.word("mad.lo.u32", code.word("and.b32", lane, 3), 8, code.word("shr.u32", lane, 3));
  const Operand upper = code.shuffle(move.operands[1], from);
  const Operand lower = code.shuffle(move.operands[1], code.word("add.u32", from, 4));
  const Operand is_odd = code.test("setp.ne.u32", code.word("and.b32", lane, 4), 0);
  code.add("prmt.b32", {move.operands[0], upper, lower, code.word("selp.b32", 0x7632, 0x5410, is_odd)});
  return true;
}

bool lower_wmma(const Instruction& instruction, WideCode& code) {
  const std::optional<ProductShape> shape = shape_of(instruction);
  if (!shape) return false;
  return instruction.has("mma") ? lower_fragment_product(instruction, *shape, code)
                                : lower_fragment_access(instruction, *shape, code);
}

}  // namespace stridescope::ptx
