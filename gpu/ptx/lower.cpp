#include "gpu/ptx/lower.h"

#include <algorithm>

#include "gpu/model/address_map.h"
#include "gpu/ptx/names.h"
#include "gpu/ptx/passes/passes.h"
#include "gpu/ptx/wide/wide.h"

namespace stridescope::ptx {
namespace {

// The dynamic array starts in bank 0, like any that is aligned this far.
constexpr int64_t dynamic_shared_alignment_bytes = 128;

std::vector<size_t> find_pointed_to(const Lowering& lowering) {
  const Module& module = lowering.inputs.module;
  std::vector<size_t> numbers;
  const auto note = [&](const std::string& name) {
    const auto found = lowering.function_numbers.find(name);
    if (found != lowering.function_numbers.end() && std::ranges::count(numbers, found->second) == 0)
      numbers.push_back(found->second);
  };
  for (const Variable& variable : module.variables) {
    for (const Relocation& relocation : variable.relocations) note(relocation.symbol);
  }
  for (const Function& function : module.functions) {
    for (const Instruction& instruction : function.body) {
      if (instruction.opcode != "call") for_each_name(instruction, note);
    }
  }
  return numbers;
}

SourceLine first_user_line(const Function& function, const LoweringInputs& inputs) {
  for (const Instruction& instruction : function.body) {
    const CallPath path = user_lines(instruction.position, inputs);
    if (!path.empty()) return path.back();
  }
  return {};
}

}  // namespace

DeviceAddress function_address(size_t number) { return address_map::functions_start + 16 * number; }

std::optional<SourceLine> user_line(const Position& position, const Module& module,
                                    const std::vector<SourceFile>& sources) {
  const auto file = module.files.find(position.file);
  if (file == module.files.end()) return std::nullopt;
  const auto source = std::ranges::find(sources, file->second, &SourceFile::compiled_as);
  return source != sources.end() ? std::optional(SourceLine{source->name, position.line}) : std::nullopt;
}

CallPath user_lines(int position, const LoweringInputs& inputs) {
  CallPath path;
  while (position >= 0) {
    const Position& place = inputs.module.positions[static_cast<size_t>(position)];
    if (auto line = user_line(place, inputs.module, inputs.sources)) path.push_back(std::move(*line));
    position = place.inlined_at;
  }
  return path;
}

const Function& prepare(size_t function_number, Lowering& lowering) {
  const std::vector<Function>& own = lowering.inputs.module.functions;
  const auto [entry, is_new] = lowering.prepared.try_emplace(
      function_number,
      function_number < own.size() ? own[function_number] : routines()[function_number - own.size()]);
  Function& function = entry->second;
  if (is_new) {
    number_labels(function);
    simplify_forms(function);
    move_addressed_parameters(function);
    lower_parameters(function, lowering);
    lower_calls(function, lowering);
    lower_wide_instructions(function, lowering);
    lower_addresses(function, lowering);
  }
  return function;
}

Kernel lower(const LoweringInputs& inputs, const Function& kernel) {
  Kernel lowered{.version = inputs.module.version, .target = inputs.module.target};
  KernelInfo& info = lowered.info;
  info.name = kernel.name;
  info.display_name = display_name(kernel.name);
  info.defined_at = first_user_line(kernel, inputs);
  info.is_opencl = inputs.module.is_opencl;
  info.max_block_threads = kernel.max_block_threads;

  if (kernel.cluster_blocks > 1) info.unsupported.push_back({"__cluster_dims__", {info.defined_at}});

  Lowering lowering{inputs, lowered};
  for (const Function& function : inputs.module.functions)
    lowering.function_numbers.emplace(function.name, lowering.function_numbers.size());
  for (const Variable& variable : inputs.module.variables) lowering.variables[variable.name] = &variable;
  lowering.pointed_to = find_pointed_to(lowering);

  inline_calls(lowering.function_numbers.at(kernel.name), lowering);
  for (Function& function : lowered.functions) order_blocks(function);
  describe_kernel(lowering);
  if (info.unsupported.empty()) {
    for (Function& function : lowered.functions) {
      check_warp_masks(function, lowering);
      follow_undefined_values(function, lowering);
      fence_local_arrays(function, lowering);
    }
    measure_recursion(lowering);
  }

  lowered.dynamic_shared_offset_bytes = round_up(info.static_shared_bytes, dynamic_shared_alignment_bytes);
  for (SharedArray& array : info.shared_arrays) {
    if (!array.is_own) continue;
    array.offset_bytes = lowered.dynamic_shared_offset_bytes;
    lowered.dynamic_shared_offset_bytes += array.size_bytes;
  }
  for (SharedArray& array : info.shared_arrays) {
    if (array.dynamic) array.offset_bytes = lowered.dynamic_shared_offset_bytes;
  }
  return lowered;
}

}  // namespace stridescope::ptx
