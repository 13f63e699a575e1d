#include "gpu/analysis/causes/in_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/causes/causes.h"
#include "gpu/base/text.h"

namespace stridescope::analysis {
namespace {

std::optional<size_t> axis_stepped_by(const DeclaredView& view, const Dimension& dimension) {
  const auto& axes = view.view.axes;
  const auto found = std::ranges::find_if(axes, [&](const ViewAxis& axis) {
    return axis.extent > 1 && std::abs(axis.stride_bytes) == dimension.stride_bytes;
  });
  return found != axes.end() ? std::optional(static_cast<size_t>(found - axes.begin())) : std::nullopt;
}

Walk cut_by_axes(const LaunchContext& launch, const DeclaredView& view, const Walk& walk) {
  std::vector<int64_t> seams_bytes;
  for (const ViewAxis& axis : view.view.axes) {
    if (axis.extent > 1 && std::abs(axis.stride_bytes) > walk.size_bytes)
      seams_bytes.push_back(std::abs(axis.stride_bytes));
  }
  return launch.surveyor.cut_at(walk, seams_bytes);
}

// Two indices each take the other's stride, so each takes as many positions as the other's axis has.
Suspicion strides_exchanged(const DeclaredView& view, const Walk& walk) {
  for (const Dimension& one : walk.dimensions) {
    for (const Dimension& other : walk.dimensions) {
      const auto first = axis_stepped_by(view, one);
      const auto second = axis_stepped_by(view, other);
      if (!first || !second || one.count <= view.view.axes[*first].extent ||
          one.count != view.view.axes[*second].extent || other.count != view.view.axes[*first].extent)
        continue;
      return Diagnosis{
          Cause::axes_swapped,
          fmt::format(
              "the index that runs up to {} is multiplied by {}, and the one that runs up to {} by {}",
              view.extent_text(*second), view.stride_text(*first), view.extent_text(*first),
              view.stride_text(*second)),
          "exchange the two strides"};
    }
  }
  return std::nullopt;
}

Diagnosis stepped_otherwise(const LaunchContext& launch, const DeclaredView& view, size_t axis,
                            int64_t step_bytes) {
  const bool is_column_major = axis == 0 && view.view.axes.size() == 2;
  const std::string_view parts = is_column_major ? "columns" : "rows";
  return with_misfit({Cause::wrong_leading_dimension,
                      fmt::format("`{}` is stepped by {}, but its {} lie {} apart", view.name(),
                                  launch.arguments.text_for(step_bytes / view.view.element_bytes), parts,
                                  view.stride_text(axis)),
                      fmt::format("step its {} by {}", parts, view.stride_text(axis))},
                     step_bytes, std::abs(view.view.axes[axis].stride_bytes));
}

// An index runs as far as an axis does, but in steps that no axis has.
Suspicion other_stride(const LaunchContext& launch, const DeclaredView& view, const Walk& walk) {
  const int64_t element_bytes = view.view.element_bytes;
  for (size_t n = 1; n < walk.dimensions.size(); ++n) {
    const Dimension& dimension = walk.dimensions[n];
    if (axis_stepped_by(view, dimension) || dimension.stride_bytes % element_bytes != 0) continue;
    for (size_t axis = 0; axis < view.view.axes.size(); ++axis) {
      const ViewAxis& meant = view.view.axes[axis];
      const bool is_walked =
          std::ranges::count(walk.dimensions, std::abs(meant.stride_bytes), &Dimension::stride_bytes) > 0;
      if (is_walked || meant.extent != dimension.count || std::abs(meant.stride_bytes) == element_bytes)
        continue;
      return stepped_otherwise(launch, view, axis, dimension.stride_bytes);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<WalkInView> walk_in_view(const LaunchContext& launch, const DeclaredView& view,
                                       const Walk& walk) {
  const std::optional<Layout> rows = view.view.as_stack();
  if (!rows) return std::nullopt;
  WalkInView seen{launch.step.engine.memory()[view.buffer], walk};
  seen.array.name = view.name();
  seen.array.kind = rows->extent.y > 1 ? BufferKind::pitched : BufferKind::plain;
  seen.array.layout = Layout::pitched(rows->element_bytes, rows->extent, rows->pitch_bytes());
  seen.array.size_bytes = rows->slice_pitch_bytes() * rows->extent.z;
  seen.array.type = seen.array.type.size_bytes() == rows->element_bytes
                        ? seen.array.type
                        : ElementType::opaque(rows->element_bytes);
  if (rows->extent.y > 1) seen.walk = cut_by_axes(launch, view, walk);
  seen.walk.lowest_bytes -= rows->offset_bytes;
  seen.walk.highest_bytes -= rows->offset_bytes;
  return seen;
}

Diagnosis wrong_lead_of(const LaunchContext& launch, const DeclaredView& view, int64_t step_bytes) {
  const std::vector<ViewAxis>& axes = view.view.axes;
  const auto rows = std::ranges::min_element(axes, {}, [&](const ViewAxis& axis) {
    return axis.extent > 1 && std::abs(axis.stride_bytes) > view.view.element_bytes
               ? std::abs(axis.stride_bytes)
               : INT64_MAX;
  });
  return stepped_otherwise(launch, view, static_cast<size_t>(rows - axes.begin()), step_bytes);
}

Diagnosis diagnose_in_view(LaunchContext& launch, const DeclaredView& view, const Walk& walk) {
  const std::optional<WalkInView> seen = walk_in_view(launch, view, walk);
  const Walk by_axes = cut_by_axes(launch, view, walk);
  Suspicion named = strides_exchanged(view, by_axes);
  if (!named && seen)
    named = pitch_as_elements(AccessEvidence{launch, launch.surveyor.survey(), seen->walk, seen->array});
  if (!named) named = other_stride(launch, view, by_axes);
  if (!named) named = other_stride(launch, view, walk);
  // Rows that are stepped by their own length run together into one line.
  if (const Layout* rows = seen ? &seen->array.layout : nullptr;
      !named && rows != nullptr && rows->padding_bytes() > 0 && walk.is_dense() &&
      seen->walk.lowest_bytes == 0 && seen->walk.end_bytes() == rows->packed_bytes())
    named = wrong_lead_of(launch, view, rows->row_bytes());
  // Wider accesses that start before the view come of aligning them, which no guard mends.
  if (!named && seen && (walk.size_bytes <= view.view.element_bytes || seen->walk.lowest_bytes >= 0))
    named = missing_guard({launch, launch.surveyor.survey(), seen->walk, seen->array});
  if (!named) {
    std::vector<std::string> extents;
    for (size_t axis = view.view.axes.size(); axis-- > 0;) extents.push_back(view.extent_text(axis));
    named = {.explanation =
                 fmt::format("`{}` is declared to have {} elements", view.name(), join(extents, " x "))};
  }
  if (seen)
    named = AccessEvidence{launch, launch.surveyor.survey(), seen->walk, seen->array}.with_facts(*named);
  // The maps count from the allocation's start, and these strides from the view's.
  named->used_stride_bytes.reset();
  if (view.where.line > 0) named->related.push_back({view.where, "the view is declared here"});
  return *named;
}

}  // namespace stridescope::analysis
