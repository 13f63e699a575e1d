#include "ui/state/load_tile.h"

#include <algorithm>

#include "ui/state/paint.h"

namespace stridescope::ui {
namespace {

// The cells of a copy hold row numbers, and each row gets a colour as a block would.
constexpr LaunchShape rows_as_blocks{.grid = device_limits::grid};

void note_value(MapTile& tile, size_t sample, const Access& access, int64_t byte_in_access,
                const Location& at, int64_t size_bytes) {
  const int64_t start =
      static_cast<int64_t>(sample) * tile.cells.request.view.element_bytes + at.byte_in_element;
  std::copy_n(access.after.begin() + byte_in_access, size_bytes, tile.values.begin() + start);
  tile.has_value[sample] = true;
}

void add_access(MapTile& tile, const AccessLog& log, const Access& access) {
  const Layout& view = tile.cells.request.view;
  const Site& site = log.site_of(access);
  const int64_t in_block = access.thread % log.shape.block_threads();
  const Touch touch{static_cast<uint64_t>(access.thread - in_block),
                    static_cast<uint32_t>(log.shape.block_threads()), static_cast<uint32_t>(in_block),
                    access.phase, site.op};
  const int64_t end = std::min<int64_t>(site.size_bytes, sizeof(AccessValue));
  for (int64_t byte = 0; byte < end;) {
    const Location at = view.locate(access.offset_bytes + byte);
    const int64_t size_bytes = std::min(end - byte, view.element_bytes - at.byte_in_element);
    if (const auto sample = tile.sample_of(at.element); sample && at.region != Region::outside) {
      Cell& cell = tile.cells.on_host[*sample];
      // The fields of one element are one touch of it, not several.
      cell = at.byte_in_element == 0 ? cell.after(touch) : cell.merged(Cell().after(touch));
      if (access.fault != Fault::none) cell.bits |= Cell::fault_bit;
      note_value(tile, *sample, access, byte, at, size_bytes);
    }
    byte += size_bytes;
  }
}

// Faults that only an analysis can see, such as races, are not in a log.
void add_faults(MapTile& tile, const SharedMap& map) {
  const int64_t element_bytes = map.array.layout.element_bytes;
  for (size_t index = 0; index < map.tile.on_host.size(); ++index) {
    if (!map.tile.on_host[index].faulty()) continue;
    const Location at = tile.cells.request.view.locate(static_cast<int64_t>(index) * element_bytes);
    if (const auto sample = tile.sample_of(at.element)) tile.cells.on_host[*sample].bits |= Cell::fault_bit;
  }
}

MapTile load_whole_step(Debugger& debugger, const Moment& moment, const MapSubject& subject,
                        const TileOrder& order, RunControl& control) {
  const auto launch = launch_at(*moment.run, moment.step);
  if (subject.shared) {
    const AccessLog log = record_accesses(debugger, *launch, std::vector{subject.block}, control);
    MapTile tile = tile_from_log(log, order.target, order.request, order.filter);
    add_faults(tile, *subject.shared);
    return tile;
  }
  const bool ran = launch != nullptr && launch->ran;
  MapTile tile{debugger.tile(moment.step, order.request, control),
               ran ? launch->record.shape : rows_as_blocks};
  if (order.labelled || order.painting) {
    TileValues values = debugger.values(moment.step, order.request, control);
    tile.values = std::move(values.elements);
    tile.has_value = std::move(values.written);
    tile.expected = std::move(values.expected);
  }
  if (order.labelled && tile.cells.on_device) tile.cells.on_host = tile.cells.on_device->download();
  return tile;
}

}  // namespace

MapTile load_tile(Debugger& debugger, const Moment& moment, const MapSubject& subject, const TileOrder& order,
                  RunControl& control) {
  MapTile tile = order.log ? tile_from_log(*order.log, order.target, order.request, order.filter)
                           : load_whole_step(debugger, moment, subject, order, control);
  if (order.painting == Colouring::value) paint_values(tile, subject.buffer.type);
  if (order.painting == Colouring::difference) paint_differences(tile, subject.buffer.type);
  return tile;
}

MapTile tile_from_log(const AccessLog& log, Target target, const TileRequest& request,
                      const LogFilter& filter) {
  const auto count = static_cast<size_t>(request.samples.product());
  MapTile tile{.cells = {request, std::vector<Cell>(count)},
               .shape = log.shape,
               .values = Bytes(count * static_cast<size_t>(request.view.element_bytes)),
               .has_value = std::vector<bool>(count)};
  for (const Access& access : std::span(log.accesses).first(std::min(filter.end, log.accesses.size()))) {
    const bool landed = access.fault == Fault::none || access.fault >= Fault::misaligned;
    if (landed && plain_target(access.target) == target && filter.admits(log, access))
      add_access(tile, log, access);
  }
  return tile;
}

int64_t touched_padding_columns(Debugger& debugger, const Moment& moment, const Buffer& buffer,
                                RunControl& control) {
  constexpr int64_t samples_an_axis = 128;
  const Layout& layout = buffer.layout;
  const int64_t padding_columns = layout.columns() - layout.extent.x;
  const Index3 step{ceil_div(padding_columns, samples_an_axis), ceil_div(layout.extent.y, samples_an_axis),
                    layout.extent.z};
  const Index3 samples{ceil_div(padding_columns, step.x), ceil_div(layout.extent.y, step.y), 1};
  const std::vector<Cell> cells =
      debugger.tile(moment.step, {buffer.id, layout, {layout.extent.x, 0, 0}, step, samples}, control)
          .samples();
  int64_t columns = 0;
  for (size_t index = 0; index < cells.size(); ++index) {
    const bool marked = cells[index].touched() || cells[index].faulty();
    if (marked) columns = std::max(columns, (static_cast<int64_t>(index) % samples.x + 1) * step.x);
  }
  return std::min(columns, padding_columns);
}

}  // namespace stridescope::ui
