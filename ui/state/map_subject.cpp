#include "ui/state/map_subject.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/debugger/queries/access_log.h"
#include "gpu/debugger/queries/host_end.h"
#include "gpu/model/request_cost.h"
#include "gpu/model/wording.h"

namespace stridescope::ui {
namespace {

// A power of two, so that blocks and warps line up, and about twice as wide as the picture is high. Ghost
// rows can make it twice as high.
Layout wrapped_for_screen(const Layout& layout, int64_t overrun_bytes = 0) {
  const int64_t length = layout.extent.x;
  if (layout.extent.y * layout.extent.z > 1 || layout.padding_bytes() > 0 || length <= warp_lanes)
    return layout;
  int64_t width = length <= 128 ? 16 : warp_lanes;
  const int64_t ghosts = std::min(overrun_bytes / layout.element_bytes, length);
  while (width * width < length + 2 * ghosts) width *= 2;
  Layout wrapped = layout;
  wrapped.extent = {width, ceil_div(length, width), 1};
  const int64_t step_bytes = layout.stride_bytes.x;
  wrapped.stride_bytes = {step_bytes, width * step_bytes, wrapped.extent.y * width * step_bytes};
  return wrapped;
}

void widen(std::optional<Overrun>& overrun, int64_t count, int64_t nearest_bytes, int64_t distance_bytes) {
  const bool counted = count > 0 && (!overrun || overrun->count > 0);
  const Overrun known = overrun.value_or(Overrun{});
  overrun = {counted ? known.count + count : 0, std::max(known.farthest_bytes, distance_bytes), false,
             std::min(known.nearest_bytes, nearest_bytes)};
}

}  // namespace

bool has_own_shape(const ArgumentView& argument, const Buffer& buffer) {
  // Overlap and strides of 0 can make any number of elements of a few bytes.
  constexpr double spare_elements = 1 << 24;
  double elements = 1;
  for (const ViewAxis& axis : argument.view.axes) elements *= static_cast<double>(axis.extent);
  return !argument.follows_buffer &&
         argument.view != ArrayView::of(buffer.layout, argument.view.is_declared) && elements > 0 &&
         elements <= std::min<double>(static_cast<double>(buffer.size_bytes) + spare_elements, INT32_MAX);
}

int64_t fold_columns(const Layout& view) { return std::max<int64_t>(2, view.extent.x / 16); }

int64_t columns_to_show(const Layout& view, int64_t shown_padding_columns) {
  const int64_t hidden = view.columns() - view.extent.x - shown_padding_columns;
  if (hidden <= std::max<int64_t>(8, view.extent.x * 3 / 4)) return view.columns();
  return view.extent.x + shown_padding_columns + fold_columns(view);
}

std::string row_label(const MapSubject& subject, int64_t row) {
  return std::to_string(subject.wrapped() ? row * subject.view.extent.x : row);
}

std::vector<std::string> captions_of(const MapSubject& subject) {
  const Buffer& buffer = subject.buffer;
  const Layout& layout = buffer.layout;
  const std::string name =
      subject.shared ? fmt::format("shared {}, block {}", buffer.name, subject.block) : buffer.name;
  const bool named_type = !buffer.type.name.empty() || layout.element_bytes == 1;
  const bool has_rows = layout.extent.y * layout.extent.z > 1;
  std::string sides = grouped(layout.extent.x);
  if (has_rows) sides += " × " + grouped(layout.extent.y);
  if (layout.extent.z > 1) sides += " × " + grouped(layout.extent.z);
  const std::string elements =
      named_type ? fmt::format("{} {}", sides, noun_for(layout.extent.product(), type_text(buffer.type)))
                 : fmt::format("{} of {} B", sides, layout.element_bytes);
  std::string detail = subject.wrapped() ? fmt::format("wrapped at {}", subject.view.extent.x)
                                         : size_text(layout.row_bytes()) + (has_rows ? " a row" : "");
  if (!subject.detail.empty()) detail = subject.detail;
  return {fmt::format("{}: {}, {}", name, elements, detail), fmt::format("{}: {}", name, elements), name};
}

std::vector<std::string> captions_of(const Overrun& overrun, bool past_the_end) {
  const std::string_view end = overrun.freed ? "after it was freed" : "past the end";
  const std::string_view side = past_the_end ? end : "before the start";
  const std::string accesses =
      fmt::format("{} {}", overrun.count > 0 ? counted_grouped(overrun.count, "access") : "Accesses", side);
  return {accesses + (overrun.freed ? "" : ", by up to " + size_text(overrun.farthest_bytes)), accesses,
          fmt::format("{} {}", overrun.count > 0 ? rounded(overrun.count) : "Some", side), std::string(side)};
}

void MapSubject::show_as(const Layout& layout) {
  buffer.layout = layout;
  view = wrapped_for_screen(layout, after ? after->farthest_bytes : 0);
  wrapped_length = view != layout ? layout.extent.x : 0;
}

void MapSubject::light_in_place(const std::vector<ArgumentView>& views) {
  lit = transformed(views, &ArgumentView::view);
  detail = "round the view of " +
           list_in_words(transformed(views, [](const ArgumentView& each) { return each.text.pointer; }));
  // A flat buffer gets the rows of what is cut from it.
  const std::optional<Layout> rows = lit.front().as_rows();
  const int64_t element_bytes = buffer.layout.element_bytes;
  if (buffer.layout.extent.y == 1 && buffer.layout.padding_bytes() == 0 && lit.size() == 1 && rows &&
      rows->extent.y > 1 && rows->pitch_bytes() % element_bytes == 0 &&
      rows->pitch_bytes() < buffer.size_bytes)
    show_as(Layout::dense(element_bytes, {rows->pitch_bytes() / element_bytes,
                                          ceil_div(buffer.size_bytes, rows->pitch_bytes()), 1}));
}

void MapSubject::take_own_shape(const ArgumentView& argument, const SectionChoice& choice) {
  const ArrayView& array = argument.view;
  const bool is_column_major =
      array.axes.size() == 2 && std::abs(array.axes[1].stride_bytes) == array.element_bytes;
  detail = (is_column_major ? "a column-major view of " : "a view of ") + buffer.name;
  buffer.name = argument.text.pointer;
  for (size_t n = array.axes.size(); array.axes.size() > 3 && n-- > 0;) {
    const bool is_shown = std::ranges::count(choice.shown, n) > 0;
    buffer.name +=
        is_shown ? "[:]" : fmt::format("[{}]", std::min(choice.fixed.at(n), array.axes[n].extent - 1));
  }
  buffer.type = find_element_type(argument.type_name).value_or(buffer.type);
  if (buffer.type.size_bytes() != array.element_bytes) buffer.type = ElementType::opaque(array.element_bytes);
  has_ghosts = false;
  show_as(array.section(choice));
}

void MapSubject::cut_by_bank() {
  const int64_t element_bytes = buffer.layout.element_bytes;
  const int64_t before_bytes = shared->offset_bytes % bank_row_bytes;
  if (bank_row_bytes % element_bytes != 0 || before_bytes % element_bytes != 0) return;
  view = Layout::dense(element_bytes, {bank_row_bytes / element_bytes,
                                       ceil_div(before_bytes + buffer.size_bytes, bank_row_bytes), 1});
  view.offset_bytes = -before_bytes;
  wrapped_length = 0;
  has_ghosts = false;
  detail = "by bank";
}

void MapSubject::undo_swizzle() {
  Layout logical = buffer.layout;
  logical.is_section = true;
  logical.swizzle = shared->swizzle;
  has_ghosts = false;
  detail = "XOR swizzle undone";
  show_as(logical);
}

MapSubject::MapSubject(Target shown, Buffer described, const LaunchSummary* launch)
    : target(shown), buffer(std::move(described)) {
  show_as(buffer.layout);
  if (launch == nullptr) return;
  has_ghosts = can_sift(launch) && view.pitch_bytes() > 0;
  for (const FaultRecord& fault : launch->record.faults) {
    if (plain_target(fault.target) != target) continue;
    if (fault.fault == Fault::freed) after = {after.value_or(Overrun()).count + fault.count, 0, true};
    if (fault.fault != Fault::out_of_bounds) continue;
    const int size_bytes = launch->record.kernel->site(fault.site).size_bytes;
    const int64_t past_bytes = fault.highest_offset_bytes + size_bytes - buffer.size_bytes;
    const int64_t count = fault.lowest_offset_bytes < 0 && past_bytes > 0 ? 0 : fault.count;
    if (fault.lowest_offset_bytes < 0)
      widen(before, count, -fault.highest_offset_bytes, -fault.lowest_offset_bytes);
    if (past_bytes > 0) widen(after, count, fault.lowest_offset_bytes - buffer.size_bytes, past_bytes);
  }
  show_as(buffer.layout);
}

int64_t MapSubject::last_row_columns() const {
  if (wrapped()) return wrapped_length - (view.extent.y - 1) * view.extent.x;
  if (view.is_section || view.padding_bytes() > 0 || view.extent.z > 1 || buffer.id == host_end_id)
    return view.columns();
  return std::min(view.columns(), ceil_div(buffer.size_bytes - view.offset_of({0, view.extent.y - 1, 0}),
                                           view.element_bytes));
}

int64_t MapSubject::ghost_rows(bool past_the_end) const {
  const std::optional<Overrun>& overrun = past_the_end ? after : before;
  if (!overrun || overrun->freed || !has_ghosts) return 0;
  const int64_t most = std::max<int64_t>(6, view.extent.y);
  const int64_t room_bytes = past_the_end ? view.slice_pitch_bytes() * view.extent.z - buffer.size_bytes : 0;
  const int64_t rows =
      ceil_div(std::max<int64_t>(overrun->farthest_bytes - room_bytes, 0), view.pitch_bytes());
  // Where even the nearest is out of sight, the bar says all that can be said.
  return overrun->nearest_bytes - room_bytes > most * view.pitch_bytes() ? 0 : std::min(rows, most);
}

ByteRange MapSubject::ghost_window() const {
  const int64_t before_bytes = ghost_rows(false) * view.pitch_bytes();
  return {-before_bytes,
          before_bytes + view.slice_pitch_bytes() * view.extent.z + ghost_rows(true) * view.pitch_bytes()};
}

std::optional<Piece> MapSubject::piece_at(const Layout& cut, Index3 element) const {
  const ByteRange bytes = cut.piece(element);
  if (buffer.id == host_end_id || bytes.size_bytes == 0 || bytes.offset_bytes < 0 ||
      bytes.end_bytes() > buffer.size_bytes)
    return std::nullopt;
  return Piece{target, bytes};
}

}  // namespace stridescope::ui
