// Replaces variables with their virtual addresses, and conversions between spaces with arithmetic.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/model/address_map.h"
#include "gpu/ptx/names.h"
#include "gpu/ptx/passes/passes.h"

namespace stridescope::ptx {
namespace {

Operand constant(uint64_t value) { return Operand::of_integer(static_cast<int64_t>(value)); }

bool names_shared(const Instruction& instruction) {
  return instruction.has("shared") || instruction.has("shared::cta");
}

class AddressLowering {
 public:
  AddressLowering(Function& function, Lowering& lowering)
      : function_(function), lowering_(lowering), rewriter_(function) {}

  void run() {
    for (const Variable& variable : function_.variables) {
      if (variable.space != StateSpace::local) continue;
      frames_[variable.name] = {function_.stack_bytes, variable.size_bytes};
      function_.stack_bytes += address_map::frame_room_bytes(variable.size_bytes);
      function_.own_local_bytes += variable.size_bytes;
    }
    rewriter_.run([&](Instruction& instruction) {
      if (role_of(instruction) == Role::unsupported) return false;
      const auto form = access_form(instruction);
      const bool wants_generic = form && form->space == Space::generic;
      for (Operand& operand : instruction.operands) {
        for_each_leaf(operand, [&](Operand& leaf) {
          if (leaf.kind == Operand::Kind::name) resolve(leaf, instruction, wants_generic);
        });
      }
      if (form) {
        Operand& base = instruction.operands[form->address].items[0];
        base = rewriter_.as_width(base, form->space == Space::shared ? 4 : 8);
      }
      if (instruction.operands.size() != 2) return false;
      if (instruction.opcode == "cvta") return lower_conversion(instruction);
      return instruction.opcode == "isspacep" && lower_space_test(instruction);
    });
  }

 private:
  // Leaves special registers only in plain moves.
  void read_special(Operand& operand, Special special, const Instruction& instruction) {
    const bool is_wide = special == Special::clock64 || special == Special::globaltimer;
    const std::string_view move = is_wide ? "mov.u64" : "mov.u32";
    if (instruction.full_name() == move && operand.value == 0) return;
    const Operand value =
        rewriter_.compute(is_wide ? Type::b64 : Type::b32, move, {Operand::of_name(operand.name)});
    const auto types = instruction.types();
    operand = types.empty() ? value : rewriter_.as_width(value, std::max(2, size_bytes(types.back())));
  }

  void resolve(Operand& operand, const Instruction& instruction, bool wants_generic) {
    const std::string name = operand.name;
    const auto offset = static_cast<uint64_t>(operand.value);
    const auto variable = lowering_.variables.find(name);
    if (const auto special = find_special(name)) {
      read_special(operand, *special, instruction);
    } else if (name.starts_with("%envreg")) {
      operand = constant(0);
    } else if (name == barriers_array || name == reserved_array) {
      operand = constant(own_shared_address(name) + offset);
    } else if (const auto frame = frames_.find(name); frame != frames_.end()) {
      operand = frame_pointer(frame->second);
      if (offset != 0) operand = rewriter_.compute(Type::b64, "add.u64", {operand, constant(offset)});
    } else if (const auto argument = argument_address(name)) {
      operand = constant(*argument + offset);
    } else if (variable != lowering_.variables.end() && variable->second->space == StateSpace::shared) {
      operand = constant(shared_address(*variable->second) + offset +
                         (wants_generic ? address_map::shared_window : 0));
    } else if (const auto address = lowering_.inputs.addresses.find(name);
               address != lowering_.inputs.addresses.end()) {
      operand = constant(address->second + offset);
      auto& named = lowering_.kernel.variables;
      if (std::ranges::count(named, address->second) == 0) named.push_back(address->second);
    } else if (const auto number = lowering_.function_numbers.find(name);
               number != lowering_.function_numbers.end()) {
      operand = constant(function_address(number->second));
    } else {
      rewriter_.add_unsupported(display_name(name));
      operand = constant(0);
    }
  }

  int64_t number_of(address_map::FrameKind kind) {
    auto& kinds = lowering_.kernel.frame_kinds;
    const int64_t number = std::ranges::find(kinds, kind) - kinds.begin();
    if (number == std::ssize(kinds)) kinds.push_back(kind);
    if (kinds.size() > address_map::max_frame_kinds)
      rewriter_.add_unsupported("over 1024 sizes of local frame");
    return number;
  }

