// view-overrun: a line with a row term and a column term lets the column run on into another row.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "gpu/analysis/checks/checks.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

// How an array that a walk goes through is cut into rows.
struct Rows {
  std::string name;
  int64_t origin_bytes = 0;
  int64_t pitch_bytes = 0;
  int64_t element_bytes = 1;
  std::string length_text;  // Of a row.
  bool is_declared = true;

  [[nodiscard]] int64_t row_of(int64_t offset_bytes) const {
    return floor_div(offset_bytes - origin_bytes, pitch_bytes);
  }
};

struct Crossing {
  ThreadPlace place;
  int64_t offset_bytes = 0;
};

// Two neighbouring threads, a column apart, that are in different rows. The one nearer to an end of the
// column's range has strayed.
std::optional<Crossing> neighbours_apart(const LaunchContext& launch, const Walk& walk,
                                         const Dimension& column, const Rows& rows) {
  const Stream& stream = launch.surveyor.stream_of(walk);
  const LaunchShape& shape = launch.record.shape;
  const auto apart = static_cast<size_t>(flatten(with_axis({}, column.thread_axis, 1), shape.block));
  for (size_t slot = 0; slot < stream.visits.size(); ++slot) {
    const std::vector<Visit>& visits = stream.visits[slot];
    for (size_t thread = apart; thread < visits.size(); ++thread) {
      const Index3 index = unflatten(static_cast<int64_t>(thread), shape.block);
      const int64_t position = along(index, column.thread_axis);
      if (position == 0 || visits[thread].count == 0 || visits[thread - apart].count == 0) continue;
      for (const auto end : {&Visit::first_bytes, &Visit::last_bytes}) {
        const int64_t here = visits[thread].*end;
        const int64_t before = visits[thread - apart].*end;
        if (std::abs(here - before) != column.stride_bytes * column.thread_span ||
            rows.row_of(here) == rows.row_of(before))
          continue;
        const Index3 block = unflatten(launch.surveyor.surveyed_blocks()[slot], shape.grid);
        const int64_t along_row =
            along(block, std::max(column.block_axis, 0)) *
                (column.block_axis == no_axis ? 0 : along(shape.block, column.thread_axis)) +
            position;
        if (2 * along_row > column.count) return Crossing{{block, index}, here};
        return Crossing{{block, with_axis(index, column.thread_axis, position - 1)}, before};
      }
    }
  }
  return std::nullopt;
}

// A walk as it goes along the rows.
struct AlongRows {
  std::vector<Dimension> columns;
  int64_t next_row_bytes = 0;
  int64_t start_bytes = 0;  // In its row.

  [[nodiscard]] int64_t reach_bytes(int64_t Dimension::* count) const {
    int64_t bytes = 1;
    for (const Dimension& column : columns) bytes += (column.*count - 1) * column.stride_bytes;
    return bytes;
  }
};

// Nothing unless it has a row term and a column term.
std::optional<AlongRows> along_rows(const Walk& walk, const Rows& rows) {
  const auto first_row = std::ranges::find_if(
      walk.dimensions, [&](const Dimension& each) { return each.stride_bytes >= rows.pitch_bytes; });
  if (first_row == walk.dimensions.begin() || first_row == walk.dimensions.end() ||
      std::any_of(first_row, walk.dimensions.end(),
                  [&](const Dimension& each) { return each.stride_bytes % rows.pitch_bytes != 0; }))
    return std::nullopt;
  return AlongRows{{walk.dimensions.begin(), first_row},
                   first_row->stride_bytes,
                   walk.lowest_bytes - rows.origin_bytes - rows.row_of(walk.lowest_bytes) * rows.pitch_bytes};
}

