// wrong-stride: accesses stay on real elements, but do not keep to the rows or slices of a pitched buffer or
// of a view.
#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "gpu/analysis/causes/diagnose.h"
#include "gpu/analysis/causes/in_view.h"
#include "gpu/analysis/checks/checks.h"
#include "gpu/analysis/inference/element_inference.h"
#include "gpu/analysis/inference/leading_dimension.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

// By how much a step misses the nearest whole number of periods.
int64_t drift_bytes(int64_t stride_bytes, int64_t period_bytes) {
  const int64_t rest = stride_bytes % period_bytes;
  return stride_bytes < period_bytes / 2 ? rest : std::min(rest, period_bytes - rest);
}

bool is_diagonal(const Dimension& dimension, const Layout& layout, int64_t element_bytes) {
  const int64_t rows = (dimension.stride_bytes + layout.pitch_bytes() / 2) / layout.pitch_bytes();
  const int64_t drift = drift_bytes(dimension.stride_bytes, layout.pitch_bytes());
  return rows > 0 && (drift <= element_bytes || drift == rows * element_bytes);
}

// Without padding, a pitched buffer may as well be used as a flat one, in pieces of any size.
bool is_used_as_flat(const Walk& walk, const Buffer& buffer) {
  if (buffer.layout.padding_bytes() > 0) return false;
  const std::vector<Dimension>& dimensions = walk.dimensions;
  if (std::ranges::all_of(dimensions,
                          [&](const Dimension& d) { return d.axis() == dimensions.front().axis(); }))
    return true;
  const int64_t unreached_bytes = buffer.size_bytes - (walk.end_bytes() - walk.lowest_bytes);
  return unreached_bytes < dimensions.back().stride_bytes &&
         dimensions[0].reach_bytes() <= dimensions[1].stride_bytes;
}

// Once the counts are known, `sure` asks for proof that the walk leaves its row; before, a chance of it is
// enough.
const Dimension* stray_rows(const Walk& walk, const Buffer& buffer, bool sure) {
  const Layout& layout = buffer.layout;
  const int64_t element_bytes = std::max<int64_t>(layout.element_bytes, walk.size_bytes);
  for (size_t n = 1; n < walk.dimensions.size(); ++n) {
    const Dimension& dimension = walk.dimensions[n];
    const int64_t drift = drift_bytes(dimension.stride_bytes, layout.pitch_bytes());
    if (drift == 0 || is_diagonal(dimension, layout, element_bytes)) continue;
    const int64_t steps = (sure ? dimension.count : dimension.launched) - 1;
    const bool wraps = drift * steps >= layout.pitch_bytes() + layout.row_bytes() / 2;
    // Both of the launch's axes have their blocks, so this is a y, however few rows it has.
    const bool is_y = dimension.thread_axis > 0 && dimension.block_axis > 0 &&
                      walk.dimensions[0].thread_axis == 0 &&
                      (!sure || dimension.stride_bytes == walk.dimensions[0].reach_bytes());
    if ((wraps || is_y) && !(sure && is_used_as_flat(walk, buffer))) return &dimension;
  }
  return nullptr;
}

const Dimension* stray_slices(const Walk& walk, const Buffer& buffer, bool sure) {
  const Layout& layout = buffer.layout;
  const auto rows = std::ranges::find(walk.dimensions, layout.pitch_bytes(), &Dimension::stride_bytes);
  if (layout.extent.z == 1 || rows == walk.dimensions.end()) return nullptr;
  for (auto slices = rows + 1; slices != walk.dimensions.end(); ++slices) {
    const int64_t drift = drift_bytes(slices->stride_bytes, layout.slice_pitch_bytes());
    if (drift == 0 || slices->stride_bytes % layout.pitch_bytes() != 0) continue;
    // Tiles, or a thread's own few rows, of a volume that is taken for one tall image.
    const bool numbers_rows =
        slices->stride_bytes == rows->launched * layout.pitch_bytes() &&
        (slices->axis() == rows->axis() || rows->is_loop() || rows->block_axis == no_axis) &&
        rows->count == rows->launched && slices->count != layout.extent.z;
    const bool leaves_slice = (rows->count - 1) * layout.pitch_bytes() + drift * (slices->count - 1) >=
                              layout.slice_pitch_bytes() * 3 / 2;
    const bool is_z = slices->axis() != rows->axis() && !slices->is_loop() && !rows->is_loop();
    if (!sure || (!numbers_rows && (leaves_slice || is_z || slices->count == layout.extent.z)))
      return &*slices;
  }
  return nullptr;
}

const Buffer* pitched_buffer_of(const LaunchContext& launch, const Walk& walk) {
  if (!walk.target.is_buffer()) return nullptr;
  const Buffer& buffer = launch.step.engine.memory()[walk.target.index];
  return buffer.kind == BufferKind::pitched && buffer.size_bytes > buffer.layout.pitch_bytes() ? &buffer
                                                                                               : nullptr;
}

