#include "gpu/ptx/instruction_table.h"

#include <algorithm>
#include <array>

namespace stridescope::ptx {
namespace {

struct OpcodeEntry {
  std::string_view opcode;
  Role role;
  bool has_result;
};

constexpr auto opcode_table = std::to_array<OpcodeEntry>({
    {"ld", Role::access, true},
    {"st", Role::access, false},
    {"atom", Role::access, true},
    {"red", Role::access, false},
    {"label", Role::label, false},
    {"bra", Role::branch, false},
    {"call", Role::call, true},
    {"ret", Role::leave, false},
    {"exit", Role::exit, false},
    {"stop", Role::stop, false},
    {"bar", Role::barrier, false},
    {"barrier", Role::barrier, false},
    {"shfl", Role::exchange, true},
    {"vote", Role::exchange, true},
    {"match", Role::exchange, true},
    {"redux", Role::exchange, true},
    {"activemask", Role::active_mask, true},
    {"membar", Role::fence, false},
    {"fence", Role::fence, false},
    {"argument", Role::argument, true},
    {"frame", Role::frame, true},
    {"print", Role::print, true},
    {"mark", Role::mark, false},
    {"pause", Role::pause, false},
    {"resume", Role::pause, false},
    {"applypriority", Role::hint, false},
    {"discard", Role::hint, false},
    {"setmaxnreg", Role::hint, false},
    {"nanosleep", Role::hint, false},
    {"prefetch", Role::hint, false},
    {"prefetchu", Role::hint, false},
    {"pmevent", Role::hint, false},
    {"griddepcontrol", Role::hint, false},
    {"unsupported", Role::unsupported, false},
});

constexpr auto special_table = std::to_array<std::string_view>({"%tid.x",
                                                                "%tid.y",
                                                                "%tid.z",
                                                                "%ntid.x",
                                                                "%ntid.y",
                                                                "%ntid.z",
                                                                "%ctaid.x",
                                                                "%ctaid.y",
                                                                "%ctaid.z",
                                                                "%nctaid.x",
                                                                "%nctaid.y",
                                                                "%nctaid.z",
                                                                "%laneid",
                                                                "%warpid",
                                                                "%nwarpid",
                                                                "%smid",
                                                                "%nsmid",
                                                                "%lanemask_eq",
                                                                "%lanemask_le",
                                                                "%lanemask_lt",
                                                                "%lanemask_ge",
                                                                "%lanemask_gt",
                                                                "%dynamic_smem_size",
                                                                "%envreg1",
                                                                "%envreg2",
                                                                "%envreg3",
                                                                "%envreg4",
                                                                "%envreg5",
                                                                "%envreg6",
                                                                "%clock",
                                                                "%clock64",
                                                                "%globaltimer"});
static_assert(special_table.size() == static_cast<size_t>(Special::globaltimer) + 1);

constexpr auto atomic_operations =
    std::to_array<std::string_view>({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"});

// Orderings, scopes and cache hints: none changes which bytes are moved.
constexpr auto access_qualifiers = std::to_array<std::string_view>(
    {"weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "mmio", "cta", "cluster", "gpu",
     "sys",  "nc",       "ca",      "cg",      "cs",      "lu",      "cv",   "wb",  "wt",      "noftz"});

const OpcodeEntry* find_opcode(const Instruction& instruction) {
  const auto* found = std::ranges::find(opcode_table, instruction.opcode, &OpcodeEntry::opcode);
  return found == opcode_table.end() ? nullptr : found;
}

bool is_value(const Operand& operand) { return operand.kind <= Operand::Kind::float64; }

bool is_destination(const Operand& operand) {
  return operand.kind == Operand::Kind::reg || operand.kind == Operand::Kind::sink;
}

bool read_access_modifier(std::string_view modifier, AccessForm& form) {
  const auto* operation = std::ranges::find(atomic_operations, modifier);
  if (const auto type = find_type(modifier)) {
    form.type = *type;
  } else if (modifier == "v2" || modifier == "v4") {
    form.components = modifier[1] - '0';
  } else if (modifier == "global") {
    form.space = Space::global;
  } else if (modifier == "shared" || modifier == "shared::cta") {
    form.space = Space::shared;
  } else if (modifier == "const") {
    form.space = Space::constant;
  } else if (modifier == "local") {
    form.space = Space::local;
  } else if (operation != atomic_operations.end()) {
    form.operation = *operation;
  } else {
    return std::ranges::count(access_qualifiers, modifier) > 0 || modifier.starts_with("L1::") ||
           modifier.starts_with("L2::") || modifier.starts_with(site_prefix);
  }
  return true;
}

bool holds_components(const Operand& operand, int components, bool (*is_fit)(const Operand&)) {
  if (components == 1) return is_fit(operand);
  return operand.kind == Operand::Kind::list && std::ssize(operand.items) == components &&
         std::ranges::all_of(operand.items, is_fit);
}

// A result, perhaps with a predicate beside it, and then this many values.
bool has_result_and_values(const Instruction& instruction, size_t values) {
  const auto& operands = instruction.operands;
  if (operands.size() != values + 1) return false;
  const bool is_pair = operands[0].kind == Operand::Kind::pair;
  return (is_pair ? std::ranges::all_of(operands[0].items, is_destination) : is_destination(operands[0])) &&
         std::all_of(operands.begin() + 1, operands.end(), is_value);
}

bool is_known_exchange(const Instruction& instruction) {
  const auto has_any = [&](std::initializer_list<std::string_view> modes) {
    return std::ranges::any_of(modes, [&](std::string_view mode) { return instruction.has(mode); });
  };
  if (!instruction.has("sync") || instruction.types().size() != 1) return false;
  if (instruction.opcode == "shfl")
    return has_any({"up", "down", "bfly", "idx"}) && has_result_and_values(instruction, 4);
  if (!has_result_and_values(instruction, 2)) return false;
  if (instruction.opcode == "vote") return has_any({"all", "any", "uni", "ballot"});
  if (instruction.opcode == "match") return has_any({"all", "any"});
  // A reduction has nothing but `sync`, its operation and a type that suits that.
  if (instruction.modifiers.size() != 3) return false;
  if (instruction.has("b32")) return has_any({"and", "or", "xor"});
  return has_any({"add", "min", "max"}) && has_any({"u32", "s32"});
}

// Those with a thread count have been lowered to something else.
bool is_known_barrier(const Instruction& instruction) {
  if (instruction.has("cluster") || instruction.has("arrive")) return false;
  if (instruction.has("red")) return has_result_and_values(instruction, 2);
  return instruction.has("sync") && instruction.operands.size() == 1;
}

}  // namespace

Role role_of(const Instruction& instruction) {
  const OpcodeEntry* entry = find_opcode(instruction);
  if (entry == nullptr) return Role::compute;
  return entry->role == Role::barrier && instruction.has("warp") ? Role::warp_sync : entry->role;
}

bool has_result(const Instruction& instruction) {
  const OpcodeEntry* entry = find_opcode(instruction);
  if (instruction.operands.empty()) return false;
  return entry == nullptr || entry->has_result || (entry->role == Role::barrier && instruction.has("red"));
}

std::optional<AccessForm> access_form(const Instruction& instruction) {
  if (role_of(instruction) != Role::access || instruction.types().size() != 1) return std::nullopt;
  AccessForm form;
  form.op = AccessOp::atomic;
  if (instruction.opcode == "ld") form.op = AccessOp::load;
  if (instruction.opcode == "st") form.op = AccessOp::store;
  for (const std::string& modifier : instruction.modifiers) {
    if (!read_access_modifier(modifier, form)) return std::nullopt;
  }
  const bool is_atomic = form.op == AccessOp::atomic;
  if (form.type == Type::b128 || form.type == Type::pred || size_bytes(form.type) * form.components > 16 ||
      is_atomic == form.operation.empty() || (is_atomic && form.components > 1)) {
    return std::nullopt;
  }

  const auto& operands = instruction.operands;
  form.address = has_result(instruction) ? 1 : 0;
  const size_t values = (form.op == AccessOp::load ? 0U : 1U) + (form.operation == "cas" ? 1U : 0U);
  if (operands.size() != form.address + 1 + values) return std::nullopt;
  const Operand& address = operands[form.address];
  if (address.kind != Operand::Kind::address || address.items.size() != 1) return std::nullopt;
  for (size_t n = 0; n < operands.size(); ++n) {
    if (n != form.address &&
        !holds_components(operands[n], form.components, n < form.address ? is_destination : is_value)) {
      return std::nullopt;
    }
  }
  return form;
}

bool is_well_formed(const Instruction& instruction) {
  switch (role_of(instruction)) {
    case Role::access: {
      const auto form = access_form(instruction);
      return form && is_value(instruction.operands[form->address].items[0]);
    }
    case Role::barrier: return is_known_barrier(instruction);
    case Role::warp_sync: return instruction.operands.size() == 1 && is_value(instruction.operands[0]);
    case Role::exchange: return is_known_exchange(instruction);
    case Role::active_mask: return has_result_and_values(instruction, 0);
    case Role::fence: return instruction.operands.empty();
    case Role::unsupported: return false;
    default: return true;
  }
}

std::optional<Special> find_special(std::string_view name) {
  const auto* found = std::ranges::find(special_table, name);
  if (found == special_table.end()) return std::nullopt;
  return static_cast<Special>(found - special_table.begin());
}

}  // namespace stridescope::ptx
