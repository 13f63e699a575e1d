// A map as a page draws it: a flat sheet of cells, each with its colours and its words worked out.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ui/page/packing.h"
#include "ui/state/inspection.h"
#include "ui/state/map_tile.h"

namespace stridescope::ui {

// The colours that a sheet's cells name by their number.
std::vector<Colour> shades_of(const Theme& theme);

class PageSheet {
 public:
  // Of a buffer or a shared array, in at most so many cells.
  PageSheet(Debugger& debugger, const Inspection& inspection, const MapSubject& subject, int64_t most_samples,
            RunControl& control);
  // Of the launch's first blocks, with a cell for each thread.
  PageSheet(Debugger& debugger, const LaunchSummary& launch, RunControl& control);

  [[nodiscard]] int64_t size() const { return width_ * height_; }
  [[nodiscard]] bool is_reduced() const { return tile_.cells.request.step.product() > 1; }
  [[nodiscard]] const std::vector<int64_t>& threads() const { return threads_; }
  // The cells that hold any of these bytes.
  [[nodiscard]] std::vector<size_t> cells_of(Target target, ByteRange bytes) const;
  // A playback shows the cell from this step on.
  void note_touch(size_t cell, int64_t step);
  [[nodiscard]] Json json() const;

 private:
  void make_room(int64_t width, int64_t height);
  [[nodiscard]] size_t cell_of(size_t sample) const;
  void put(size_t at, Cell cell, int64_t offset_bytes, bool is_padding);
  void put_samples(const MapSubject& subject);
  void put_rulers(const MapSubject& subject);
  void put_paint(Colouring colouring, const MapTile& tile);

  std::optional<Target> target_;
  MapTile tile_;
  int64_t slices_across_ = 1;
  int64_t width_ = 0;
  int64_t height_ = 0;
  std::string caption_;
  std::vector<std::string> notes_;
  std::vector<std::string> columns_;
  std::vector<std::string> rows_;
  std::string flags_;
  std::map<Colouring, std::string> shades_;
  std::map<Colouring, std::vector<int64_t>> paints_;
  std::vector<int64_t> threads_;  // Or -1.
  std::vector<int64_t> first_steps_;
  std::vector<std::string> places_;  // These two only where the sheet is small.
  std::vector<std::string> values_;
};

}  // namespace stridescope::ui