// The lines that reached global memory more than once, and in no sampled block.
std::set<SourceLine> unseen_lines(const LaunchContext& launch, const std::vector<Walk>& walks) {
  std::set<SiteId> seen;
  for (const Walk& walk : walks) seen.insert(walk.sites.begin(), walk.sites.end());
  for (const FaultRecord& fault : launch.record.faults) {
    if (fault.fault == Fault::wild) seen.insert(fault.site);
  }
  std::set<SourceLine> lines;
  for (const SiteCounts& counts : launch.record.sites) {
    const CallPath& path = launch.site(counts.site).path;
    if (counts.space == Space::global && counts.accesses > 1 && !path.empty() &&
        !seen.contains(counts.site) && launch.site(counts.site).is_indexed())
      lines.insert(innermost(path));
  }
  return lines;
}

// About the first thread to take the wrong step.
Finding stride_finding(const LaunchContext& launch, const Walk& walk, const Dimension& stray) {
  const Buffer& buffer = launch.step.engine.memory()[walk.target.index];
  Finding finding = launch.kernel_finding(Code::wrong_stride, launch.path_of(walk));
  concern(finding, buffer);
  finding.count = 0;
  ThreadPlace place;
  if (stray.thread_axis != no_axis) place.thread = with_axis({}, stray.thread_axis, 1);
  if (stray.thread_axis == no_axis && stray.block_axis != no_axis)
    place.block = with_axis({}, stray.block_axis, 1);
  finding.first_thread = place;
  finding.offset_bytes = walk.lowest_bytes + stray.stride_bytes;
  finding.first = fmt::format("{} at {}", thread_text(launch.record.shape, place),
                              place_text(buffer, *finding.offset_bytes, walk.size_bytes));
  return finding;
}

void raise_stride(LaunchContext& launch, const Walk& walk, Finding finding, std::string_view parts,
                  const std::string& name, int64_t taken_bytes, int64_t right_bytes) {
  const std::string rest =
      fmt::format("through the {} of {} by {} bytes, not {}", parts, name, taken_bytes, right_bytes);
  launch.raise_about(walk, std::move(finding), AccessTally{"steps " + rest, "step " + rest});
}

// However finely a kernel tiles a view: it steps by one of its sizes, and that is no whole number of rows.
bool is_told_step(const LaunchContext& launch, const Dimension& dimension, const Layout& rows) {
  const int64_t step_bytes = dimension.stride_bytes;
  return step_bytes > rows.element_bytes && step_bytes % rows.element_bytes == 0 &&
         step_bytes % rows.pitch_bytes() != 0 && !is_diagonal(dimension, rows, rows.element_bytes) &&
         std::ranges::any_of(launch.arguments.holding(step_bytes / rows.element_bytes),
                             [](const Argument* each) {
                               return is_size(each->role()) || each->role() == ParameterRole::pitch;
                             });
}

// `seen` is the walk as it goes through a pitched buffer, or through a view that stands in for one.
void check_rows(LaunchContext& launch, const Walk& walk, const WalkInView& seen, const DeclaredView* view) {
  const Layout& layout = seen.array.layout;
  const Dimension* rows = stray_rows(seen.walk, seen.array, true);
  const Dimension* stray = rows != nullptr ? rows : stray_slices(seen.walk, seen.array, true);
  if (stray == nullptr || (!seen.walk.exact && stray->thread_axis == no_axis)) return;
  Finding finding = stride_finding(launch, walk, *stray);
  const AccessEvidence evidence{launch, launch.surveyor.survey(), seen.walk, seen.array};
  apply(view != nullptr ? diagnose_in_view(launch, *view, walk) : diagnose_stray(evidence), finding);
  if (view != nullptr && !finding.cause && rows != nullptr && is_told_step(launch, *rows, layout))
    apply(wrong_lead_of(launch, *view, rows->stride_bytes), finding);
  if (!finding.used_stride_bytes && view == nullptr) {
    finding.used_stride_bytes = rows != nullptr
                                    ? evidence.strides_with_rows(stray->stride_bytes)
                                    : Index3{layout.element_bytes, layout.pitch_bytes(), stray->stride_bytes};
  }
  raise_stride(launch, walk, std::move(finding), rows != nullptr ? "rows" : "slices", seen.array.name,
               stray->stride_bytes, rows != nullptr ? layout.pitch_bytes() : layout.slice_pitch_bytes());
}

// Rows that overlap are no way to walk a view as a flat array either.
void check_told_steps(LaunchContext& launch, const Walk& walk, const Layout& rows, const DeclaredView& view) {
  if (!walk.exact || launch.mistake_in(walk.target)) return;
  for (const Dimension& dimension : walk.dimensions | std::views::drop(1)) {
    const int64_t step_bytes = dimension.stride_bytes;
    if (!is_told_step(launch, dimension, rows) || (dimension.count - 1) * step_bytes < rows.pitch_bytes() ||
        walk.merged_round(step_bytes).dimensions.front().reach_bytes() <= step_bytes)
      continue;
    Finding finding = stride_finding(launch, walk, dimension);
    apply(wrong_lead_of(launch, view, step_bytes), finding);
    raise_stride(launch, walk, std::move(finding), "rows", view.name(), step_bytes, rows.pitch_bytes());
    return;
  }
}

