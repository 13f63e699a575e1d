// Rewrites the forms that only newer GPUs have, where a plainer one does the same.
#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/ptx/passes/passes.h"

namespace stridescope::ptx {
namespace {

constexpr int widest_access_bytes = 16;

// No launch has clusters, so each block is one by itself.
void name_in_lone_block(Operand& leaf) {
  if (leaf.kind != Operand::Kind::name || !leaf.name.starts_with('%')) return;
  const std::string stem = leaf.name.substr(0, leaf.name.find('.'));
  if (is_one_of(stem, "%clusterid %nclusterid")) {
    leaf.name = replace_all(leaf.name, "cluster", "cta");
  } else if (is_one_of(stem, "%cluster_ctaid %cluster_ctarank %is_explicit_cluster")) {
    leaf = as_operand(0);
  } else if (is_one_of(stem, "%cluster_nctaid %cluster_nctarank")) {
    leaf = as_operand(1);
  } else if (is_one_of(stem, "%reserved_smem_offset_0 %reserved_smem_offset_1")) {
    leaf = Operand::of_name(std::string(reserved_array));
    leaf.value = stem.ends_with('1') ? device_limits::reserved_shared_bytes / 2 : 0;
  }
}

class FormSimplifier {
 public:
  explicit FormSimplifier(Function& function) : function_(function), code_(function) {}

  void run() {
    code_.run([&](Instruction& instruction) {
      drop_hints(instruction);
      for (Operand& operand : instruction.operands) for_each_leaf(operand, name_in_lone_block);
      if (instruction.has("b128")) split_b128(instruction);
      return replace(instruction);
    });
  }

 private:
  static void drop_hints(Instruction& instruction) {
    if (instruction.opcode == "ldu") instruction.opcode = "ld";
    std::ranges::replace_if(
        instruction.modifiers, [](const std::string& modifier) { return modifier.starts_with("shared::"); },
        "shared");
    if (std::erase(instruction.modifiers, "L2::cache_hint") > 0 && !instruction.operands.empty())
      instruction.operands.pop_back();
  }

  bool replace(const Instruction& instruction) {
    const std::string& opcode = instruction.opcode;
    if (opcode == "fence") return instruction.has("proxy") || instruction.has("mbarrier_init");
    if (opcode == "cp") return instruction.has("prefetch");
    if (opcode == "createpolicy" && !instruction.operands.empty()) {
      code_.add("mov.b64", {instruction.operands[0], as_operand(0)});
      return true;
    }
    if (opcode == "barrier" && instruction.has("cluster")) {
      if (instruction.has("wait")) code_.add("barrier.sync", {as_operand(0)});
      return true;
    }
    if (opcode == "mov" && instruction.has("v2") && instruction.operands.size() == 2)
      return move_halves(instruction);
    return role_of(instruction) == Role::access && split_vector(instruction);
  }

  // A register of 128 bits becomes two of 64.
  void split_b128(Instruction& instruction) {
    if (!is_one_of(instruction.opcode, "mov ld st")) return;
    for (Operand& operand : instruction.operands) {
      if (operand.kind != Operand::Kind::reg ||
          function_.registers[static_cast<size_t>(operand.reg)] != Type::b128)
        continue;
      const auto [entry, is_new] = halves_.try_emplace(operand.reg);
      if (is_new)
        entry->second = {.kind = Operand::Kind::list,
                         .items = {code_.fresh(Type::b64), code_.fresh(Type::b64)}};
      operand = entry->second;
    }
    std::erase(instruction.modifiers, "b128");
    instruction.modifiers.insert(instruction.modifiers.end(), {"v2", "b64"});
  }

  bool move_halves(const Instruction& move) {
    const auto& results = move.operands[0].items;
    const auto& sources = move.operands[1].items;
    if (!move.has("b64") || results.size() != 2 || sources.size() != 2) return false;
    for (size_t half = 0; half < 2; ++half) {
      if (results[half].kind == Operand::Kind::reg) code_.add("mov.b64", {results[half], sources[half]});
    }
    return true;
  }

  // For `count` elements of a vector, from `first` on.
  static std::vector<Operand> operands_of_part(const Instruction& access, int first, int count) {
    return transformed(access.operands, [&](Operand operand) {
      if (operand.kind == Operand::Kind::address) {
        operand.value += int64_t{first} * size_bytes(access.types()[0]);
        return operand;
      }
      const auto items = operand.items.begin() + first;
      return count == 1 ? *items : Operand{.kind = Operand::Kind::list, .items = {items, items + count}};
    });
  }

  // An atomic on a vector is one on each element, and an access of 32 bytes is two of 16.
  bool split_vector(Instruction access) {
    const auto vector = std::ranges::find_if(
        access.modifiers, [](const std::string& name) { return is_one_of(name, "v2 v4 v8"); });
    const auto address = std::ranges::find(access.operands, Operand::Kind::address, &Operand::kind);
    if (vector == access.modifiers.end() || address == access.operands.end() || access.types().size() != 1)
      return false;
    const int count = (*vector)[1] - '0';
    const int scalar_bytes = size_bytes(access.types()[0]);
    const bool is_atomic = access.opcode == "atom" || access.opcode == "red";
    const auto lacks_items = [&](const Operand& operand) {
      return &operand != &*address && std::ssize(operand.items) != count;
    };
    if ((!is_atomic && count * scalar_bytes <= widest_access_bytes) ||
        std::ranges::any_of(access.operands, lacks_items))
      return false;
    const int part_count = is_atomic ? 1 : count / 2;
    access.modifiers.erase(vector);
    if (!is_atomic) access.modifiers.push_back("v" + std::to_string(part_count));
    // The first part may load into the register that holds the address.
    if (address->items[0].kind == Operand::Kind::reg && !access.has("shared"))
      address->items[0] = code_.wide("mov.b64", address->items[0]);
    return code_.unguarded([&] {
      if (!is_atomic && address->items[0].kind == Operand::Kind::reg && !access.has("shared"))
        check_alignment(code_, code_.wide("add.u64", address->items[0], address->value),
                        AlignmentRule::wide_access);
      for (int first = 0; first < count; first += part_count)
        code_.add(access.full_name(), operands_of_part(access, first, part_count));
      return true;
    });
  }

  Function& function_;
  Rewriter code_;
  std::unordered_map<RegisterId, Operand> halves_;
};

}  // namespace

void check_alignment(Rewriter& code, const Operand& value, AlignmentRule rule) {
  const Operand wide = code.as_width(value, 8);
  const Operand is_off = code.test("setp.ne.u64", code.wide("and.b64", wide, alignment_bytes(rule) - 1), 0);
  code.add("mark", {wide, as_operand(static_cast<int>(rule))}, static_cast<int>(MarkKind::misaligned)).guard =
      is_off;
}

void simplify_forms(Function& function) { FormSimplifier(function).run(); }

}  // namespace stridescope::ptx
