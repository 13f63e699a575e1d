// Makes a map's tile: from the engine's map, or from a part of an access log.
#pragma once

#include <memory>

#include "ui/state/access_log.h"
#include "ui/state/map_subject.h"
#include "ui/state/map_tile.h"
#include "ui/state/query.h"
#include "ui/state/view_settings.h"

namespace stridescope::ui {

struct TileOrder {
  TileRequest request;
  Target target;
  std::shared_ptr<const AccessLog> log;  // Null: the whole step.
  LogFilter filter;
  std::shared_ptr<const SharedMap> shared;
  bool labelled = false;              // Cells and values are wanted on the host, to write into the cells.
  std::optional<Colouring> painting;  // By value or by difference.

  friend bool operator==(const TileOrder&, const TileOrder&) = default;
};

MapTile load_tile(Debugger& debugger, const Moment& moment, const MapSubject& subject, const TileOrder& order,
                  RunControl& control);

// The values are those that the admitted accesses left behind.
MapTile tile_from_log(const AccessLog& log, Target target, const TileRequest& request,
                      const LogFilter& filter);

// How many columns of padding, from the rows' end, hold all that the step did to the padding.
int64_t touched_padding_columns(Debugger& debugger, const Moment& moment, const Buffer& buffer,
                                RunControl& control);

}  // namespace stridescope::ui