bool may_stray(const Walk& walk, const Buffer& buffer) {
  return stray_rows(walk, buffer, false) != nullptr || stray_slices(walk, buffer, false) != nullptr;
}

bool may_stray_in_view(const LaunchContext& launch, const Walk& walk, const DeclaredView& view) {
  const std::optional<WalkInView> seen = walk_in_view(launch, view, walk);
  return seen && seen->array.kind == BufferKind::pitched &&
         (may_stray(seen->walk, seen->array) ||
          std::ranges::any_of(walk.dimensions, [&](const Dimension& each) {
            return is_told_step(launch, each, seen->array.layout);
          }));
}

void check_inferred_rows(LaunchContext& launch, const Walk& walk) {
  const std::optional<OtherRows> other = find_other_rows(launch, walk);
  if (!other) return;
  const Buffer& buffer = launch.step.engine.memory()[walk.target.index];
  if (other->is_sure) show_with_rows(launch.step, buffer, other->rows);
  Finding finding = stride_finding(launch, walk, other->stray);
  finding.severity = other->is_sure ? Severity::error : Severity::note;
  apply(other->diagnosis, finding);
  raise_stride(launch, walk, std::move(finding), other->is_of_slices ? "slices" : "rows", buffer.name,
               other->stray.stride_bytes,
               other->is_of_slices ? other->rows.slice_pitch_bytes() : other->rows.pitch_bytes());
}

void report_unseen_lines(LaunchContext& launch) {
  if (unseen_lines(launch, launch.surveyor.glance()).empty()) return;
  for (const SourceLine& line : unseen_lines(launch, launch.surveyor.survey()))
    launch.leave_strides_unchecked(line);
}

// The survey's, in buffers that have no mistake yet; none unless the glance has a suspect.
template <class IsSuspect>
std::vector<Walk> walks_to_judge(LaunchContext& launch, IsSuspect is_suspect) {
  const auto is_open = [&](const Walk& walk) {
    return walk.target.is_buffer() && !launch.mistake_in(walk.target);
  };
  std::vector<Walk> walks;
  if (std::ranges::none_of(launch.surveyor.glance(),
                           [&](const Walk& walk) { return is_open(walk) && is_suspect(walk); }))
    return walks;
  std::ranges::copy_if(launch.surveyor.survey(), std::back_inserter(walks), is_open);
  return walks;
}

}  // namespace

void check_pitched_strides(LaunchContext& launch) {
  const auto is_pitched = [&](const BufferUse& use) {
    return launch.step.engine.memory()[use.buffer].kind == BufferKind::pitched;
  };
  if (std::ranges::none_of(launch.record.buffers, is_pitched)) return;
  report_unseen_lines(launch);
  const auto is_suspect = [&](const Walk& walk) {
    const Buffer* buffer = pitched_buffer_of(launch, walk);
    return buffer != nullptr && may_stray(walk, *buffer);
  };
  for (const Walk& walk : walks_to_judge(launch, is_suspect)) {
    if (const Buffer* buffer = pitched_buffer_of(launch, walk))
      check_rows(launch, walk, {*buffer, walk}, nullptr);
  }
}

void check_flat_strides(LaunchContext& launch) {
  if (!launch.views.empty()) report_unseen_lines(launch);
  for (const DeclaredView& view : launch.views) {
    const auto moves = [](const ViewAxis& axis) { return axis.extent > 1 && axis.stride_bytes != 0; };
    if (!view.view.as_stack() && std::ranges::count_if(view.view.axes, moves) > 1)
      launch.step.leave_unchecked({view.where.line > 0 ? view.where : innermost(launch.step.path),
                                   fmt::format("the strides inside the view of `{}`", view.name()),
                                   "it is no plain stack of rows, so only its bounds are checked"});
  }
  const auto is_suspect = [&](const Walk& walk) {
    const DeclaredView* view = launch.view_behind(walk);
    return pitched_buffer_of(launch, walk) == nullptr &&
           (view != nullptr ? may_stray_in_view(launch, walk, *view) : may_have_other_rows(launch, walk));
  };
  for (const Walk& walk : walks_to_judge(launch, is_suspect)) {
    if (pitched_buffer_of(launch, walk) != nullptr) continue;
    if (const DeclaredView* view = launch.view_behind(walk)) {
      const std::optional<WalkInView> seen = walk_in_view(launch, *view, walk);
      if (!seen || seen->array.kind != BufferKind::pitched) continue;
      check_rows(launch, walk, *seen, view);
      check_told_steps(launch, walk, seen->array.layout, *view);
    } else {
      check_inferred_rows(launch, walk);
    }
  }
}

}  // namespace stridescope::analysis