  Operand frame_pointer(ByteRange frame) {
    return rewriter_.compute(
        Type::b64, "frame",
        {Operand::of_integer(frame.offset_bytes), Operand::of_integer(number_of({frame.size_bytes}))});
  }

  std::optional<uint64_t> argument_address(const std::string& name) {
    const auto found = std::ranges::find(function_.parameters, name, &Variable::name);
    if (!function_.is_kernel || found == function_.parameters.end()) return std::nullopt;
    const auto& parameters = lowering_.kernel.info.parameters;
    const auto place = parameters.begin() + (found - function_.parameters.begin());
    const KernelParameter parameter = *place;
    if (parameter.is_shared) {
      const auto earlier = std::ranges::count(parameters.begin(), place, true, &KernelParameter::is_shared);
      return array_address(name, {.name = display_name(name), .dynamic = true, .argument = earlier});
    }
    return address_map::frame_address(
        0, static_cast<uint64_t>(number_of({parameter.size_bytes, parameter.offset_bytes})));
  }

  // Its place in the block is settled once the kernel's own arrays are known.
  uint64_t array_address(const std::string& name, SharedArray array) {
    std::vector<SharedArray>& arrays = lowering_.kernel.info.shared_arrays;
    const auto [entry, is_new] =
        lowering_.shared_numbers.try_emplace(name, static_cast<uint32_t>(arrays.size()));
    if (is_new) arrays.push_back(std::move(array));
    return address_map::shared_array_address(entry->second, 0);
  }

  uint64_t own_shared_address(const std::string& name) {
    const bool is_reserved = name == reserved_array;
    return array_address(name,
                         {.name = is_reserved ? "CUDA's own shared memory" : "the named barriers",
                          .size_bytes = is_reserved ? device_limits::reserved_shared_bytes : bank_row_bytes,
                          .is_own = true});
  }

  uint64_t shared_address(const Variable& variable) {
    KernelInfo& info = lowering_.kernel.info;
    // All dynamic arrays are one, whatever their names.
    const auto [entry, is_new] = lowering_.shared_numbers.try_emplace(
        variable.is_extern ? "" : variable.name, static_cast<uint32_t>(info.shared_arrays.size()));
    if (is_new) {
      SharedArray array{.name = display_name(variable.name), .dynamic = variable.is_extern};
      if (!array.dynamic) {
        array.offset_bytes = round_up(info.static_shared_bytes, variable.alignment_bytes);
        array.size_bytes = variable.size_bytes;
        info.static_shared_bytes = array.offset_bytes + array.size_bytes;
      }
      info.shared_arrays.push_back(std::move(array));
      if (entry->second == address_map::max_shared_arrays)
        rewriter_.add_unsupported("over 254 shared arrays");
    }
    return address_map::shared_array_address(
        entry->second, static_cast<uint32_t>(info.shared_arrays[entry->second].offset_bytes));
  }

  // Global, constant and local addresses are generic ones already.
  bool lower_conversion(const Instruction& instruction) {
    if (!instruction.has("u64")) return false;
    const Operand& result = instruction.operands[0];
    const Operand& source = instruction.operands[1];
    if (!names_shared(instruction)) {
      rewriter_.add("mov.u64", {result, source});
    } else {
      rewriter_.add(instruction.has("to") ? "sub.u64" : "add.u64",
                    {result, source, constant(address_map::shared_window)});
    }
    return true;
  }

  bool lower_space_test(const Instruction& instruction) {
    const Operand& result = instruction.operands[0];
    const Operand& address = instruction.operands[1];
    const auto add_range_test = [&](uint64_t start, uint64_t size) {
      rewriter_.add(
          "setp.lt.u64",
          {result, rewriter_.compute(Type::b64, "sub.u64", {address, constant(start)}), constant(size)});
    };
    if (names_shared(instruction)) {
      add_range_test(address_map::shared_window, uint64_t{1} << 32);
    } else if (instruction.has("local")) {
      add_range_test(address_map::local_tag, address_map::local_tag);
    } else if (instruction.has("global")) {
      add_range_test(0, address_map::functions_start);
    } else {
      return false;
    }
    return true;
  }

  Function& function_;
  Lowering& lowering_;
  Rewriter rewriter_;
  std::unordered_map<std::string, ByteRange> frames_;
};

}  // namespace

void lower_addresses(Function& function, Lowering& lowering) { AddressLowering(function, lowering).run(); }

}  // namespace stridescope::ptx
