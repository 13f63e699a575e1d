// The buffer or shared array that one map shows, cut into rows for the screen.
#pragma once

#include <memory>
#include <optional>

#include "gpu/debugger/answers.h"
#include "gpu/debugger/run.h"

namespace stridescope::ui {

// The accesses that missed a buffer on one side.
struct Overrun {
  int64_t count = 0;  // 0 where it is not known.
  int64_t farthest_bytes = 0;
  bool freed = false;  // They missed it because it was no longer there.
  int64_t nearest_bytes = INT64_MAX;
};

// Whether it has a shape that is not the buffer's, and is of a size to be drawn.
bool has_own_shape(const ArgumentView& argument, const Buffer& buffer);

struct MapSubject {
  Target target;
  Buffer buffer;
  Layout view;                 // The buffer's layout, or a section of a view; one long row is wrapped.
  int64_t wrapped_length = 0;  // Of that row.
  size_t part = 0;             // Tells the maps of one buffer apart.
  std::string detail;          // For the caption, where it is not drawn as plain rows.
  std::vector<ArrayView> lit;  // If there are any, all other elements are dimmed.
  std::optional<Overrun> before;
  std::optional<Overrun> after;
  bool has_ghosts = false;  // It can be found out where they landed.
  // These are of a shared array.
  std::shared_ptr<const SharedLayout> shared;
  int64_t block = 0;
  std::optional<uint32_t> phase;

  // Null for a step that is no launch.
  MapSubject(Target shown, Buffer described, const LaunchSummary* launch);

  // Each of these turns the map of a whole buffer or array into another.
  void light_in_place(const std::vector<ArgumentView>& views);
  void take_own_shape(const ArgumentView& argument, const SectionChoice& choice);
  void cut_by_bank();
  void undo_swizzle();

  [[nodiscard]] bool wrapped() const { return wrapped_length > 0; }
  [[nodiscard]] int64_t last_row_columns() const;
  // The rows that are drawn before its start or past its end, for the accesses that landed there.
  [[nodiscard]] int64_t ghost_rows(bool past_the_end) const;
  // The buffer with those rows.
  [[nodiscard]] ByteRange ghost_window() const;
  // Nothing past the end.
  [[nodiscard]] std::optional<Piece> piece_at(const Layout& cut, Index3 element) const;

 private:
  void show_as(const Layout& layout);
};

// The fullest first.
std::vector<std::string> captions_of(const MapSubject& subject);
std::vector<std::string> captions_of(const Overrun& overrun, bool past_the_end);
// What a fold leaves of the untouched padding.
int64_t fold_columns(const Layout& view);
// A little padding is shown whole: it is only worth folding where it would crowd out the elements.
int64_t columns_to_show(const Layout& view, int64_t shown_padding_columns);
std::string row_label(const MapSubject& subject, int64_t row);

}  // namespace stridescope::ui
