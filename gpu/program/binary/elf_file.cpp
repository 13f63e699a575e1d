#include "gpu/program/binary/elf_file.h"

#include <fcntl.h>
#include <gelf.h>

#include "gpu/base/files.h"

namespace stridescope::program {
namespace {

Elf* begin_reading(const FileDescriptor& file) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  return elf_begin(file.number(), ELF_C_READ_MMAP, nullptr);
}

GElf_Ehdr header_of(Elf* elf) {
  GElf_Ehdr header{};
  gelf_getehdr(elf, &header);
  return header;
}

GElf_Shdr header_of(Elf_Scn* section) {
  GElf_Shdr header{};
  gelf_getshdr(section, &header);
  return header;
}

}  // namespace

ElfFile::ElfFile(const std::string& path)
    : file_(is_regular_file(path) ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1),
      elf_(begin_reading(file_), &elf_end) {}

bool ElfFile::is_executable() const {
  return header_of(elf_.get()).e_type == ET_EXEC || find_section(".interp") != nullptr;
}

bool ElfFile::is_for_x86_64() const { return header_of(elf_.get()).e_machine == EM_X86_64; }

Elf_Scn* ElfFile::find_section(std::string_view name) const {
  size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) return nullptr;
  for (Elf_Scn* next = nullptr; (next = elf_nextscn(elf_.get(), next)) != nullptr;) {
    const char* const found = elf_strptr(elf_.get(), names, header_of(next).sh_name);
    if (found != nullptr && found == name) return next;
  }
  return nullptr;
}

std::string_view ElfFile::section(std::string_view name) const {
  const Elf_Data* const data = elf_rawdata(find_section(name), nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

std::vector<ElfFunction> ElfFile::functions() const {
  Elf_Scn* const table = find_section(is_stripped() ? ".dynsym" : ".symtab");
  Elf_Data* const data = elf_getdata(table, nullptr);
  const size_t names = header_of(table).sh_link;
  std::vector<ElfFunction> all;
  GElf_Sym symbol{};
  for (int n = 1; gelf_getsym(data, n, &symbol) != nullptr; ++n) {
    const bool is_imported = symbol.st_shndx == SHN_UNDEF;
    const char* const text = elf_strptr(elf_.get(), names, symbol.st_name);
    if (text == nullptr || (!is_imported && GELF_ST_TYPE(symbol.st_info) != STT_FUNC)) continue;
    const std::string_view name = text;
    all.push_back(
        {std::string(name.substr(0, name.find('@'))), is_imported ? 0 : symbol.st_value, symbol.st_size});
  }
  return all;
}

}  // namespace stridescope::program
