#include "gpu/analysis/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

namespace stridescope::analysis {
namespace {

int axis_count(Index3 extent) {
  if (extent.z != 1) return 3;
  return extent.y != 1 ? 2 : 1;
}

std::string joined_axes(Index3 index, int axes, std::string_view separator) {
  std::string text = std::to_string(index.x);
  if (axes > 1) text += fmt::format("{}{}", separator, index.y);
  if (axes > 2) text += fmt::format("{}{}", separator, index.z);
  return text;
}

std::string row_text(const Layout& layout, Index3 element) {
  if (layout.extent.z == 1) return fmt::format("row {}", element.y);
  return fmt::format("row {} of slice {}", element.y, element.z);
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

}  // namespace

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string index_text(Index3 index, Index3 extent) {
  const int axes = axis_count(extent);
  return axes == 1 ? std::to_string(index.x) : "(" + joined_axes(index, axes, ",") + ")";
}

std::string extent_text(Index3 extent) { return joined_axes(extent, axis_count(extent), "x"); }

std::string dim3_text(Index3 extent) {
  const int axes = axis_count(extent);
  return axes == 1 ? std::to_string(extent.x) : "dim3(" + joined_axes(extent, axes, ", ") + ")";
}

std::string thread_text(const LaunchShape& shape, const ThreadPlace& place) {
  const Index3 axes{1, std::max(shape.grid.y, shape.block.y), std::max(shape.grid.z, shape.block.z)};
  return fmt::format("block {} thread {}", index_text(place.block, axes), index_text(place.thread, axes));
}

std::string place_text(const Buffer& buffer, int64_t offset_bytes, int64_t size_bytes) {
  return fmt::format("{} {} {}, {}", buffer.name, offset_bytes < 0 ? '-' : '+',
                     counted(std::abs(offset_bytes), "byte"), whereabouts(buffer, offset_bytes, size_bytes));
}

std::string line_text(const CallPath& path) {
  const int line = innermost(path).line;
  return line == 0 ? "an unknown line" : fmt::format("line {}", line);
}

std::string type_text(const ElementType& type, int64_t size_bytes) {
  return type.name.empty() || type.size_bytes() != size_bytes ? "T" : type.name;
}

std::string call_text(CopyForm form, bool is_fill) {
  std::string stem = is_fill ? "cudaMemset" : "cudaMemcpy";
  if (form == CopyForm::flat) return stem;
  return stem + (form == CopyForm::rows ? "2D" : "3D");
}

}  // namespace stridescope::analysis
