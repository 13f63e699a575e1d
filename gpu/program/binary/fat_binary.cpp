#include "gpu/program/binary/fat_binary.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <optional>

#include "gpu/toolchain/nvcc.h"

namespace stridescope::program {
namespace {

struct FatWrapper {
  uint32_t magic;
  uint32_t version;
  HostAddress container;
  HostAddress linked_containers;  // In version 2, a list that ends with null.
};

struct FatHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t entries_bytes;
};

struct FatEntry {
  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t payload_bytes;
  uint32_t compressed_bytes;
  uint32_t options_offset;
  uint32_t code_version;
  int32_t architecture;
  uint64_t name;
  uint64_t flags;
  uint64_t reserved;
  uint64_t plain_bytes;
};

struct PtxEntry {
  FatEntry header;
  HostAddress payload;
};

constexpr uint32_t fat_header_magic = 0xba55ed50;
constexpr uint16_t fat_kind_ptx = 1;
constexpr uint64_t fat_flag_lz4 = 0x2000;
constexpr uint64_t fat_limit_bytes = uint64_t{1} << 30;

std::vector<PtxEntry> ptx_entries(HostProcess& process, HostAddress container) {
  std::vector<PtxEntry> entries;
  const auto header = process.read_value<FatHeader>(container);
  if (!header || header->magic != fat_header_magic || header->entries_bytes > fat_limit_bytes) return entries;
  const HostAddress end = container + header->header_bytes + header->entries_bytes;
  for (HostAddress next = container + header->header_bytes; next < end;) {
    const auto entry = process.read_value<FatEntry>(next);
    if (!entry || entry->header_bytes == 0 || entry->payload_bytes > end - next) break;
    next += entry->header_bytes;
    if (entry->kind == fat_kind_ptx) entries.push_back({*entry, next});
    next += entry->payload_bytes;
  }
  return entries;
}

std::string decompressed(const FatEntry& entry, std::string_view packed) {
  if (entry.plain_bytes > static_cast<uint64_t>(compiled_limit_bytes)) return "";
  std::string text(entry.plain_bytes, '\0');
  const bool is_whole =
      (entry.flags & fat_flag_lz4) != 0
          ? LZ4_decompress_safe(packed.data(), text.data(), static_cast<int>(packed.size()),
                                static_cast<int>(text.size())) > 0
          : ZSTD_isError(ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size())) == 0;
  return is_whole ? text : "";
}

std::string ptx_of_unit(HostProcess& process, HostAddress container, int architecture) {
  const std::vector<PtxEntry> entries = ptx_entries(process, container);
  if (entries.empty()) return "";
  const auto [entry, payload] = std::ranges::min(entries, {}, [&](const PtxEntry& candidate) {
    const int64_t newer_by = int64_t{candidate.header.architecture} - architecture;
    return std::pair(newer_by > 0, std::abs(newer_by));
  });
  std::string text(entry.payload_bytes, '\0');
  if (!process.read({payload, text.size()}, std::as_writable_bytes(std::span(text)))) return "";
  if (entry.compressed_bytes != 0)
    text = decompressed(entry, std::string_view(text).substr(0, entry.compressed_bytes));
  text.resize(std::min(text.find('\0'), text.size()));
  return text;
}

}  // namespace

std::vector<std::string> read_ptx(HostProcess& process, HostAddress wrapper, int architecture) {
  const FatWrapper fat = process.read_value<FatWrapper>(wrapper).value_or(FatWrapper{});
  std::vector<HostAddress> containers;
  if (fat.version != 2) containers.push_back(fat.container);
  for (HostAddress next = fat.linked_containers; fat.version == 2; next += sizeof next) {
    const HostAddress container = process.read_value<HostAddress>(next).value_or(0);
    if (container == 0) break;
    containers.push_back(container);
  }
  std::vector<std::string> units;
  for (const HostAddress container : containers) {
    if (units.emplace_back(ptx_of_unit(process, container, architecture)).empty()) return {};
  }
  return units;
}

}  // namespace stridescope::program
