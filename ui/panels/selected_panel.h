// All that is known of the selected element and thread.
#pragma once

#include "ui/platform/gui.h"
#include "ui/state/workbench.h"

namespace stridescope::ui {

class SelectedPanel {
 public:
  SelectedPanel(Gui& gui, Workbench& bench) : gui_(gui), bench_(bench) {}
  void draw(const Rect& rect);

 private:
  [[nodiscard]] const Buffer* buffer_of(Target target) const;
  void draw_piece(const Probe& probe);
  void draw_thread(const Probe& probe);
  void draw_address(const Probe& probe, const Buffer& buffer);
  void draw_trace(const Probe& probe);
  void draw_history(const Piece& piece, const Buffer& buffer);
  bool draw_entry(const std::string& name, const std::string& left, const std::string& right, bool faulty,
                  std::string_view tooltip);

  Gui& gui_;
  Workbench& bench_;
  Query<Piece, History> history_query_;
  std::optional<Piece> history_wanted_;
};

}  // namespace stridescope::ui
