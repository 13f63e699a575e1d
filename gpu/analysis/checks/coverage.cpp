// Notes why a launch left part of a buffer out, and whether its grid stopped just short of the end.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/analysis/causes/diagnose.h"
#include "gpu/analysis/causes/in_view.h"
#include "gpu/analysis/checks/checks.h"
#include "gpu/analysis/walks/overlay.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

bool launch_wrote(const Engine& engine, const Buffer& buffer, ByteRange bytes) {
  return cell_of(engine, buffer, bytes).written();
}

// Any way of running out of threads leaves the first element or the last.
bool wrote_both_ends(const Engine& engine, const Buffer& buffer) {
  const Layout& layout = buffer.layout;
  const Index3 last{layout.extent.x - 1, layout.extent.y - 1, layout.extent.z - 1};
  return launch_wrote(engine, buffer, layout.piece(last)) && launch_wrote(engine, buffer, layout.piece({}));
}

// A kernel that is passed the very number that it covers was asked to stop there.
bool was_told_to_stop(const LaunchContext& launch, const std::vector<ArrayAxis>& axes,
                      const ArrayAxis& axis) {
  const int64_t elements = axis.count() / axis.walked->thread_span;
  const auto other_axes = std::ranges::count_if(
      axes, [&](const ArrayAxis& other) { return &other != &axis && other.room == axis.count(); });
  return launch.arguments.times_told(axis.count()) > other_axes ||
         (elements != axis.count() && launch.arguments.times_told(elements) > other_axes);
}

// The first axis along which the last threads write, yet stop less than a block short of the end.
std::optional<size_t> short_axis(const LaunchContext& launch, const std::vector<ArrayAxis>& axes) {
  for (size_t n = 0; n < axes.size(); ++n) {
    const ArrayAxis& axis = axes[n];
    if (!axis.walked || axis.walked->is_loop() || !axis.walked->uses_every_thread() || axis.walked->backwards)
      continue;
    // One block that is placed by hand, past the start, works on a window.
    if (axis.start > 0 && launch.record.kernel->reads_block_index == std::array<bool, 3>{}) continue;
    const int64_t missed = axis.margin() - axis.start;
    if (axis.start >= 0 && missed > 0 && missed < axis.walked->block_span &&
        !was_told_to_stop(launch, axes, axis))
      return n;
  }
  return std::nullopt;
}

// `origin_bytes` is where the evidence's buffer starts in the allocation, if it is only a view.
std::optional<Shortfall> shortfall_of(const AccessEvidence& access, const Diagnosis& gap,
                                      int64_t origin_bytes) {
  const Buffer& buffer = access.buffer;
  const std::vector<ArrayAxis> axes = overlay(access.walk, buffer);
  const std::optional<size_t> found = short_axis(access.launch, axes);
  if (!found) return std::nullopt;
  const ArrayAxis& axis = axes[*found];
  const int64_t first_missed_bytes = access.walk.lowest_bytes + axis.count() * axis.stride_bytes;
  const int64_t size_bytes = access.walk.size_bytes;
  if (first_missed_bytes < 0 || first_missed_bytes + size_bytes > buffer.size_bytes ||
      buffer.layout.locate(first_missed_bytes).region != Region::data ||
      launch_wrote(access.launch.step.engine, access.launch.step.engine.memory()[buffer.id],
                   {origin_bytes + first_missed_bytes, size_bytes})) {
    return std::nullopt;
  }
  Finding finding = access.launch.kernel_finding(Code::uncovered, access.launch.path_of(access.walk));
  concern(finding, buffer);
  apply(gap, finding);
  int64_t wanted = 1;
  int64_t reached = 1;
  for (const ArrayAxis& each : axes) {
    const int64_t start = std::max<int64_t>(each.start, 0);
    const bool runs_out = each.walked && each.walked->uses_every_thread() && each.margin() > start;
    reached *= each.count();
    wanted *= runs_out ? each.room - 2 * start : each.count();
  }
  finding.count =
      std::max<int64_t>((wanted - reached) * std::min(axes[0].stride_bytes, buffer.layout.element_bytes) /
                            buffer.layout.element_bytes,
                        1);
  finding.step = access.launch.step.index;
  finding.offset_bytes = origin_bytes + first_missed_bytes;
  finding.message = fmt::format("{} of {} {} no thread", counted(finding.count, "element"), buffer.name,
                                agreeing(finding.count, "gets", "get"));
  finding.first = place_text(buffer, first_missed_bytes, size_bytes);
  finding.ranges = {{first_missed_bytes,
                     std::min(axis.margin() * axis.stride_bytes, buffer.size_bytes - first_missed_bytes)}};
  constexpr int64_t most_rows_marked = 4096;
  for (int64_t row = 1; *found == 0 && axes.size() > 1 && row < std::min(axes[1].count(), most_rows_marked);
       ++row) {
    const ByteRange range{first_missed_bytes + row * axes[1].stride_bytes, finding.ranges.front().size_bytes};
    if (range.end_bytes() <= buffer.size_bytes) finding.ranges.push_back(range);
  }
  for (ByteRange& range : finding.ranges) range.offset_bytes += origin_bytes;
  return Shortfall{std::move(finding),
                   {origin_bytes + first_missed_bytes, size_bytes},
                   origin_bytes + access.walk.lowest_bytes,
                   origin_bytes + first_missed_bytes - axis.stride_bytes};
}

