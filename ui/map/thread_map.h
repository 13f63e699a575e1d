// A launch's threads as dots in their blocks; or, where there are too many to tell apart, its blocks alone.
#pragma once

#include <optional>
#include <vector>

#include "ui/look/canvas.h"
#include "ui/map/block_plan.h"
#include "ui/map/camera.h"
#include "ui/map/cell_drawing.h"
#include "ui/state/inspection.h"

namespace stridescope::ui {

class ThreadMap {
 public:
  // The inspection's step must be a launch that ran.
  void draw(Canvas& canvas, const Rect& area, const Inspection& inspection);

  // The rest is about the last drawing.
  [[nodiscard]] Camera& camera() { return camera_; }
  [[nodiscard]] bool shows_threads() const { return shows_threads_; }
  // Where only blocks show, the block's first.
  [[nodiscard]] std::optional<ThreadId> thread_at(Vec2 point) const;
  [[nodiscard]] Rect place_of(ThreadId thread) const;
  void reveal(ThreadId thread);

 private:
  void arrange(const LaunchShape& shape, const Rect& area);
  [[nodiscard]] WorldPoint world_of(ThreadId thread) const;
  [[nodiscard]] CellDrawing thread_cells(const Inspection& inspection, CellSpan across, CellSpan down);
  [[nodiscard]] CellDrawing block_cells(const Inspection& inspection, CellSpan across, CellSpan down);
  void draw_marks(Canvas& canvas, const Inspection& inspection) const;

  struct ThreadTile {
    std::vector<int64_t> blocks;  // One slice of the tile each.
    MapTile tile;
  };

  LaunchShape shape_;
  Layout threads_;  // Those of a block, in rows.
  BlockPlan blocks_;
  WorldPoint spacing_{1};
  Camera camera_;
  bool shows_threads_ = true;
  Query<std::vector<int64_t>, ThreadTile> thread_query_;
  Query<std::pair<TileRequest, BlockPlan>, MapTile> block_query_;
};

}  // namespace stridescope::ui
