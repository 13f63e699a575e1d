#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>

#include "gpu/debugger/queries/request_visitor.h"
#include "gpu/debugger/queries/traces.h"
#include "gpu/model/request_cost.h"
#include "gpu/source/array_text.h"

namespace stridescope {
namespace {

// Finds an array's rows from where the first threads along x and along y go at one site: in tile[y][x] and in
// tile[x][y] alike, the longer of the two steps is a row.
class RowFinder {
 public:
  explicit RowFinder(Index3 block) : block_(block) {}

  void see(const Access& access, int64_t thread_in_block) {
    if (thread_in_block <= 1 || thread_in_block == block_.x)
      first_offsets_[access.site].emplace(thread_in_block, access.offset_bytes);
  }

  // 0 if there is no sign of rows.
  [[nodiscard]] int64_t row_bytes() const {
    if (block_.y == 1) return 0;
    for (const auto& [site, offsets] : first_offsets_) {
      if (!offsets.contains(0) || !offsets.contains(1) || !offsets.contains(block_.x)) continue;
      const int64_t along_x = std::abs(offsets.at(1) - offsets.at(0));
      const int64_t along_y = std::abs(offsets.at(block_.x) - offsets.at(0));
      if (along_x > 0 && along_y > 0 && along_x != along_y) return std::max(along_x, along_y);
    }
    return 0;
  }

 private:
  Index3 block_;
  std::map<SiteId, std::map<int64_t, int64_t>> first_offsets_;
};

Layout rows_of(int64_t size_bytes, int64_t element_bytes, int64_t row_bytes) {
  if (row_bytes == 0 || row_bytes % element_bytes != 0 || row_bytes > size_bytes) row_bytes = bank_row_bytes;
  const int64_t width = std::max<int64_t>(ceil_div(std::min(row_bytes, size_bytes), element_bytes), 1);
  return Layout::dense(element_bytes, {width, ceil_div(size_bytes, width * element_bytes), 1});
}

std::optional<Layout> declared_layout(const LaunchInEngine& launch, const Buffer& array,
                                      const SourceLine& used_at) {
  const auto source = std::ranges::find(launch.run.sources, used_at.file, &SourceFile::name);
  if (source == launch.run.sources.end()) return std::nullopt;
  const std::vector<int64_t> extents =
      ArrayText(source->text)
          .extents_of(array.name, array.size_bytes, used_at.line, launch.record.kernel->display_name);
  int64_t row_bytes = array.size_bytes;
  for (size_t n = 0; n + 1 < extents.size(); ++n) row_bytes /= extents[n];
  const int64_t element_bytes = array.type.size_bytes();
  if (extents.empty() || row_bytes % element_bytes != 0) return std::nullopt;
  const int64_t height = extents[extents.size() - 2];
  return Layout::dense(element_bytes,
                       {row_bytes / element_bytes, height, array.size_bytes / row_bytes / height});
}

// The first line that stores to an array fills each row with its threads in order. A swizzle shows in where
// they land.
class SwizzleFinder {
 public:
  void see(const Access& access, const Site& site) {
    constexpr size_t most_stores = 1 << 14;
    if (site.op != AccessOp::store || access.fault != Fault::none || stores_.size() == most_stores) return;
    if (stores_.empty()) first_ = &site;
    if (site.path == first_->path) stores_.emplace_back(access.thread, access.offset_bytes);
  }

  [[nodiscard]] std::optional<Swizzle> swizzle_of(const Layout& layout) const {
    Rows rows;
    for (const auto& [thread, offset_bytes] : stores_) {
      const Index3 element = layout.locate(offset_bytes).element;
      if (element.z == 0) rows[element.y].emplace(thread, element.x);
    }
    if (rows.size() < 2 || rows.begin()->second.size() < 2) return std::nullopt;
    const int64_t width = std::max<int64_t>(first_->size_bytes / layout.element_bytes, 1);
    if (fits({}, rows, width)) return std::nullopt;
    for (int32_t shifts = 0; shifts < 25; ++shifts) {
      for (Swizzle swizzle{shifts / 5, shifts % 5, 1};
           layout.extent.x % ((swizzle.mask + 1) << swizzle.column_shift) == 0;
           swizzle.mask = 2 * swizzle.mask + 1) {
        if (fits(swizzle, rows, width)) return swizzle;
      }
    }
    return std::nullopt;
  }

 private:
  using Rows = std::map<int64_t, std::map<ThreadId, int64_t>>;  // Each thread's first column in each row.

  static bool fits(const Swizzle& swizzle, const Rows& rows, int64_t width) {
    for (const auto& [row, columns] : rows) {
      int64_t meant = 0;
      for (const auto& [thread, column] : columns) {
        if (column != (meant ^ swizzle.flips(row))) return false;
        meant += width;
      }
    }
    return true;
  }

  const Site* first_ = nullptr;
  std::vector<std::pair<ThreadId, int64_t>> stores_;
};

}  // namespace

SharedLayout layout_of_shared_array(const LaunchInEngine& launch, int64_t block, int32_t array) {
  const LaunchShape& shape = launch.record.shape;
  const SharedArray& declared = launch.record.kernel->shared_arrays.at(static_cast<size_t>(array));
  SharedLayout found{.array = {.name = declared.name, .size_bytes = declared.bytes_in(shape)},
                     .offset_bytes = declared.offset_bytes};
  RowFinder rows(shape.block);
  SwizzleFinder swizzles;
  SourceLine used_at;
  std::optional<ElementType> narrowest;
  visit_accesses(launch, std::vector<int64_t>{block}, [&](const Access& access) {
    found.phase_count = std::max(found.phase_count, access.phase + 1);
    if (access.target != Target{Space::shared, array}) return;
    rows.see(access, access.thread % shape.block_threads());
    const Site& site = launch.record.kernel->site(access.site);
    swizzles.see(access, site);
    if (used_at.line == 0 && !site.path.empty()) used_at = site.path.back();
    ElementType type = site.type();
    if (type.kind != ScalarKind::opaque) type = type.resized(type.scalar_bytes);
    if (!narrowest || type.size_bytes() < narrowest->size_bytes()) narrowest = type;
  });
  found.array.type = narrowest.value_or(ElementType::opaque(bank_bytes));
  const std::optional<Layout> as_declared = declared_layout(launch, found.array, used_at);
  const auto cut_at = [&](int64_t row_bytes) {
    return as_declared.value_or(rows_of(found.array.size_bytes, found.array.type.size_bytes(), row_bytes));
  };
  // A swizzle makes the step between rows look a little longer than it is.
  const Layout even = cut_at(static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(rows.row_bytes()))));
  const std::optional<Swizzle> swizzle = swizzles.swizzle_of(even);
  found.array.layout = swizzle ? even : cut_at(rows.row_bytes());
  found.swizzle = swizzle.value_or(Swizzle());
  return found;
}

}  // namespace stridescope
