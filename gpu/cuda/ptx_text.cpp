#include "gpu/cuda/ptx_text.h"

#include <fmt/core.h>

#include "gpu/base/text.h"

namespace stridescope::cuda {

Words texts_of(const std::vector<ptx::Operand>& operands) {
  Words words;
  words.reserve(operands.size());
  for (const ptx::Operand& operand : operands) words.push_back(text_of(operand));
  return words;
}

std::string text_of(const ptx::Operand& operand) {
  const auto bits = static_cast<uint64_t>(operand.value);
  switch (operand.kind) {
    case ptx::Operand::Kind::reg:
      return fmt::format("{}%v{}{}{}", operand.negated ? "!" : "", operand.reg,
                         operand.name.empty() ? "" : ".", operand.name);
    case ptx::Operand::Kind::integer:
      return operand.value < INT32_MIN ? fmt::format("0x{:x}", bits) : std::to_string(operand.value);
    case ptx::Operand::Kind::float32: return fmt::format("0f{:08X}", bits);
    case ptx::Operand::Kind::float64: return fmt::format("0d{:016X}", bits);
    case ptx::Operand::Kind::list: return "{" + join(texts_of(operand.items), ", ") + "}";
    case ptx::Operand::Kind::pair: return join(texts_of(operand.items), "|");
    case ptx::Operand::Kind::name: return operand.name;
    case ptx::Operand::Kind::address: return "[%pointer]";
    default: return "_";
  }
}

std::string_view header_of(std::string_view module) {
  return module.substr(0, module.find('\n', module.find(".address_size")) + 1);
}

}  // namespace stridescope::cuda
