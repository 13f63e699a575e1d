#include "gpu/scenario/guess/kernels_as_cuda.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gpu/base/text.h"
#include "gpu/ptx/names.h"
#include "gpu/ptx/parser.h"
#include "gpu/source/opencl_text.h"
#include "gpu/toolchain/other_kernels.h"

namespace stridescope {
namespace {

// nvcc turns each pointer into a global address before it is used.
bool is_pointer_parameter(const ptx::Function& kernel, const ptx::Variable& parameter) {
  if (parameter.points_to) return true;
  std::set<ptx::RegisterId> holders;
  for (const ptx::Instruction& instruction : kernel.body) {
    if (instruction.operands.size() != 2) continue;
    const ptx::Operand& source = instruction.operands[1];
    if (instruction.has("param") && !source.items.empty() && source.items[0].name == parameter.name)
      holders.insert(instruction.operands[0].reg);
    if (instruction.opcode == "cvta" && source.kind == ptx::Operand::Kind::reg &&
        holders.contains(source.reg))
      return true;
  }
  return false;
}

// One for all buffers: the widest that the kernel moves.
std::string element_type_in(const ptx::Function& kernel) {
  ptx::Type widest = ptx::Type::u8;
  for (const ptx::Instruction& instruction : kernel.body) {
    const std::vector<ptx::Type> types = instruction.types();
    if (instruction.has("global") && instruction.opcode != "cvta" && !types.empty() &&
        size_bytes(types[0]) > size_bytes(widest))
      widest = types[0];
  }
  return fmt::format("{}{}", is_floating(widest) ? "float" : "uint", std::min(8 * size_bytes(widest), 64));
}

std::string declaration_in_cuda(const ptx::Function& kernel) {
  std::vector<std::string> parameters;
  for (const ptx::Variable& parameter : kernel.parameters) {
    const std::string name = fmt::format("param_{}", parameters.size());
    if (parameter.is_array) {
      parameters.push_back("void** " + name);  // Nothing tells what is in it.
    } else if (is_pointer_parameter(kernel, parameter)) {
      parameters.push_back(fmt::format("{}* {}", element_type_in(kernel), name));
    } else {
      parameters.push_back(is_floating(parameter.type) ? "float " + name : "int n");
    }
  }
  std::set<std::string> indices;
  for (const ptx::Instruction& instruction : kernel.body) {
    ptx::for_each_name(instruction, [&](const std::string& name) {
      if (name.starts_with("%tid.")) indices.insert(fmt::format("threadIdx.{};", name.back()));
      if (name.starts_with("%ctaid.")) indices.insert(fmt::format("blockIdx.{};", name.back()));
    });
  }
  const std::string plain = ptx::display_name(kernel.name);
  return fmt::format("__global__ void {}({}) {{ {} }}", is_identifier(plain) ? plain : kernel.name,
                     join(parameters, ", "), join({indices.begin(), indices.end()}, " "));
}

}  // namespace

std::string kernels_as_cuda(const std::string& path, const std::string& text) try {
  if (language_of(path, text) != KernelLanguage::ptx) return as_cuda_text(text);
  std::string code;
  for (const ptx::Function& function : ptx::parse(text).functions) {
    if (!function.is_kernel || !function.is_defined) continue;
    const auto lines = std::ranges::count(text.substr(0, text.find(".entry " + function.name)), '\n');
    code.append(static_cast<size_t>(std::max<ptrdiff_t>(lines - std::ranges::count(code, '\n'), 0)), '\n');
    code += declaration_in_cuda(function);
  }
  return code;
} catch (const UserError& error) {
  throw UserError({path, error.where().line}, error.what());
}

}  // namespace stridescope
