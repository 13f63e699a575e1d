#include "gpu/analysis/inference/argument_views.h"

#include <algorithm>

#include "gpu/base/text.h"

namespace stridescope::analysis {
namespace {

// Each takes a survey, and only the picture depends on them.
constexpr size_t most_walked_views = 256;

bool stands_for_a_part(LaunchContext& launch, const Argument& pointer, const Buffer& buffer) {
  return launch.is_cut_up(buffer) || std::ranges::any_of(launch.surveyor.glance(), [&](const Walk& walk) {
           return walk.dimensions.size() > 3 && buffer.kind != BufferKind::pitched &&
                  launch.pointer_behind(walk) == &pointer;
         });
}

// Indices that carry on where the one before ends are one, unless the kernel is told where they part.
ArrayView view_of_walk(const LaunchContext& launch, const Walk& walk, int64_t element_bytes) {
  ArrayView view{walk.lowest_bytes, element_bytes};
  if (walk.size_bytes > element_bytes) view.axes.push_back({walk.size_bytes / element_bytes, element_bytes});
  for (const Dimension& dimension : walk.dimensions) {
    if (dimension.count == 1) continue;
    const bool continues = !view.axes.empty() &&
                           view.axes.back().extent * view.axes.back().stride_bytes == dimension.stride_bytes;
    const bool is_vector = view.axes.size() == 1 && dimension.stride_bytes == walk.size_bytes;
    if (continues && (is_vector || launch.arguments.times_told(view.axes.back().extent) == 0)) {
      view.axes.back().extent *= dimension.count;
    } else {
      view.axes.push_back({dimension.count, dimension.stride_bytes});
    }
  }
  return view;
}

// The widest of the walks that start where the pointer points.
std::optional<ArrayView> walked_view(LaunchContext& launch, const Argument& pointer, const Buffer& buffer) {
  const Walk* widest = nullptr;
  for (const Walk& walk : launch.surveyor.survey()) {
    if (walk.exact && walk.lowest_bytes == pointer.offset_in(buffer) &&
        launch.pointer_behind(walk) == &pointer &&
        (widest == nullptr || walk.highest_bytes > widest->highest_bytes))
      widest = &walk;
  }
  if (widest == nullptr) return std::nullopt;
  ArrayView view = view_of_walk(launch, *widest, pointer.element_bytes(buffer));
  const bool is_told = std::ranges::all_of(
      view.axes, [&](const ViewAxis& axis) { return launch.arguments.times_told(axis.extent) > 0; });
  const bool is_telling =
      !view.axes.empty() && view.axes.size() <= most_view_axes && (view.axes.size() <= 3 || is_told);
  return is_telling ? std::optional(std::move(view)) : std::nullopt;
}

// As BLAS names them, rows are counted by m before k, and by k before n.
std::optional<int> rank_as_rows(const LaunchContext& launch, int64_t extent) {
  std::optional<int> rank;
  for (const Argument* size : launch.arguments.holding(extent)) {
    const std::string name = lower_case(size->own_name());
    if (name == "m" || size->role() == ParameterRole::height) rank = rank ? -1 : 0;
    if (name == "k") rank = rank ? -1 : 1;
    if (name == "n" || size->role() == ParameterRole::width) rank = rank ? -1 : 2;
  }
  return rank >= 0 ? rank : std::nullopt;
}

// It has a leading dimension, and what lies side by side is counted as its rows.
bool is_column_major(const LaunchContext& launch, const ArrayView& view) {
  if (view.axes.size() != 2) return false;
  const std::optional<int> inner = rank_as_rows(launch, view.axes[0].extent);
  const std::optional<int> outer = rank_as_rows(launch, view.axes[1].extent);
  return inner && outer && *inner < *outer &&
         std::ranges::any_of(
             launch.arguments.holding(view.axes[1].stride_bytes / view.element_bytes),
             [](const Argument* each) {
               return each->role() == ParameterRole::pitch && each->own_name().starts_with('l');
             });
}

}  // namespace

std::vector<ArgumentView> ArgumentViews::of(LaunchContext& launch, uint64_t call, bool is_new_call) {
  std::vector<ArgumentView> views;
  for (const Argument& pointer : launch.arguments.all()) {
    const Buffer* buffer = pointer.live_buffer(launch.step.engine.memory());
    if (buffer == nullptr || pointer.part.name.empty()) continue;
    const int64_t place = pointer.part.offset_bytes;
    if (const auto declared = std::ranges::find(launch.views, place, &DeclaredView::argument_offset_bytes);
        declared != launch.views.end()) {
      views.push_back(static_cast<const ArgumentView&>(*declared));
      views.back().type_name = pointer.part.pointee_name;
      continue;
    }
    if (is_new_call && walked_.size() < most_walked_views && stands_for_a_part(launch, pointer, *buffer))
      walked_[{call, place}] = walked_view(launch, pointer, *buffer);
    const auto walked = walked_.find({call, place});
    const bool is_part = walked != walked_.end() && walked->second;
    ArrayView view = is_part ? *walked->second : launch.step.run_state.whole_view_of(*buffer);
    const bool is_turned = is_column_major(launch, view);
    if (is_turned) std::swap(view.axes[0], view.axes[1]);
    // A pointer into the middle of a buffer does not stand for all of it.
    const bool is_known = is_part || pointer.offset_in(*buffer) == 0;
    views.push_back({is_known ? launch.arguments.spell(pointer, view, *buffer) : ViewText{pointer.part.name},
                     buffer->id, view, !is_part && !is_turned, pointer.part.pointee_name});
  }
  return views;
}

}  // namespace stridescope::analysis
