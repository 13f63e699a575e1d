#include "gpu/debugger/queries/traces.h"

#include <algorithm>
#include <set>

#include "gpu/debugger/queries/request_visitor.h"
#include "gpu/engine/access_rules.h"

namespace stridescope {
namespace {

template <class Wanted>
Trace collect_trace(const LaunchInEngine& launch, const BlockSelection& blocks, size_t most,
                    const Wanted& wanted) {
  Trace trace;
  visit_requests(launch, blocks, [&](const WarpPlace& place, const LaneAccesses& accesses) {
    for_each_lane(place.lanes, [&](int lane) {
      const Access& access = lane_of(accesses, lane);
      if (!wanted(access)) return;
      trace.cut_short = trace.accesses.size() == most;
      if (!trace.cut_short) trace.accesses.push_back(describe_access(launch, access));
    });
    return !trace.cut_short;
  });
  trace.cut_short = trace.cut_short || launch.control.should_stop();
  return trace;
}

// The map names no thread for an access that was dropped.
bool dropped_access_may_touch(const LaunchRecord& record, BufferId buffer, ByteRange piece) {
  return std::ranges::any_of(record.faults, [&](const FaultRecord& fault) {
    const int size_bytes = record.kernel->site(fault.site).size_bytes;
    return fault.target.is_buffer() && fault.target.index == buffer && !is_carried_out(fault.fault) &&
           fault.lowest_offset_bytes < piece.end_bytes() &&
           fault.highest_offset_bytes + size_bytes > piece.offset_bytes;
  });
}

// Cells are asked for byte by byte, because merging them would hide that neighbours have different blocks.
BlockSelection blocks_touching(const LaunchInEngine& launch, BufferId buffer, ByteRange piece) {
  if (dropped_access_may_touch(launch.record, buffer, piece)) return std::nullopt;
  if (std::ranges::count(launch.record.buffers, buffer, &BufferUse::buffer) == 0)
    return std::vector<int64_t>{};
  const int64_t size_bytes = launch.engine.memory()[buffer].size_bytes;
  const int64_t start = std::clamp<int64_t>(piece.offset_bytes, 0, size_bytes);
  const int64_t end = std::clamp<int64_t>(piece.end_bytes(), start, size_bytes);
  if (start == end) return std::vector<int64_t>{};
  const TileRequest bytes{.buffer = buffer,
                          .view = Layout::flat({0, size_bytes}),
                          .first = {start, 0, 0},
                          .samples = {end - start, 1, 1}};
  std::set<int64_t> blocks;
  for (const Cell cell : launch.engine.tile(bytes).samples()) {
    if (cell.many_blocks()) return std::nullopt;
    if (cell.touched())
      blocks.insert(static_cast<int64_t>(cell.thread()) / launch.record.shape.block_threads());
  }
  return std::vector<int64_t>(blocks.begin(), blocks.end());
}

}  // namespace

std::string value_text(const TracedAccess& traced) {
  if (!is_carried_out(traced.access.fault)) return "";
  const auto text = [&](const AccessValue& value) {
    return format_element(
        traced.type, std::span(value).first(std::min(static_cast<size_t>(traced.size_bytes), value.size())));
  };
  if (traced.op == AccessOp::atomic) return text(traced.access.before) + " -> " + text(traced.access.after);
  return text(traced.op == AccessOp::load ? traced.access.before : traced.access.after);
}

TracedAccess describe_access(const LaunchInEngine& launch, const Access& access) {
  const Site& site = launch.record.kernel->site(access.site);
  TracedAccess traced{access,       launch.record.shape.place_of(access.thread),
                      site.op,      site.size_bytes,
                      site.path,    "",
                      {},           site.type(),
                      site.is_moved};
  if (access.target.is_buffer()) {
    const Buffer& buffer = launch.run.buffer(access.target.index);
    traced.target_name = buffer.name;
    if (const ElementType own = buffer.type.resized(site.size_bytes); own.kind != ScalarKind::opaque)
      traced.type = own;
    if (buffer.size_bytes > 0) traced.location = buffer.layout.locate(access.offset_bytes, site.size_bytes);
  } else if (access.target.index >= 0) {
    traced.target_name =
        access.target.space == Space::shared
            ? launch.record.kernel->shared_arrays.at(static_cast<size_t>(access.target.index)).name
            : "local memory";
    traced.location = Layout::dense(site.size_bytes, {1, 1, 1}).locate(access.offset_bytes);
    traced.location.region = Region::data;
  }
  if (access.fault == Fault::wild || access.fault == Fault::out_of_bounds)
    traced.location.region = Region::outside;
  return traced;
}

Trace trace_of_thread(const LaunchInEngine& launch, ThreadId thread, size_t most) {
  if (thread < 0 || thread >= launch.record.shape.thread_count()) return {};
  const std::vector<int64_t> block{thread / launch.record.shape.block_threads()};
  return collect_trace(launch, block, most, [&](const Access& access) {
    return access.thread == thread && (access.fault != Fault::none || !access.target.is_buffer() ||
                                       is_shown(launch.run.buffer(access.target.index)));
  });
}

Trace trace_of_bytes(const LaunchInEngine& launch, BufferId buffer, ByteRange piece, size_t most) {
  const BlockSelection blocks = blocks_touching(launch, buffer, piece);
  if (blocks && blocks->empty()) return {};
  return collect_trace(launch, blocks, most, [&](const Access& access) {
    return access.target.is_buffer() && access.target.index == buffer &&
           access.offset_bytes < piece.end_bytes() &&
           access.offset_bytes + launch.record.kernel->site(access.site).size_bytes > piece.offset_bytes;
  });
}

std::vector<ThreadState> states_of_threads(const LaunchInEngine& launch, const std::vector<int64_t>& blocks) {
  const int64_t block_threads = launch.record.shape.block_threads();
  std::vector<ThreadState> states(blocks.size() * static_cast<size_t>(block_threads), ThreadState::idle);
  if (blocks.empty()) return states;
  visit_accesses(launch, blocks, [&](const Access& access) {
    const int64_t first =
        (std::ranges::lower_bound(blocks, access.thread / block_threads) - blocks.begin()) * block_threads;
    ThreadState& state = states.at(static_cast<size_t>(first + access.thread % block_threads));
    if (access.target.space == Space::global) state = std::max(state, ThreadState::busy);
    if (access.fault != Fault::none) state = ThreadState::faulty;
  });
  return states;
}

}  // namespace stridescope
