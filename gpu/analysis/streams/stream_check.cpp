#include "gpu/analysis/streams/stream_check.h"

#include <algorithm>
#include <utility>

#include "gpu/analysis/streams/stream_race_finding.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

constexpr size_t most_marked_ranges = 4096;

WorkKind kind_of(const StepContext& context, const Step& step) {
  if (const auto* copy = std::get_if<Copy>(&step.action)) {
    const bool is_pageable = context.buffer_at(copy->from.address & ~pinned_mark) == nullptr;
    return is_pageable && step.stream == legacy_stream ? WorkKind::staged_upload : WorkKind::copy;
  }
  if (std::holds_alternative<Fill>(step.action)) return WorkKind::fill;
  if (std::holds_alternative<Allocate>(step.action)) return WorkKind::allocation;
  return std::holds_alternative<Free>(step.action) ? WorkKind::free : WorkKind::launch;
}

Work describe_work(const StepContext& context, const Step& step, const LaunchRecord* record) {
  Work work{kind_of(context, step), step.stream, context.index, step.path};
  if (record == nullptr) return work;
  const KernelInfo& kernel = *record->kernel;
  const bool is_volatile = std::ranges::any_of(record->sites, [&](const SiteCounts& counts) {
    return counts.space == Space::global && kernel.site(counts.site).ordering == Ordering::is_volatile;
  });
  work.kernel = kernel.defined_at.line == 0 ? "a library's kernel" : kernel.display_name;
  work.signals = kernel.defined_at.line != 0 && (is_volatile || kernel.fences_device);
  work.signals_host = is_volatile || kernel.reaches_system;
  return work;
}

bool clash(AccessOp a, AccessOp b) { return a != b || a == AccessOp::store; }

std::vector<ByteRange> joined_in_order(std::vector<ByteRange> ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::offset_bytes);
  std::vector<ByteRange> joined;
  for (const ByteRange& range : ranges) {
    if (joined.empty() || joined.back().end_bytes() < range.offset_bytes) joined.push_back(range);
    joined.back().size_bytes =
        std::max(joined.back().size_bytes, range.end_bytes() - joined.back().offset_bytes);
  }
  return joined;
}

// The first work in `busy` that the stream has not waited for and that meets the footprint, and where it
// does.
std::pair<SharedWork, std::vector<ByteRange>> first_unordered(const BusyRanges& busy,
                                                              const StepFootprint& footprint, StreamId stream,
                                                              const StreamClocks& clocks) {
  SharedWork earlier;
  std::vector<ByteRange> bytes;
  for (const ByteRange& range : footprint.ranges) {
    busy.for_each_in(range, [&](const BusyRanges::Overlap& overlap) {
      if (clocks.is_done(overlap.work->stream, overlap.work->step, stream)) return;
      if (!earlier) earlier = overlap.work;
      if (overlap.work == earlier && bytes.size() < most_marked_ranges) bytes.push_back(overlap.bytes);
    });
  }
  return {earlier, bytes};
}

}  // namespace

StepStatus StreamCheck::admit(const Order& order, StreamId stream) {
  if (order.kind == OrderKind::query_stream && !clocks_.answer_for_stream(stream))
    return StepStatus::not_ready;
  if (order.kind == OrderKind::query_event && !clocks_.answer_for_event(order.event))
    return StepStatus::not_ready;
  return StepStatus::done;
}

void StreamCheck::take(const StepContext& context, const Step& step, const LaunchRecord* record) {
  last_awaited_.reset();
  if (const auto* order = std::get_if<Order>(&step.action)) {
    take_order(*order, step.stream, context.index);
  } else if (std::holds_alternative<HostAccess>(step.action)) {
    const Work host{host_code_in_ == no_stream ? WorkKind::host_code : WorkKind::callback, host_code_in_,
                    context.index, step.path};
    for (const StepFootprint& footprint : footprints_of(context, step, nullptr, true))
      compare(context, host, footprint);
  } else if (step.stream != no_stream) {
    take_work(context, step, record);
  }
  if (const auto* free = std::get_if<Free>(&step.action)) {
    const Buffer* buffer = context.buffer_at(free->address);
    if (buffer == nullptr) return;
    busy_.erase(buffer->id);
    changed_.erase(buffer->id);
  }
}

void StreamCheck::take_order(const Order& order, StreamId stream, size_t step) {
  switch (order.kind) {
    case OrderKind::open_blocking:
    case OrderKind::open_non_blocking:
      if (order.is_implied) {
        clocks_.open_branch(stream, order.event, order.name);
      } else {
        clocks_.open(stream, order.kind == OrderKind::open_blocking, order.name);
      }
      break;
    case OrderKind::record_event: clocks_.record(order.event, stream, step); break;
    case OrderKind::stream_waits:
      clocks_.submit(stream, step);
      last_awaited_ = clocks_.wait_for_event(stream, order.event);
      break;
    case OrderKind::query_stream:
    case OrderKind::host_waits_for_stream: forget_done(clocks_.wait_for_stream(stream)); break;
    case OrderKind::query_event:
    case OrderKind::host_waits_for_event: forget_done(clocks_.wait_for_event(no_stream, order.event)); break;
    case OrderKind::host_waits_for_all: forget_done(clocks_.wait_for_all()); break;
    case OrderKind::enter_callback:
      clocks_.submit(stream, step);
      view_from(stream);
      break;
    case OrderKind::leave_callback: view_from(no_stream); break;
  }
}

