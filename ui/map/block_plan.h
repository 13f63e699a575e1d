// Where the blocks of a grid lie in the picture of its threads, counted in blocks.
#pragma once

#include <optional>

#include "gpu/model/layout.h"

namespace stridescope::ui {

// A grid of one row is wrapped, and the slices of a deep one lie side by side, one block apart.
class BlockPlan {
 public:
  BlockPlan() = default;
  // `aspect` is the width of the room for it over its height, both in blocks.
  BlockPlan(Index3 grid, double aspect);

  [[nodiscard]] Index3 extent() const;
  [[nodiscard]] Index3 place_of(int64_t block) const;
  [[nodiscard]] std::optional<int64_t> block_at(int64_t column, int64_t row) const;

  friend bool operator==(const BlockPlan&, const BlockPlan&) = default;

 private:
  int64_t block_count_ = 1;
  Index3 sheets_{1, 1, 1};  // The columns and rows of a slice, and how many slices there are.
  int64_t slices_across_ = 1;
};

}  // namespace stridescope::ui
