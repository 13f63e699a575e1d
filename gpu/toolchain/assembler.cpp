#include "gpu/toolchain/assembler.h"

#include <fmt/core.h>

#include "gpu/base/files.h"
#include "gpu/base/source.h"
#include "gpu/toolchain/toolkit.h"

namespace stridescope {

Assembler::Assembler(int architecture) : architecture_(architecture) {
  if (const std::optional<Toolkit> toolkit = find_toolkit())
    ptxas_ = with_links_followed(folder_of(with_links_followed(toolkit->nvcc)) + "/ptxas");
  if (!ptxas_.empty() && environment_value("CUDA_CACHE_DISABLE") != "1") cache_.emplace("kernels");
}

std::string Assembler::key_of(const std::string& ptx, int max_registers) const {
  return fmt::format("{} {} {} {}\n{}", ptxas_, stamp_of(ptxas_).size_bytes, architecture_, max_registers,
                     ptx);
}

std::optional<std::string> Assembler::recall(const std::string& ptx, int max_registers) const {
  return cache_ ? cache_->find(key_of(ptx, max_registers)) : std::nullopt;
}

std::optional<std::string> Assembler::assemble(const std::string& ptx, int max_registers,
                                               const RunControl& control) const {
  constexpr int64_t most_code_bytes = 256 << 20;
  if (ptxas_.empty()) return std::nullopt;
  if (std::optional<std::string> known = recall(ptx, max_registers)) return known;
  try {
    ScratchFolder folder;
    const std::string output = folder.path() + "/kernel.cubin";
    if (!run_process({.arguments = {ptxas_, fmt::format("-arch=sm_{}", architecture_),
                                    fmt::format("-maxrregcount={}", max_registers), "-o", output,
                                    folder.write("kernel.ptx", ptx)}},
                     control)
             .succeeded())
      return std::nullopt;
    std::string code = read_bytes(output, most_code_bytes);
    if (cache_) cache_->keep(key_of(ptx, max_registers), code);
    return code;
  } catch (const UserError&) {
    return std::nullopt;
  }
}

}  // namespace stridescope
