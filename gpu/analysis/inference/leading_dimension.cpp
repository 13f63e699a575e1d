#include "gpu/analysis/inference/leading_dimension.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace stridescope::analysis {
namespace {

// A flat buffer that a walk reaches through a pointer to its start.
struct Matrix {
  const Buffer* buffer = nullptr;
  const Argument* pointer = nullptr;
  int64_t element_bytes = 0;

  [[nodiscard]] int64_t elements() const { return buffer->size_bytes / element_bytes; }
};

std::optional<Matrix> matrix_of(const LaunchContext& launch, const Walk& walk) {
  if (!walk.target.is_buffer() || launch.has_view_in(walk.target.index)) return std::nullopt;
  const AddressSpace& memory = launch.step.engine.memory();
  const Buffer& buffer = memory[walk.target.index];
  const Argument* pointer = launch.pointer_behind(walk);
  if (buffer.kind == BufferKind::pitched || !is_one_array(buffer.kind) || pointer == nullptr ||
      pointer->offset_in(buffer) != 0)
    return std::nullopt;
  const int64_t element_bytes =
      pointer->part.pointee_bytes > 0 ? pointer->part.pointee_bytes : walk.size_bytes;
  if (buffer.size_bytes % element_bytes != 0) return std::nullopt;
  return Matrix{&buffer, pointer, element_bytes};
}

// The arguments, in elements, that the walk steps by, or by several of where a loop was unrolled.
std::set<int64_t> told_steps(const LaunchContext& launch, const Walk& walk, int64_t element_bytes) {
  std::set<int64_t> steps;
  for (const Argument& size : launch.arguments.all()) {
    const auto is_multiple = [&](std::optional<int64_t> bytes) {
      return std::abs(bytes.value_or(0)) >= element_bytes &&
             bytes.value_or(0) / element_bytes % size.value == 0;
    };
    if (!size.is_pointer() && size.value > 1 && size.value <= INT32_MAX &&
        (std::ranges::any_of(walk.dimensions, is_multiple, &Dimension::stride_bytes) ||
         std::ranges::any_of(walk.thread_stride_bytes, is_multiple)))
      steps.insert(size.value);
  }
  return steps;
}

// Rows that are stepped too closely never get to the end, or with a leading dimension to the last row.
bool reaches_last_row(const LaunchContext& launch, const Matrix& matrix, int64_t step) {
  const auto was_touched = [&](int64_t from_end) {
    return cell_of(launch.step.engine, *matrix.buffer,
                   {(matrix.elements() - from_end) * matrix.element_bytes, matrix.element_bytes})
        .touched();
  };
  const bool is_lead =
      std::ranges::count(launch.arguments.holding(step), ParameterRole::pitch, &Argument::role) > 0;
  return was_touched(1) ||
         (is_lead && matrix.elements() % step == 0 && was_touched(step) && !was_touched(step + 1));
}

// The rows that a copy gave all of the buffer.
std::optional<Layout> copied_rows(const LaunchContext& launch, const Buffer& buffer) {
  for (const PastCopy& copy : launch.step.run_state.buffers[buffer.id].past_copies) {
    const Layout& where = copy.where;
    if (copy.form == CopyForm::rows && where.offset_bytes == 0 && where.padding_bytes() > 0 &&
        where.extent.y > 1 && where.pitch_bytes() * where.extent.y == buffer.size_bytes)
      return where;
  }
  return std::nullopt;
}

template <class Test>
bool has_dimension(LaunchContext& launch, Test test) {
  return std::ranges::any_of(launch.surveyor.survey(), [&](const Walk& walk) {
    return std::ranges::any_of(walk.dimensions,
                               [&](const Dimension& dimension) { return test(walk, dimension); });
  });
}

bool is_used_by_any_walk(LaunchContext& launch, int64_t number) {
  return has_dimension(launch, [&](const Walk& walk, const Dimension& dimension) {
    return dimension.count == number || dimension.stride_bytes % (number * walk.size_bytes) == 0;
  });
}

// It is named as a size, or some index of the launch runs up to it. But sliding windows may hop by as much,
// under a name that says so.
bool is_an_extent(LaunchContext& launch, const Walk& stepped, int64_t step) {
  const std::vector<const Argument*> holders = launch.arguments.holding(step);
  if (!stepped.writes() && std::ranges::any_of(holders, [](const Argument* each) {
        return has_word(each->own_name(), "hop stride step shift skip advance spacing overlap");
      }))
    return false;
  return std::ranges::any_of(holders, is_size, &Argument::role) ||
         std::ranges::count(stepped.dimensions, step, &Dimension::count) > 0 ||
         has_dimension(launch, [&](const Walk& /*walk*/, const Dimension& dimension) {
           return dimension.count == step;
         });
}

// It has rows, and maybe slices, from the buffer's start.
bool is_by_rows(const Walk& walk, int64_t row_step_bytes) {
  const std::vector<Dimension>& dimensions = walk.dimensions;
  return walk.exact && walk.lowest_bytes == 0 && (dimensions.size() == 2 || dimensions.size() == 3) &&
         dimensions[0].stride_bytes == walk.size_bytes && dimensions[1].stride_bytes == row_step_bytes &&
         dimensions[1].count > 1;
}

std::optional<OtherRows> judge_rows(LaunchContext& launch, const Matrix& matrix, const Walk& walk,
                                    int64_t step) {
  const Dimension& row = walk.dimensions[1];
  const int64_t element_bytes = matrix.element_bytes;
  const int64_t slices = walk.dimensions.size() == 3 ? walk.dimensions[2].count : 1;
  const int64_t width = walk.dimensions[0].reach_bytes() / element_bytes;
  const int64_t lead = matrix.elements() / row.count / slices;
  if (lead * row.count * slices != matrix.elements() || lead == step || lead < width) return std::nullopt;
  const std::vector<const Argument*> leads = launch.arguments.holding(lead);
  const std::optional<Layout> copied = copied_rows(launch, *matrix.buffer);
  const bool was_copied_so =
      copied && copied->pitch_bytes() == lead * element_bytes && copied->row_bytes() == width * element_bytes;
  // Whole rows of the width would cover it exactly, and the step is the size of something else.
  const bool takes_other_size = lead == width && !leads.empty() && is_an_extent(launch, walk, step);
  const auto spare = std::ranges::find(leads, ParameterRole::pitch, &Argument::role);
  const bool leaves_lead_unused = step == width && spare != leads.end() && !is_used_by_any_walk(launch, lead);
  if (!takes_other_size && !was_copied_so && !leaves_lead_unused) return std::nullopt;
  const std::string lead_text = spare != leads.end() ? (*spare)->text() : launch.arguments.text_for(lead);
  std::string sign = "it has room for rows " + lead_text + " apart, a size that nothing uses";
  if (was_copied_so) sign = "it was copied with rows " + lead_text + " apart";
  if (takes_other_size) sign = "its rows hold " + lead_text;
  return OtherRows{row,
                   false,
                   Layout::pitched(element_bytes, {width, row.count, slices}, lead * element_bytes),
                   takes_other_size || (was_copied_so && !leads.empty()),
                   {Cause::wrong_leading_dimension,
                    fmt::format("`{}` is stepped by {}, but {}", matrix.pointer->part.name,
                                launch.arguments.text_for(step), sign),
                    "step its rows by " + lead_text,
                    Index3{element_bytes, row.stride_bytes, 0},
                    {},
                    {Misfit{row.stride_bytes, lead * element_bytes}}}};
}

// The three counts fill the buffer, and slices are stepped by as many rows as another axis has elements.
std::optional<OtherRows> judge_slices(LaunchContext& launch, const Matrix& matrix, const Walk& walk,
                                      int64_t step) {
  if (walk.dimensions.size() != 3) return std::nullopt;
  const Dimension& slice = walk.dimensions[2];
  const int64_t element_bytes = matrix.element_bytes;
  const Layout meant = Layout::dense(element_bytes, {step, walk.dimensions[1].count, slice.count});
  const int64_t rows = slice.stride_bytes / meant.pitch_bytes();
  if (walk.dimensions[0].reach_bytes() != meant.row_bytes() ||
      meant.packed_bytes() != matrix.buffer->size_bytes || slice.stride_bytes % meant.pitch_bytes() != 0 ||
      rows == meant.extent.y || launch.arguments.times_told(rows) == 0 ||
      launch.arguments.times_told(meant.extent.y) == 0 || !is_an_extent(launch, walk, rows))
    return std::nullopt;
  const std::string height = launch.arguments.text_for(meant.extent.y);
  return OtherRows{slice,
                   true,
                   meant,
                   true,
                   {Cause::wrong_slice_pitch,
                    fmt::format("the slices of `{}` are stepped by {} rows, but each has {}",
                                matrix.pointer->part.name, launch.arguments.text_for(rows), height),
                    "step its slices by " + height + " rows",
                    Index3{element_bytes, meant.pitch_bytes(), slice.stride_bytes},
                    {},
                    {Misfit{slice.stride_bytes, meant.slice_pitch_bytes()}}}};
}

}  // namespace