std::optional<Crossing> find_crossing(const LaunchContext& launch, const Walk& whole, const Rows& rows) {
  const Walk walk = launch.surveyor.cut_at(whole, {rows.pitch_bytes});
  const std::optional<AlongRows> along = along_rows(walk, rows);
  if (!along) return std::nullopt;
  const std::vector<Dimension>& columns = along->columns;
  const int64_t start_bytes = along->start_bytes;
  const int64_t reach_bytes = along->reach_bytes(&Dimension::count) + walk.size_bytes - 1;
  // A column that runs through two whole rows is a flat index, and so is one that the next row term
  // continues.
  const bool is_flat = reach_bytes >= 2 * rows.pitch_bytes ||
                       (along->next_row_bytes > rows.pitch_bytes && reach_bytes > rows.pitch_bytes);
  if (is_flat || start_bytes + reach_bytes <= rows.pitch_bytes) return std::nullopt;
  for (const Dimension& column : columns) {
    if (column.thread_axis != no_axis) return neighbours_apart(launch, whole, column, rows);
  }
  // Loops alone make a full rectangle, so its corner is reached.
  const bool is_rectangle =
      walk.exact && std::ranges::all_of(columns, &Dimension::is_loop) &&
      std::ranges::all_of(launch.surveyor.stream_of(whole).visits, [&](const std::vector<Visit>& visits) {
        return std::ranges::all_of(
            visits, [&](const Visit& visit) { return visit.count % columns.front().count == 0; });
      });
  if (!is_rectangle) return std::nullopt;
  return Crossing{{},
                  2 * start_bytes > rows.pitch_bytes ? walk.lowest_bytes
                                                     : walk.lowest_bytes + rows.pitch_bytes - start_bytes};
}

// A C array has a cut for each subscript after the first.
std::vector<Rows> rows_of_c_array(LaunchContext& launch, const Walk& walk, const Buffer& array) {
  const SourceLine where = innermost(launch.path_of(walk));
  const ArrayText* text = launch.step.run_state.array_text(where.file);
  if (text == nullptr || !text->indexes_by_rows(array.name, where.line)) return {};
  const std::vector<int64_t> extents =
      text->extents_of(array.name, array.size_bytes, where.line, launch.record.kernel->display_name);
  std::vector<Rows> cuts;
  int64_t pitch_bytes = array.size_bytes;
  for (size_t n = 1; n < extents.size(); ++n) {
    pitch_bytes /= extents[n - 1];
    cuts.push_back({array.name, 0, pitch_bytes, pitch_bytes / extents[n], std::to_string(extents[n])});
  }
  return cuts;
}

// The kernel is told a width, steps rows by it, and has a thread for each column.
std::vector<Rows> inferred_rows(const LaunchContext& launch, const Walk& walk, const Buffer& buffer) {
  const Argument* pointer = launch.pointer_behind(walk);
  if (walk.dimensions.size() < 2 || pointer == nullptr || pointer->offset_in(buffer) != 0) return {};
  const Dimension& column = walk.dimensions[0];
  const Dimension& row = walk.dimensions[1];
  const int64_t width = row.stride_bytes / column.stride_bytes;
  const bool fills_row =
      column.count == width || (column.has_window && column.count > width && column.count < 2 * width);
  if (!fills_row || row.stride_bytes % column.stride_bytes != 0 ||
      buffer.size_bytes % row.stride_bytes != 0 || column.thread_axis == no_axis ||
      row.axis() == column.axis() || row.is_loop() || launch.arguments.times_told(width) == 0)
    return {};
  return {{pointer->part.name, 0, row.stride_bytes, column.stride_bytes, launch.arguments.text_for(width),
           false}};
}

std::vector<Rows> rows_for(LaunchContext& launch, const Walk& walk, const Buffer& array) {
  if (const DeclaredView* view = launch.view_behind(walk)) {
    const std::optional<Layout> rows = view->view.as_rows();
    // Where rows have gaps between them, the view's bounds have been checked.
    if (!rows || rows->extent.y == 1 || rows->padding_bytes() > 0) return {};
    return {{view->name(), rows->offset_bytes, rows->pitch_bytes(), rows->element_bytes,
             launch.arguments.text_for(rows->extent.x)}};
  }
  if (!walk.target.is_buffer() || array.kind == BufferKind::device_symbol ||
      array.kind == BufferKind::constant_symbol)
    return rows_of_c_array(launch, walk, array);
  return array.kind != BufferKind::pitched && is_one_array(array.kind) ? inferred_rows(launch, walk, array)
                                                                       : std::vector<Rows>();
}

