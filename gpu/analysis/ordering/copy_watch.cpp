#include "gpu/analysis/ordering/copy_watch.h"

#include <algorithm>

#include "gpu/analysis/ordering/footprint.h"

namespace stridescope::analysis {

CopyWatch::CopyWatch(const LaunchRecord& record, const HappensBefore& order, EarlyUses& found)
    : kernel_(*record.kernel), block_threads_(record.shape.block_threads()), order_(order), found_(found) {
  for (const BufferUse& use : record.buffers) {
    if (use.loaded && use.written) read_and_written_.insert(use.buffer);
  }
}

CopyWatch::Block& CopyWatch::block_at(int64_t number) {
  Block& block = blocks_[number];
  block.groups.resize(static_cast<size_t>(block_threads_));
  block.shared.resize(kernel_.shared_arrays.size());
  return block;
}

CopyWatch::PendingWord* CopyWatch::word_of(Block& block, Target target, int64_t word, bool adds) {
  if (target.is_buffer()) {
    auto& words = block.global[target.index];
    return adds || words.contains(word) ? &words[word] : nullptr;
  }
  std::vector<PendingWord>& words = block.shared[static_cast<size_t>(target.index)];
  if (adds && word >= std::ssize(words)) words.resize(static_cast<size_t>(round_up(word + 1, page_words)));
  return word < std::ssize(words) ? &words[static_cast<size_t>(word)] : nullptr;
}

CopyWatch::Batch* CopyWatch::batch_for(Block& block, const Access& access) {
  const Site& site = kernel_.site(access.site);
  const bool reads = site.op == AccessOp::load;
  const Queue outgoing = reads ? bulk_sources : bulk_targets;
  const Queue bulk = reads == access.target.is_buffer() ? bulk_loads : outgoing;
  Groups& groups = block.groups[static_cast<size_t>(order_.number_of(access.thread))]
                               [site.kind == SiteKind::bulk_copy ? bulk : thread_copies];
  if (groups.filling == nullptr)
    groups.uncommitted.push_back(groups.filling = &block.batches.emplace_back(Batch{access.thread}));
  return groups.filling;
}

bool CopyWatch::is_done_for(const Batch& batch, ThreadId thread) const {
  if (batch.awaited != 0 && order_.precedes({batch.issuer, batch.awaited}, thread)) return true;
  if (batch.barrier == nullptr || batch.barrier->waits.empty()) return false;
  if (batch.barrier->phases_seen[static_cast<size_t>(order_.number_of(thread))] > batch.phase) return true;
  const auto& waits = batch.barrier->waits;
  return std::any_of(std::ranges::upper_bound(waits, batch.phase, {}, &Mbarrier::Wait::phases), waits.end(),
                     [&](const Mbarrier::Wait& other) { return order_.precedes(other.stamp, thread); });
}

bool CopyWatch::comes_early(const PendingWord& pending, const Access& access) {
  const Site& site = kernel_.site(access.site);
  const Site& copy = kernel_.site(pending.site);
  const Batch& batch = *pending.batch;
  if (site.op == AccessOp::load && copy.op == AccessOp::load) return false;
  // Copies that bring the same bytes, or only add, may land in any order.
  if (site.is_asynchronous() && site.op == copy.op &&
      (site.op == AccessOp::atomic || access.before == access.after))
    return false;
  if (is_done_for(batch, access.thread)) return false;
  // With the wait in place and no barrier at all, it is a race like any other.
  if (batch.awaited != 0 && !order_.precedes({batch.issuer, pending.issued}, access.thread)) return false;
  CopyState state = batch.is_committed ? CopyState::committed : CopyState::uncommitted;
  if (batch.barrier != nullptr) state = CopyState::tied_to_barrier;
  if (batch.awaited != 0) state = CopyState::awaited_by_issuer;
  EarlyUse& use = found_[{pending.site, access.site, access.target.space, access.target.index}];
  // Which thread runs first decides whether the issuer has waited yet, so one that has tells the most.
  if (use.count == 0 || std::pair(state, -access.thread) > std::pair(use.state, -use.use.thread))
    use = {access.target, {pending.site, batch.issuer}, {access.site, access.thread},
           state,         access.offset_bytes,          use.count};
  ++use.count;
  return true;
}

void CopyWatch::observe(int64_t block_number, const Access& access) {
  const Target target = access.target;
  if (target.space != Space::shared && !(target.is_buffer() && read_and_written_.contains(target.index)))
    return;
  const Site& site = kernel_.site(access.site);
  Block& block = block_at(block_number);
  const Batch* own = site.is_asynchronous() ? batch_for(block, access) : nullptr;
  bool is_counted = false;
  for (int64_t word = access.offset_bytes / shadow_word_bytes;
       word * shadow_word_bytes < access.offset_bytes + site.size_bytes; ++word) {
    PendingWord* pending = word_of(block, target, word, own != nullptr);
    if (pending == nullptr) return;
    if (pending->batch != nullptr && !is_counted) is_counted = comes_early(*pending, access);
    if (own != nullptr) *pending = {own, access.site, order_.now()};
  }
}

void CopyWatch::commit(Groups& groups) {
  for (Batch* batch : groups.uncommitted) batch->is_committed = true;
  groups.committed.push_back(std::exchange(groups.uncommitted, {}));
  groups.filling = nullptr;
}

void CopyWatch::wait(Groups& groups, uint64_t groups_left) const {
  for (; groups.committed.size() > groups_left; groups.committed.pop_front()) {
    for (Batch* batch : groups.committed.front()) batch->awaited = order_.now();
  }
}

void CopyWatch::tie(Groups& groups, const Mbarrier& barrier) {
  const auto tie_all = [&](const std::vector<Batch*>& batches) {
    for (auto batch = batches.rbegin(); batch != batches.rend() && (*batch)->barrier == nullptr; ++batch) {
      (*batch)->barrier = &barrier;
      (*batch)->phase = barrier.phases;
    }
  };
  tie_all(groups.uncommitted);
  std::ranges::for_each(groups.committed, tie_all);
  groups.filling = nullptr;
}

void CopyWatch::take(const WarpPlace& place, CopyEvent event, std::span<const uint64_t, warp_lanes> values) {
  Block& block = block_at(place.block);
  for_each_lane(place.lanes, [&](int lane) {
    const int number = place.warp * warp_lanes + lane;
    auto& groups = block.groups[static_cast<size_t>(number)];
    const uint64_t value = values[static_cast<size_t>(lane)];
    switch (event) {
      case CopyEvent::commit: commit(groups[thread_copies]); break;
      case CopyEvent::wait: wait(groups[thread_copies], value); break;
      case CopyEvent::bulk_commit:
        commit(groups[bulk_sources]);
        commit(groups[bulk_targets]);
        break;
      case CopyEvent::bulk_wait: wait(groups[bulk_targets], value); [[fallthrough]];
      case CopyEvent::bulk_wait_for_reads: wait(groups[bulk_sources], value); break;
      case CopyEvent::tie: tie(groups[thread_copies], block.barriers[value]); break;
      case CopyEvent::bulk_tie: tie(groups[bulk_loads], block.barriers[value]); break;
      case CopyEvent::phase_ends: ++block.barriers[value].phases; break;
      case CopyEvent::phase_seen: {
        Mbarrier& barrier = block.barriers[value];
        barrier.phases_seen.resize(static_cast<size_t>(block_threads_));
        if (std::exchange(barrier.phases_seen[static_cast<size_t>(number)], barrier.phases) < barrier.phases)
          barrier.waits.push_back({barrier.phases, {place.block * block_threads_ + number, order_.now()}});
      }
    }
  });
}

}  // namespace stridescope::analysis