bool may_have_other_rows(const LaunchContext& launch, const Walk& walk) {
  const std::optional<Matrix> matrix = matrix_of(launch, walk);
  if (!matrix) return false;
  return std::ranges::any_of(told_steps(launch, walk, matrix->element_bytes), [&](int64_t step) {
    const bool has_other_size = std::ranges::any_of(launch.arguments.all(), [&](const Argument& lead) {
      return !lead.is_pointer() && lead.value > 1 && lead.value != step &&
             matrix->elements() % lead.value == 0;
    });
    return (has_other_size || copied_rows(launch, *matrix->buffer)) &&
           !reaches_last_row(launch, *matrix, step);
  });
}

std::optional<OtherRows> find_other_rows(LaunchContext& launch, const Walk& walk) {
  const std::optional<Matrix> matrix = matrix_of(launch, walk);
  if (!matrix) return std::nullopt;
  for (const int64_t step : told_steps(launch, walk, matrix->element_bytes)) {
    const int64_t step_bytes = step * matrix->element_bytes;
    // Cutting parts a column from the rows that it runs on into, but also from blocks that are a step wide.
    for (const Walk& fitted :
         {launch.surveyor.cut_at(walk, {step_bytes}), walk, walk.merged_round(step_bytes)}) {
      if (!is_by_rows(fitted, step_bytes)) continue;
      if (auto other = judge_rows(launch, *matrix, fitted, step)) return other;
      if (auto other = judge_slices(launch, *matrix, fitted, step)) return other;
    }
  }
  return std::nullopt;
}

}  // namespace stridescope::analysis