// The strides are known at a glance, and so is how far the threads would go with no guard.
bool may_cross(LaunchContext& launch, const Walk& walk) {
  const Buffer array = launch.array_of(walk.target, launch.site(walk.sites.front()));
  for (const Rows& rows : rows_for(launch, walk, array)) {
    const std::optional<AlongRows> along = along_rows(launch.surveyor.cut_at(walk, {rows.pitch_bytes}), rows);
    if (along && along->start_bytes + along->reach_bytes(&Dimension::launched) > rows.pitch_bytes)
      return true;
  }
  if (!walk.target.is_buffer() || array.kind == BufferKind::pitched || walk.dimensions.size() < 2)
    return false;
  const int64_t pitch_bytes = walk.dimensions[1].stride_bytes;
  return walk.dimensions[0].stride_bytes < pitch_bytes && walk.dimensions[0].thread_span == 1 &&
         (walk.lowest_bytes % pitch_bytes != 0 || walk.dimensions[0].has_window) &&
         launch.arguments.times_told(pitch_bytes / walk.dimensions[0].stride_bytes) > 0;
}

void raise_crossing(LaunchContext& launch, const Walk& walk, const Buffer& array, const Rows& rows,
                    const Crossing& crossing) {
  Finding finding = launch.kernel_finding(Code::view_overrun, launch.path_of(walk));
  concern(finding, array);
  finding.severity = rows.is_declared ? Severity::error : Severity::note;
  finding.first_thread = crossing.place;
  finding.offset_bytes = crossing.offset_bytes;
  if (walk.target.is_buffer()) finding.ranges = {{crossing.offset_bytes, walk.size_bytes}};
  const int64_t row = rows.row_of(crossing.offset_bytes);
  finding.first = fmt::format(
      "{} at element {} of row {}", thread_text(launch.record.shape, crossing.place),
      (crossing.offset_bytes - rows.origin_bytes - row * rows.pitch_bytes) / rows.element_bytes, row);
  finding.message = fmt::format("a column of `{}` runs on into the neighbouring row", rows.name);
  finding.explanation = fmt::format("its rows {} {} elements, and at their edge the column leaves that range",
                                    rows.is_declared ? "have" : "seem to have", rows.length_text);
  finding.hint = rows.is_declared ? "guard or clamp the column, or give the rows room for it"
                                  : "guard or clamp the column, unless the rows are meant to wrap";
  launch.raise_about(walk, std::move(finding));
}

// The lines that index a shared array by rows, and that none of the walks is on.
std::set<SourceLine> unseen_tile_lines(LaunchContext& launch, const std::vector<Walk>& walks) {
  std::set<SourceLine> lines;
  for (const SiteCounts& counts : launch.record.sites) {
    const SourceLine where = innermost(launch.site(counts.site).path);
    const ArrayText* text = counts.space == Space::shared && launch.site(counts.site).is_indexed()
                                ? launch.step.run_state.array_text(where.file)
                                : nullptr;
    if (text != nullptr &&
        std::ranges::any_of(launch.record.kernel->shared_arrays, [&](const SharedArray& array) {
          return text->indexes_by_rows(array.name, where.line);
        }))
      lines.insert(where);
  }
  for (const Walk& walk : walks) lines.erase(innermost(launch.path_of(walk)));
  return lines;
}

}  // namespace

void check_row_ends(LaunchContext& launch) {
  const auto is_open = [&](const Walk& walk) {
    return walk.target.space != Space::local && !launch.mistake_in(walk.target);
  };
  const std::vector<Walk>& seen = launch.surveyor.glance();
  if (unseen_tile_lines(launch, seen).empty() &&
      std::ranges::none_of(seen, [&](const Walk& walk) { return is_open(walk) && may_cross(launch, walk); }))
    return;
  std::vector<Walk> walks = launch.surveyor.survey();
  for (const SourceLine& line : unseen_tile_lines(launch, walks)) launch.leave_strides_unchecked(line);
  std::erase_if(walks, std::not_fn(is_open));
  for (const Walk& walk : walks) {
    const Buffer array = launch.array_of(walk.target, launch.site(walk.sites.front()));
    for (const Rows& rows : rows_for(launch, walk, array)) {
      if (const std::optional<Crossing> crossing = find_crossing(launch, walk, rows))
        raise_crossing(launch, walk, array, rows, *crossing);
    }
  }
}

}  // namespace stridescope::analysis
