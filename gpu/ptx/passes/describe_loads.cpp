// Tells the loaded bytes that a kernel computes with from those it only carries along, such as a struct's
// padding.
#include <algorithm>
#include <map>
#include <span>

#include "gpu/ptx/passes/passes.h"

namespace stridescope::ptx {
namespace {

constexpr uint64_t every_bit = ~uint64_t{0};
// Loads this near to each other, from one base, are taken for fields of one struct.
constexpr int64_t max_field_gap_bytes = 8;
constexpr int64_t max_record_bytes = 1024;

uint64_t low_bits(int64_t count) { return count >= 64 ? every_bit : (uint64_t{1} << count) - 1; }

bool is_whole_bytes(uint64_t mask) { return (mask & 0x0101010101010101) * 0xff == mask; }

// For each register, the bits that decide a result, an address or a branch.
class DemandedBits {
 public:
  explicit DemandedBits(const Function& function) : demanded_(function.registers.size()) {
    do {
      changed_ = false;
      std::for_each(function.body.rbegin(), function.body.rend(),
                    [&](const Instruction& instruction) { visit(instruction); });
    } while (changed_);
  }

  [[nodiscard]] uint64_t of(const Operand& operand) const {
    return operand.kind == Operand::Kind::reg ? demanded_[static_cast<size_t>(operand.reg)] : 0;
  }

 private:
  void demand(const Operand& operand, uint64_t bits) {
    for_each_leaf(operand, [&](const Operand& leaf) {
      if (leaf.kind != Operand::Kind::reg || (bits & ~of(leaf)) == 0) return;
      demanded_[static_cast<size_t>(leaf.reg)] |= bits;
      changed_ = true;
    });
  }

  void visit(const Instruction& instruction) {
    const auto& operands = instruction.operands;
    if (instruction.opcode == "st") {
      demand(operands[0], every_bit);
    } else if (instruction.opcode != "call" && !moves_bits(instruction)) {
      for (size_t n = has_result(instruction) ? 1 : 0; n < operands.size(); ++n)
        demand(operands[n], every_bit);
    }
  }

  // False unless it is from one integer to another.
  bool pass_through_conversion(const Instruction& instruction, uint64_t wanted) {
    const auto types = instruction.types();
    if (instruction.modifiers.size() != 2 || types.size() != 2 || std::ranges::any_of(types, is_floating))
      return false;
    const uint64_t kept = low_bits(8L * std::min(size_bytes(types[0]), size_bytes(types[1])));
    demand(instruction.operands[1], wanted == 0 ? 0 : kept & (wanted | 0x80));
    return true;
  }

  // Passes the demand on through an instruction that only moves or masks bits; false for any other.
  bool moves_bits(const Instruction& instruction) {
    const std::string& opcode = instruction.opcode;
    const auto& operands = instruction.operands;
    if (operands.size() < 2) return false;
    const uint64_t wanted = of(operands[0]);
    const auto constant = [&](size_t n) {
      return n < operands.size() && operands[n].kind == Operand::Kind::integer;
    };
    const auto amount = [&](size_t n) { return operands[n].value & 63; };
    if (opcode == "mov") {
      pass_through_move(instruction);
    } else if (opcode == "cvt") {
      return pass_through_conversion(instruction, wanted);
    } else if (opcode == "and" && constant(2)) {
      const auto mask = static_cast<uint64_t>(operands[2].value);
      demand(operands[1], (wanted == 0 && !is_whole_bytes(mask) ? every_bit : wanted) & mask);
    } else if ((opcode == "shl" || opcode == "shr") && constant(2)) {
      // No copy shifts by part of a byte: that is a product or a quotient.
      const uint64_t bits = wanted == 0 && amount(2) % 8 != 0 ? every_bit : wanted;
      demand(operands[1], opcode == "shl" ? bits >> amount(2) : bits << amount(2));
    } else if (opcode == "bfe" && constant(2) && constant(3)) {
      demand(operands[1], (wanted & low_bits(amount(3))) << amount(2));
    } else if (opcode == "bfi" && constant(3) && constant(4)) {
      demand(operands[1], (wanted >> amount(3)) & low_bits(amount(4)));
      demand(operands[2], wanted & ~(low_bits(amount(4)) << amount(3)));
    } else if (opcode == "prmt" && instruction.modifiers.size() == 1 && constant(3)) {
      pass_through_permute(operands, wanted);
    } else {
      return false;
    }
    return true;
  }

