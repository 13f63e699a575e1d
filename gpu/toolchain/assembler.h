// Turns PTX into machine code with the toolkit's ptxas. The driver can do so too, but one module at a time.
#pragma once

#include <optional>
#include <string>

#include "gpu/base/disk_cache.h"
#include "gpu/base/run_control.h"

namespace stridescope {

// Safe to use from any thread. What it makes is kept on disk, unless CUDA_CACHE_DISABLE is 1.
class Assembler {
 public:
  explicit Assembler(int architecture);

  [[nodiscard]] std::optional<std::string> recall(const std::string& ptx, int max_registers) const;
  // Nothing if there is no toolkit, if it does not know the GPU or take the text, or if the run must stop.
  [[nodiscard]] std::optional<std::string> assemble(const std::string& ptx, int max_registers,
                                                    const RunControl& control) const;

 private:
  [[nodiscard]] std::string key_of(const std::string& ptx, int max_registers) const;

  int architecture_;
  std::string ptxas_;  // Empty if there is none.
  std::optional<DiskCache> cache_;
};

}  // namespace stridescope
