#include "gpu/model/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "gpu/base/files.h"

namespace stridescope {
namespace {

int axis_count(Index3 extent) {
  if (extent.z != 1) return 3;
  return extent.y != 1 ? 2 : 1;
}

std::string axes_text(Index3 index, int axes, std::string_view separator) {
  std::string text = std::to_string(index.x);
  if (axes > 1) text += fmt::format("{}{}", separator, index.y);
  if (axes > 2) text += fmt::format("{}{}", separator, index.z);
  return text;
}

std::string row_text(const Layout& layout, Index3 element) {
  if (layout.extent.z == 1) return fmt::format("row {}", element.y);
  return fmt::format("row {} of slice {}", element.y, element.z);
}

std::string with_noun(const std::string& number, int64_t count, std::string_view noun) {
  return number + " " + noun_for(count, noun);
}

struct FaultWords {
  std::string_view name;
  std::string_view phrase;
};

constexpr auto fault_words = std::to_array<FaultWords>({{"", ""},
                                                        {"wild", "wild"},
                                                        {"freed", "after free"},
                                                        {"out of bounds", "out of bounds"},
                                                        {"misaligned", "misaligned"},
                                                        {"read-only", "read-only"},
                                                        {"padding", "in padding"},
                                                        {"unwritten", "of unwritten bytes"}});

}  // namespace

std::string noun_for(int64_t count, std::string_view noun) {
  const bool hisses = noun.ends_with('s') || noun.ends_with("ch");
  return fmt::format("{}{}", noun, agreeing(count, "", hisses ? "es" : "s"));
}

std::string counted(int64_t count, std::string_view noun) {
  return with_noun(std::to_string(count), count, noun);
}

std::string grouped(int64_t number) {
  std::string digits = std::to_string(number);
  const size_t first = number < 0 ? 1 : 0;
  for (size_t at = digits.size(); at > first + 3;) digits.insert(at -= 3, ",");
  return digits;
}

std::string counted_grouped(int64_t count, std::string_view noun) {
  return with_noun(grouped(count), count, noun);
}

std::string rounded(int64_t number) {
  auto amount = static_cast<double>(number);
  std::string_view units = " kMGTPE";
  for (; amount >= 999.5; amount /= 1000) units.remove_prefix(1);
  return fmt::format("{:.3g}{}", amount, units.starts_with(' ') ? "" : units.substr(0, 1));
}

std::string size_text(int64_t bytes) {
  if (bytes < 100'000) return grouped(bytes) + " B";
  auto amount = static_cast<double>(bytes) / 1024;
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    if (amount < 1024) return fmt::format("{:.1f} {}", amount, unit);
    amount /= 1024;
  }
  return fmt::format("{:.1f} TiB", amount);
}

std::string index_text(Index3 index, Index3 extent) {
  const int axes = axis_count(extent);
  return axes == 1 ? std::to_string(index.x) : "(" + axes_text(index, axes, ",") + ")";
}

std::string coordinates_text(Index3 index) { return axes_text(index, 3, ","); }

std::string extent_text(Index3 extent) { return axes_text(extent, axis_count(extent), "x"); }

std::string thread_text(const LaunchShape& shape, const ThreadPlace& place) {
  const Index3 axes{1, std::max(shape.grid.y, shape.block.y), std::max(shape.grid.z, shape.block.z)};
  return fmt::format("block {} thread {}", index_text(place.block, axes), index_text(place.thread, axes));
}

std::string whereabouts(const Buffer& buffer, int64_t offset_bytes, int64_t size_bytes) {
  if (offset_bytes < 0) return "before its start";
  if (offset_bytes == buffer.size_bytes) return "just past its end";
  if (offset_bytes > buffer.size_bytes)
    return counted(offset_bytes - buffer.size_bytes, "byte") + " past its end";
  if (offset_bytes + size_bytes > buffer.size_bytes) return "across its end";

  const Layout& layout = buffer.layout;
  const Location location = layout.locate(offset_bytes, size_bytes);
  if (location.region == Region::data) return "element " + index_text(location.element, layout.extent);
  const int64_t into_padding_bytes =
      location.element.x * layout.stride_bytes.x + location.byte_in_element - layout.row_bytes();
  const std::string row = row_text(layout, location.element);
  if (into_padding_bytes < 0) return "across the end of " + row;
  if (into_padding_bytes == 0) return fmt::format("where {} ends", row);
  return fmt::format("{} into the padding of {}", counted(into_padding_bytes, "byte"), row);
}

std::string place_text(const Buffer& buffer, int64_t offset_bytes, int64_t size_bytes) {
  return fmt::format("{} {} {}, {}", buffer.name, offset_bytes < 0 ? '-' : '+',
                     counted(std::abs(offset_bytes), "byte"), whereabouts(buffer, offset_bytes, size_bytes));
}

std::string pointer_text(const Buffer& buffer, int64_t offset_bytes) {
  if (buffer.size_bytes == 0) return offset_text(buffer.name, offset_bytes);
  const Location at = buffer.layout.locate(offset_bytes);
  if (at.region == Region::outside) return offset_text(buffer.name, offset_bytes) + ", outside";
  if (at.byte_in_element != 0) return offset_text(buffer.name, offset_bytes);
  const bool is_one_row = buffer.layout.extent.y * buffer.layout.extent.z == 1;
  return fmt::format(
      "&{}{}{}", buffer.name,
      is_one_row ? fmt::format("[{}]", at.element.x) : " " + index_text(at.element, buffer.layout.extent),
      at.region == Region::padding ? ", in padding" : "");
}

std::string offset_text(std::string_view name, int64_t offset_bytes) {
  return fmt::format("{} {} {} B", name, offset_bytes < 0 ? "−" : "+", grouped(std::abs(offset_bytes)));
}

std::string location_text(const SourceLine& where) {
  return where.line > 0 && !where.file.empty() ? fmt::format("{}:{}", where.file, where.line) : where.file;
}

std::string short_location_text(const SourceLine& where) {
  return location_text({file_name_of(where.file), where.line});
}

std::string located(const SourceLine& where, std::string_view message) {
  return fmt::format("{}{}{}", location_text(where), where.file.empty() ? "" : ": ", message);
}

std::string line_text(const CallPath& path) {
  const int line = innermost(path).line;
  return line == 0 ? "an unknown line" : fmt::format("line {}", line);
}

std::string type_text(const ElementType& type) {
  if (!type.name.empty()) return type.name;
  return type.size_bytes() == 1 ? "byte" : fmt::format("{}-byte element", type.size_bytes());
}

std::string call_text(CopyForm form, bool is_fill) {
  std::string stem = is_fill ? "cudaMemset" : "cudaMemcpy";
  if (form == CopyForm::flat) return stem;
  return stem + (form == CopyForm::rows ? "2D" : "3D");
}

std::string_view name_of(Space space) {
  return std::to_array<std::string_view>({"global", "shared", "constant", "local", "generic"})
      .at(static_cast<size_t>(space));
}

std::string_view name_of(AccessOp op) {
  return std::to_array<std::string_view>({"load", "store", "atomic"}).at(static_cast<size_t>(op));
}

std::string_view name_of(Region region) {
  return std::to_array<std::string_view>({"data", "padding", "outside"}).at(static_cast<size_t>(region));
}

std::string_view name_of(Fault fault) { return fault_words.at(static_cast<size_t>(fault)).name; }

std::string_view use_text(ValueUse use) {
  if (use == ValueUse::address) return "an address";
  return use == ValueUse::store ? "a store" : "a branch";
}

std::string_view fault_phrase(Fault fault) { return fault_words.at(static_cast<size_t>(fault)).phrase; }

std::string fix_text(const Fix& fix) { return fmt::format("{}; tried: {}", fix.summary, fix.tried); }

std::string_view stop_text() {
  return was_interrupted() ? "when the run was interrupted" : "at the time limit";
}

std::string time_spent_text(const RunControl& control) {
  const RunControl::Account account = control.account();
  return fmt::format(
      "{} had ended; {:.1f} s went to kernels and their checks, and {:.1f} s to host code and copies",
      counted(account.ended_launches, "launch"), account.launch_seconds,
      std::max(account.seconds - account.launch_seconds, 0.0));
}

std::string as_sentence(std::string text, std::string_view buffer) {
  const std::string first = text.substr(0, text.find(' '));
  const bool plain = std::ranges::all_of(first, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  if (plain && !first.empty() && first != buffer) text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text;
}

}  // namespace stridescope