  void pass_through_move(const Instruction& move) {
    const Operand& result = move.operands[0];
    const Operand& source = move.operands[1];
    const auto& parts = result.items.empty() ? source.items : result.items;
    if (parts.empty()) demand(source, of(result));
    for (size_t n = 0; n < parts.size(); ++n) {
      const int64_t part_bits = 8 * size_bytes(move.types().back()) / std::ssize(parts);
      const int64_t shift = part_bits * static_cast<int64_t>(n) % 64;
      if (result.items.empty()) {
        demand(parts[n], (of(result) >> shift) & low_bits(part_bits));
      } else {
        demand(source, (of(parts[n]) & low_bits(part_bits)) << shift);
      }
    }
  }

  void pass_through_permute(const std::vector<Operand>& operands, uint64_t wanted) {
    for (int byte = 0; byte < 4; ++byte) {
      const int64_t picked = (operands[3].value >> (4 * byte)) & 7;
      if (((wanted >> (8 * byte)) & 0xff) != 0)
        demand(operands[picked < 4 ? 1 : 2], uint64_t{0xff} << (8 * (picked % 4)));
    }
  }

  std::vector<uint64_t> demanded_;
  bool changed_ = false;
};

uint16_t computed_bytes_of(const Instruction& load, const Site& site, const DemandedBits& demanded) {
  unsigned mask = 0;
  int first_byte = 0;
  for_each_leaf(load.operands[0], [&](const Operand& result) {
    const uint64_t bits = demanded.of(result);
    for (int byte = 0; byte < site.scalar_bytes; ++byte) {
      if (((bits >> (8 * byte)) & 0xff) != 0) mask |= 1U << (first_byte + byte);
    }
    first_byte += site.scalar_bytes;
  });
  return static_cast<uint16_t>(mask);
}

// Setting a bit-field loads its whole word, clears and sets some bits, and stores the word back.
bool sets_bit_field(const Instruction& load, std::span<const Instruction> later) {
  constexpr size_t reach = 8;
  RegisterId word = load.operands[0].reg;
  const auto is_word = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::reg && operand.reg == word;
  };
  bool is_cleared = false;
  for (const Instruction& next : later.first(std::min(reach, later.size()))) {
    const auto& operands = next.operands;
    if (operands.size() < 2 || std::none_of(operands.begin() + 1, operands.end(), is_word)) continue;
    if (next.opcode == "st") {
      return is_cleared && operands[0].value == load.operands[1].value &&
             operands[0].items[0].reg == load.operands[1].items[0].reg;
    }
    const bool clears = next.opcode == "and" && operands[2].kind == Operand::Kind::integer;
    if (is_cleared ? next.opcode != "or" : !clears) return false;
    is_cleared = true;
    word = operands[0].reg;
  }
  return false;
}

// `loads` holds the sites that read from one base, by their offset.
void join_into_records(const std::multimap<int64_t, Site*>& loads) {
  for (auto first = loads.begin(); first != loads.end();) {
    int64_t end = first->first;
    auto last = first;
    for (; last != loads.end() && last->first <= end + max_field_gap_bytes &&
           end - first->first < max_record_bytes;
         ++last) {
      end = std::max(end, last->first + last->second->size_bytes);
    }
    const int64_t start = first->first;
    for (; first != last; ++first) first->second->record = {start - first->first, end - start};
  }
}

}  // namespace

void describe_loads(const Function& function, std::vector<Site>& sites) {
  const DemandedBits demanded(function);
  std::map<std::pair<RegisterId, int64_t>, std::multimap<int64_t, Site*>> by_base;
  const auto close_all = [&] {
    for (const auto& [base, loads] : by_base) join_into_records(loads);
    by_base.clear();
  };
  std::span<const Instruction> later = function.body;
  for (const Instruction& instruction : function.body) {
    later = later.subspan(1);
    const Role role = role_of(instruction);
    if (role == Role::label || role == Role::branch || role == Role::barrier) close_all();
    if (instruction.opcode != "ld") continue;
    Site& site = sites[static_cast<size_t>(instruction.index)];
    // Each channel is unpacked whether or not it is wanted, so only a texel with nothing in it counts.
    if (site.kind == SiteKind::texel) {
      site.record = {0, site.size_bytes};
      continue;
    }
    site.computed_bytes =
        sets_bit_field(instruction, later) ? 0 : computed_bytes_of(instruction, site, demanded);
    const Operand& address = instruction.operands[1];
    by_base[{address.items[0].reg, address.items[0].value}].emplace(static_cast<int32_t>(address.value),
                                                                    &site);
  }
  close_all();
}

}  // namespace stridescope::ptx
