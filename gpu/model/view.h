// The array that a programmer means by a pointer, as opposed to the allocation that holds it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "gpu/model/buffer.h"

namespace stridescope {

inline constexpr size_t most_view_axes = 6;

struct ViewAxis {
  int64_t extent = 1;
  int64_t stride_bytes = 0;  // Of any sign, and rows may overlap.

  friend bool operator==(const ViewAxis&, const ViewAxis&) = default;
};

using ViewIndex = std::array<int64_t, most_view_axes>;  // Innermost first.

// The two or three axes of a view that are drawn, and where the others stand still.
struct SectionChoice {
  std::array<size_t, 3> shown{0, 1, 2};  // Across, down, and from slice to slice. One past the rank is none.
  ViewIndex fixed{};

  // Whichever axis has that place gets this one's. Place 3 is standing still.
  void show(size_t axis, size_t place);

  friend bool operator==(const SectionChoice&, const SectionChoice&) = default;
};

struct ArrayView {
  int64_t offset_bytes = 0;  // Of the element whose indices are all 0.
  int64_t element_bytes = 1;
  std::vector<ViewAxis> axes;  // Innermost first.
  bool is_declared = false;    // If not, it was inferred.

  static ArrayView of(const Layout& layout, bool is_declared);

  // From the lowest to the highest byte of any element.
  [[nodiscard]] ByteRange span() const;
  [[nodiscard]] int64_t offset_of(const ViewIndex& index) const;
  // Of an element that has this byte.
  [[nodiscard]] std::optional<ViewIndex> index_of(int64_t byte) const;
  // Whether each of the bytes is part of some element.
  [[nodiscard]] bool holds(ByteRange bytes) const;
  // The same elements as rows and slices, taking the axes by rising stride. Nothing unless there are at most
  // three, elements lie side by side, and neither rows nor slices overlap.
  [[nodiscard]] std::optional<Layout> as_rows() const;
  // The same, where each slice also starts where the one before ends.
  [[nodiscard]] std::optional<Layout> as_stack() const;
  [[nodiscard]] Layout section(const SectionChoice& choice) const;

  friend bool operator==(const ArrayView&, const ArrayView&) = default;
};

// A view as it is declared: outermost first, in formulas.
struct ViewText {
  std::string pointer;
  std::vector<std::string> extents;
  std::vector<std::string> strides;  // None if it is dense.
  bool in_bytes = false;

  // "[rows][cols] strides lda, 1"
  [[nodiscard]] std::string shape() const;
  [[nodiscard]] std::string declaration() const { return pointer + shape(); }
  [[nodiscard]] std::string comment() const { return "// stridescope: view " + declaration(); }
};

// What one pointer argument of a launch stands for.
struct ArgumentView {
  ViewText text;
  BufferId buffer = no_buffer;
  ArrayView view;
  bool follows_buffer = false;  // Nothing is known of it but the buffer's own shape.
  std::string type_name;        // Of what it points to.

  // "a[3][5]", of an element that has this byte; empty if none has.
  [[nodiscard]] std::string element_text(int64_t byte) const;
};

}  // namespace stridescope