bool holds(const Layout& where, int64_t offset_bytes) {
  return where.locate(offset_bytes).region == Region::data;
}

// The tail was given its values beforehand, by a launch or a single call that left the rest alone.
bool has_own_writer(const BufferHistory& history, const Shortfall& shortfall) {
  const int64_t tail_bytes = shortfall.first_missed.offset_bytes;
  if (history.writer && history.writer->first_bytes == tail_bytes) return true;
  return std::ranges::any_of(history.past_copies, [&](const PastCopy& transfer) {
    return holds(transfer.where, tail_bytes) && !holds(transfer.where, shortfall.last_written_bytes) &&
           std::ranges::count(history.past_copies, transfer.path, &PastCopy::path) == 1;
  });
}

// What a view leaves out of its buffer is not meant to be written.
void note_shortfall(const AccessEvidence& access, const Diagnosis& gap, BufferHistory& history) {
  std::optional<Shortfall> shortfall;
  const DeclaredView* view = access.launch.view_behind(access.walk);
  if (view == nullptr || view->is_all_of(access.buffer)) {
    shortfall = shortfall_of(access, gap, 0);
  } else if (const std::optional<WalkInView> seen = walk_in_view(access.launch, *view, access.walk)) {
    const AccessEvidence in_view{access.launch, access.all_walks, seen->walk, seen->array};
    shortfall = shortfall_of(in_view, diagnose_gap(in_view), view->view.span().offset_bytes);
    if (shortfall) concern(shortfall->finding, access.buffer);
  }
  if (shortfall && !has_own_writer(history, *shortfall)) history.shortfall = std::move(shortfall);
}

// The store that reaches furthest does the buffer's main work.
const Walk* main_store(const std::vector<Walk>& walks, BufferId buffer) {
  const Walk* widest = nullptr;
  for (const Walk& walk : walks) {
    if (!walk.writes() || !walk.target.is_buffer() || walk.target.index != buffer) continue;
    if (widest == nullptr ||
        walk.end_bytes() - walk.lowest_bytes > widest->end_bytes() - widest->lowest_bytes)
      widest = &walk;
  }
  return widest;
}

}  // namespace

void check_coverage(LaunchContext& launch) {
  const Engine& engine = launch.step.engine;
  for (const BufferUse& use : launch.record.buffers) {
    const Buffer& buffer = engine.memory()[use.buffer];
    if (!use.written || !is_one_array(buffer.kind)) continue;
    const bool complete = wrote_both_ends(engine, buffer);
    const std::vector<Walk>& walks = complete ? launch.surveyor.glance() : launch.surveyor.survey();
    const Walk* store = main_store(walks, buffer.id);
    if (store == nullptr) continue;
    BufferHistory& history = launch.step.run_state.buffers[buffer.id];
    Writer writer{launch.path_of(*store), launch.step.path, launch.step.index, store->lowest_bytes};
    if (!complete && !launch.is_library_call()) {
      const AccessEvidence access{launch, walks, *store, buffer};
      writer.gap = diagnose_gap(access);
      // A counter or a histogram is not meant to be covered.
      if (!history.shortfall && !writer.store.empty() && store->op == AccessOp::store &&
          !launch.mistake_in(store->target))
        note_shortfall(access, writer.gap, history);
    }
    history.writer = std::move(writer);
  }
}

void settle_shortfalls(const StepContext& step, const LaunchRecord& record) {
  for (const BufferUse& use : record.buffers) {
    const auto history = step.run_state.buffers.find(use.buffer);
    if (!use.written || history == step.run_state.buffers.end()) continue;
    std::optional<Shortfall>& shortfall = history->second.shortfall;
    if (shortfall && launch_wrote(step.engine, step.engine.memory()[use.buffer], shortfall->first_missed))
      shortfall.reset();
  }
}

void settle_shortfall(BufferHistory& history, const Layout& written) {
  if (history.shortfall && holds(written, history.shortfall->first_missed.offset_bytes))
    history.shortfall.reset();
}

void settle_shortfall_in_place(BufferHistory& history, ByteRange changed) {
  if (!history.shortfall) return;
  const ByteRange missed = history.shortfall->first_missed;
  if (changed.offset_bytes > history.shortfall->last_written_bytes &&
      changed.offset_bytes < missed.end_bytes() && changed.end_bytes() > missed.offset_bytes)
    history.shortfall.reset();
}

void excuse_shortfall(BufferHistory& history, const Layout& downloaded) {
  const std::optional<Shortfall>& shortfall = history.shortfall;
  if (shortfall && holds(downloaded, shortfall->first_written_bytes) &&
      holds(downloaded, shortfall->last_written_bytes) &&
      !holds(downloaded, shortfall->first_missed.offset_bytes) &&
      std::ranges::none_of(history.past_copies, [&](const PastCopy& transfer) {
        return !transfer.is_fill && holds(transfer.where, shortfall->first_missed.offset_bytes);
      }))
    history.shortfall.reset();
}

}  // namespace stridescope::analysis
