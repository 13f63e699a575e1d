#include "gpu/program/program.h"

#include "gpu/base/files.h"
#include "gpu/program/binary/elf_file.h"

namespace stridescope {

std::string path_in(const Program& program, const std::string& path) {
  return program.directory.empty() ? path : path_beside(program.directory + "/", path);
}

std::optional<std::string> executable_of(const Program& program) {
  for (const std::string& source : program.sources) {
    std::string path = path_in(program, source);
    if (!program::ElfFile(path).is_executable()) continue;
    if (program.sources.size() == 1) return path;
    throw UserError({path, 0}, "an executable must be the only input; its arguments go after --");
  }
  return std::nullopt;
}

}  // namespace stridescope
