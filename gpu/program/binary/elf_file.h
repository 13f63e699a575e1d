// An executable or a shared library on disk: its functions, and what it takes from others.
#pragma once

#include <libelf.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/base/subprocess.h"

namespace stridescope::program {

struct ElfFunction {
  std::string name;
  uint64_t address = 0;  // As in the file; 0 for one that it imports.
  uint64_t size_bytes = 0;
};

// Any other file gives empty answers.
class ElfFile {
 public:
  explicit ElfFile(const std::string& path);

  [[nodiscard]] bool is_executable() const;
  [[nodiscard]] bool is_for_x86_64() const;
  [[nodiscard]] bool is_stripped() const { return find_section(".symtab") == nullptr; }
  // Valid as long as this object is.
  [[nodiscard]] std::string_view section(std::string_view name) const;
  // A stripped file has only those that it exports or imports.
  [[nodiscard]] std::vector<ElfFunction> functions() const;

 private:
  [[nodiscard]] Elf_Scn* find_section(std::string_view name) const;

  FileDescriptor file_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_;
};

}  // namespace stridescope::program
