#include "ui/page/sheet.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gpu/debugger/queries/host_end.h"
#include "gpu/model/wording.h"
#include "ui/state/paint.h"

namespace stridescope::ui {
namespace shading {
namespace {

using uint = uint32_t;
using std::log2;
using std::max;
#include "shaders/shades.glsl"

// The shades are the series, the series faded, and the ramp.
constexpr uint series_size = std::tuple_size_v<decltype(Theme::series)>;
constexpr uint ramp_levels = 32;

uint on_ramp(float level) {
  return 2 * series_size + static_cast<uint>(std::lround(std::clamp(level, 0.0F, 1.0F) * (ramp_levels - 1)));
}

uint shade_of(Colouring colouring, Cell cell, const LaunchShape& shape, int64_t offset_bytes) {
  const auto threads = static_cast<uint>(shape.block_threads());
  const auto block = static_cast<uint>(cell.thread() / threads);
  const auto thread = static_cast<uint>(cell.thread() % threads);
  switch (colouring) {
    case Colouring::block:
      return block_shade(block, static_cast<uint>(shape.grid.x), static_cast<uint>(shape.grid.y)) +
             thread / warp_lanes % 2 * series_size;
    case Colouring::warp: return warp_shade(block, thread, threads);
    case Colouring::thread: return on_ramp(thread_level(thread, threads));
    case Colouring::count: return on_ramp(count_level(static_cast<uint>(cell.count())));
    case Colouring::access:
      return access_shade(cell.read(), (cell.bits & Cell::store_bit) != 0,
                          (cell.bits & Cell::atomic_bit) != 0);
    case Colouring::sector: return sector_shade(static_cast<uint>(offset_bytes));
    default: return on_ramp(bank_level(static_cast<uint>(offset_bytes)));
  }
}

}  // namespace
}  // namespace shading

namespace {

// A cell's flags and shades are characters from this one on. web/sheet.js has the same bits.
constexpr int first_character = '0';
enum SheetFlag : uint8_t { present = 1, touched = 2, written = 4, faulty = 8, in_padding = 16, dimmed = 32 };

constexpr int64_t most_worded_cells = 20'000;
constexpr int64_t most_drawn_threads = 2048;

// Each axis is reduced alike, for as long as it has anything to give.
TileRequest request_within(const MapSubject& subject, const Layout& view, int64_t columns,
                           int64_t most_samples) {
  const Index3 extent = with_axis(view.extent, 0, columns);
  TileRequest request{.buffer = subject.buffer.id, .view = view};
  for (int64_t step = 1;; step += std::max<int64_t>(step / 8, 1)) {
    request.step = {std::min(step, extent.x), std::min(step, extent.y), std::min(step, extent.z)};
    request.samples = {ceil_div(extent.x, request.step.x), ceil_div(extent.y, request.step.y),
                       ceil_div(extent.z, request.step.z)};
    if (request.samples.product() <= std::max<int64_t>(most_samples, 1)) return request;
  }
}

// The allocation as one ribbon, in lines that have nothing to do with its rows.
Layout as_ribbon(const Buffer& buffer) {
  constexpr int64_t line_elements = 40;
  const int64_t element_bytes = buffer.layout.element_bytes;
  return Layout::dense(element_bytes,
                       {line_elements, ceil_div(buffer.size_bytes, line_elements * element_bytes), 1});
}

}  // namespace

std::vector<Colour> shades_of(const Theme& theme) {
  std::vector<Colour> shades(theme.series.begin(), theme.series.end());
  for (const Colour colour : theme.series) shades.push_back(mix(colour, theme.panel, shading::odd_warp_fade));
  for (uint32_t level = 0; level < shading::ramp_levels; ++level)
    shades.push_back(along_ramp(theme, level / (shading::ramp_levels - 1.0)));
  return shades;
}

PageSheet::PageSheet(Debugger& debugger, const Inspection& inspection, const MapSubject& subject,
                     int64_t most_samples, RunControl& control)
    : target_(subject.target), caption_(captions_of(subject).front()) {
  const Moment& moment = inspection.moment();
  const bool is_ribbon = inspection.view().view == View::addresses;
  const Layout view = is_ribbon ? as_ribbon(subject.buffer) : subject.view;
  const bool is_on_host = subject.buffer.id == host_end_id;
  int64_t columns = view.columns();
  if (view.padding_bytes() > 0 && !subject.shared && !inspection.view().true_scale)
    columns = columns_to_show(view, touched_padding_columns(debugger, moment, subject.buffer, control));
  MapOrder order;
  order.tile.filter = {.request = request_within(subject, view, columns, most_samples),
                       .target = subject.target};
  order.tile.with_values = !is_on_host;
  order.shared = subject.shared;
  order.lit = subject.lit;
  if (subject.shared) order.tile.filter.block = subject.block;
  if (!is_on_host) order.painting = Colouring::value;
  TileLoader loader;
  tile_ = load_tile(loader, debugger, moment, subject.buffer.type, order, control);
  tile_.cells = {tile_.cells.request, tile_.cells.samples()};

  const Index3 samples = tile_.cells.request.samples;
  while (slices_across_ < samples.z &&
         slices_across_ * samples.x < 2 * ceil_div(samples.z, slices_across_) * samples.y)
    ++slices_across_;
  make_room(slices_across_ * (samples.x + 1) - 1, ceil_div(samples.z, slices_across_) * (samples.y + 1) - 1);
  put_samples(subject);
  put_rulers(subject);
  put_paint(Colouring::value, tile_);
  if (!is_on_host && !is_reduced() && !moment.run->program) {
    order.painting = Colouring::difference;
    const MapTile compared = load_tile(loader, debugger, moment, subject.buffer.type, order, control);
    if (compared.compared) put_paint(Colouring::difference, compared);
  }
  if (view.padding_bytes() > 0)
    notes_.push_back(fmt::format("padding, {}{}", size_text(view.padding_bytes()),
                                 columns < view.columns() ? ", folded" : ""));
  if (is_reduced())
    notes_.push_back(fmt::format("reduced: a cell stands for {} elements, and a fault in any shows",
                                 extent_text(tile_.cells.request.step)));
  if (subject.before) notes_.push_back(captions_of(*subject.before, false).front());
  if (subject.after) notes_.push_back(captions_of(*subject.after, true).front());
}

PageSheet::PageSheet(Debugger& debugger, const LaunchSummary& launch, RunControl& control) {
  const LaunchShape& shape = tile_.shape = launch.record.shape;
  const int64_t threads = shape.block_threads();
  std::vector<int64_t> blocks(
      static_cast<size_t>(std::clamp<int64_t>(most_drawn_threads / threads, 1, shape.block_count())));
  std::iota(blocks.begin(), blocks.end(), 0);
  const std::vector<ThreadState> states = debugger.thread_states(launch.step, blocks, control);
  const int64_t wide = shape.block.x == threads ? std::min<int64_t>(threads, 16) : shape.block.x;
  const int64_t high = ceil_div(threads, wide);
  const int64_t across = std::min({shape.grid.x, std::ssize(blocks), std::max<int64_t>(64 / wide, 1)});
  make_room(across * (wide + 1) - 1, ceil_div(std::ssize(blocks), across) * (high + 1) - 1);
  for (int64_t thread = 0; thread < std::ssize(states); ++thread) {
    const int64_t block = thread / threads;
    const int64_t x = block % across * (wide + 1) + thread % threads % wide;
    const int64_t y = block / across * (high + 1) + thread % threads / wide;
    const ThreadState state = states[static_cast<size_t>(thread)];
    put(static_cast<size_t>(y * width_ + x),
        {static_cast<uint64_t>(thread) | Cell::store_bit | (state == ThreadState::idle ? dimmed_bit : 0) |
         (state == ThreadState::faulty ? Cell::fault_bit : 0)},
        0, false);
  }
  std::erase_if(shades_, [](const auto& entry) { return entry.first > Colouring::thread; });
  caption_ = fmt::format("{}{} of {}", std::ssize(blocks) < shape.block_count() ? "the first " : "",
                         counted_grouped(std::ssize(blocks), "block"), threads);
}

void PageSheet::make_room(int64_t width, int64_t height) {
  width_ = width;
  height_ = height;
  flags_.assign(static_cast<size_t>(size()), first_character);
  threads_.assign(flags_.size(), -1);
  using enum Colouring;
  for (const Colouring colouring : {block, warp, thread, count, access, sector, bank})
    shades_[colouring] = flags_;
}

// Slices lie side by side, with a gap of one cell.
size_t PageSheet::cell_of(size_t sample) const {
  const Index3 samples = tile_.cells.request.samples;
  const Index3 at = unflatten(static_cast<int64_t>(sample), samples);
  return static_cast<size_t>((at.z / slices_across_ * (samples.y + 1) + at.y) * width_ +
                             at.z % slices_across_ * (samples.x + 1) + at.x);
}

void PageSheet::put(size_t at, Cell cell, int64_t offset_bytes, bool is_padding) {
  flags_[at] =
      static_cast<char>(first_character + present + (cell.touched() ? touched : 0) +
                        (cell.written() ? written : 0) + (cell.faulty() ? faulty : 0) +
                        (is_padding ? in_padding : 0) + ((cell.bits & dimmed_bit) != 0 ? dimmed : 0));
  if (!cell.touched()) return;
  threads_[at] = static_cast<int64_t>(cell.thread());
  for (auto& [colouring, shades] : shades_)
    shades[at] =
        static_cast<char>(first_character + shading::shade_of(colouring, cell, tile_.shape, offset_bytes));
}

void PageSheet::put_samples(const MapSubject& subject) {
  const TileRequest& request = tile_.cells.request;
  const Buffer& buffer = subject.buffer;
  const bool is_worded = size() <= most_worded_cells && !is_reduced();
  if (is_worded) places_ = values_ = std::vector<std::string>(flags_.size());
  for (size_t sample = 0; sample < tile_.cells.on_host.size(); ++sample) {
    const Index3 element = request.first_of(static_cast<int64_t>(sample));
    const int64_t offset_bytes = request.view.offset_of(element);
    const bool is_past_row = subject.wrapped() && request.view == subject.view &&
                             flatten(element, subject.view.extent) >= subject.wrapped_length;
    if (offset_bytes < 0 || offset_bytes >= buffer.size_bytes || is_past_row) continue;
    const size_t at = cell_of(sample);
    const bool is_padding =
        buffer.layout.padding_bytes() > 0 && buffer.layout.locate(offset_bytes).region == Region::padding;
    put(at, tile_.cells.on_host[sample], offset_bytes + (subject.shared ? subject.shared->offset_bytes : 0),
        is_padding);
    if (!is_worded) continue;
    places_[at] =
        fmt::format("{}, {}", offset_text(buffer.name, offset_bytes), whereabouts(buffer, offset_bytes));
    if (sample < tile_.has_value.size() && tile_.has_value[sample])
      values_[at] = format_element(buffer.type, tile_.element_in(tile_.values, sample));
  }
}

void PageSheet::put_rulers(const MapSubject& subject) {
  const TileRequest& request = tile_.cells.request;
  const bool is_ribbon = request.view != subject.view;
  for (int64_t x = 0; x < width_; ++x) {
    const int64_t column = x % (request.samples.x + 1);
    columns_.push_back(column == request.samples.x || is_ribbon ? ""
                                                                : std::to_string(column * request.step.x));
  }
  for (int64_t y = 0; y < height_; ++y) {
    const int64_t row = y % (request.samples.y + 1) * request.step.y;
    const std::string label =
        is_ribbon ? "+" + size_text(row * request.view.pitch_bytes()) : row_label(subject, row);
    rows_.push_back(row >= request.view.extent.y ? "" : label);
  }
  if (request.samples.z > 1)
    notes_.push_back(fmt::format("slices from left to right, {} to a line", slices_across_));
}

void PageSheet::put_paint(Colouring colouring, const MapTile& tile) {
  if (tile.paint.empty()) return;
  std::vector<int64_t>& paint = paints_[colouring];
  paint.assign(flags_.size(), -1);
  for (size_t sample = 0; sample < tile.paint.size(); ++sample) {
    if (tile.paint[sample].alpha != 0) paint[cell_of(sample)] = tile.paint[sample].rgb();
  }
}

std::vector<size_t> PageSheet::cells_of(Target target, ByteRange bytes) const {
  std::vector<size_t> cells;
  const Layout& view = tile_.cells.request.view;
  for (int64_t byte = bytes.offset_bytes; plain_target(target) == target_ && byte < bytes.end_bytes();) {
    const Location at = view.locate(byte);
    const std::optional<size_t> sample =
        at.region != Region::outside ? tile_.sample_of(at.element) : std::nullopt;
    if (sample && (cells.empty() || cells.back() != cell_of(*sample))) cells.push_back(cell_of(*sample));
    byte += std::max<int64_t>(view.element_bytes - at.byte_in_element, 1);
  }
  return cells;
}

void PageSheet::note_touch(size_t cell, int64_t step) {
  first_steps_.resize(flags_.size());
  if (first_steps_[cell] == 0) first_steps_[cell] = step;
}

Json PageSheet::json() const {
  const auto by_name = [](const auto& by_colouring) {
    Json named = Json::object();
    for (const auto& [colouring, cells] : by_colouring)
      named[std::string(colouring_choices.at(static_cast<size_t>(colouring)).name)] = cells;
    return named;
  };
  return {{"caption", caption_},
          {"notes", notes_},
          {"width", width_},
          {"height", height_},
          {"columns", columns_},
          {"rows", rows_},
          {"flags", flags_},
          {"shades", by_name(shades_)},
          {"paints", by_name(paints_)},
          {"threads", threads_},
          {"firstSteps", first_steps_},
          {"places", places_},
          {"values", values_}};
}

}  // namespace stridescope::ui