void StreamCheck::take_work(const StepContext& context, const Step& step, const LaunchRecord* record) {
  clocks_.submit(step.stream, context.index);
  Work work = describe_work(context, step, record);
  for (const StepFootprint& footprint : footprints_of(context, step, record, clocks_.has_several_streams())) {
    work.is_exact = footprint.is_exact;
    compare(context, work, footprint);
    if (step.host_waits) continue;
    const Buffer& buffer = context.engine.memory()[footprint.buffer];
    BusyBuffer& busy = busy_[buffer.id];
    busy.is_shared_with_host = is_shared_with_host(buffer.kind);
    const auto shared = std::make_shared<const Work>(work);
    BusyRanges& ranges = busy.ranges[{step.stream, footprint.op}];
    for (const ByteRange& range : footprint.ranges) ranges.assign(range, shared);
    if (!busy.is_shared_with_host) continue;
    changed_.insert(buffer.id);
    if (work.signals_host || !work.is_exact) {
      context.leave_unchecked(
          {innermost(step.path), "what the host does with " + buffer.name + " while this step runs",
           work.is_exact ? "the kernel can signal to the host, by volatile accesses or at system scope"
                         : "it touches too many separate pieces to keep"});
    }
  }
  if (step.host_waits) forget_done(clocks_.wait_for_stream(step.stream));
}

void StreamCheck::compare(const StepContext& context, const Work& work,
                          const StepFootprint& footprint) const {
  const auto busy = busy_.find(footprint.buffer);
  if (busy == busy_.end()) return;
  const Buffer& buffer = context.engine.memory()[footprint.buffer];
  for (const auto& [key, ranges] : busy->second.ranges) {
    const auto [stream, op] = key;
    if (stream == work.stream || !clash(op, footprint.op)) continue;
    const auto [earlier, bytes] = first_unordered(ranges, footprint, work.stream, clocks_);
    if (!earlier || (earlier->signals_host && work.kind >= WorkKind::host_code)) continue;
    const bool is_exact = earlier->is_exact && work.is_exact;
    if (is_exact && !(earlier->signals && work.signals)) {
      context.run_state.note_mistake_in(
          buffer.id,
          context.raise(stream_race_finding({*earlier, op}, {work, footprint.op}, buffer, bytes, clocks_)));
      continue;
    }
    context.leave_unchecked(
        {innermost(work.path),
         "whether this step races for " + buffer.name + " with that of " + line_text(earlier->path),
         is_exact ? "no wait orders them, but both kernels have fences or volatile accesses, which may"
                  : "no wait orders them, but which bytes they touched was not kept"});
  }
}

void StreamCheck::forget_done(std::optional<size_t> awaited) {
  last_awaited_ = awaited;
  if (!awaited) return;
  const auto is_done = [&](const Work& work) { return clocks_.is_done(work.stream, work.step, no_stream); };
  for (auto& [id, busy] : busy_) {
    for (auto& [key, ranges] : busy.ranges) {
      if (ranges.drop_if(is_done) && busy.is_shared_with_host) changed_.insert(id);
    }
    std::erase_if(busy.ranges, [](const auto& entry) { return entry.second.empty(); });
  }
  std::erase_if(busy_, [](const auto& entry) { return entry.second.ranges.empty(); });
}

void StreamCheck::view_from(StreamId viewer) {
  host_code_in_ = viewer;
  for (const auto& [id, busy] : busy_) {
    if (busy.is_shared_with_host) changed_.insert(id);
  }
}

std::vector<BusyBytes> StreamCheck::take_busy_bytes() {
  std::vector<BusyBytes> all;
  for (const BufferId id : std::exchange(changed_, {})) {
    BusyBytes& bytes = all.emplace_back(BusyBytes{id});
    const auto busy = busy_.find(id);
    if (busy == busy_.end()) continue;
    for (const auto& [key, ranges] : busy->second.ranges) {
      std::vector<ByteRange>& list = key.second == AccessOp::load ? bytes.read : bytes.written;
      ranges.for_each_in({0, INT64_MAX}, [&](const BusyRanges::Overlap& piece) {
        const Work& work = *piece.work;
        if (work.is_exact && !work.signals_host && !clocks_.is_done(work.stream, work.step, host_code_in_))
          list.push_back(piece.bytes);
      });
    }
    bytes.read = joined_in_order(std::move(bytes.read));
    bytes.written = joined_in_order(std::move(bytes.written));
  }
  return all;
}

}  // namespace stridescope::analysis
