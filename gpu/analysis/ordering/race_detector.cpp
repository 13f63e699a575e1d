#include "gpu/analysis/ordering/race_detector.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "gpu/engine/access_rules.h"

namespace stridescope::analysis {
namespace {

// Of the unordered accesses that one site makes to a word, the two furthest apart stand for all, since
// barriers and __syncwarp order neighbours together. Where any set of threads can be ordered, the rest form a
// crowd.
constexpr int kept_in_list = 2;
// Looking through crowds may take this many times as long as the rerun's own accesses.
constexpr int64_t crowd_visits_an_access = 16;
constexpr int64_t free_crowd_visits = int64_t{1} << 26;

// With the slack in their lists, releases then take half as much again as the packed pages.
constexpr size_t bytes_a_publication = 64;

constexpr int same_warp = 0;
constexpr int same_block = 1;
constexpr int other_block = 2;

bool is_atomic(const Site& site) { return site.op == AccessOp::atomic || site.ordering >= Ordering::relaxed; }
bool is_volatile(const Site& site) { return site.ordering == Ordering::is_volatile; }
bool fences_first(const Site& site) {
  return site.ordering == Ordering::release || site.ordering == Ordering::acquire_release;
}
bool fences_after(const Site& site) {
  return site.ordering == Ordering::acquire || site.ordering == Ordering::acquire_release;
}

bool may_release(const Site& site) {
  return site.op != AccessOp::load && (is_atomic(site) || is_volatile(site));
}

bool may_acquire(const Site& site) {
  // Arriving at a barrier, or finding that its phase goes on, tells a thread nothing.
  if (site.kind == SiteKind::mbarrier || site.kind == SiteKind::own) return fences_after(site);
  return site.op == AccessOp::atomic ? site.result_used
                                     : site.op == AccessOp::load && (is_atomic(site) || site.polls);
}

uint32_t bits_of_bytes(uint32_t bytes) { return ((bytes * 0x204081U) & 0x01010101U) * 0xffU; }

void mark_bytes(Race& race, int64_t word, uint64_t bytes) {
  if (!race.target.is_buffer() || race.bytes.size() >= Race::max_chunks) return;
  const int64_t offset_bytes = word * shadow_word_bytes;
  race.bytes[offset_bytes / Race::chunk_bytes] |= bytes << (offset_bytes % Race::chunk_bytes);
}

}  // namespace

bool RaceEvidence::has_error_in(BufferId buffer) const {
  return std::ranges::any_of(races, [&](const auto& entry) {
    const Race& race = entry.second;
    return race.harm == Harm::real && race.target.is_buffer() && race.target.index == buffer;
  });
}

bool RaceEvidence::has_shared_error() const {
  return std::ranges::any_of(races, [](const auto& entry) {
    return entry.second.harm == Harm::real && entry.second.target.space == Space::shared;
  });
}

RaceDetector::RaceDetector(const LaunchRecord& record, Suspects& suspects, const OrderingEffort& effort,
                           RaceEvidence& evidence)
    : kernel_(*record.kernel),
      block_threads_(record.shape.block_threads()),
      acquires_(std::ranges::any_of(kernel_.sites, may_acquire)),
      crowd_visits_left_(free_crowd_visits + crowd_visits_an_access * access_count(record)),
      evidence_(evidence),
      order_(record.shape,
             std::ranges::any_of(
                 kernel_.sites,
                 [](const Site& site) { return may_acquire(site) && site.scope == Scope::block; }),
             effort.packed_bytes / bytes_a_publication),
      // Shared memory is judged in the first rerun alone.
      copies_(suspects.shared && copies_asynchronously(record)
                  ? std::optional<CopyWatch>(std::in_place, record, order_, evidence.early_uses)
                  : std::nullopt),
      shadow_(suspects, effort),
      updates_(kernel_, evidence.updating_sites) {}

HappensBefore& RaceDetector::order_in(int64_t block) {
  order_.enter_block(block);
  return order_;
}

void RaceDetector::end_block(int64_t block) {
  order_in(block).end_block();
  shadow_.end_block(block, block_threads_);
  updates_.end_block(block);
  if (copies_) copies_->end_block(block);
}

void RaceDetector::take(const WarpPlace& place, CopyEvent event,
                        std::span<const uint64_t, warp_lanes> values) {
  order_.enter_block(place.block);
  if (copies_) copies_->take(place, event, values);
}

void RaceDetector::observe(const WarpPlace& place, const WarpAccesses& accesses) {
  const Access& first = accesses[static_cast<size_t>(std::countr_zero(place.lanes))];
  const Site& site = site_of(first.site);
  const bool acquires = may_acquire(site);
  const bool releases = acquires_ && may_release(site);
  order_.enter_block(place.block);
  if (releases && fences_first(site)) order_.fence(place.warp, place.lanes, site.scope);
  Target target = first.target;
  bool watched = shadow_.watches(target);
  if (watched) updates_.observe(place, accesses);
  for_each_lane(place.lanes, [&](int lane) {
    const Access& access = accesses[static_cast<size_t>(lane)];
    if (!is_carried_out(access.fault)) return;
    if (copies_) copies_->observe(place.block, access);
    if (access.target != target) watched = shadow_.watches(target = access.target);
    const FlagPlace flag{access.target, access.offset_bytes};
    if (acquires) order_.acquire(access.thread, flag, site.scope, fences_after(site));
    const Time time = order_.now();
    // A volatile store that raised no suspicion was read by no other thread, or only after a barrier.
    const bool released =
        releases && (watched || is_atomic(site)) && order_.release(access.thread, flag, site.scope);
    if (released && order_.forgets_releases()) evidence_.forgotten_sites.insert(access.site);
    evidence_.met_finer_order |= released;
    if (acquires) signals_.receive(place.block, flag);
    if (!watched) return;
    evidence_.watched_sites[static_cast<size_t>(access.site)] = true;
    check(place.block, access,
          {.thread = access.thread, .time = time, .site = access.site, .released = released});
  });
  if (releases && first.target.is_buffer()) {
    signals_.signal(place.block, {first.target, first.offset_bytes}, !site.result_used);
  } else if (watched && site.op == AccessOp::store && first.target.is_buffer()) {
    signals_.write(place.block);
  }
}

void RaceDetector::check(int64_t block, const Access& access, Footprint footprint) {
  const int size_bytes = site_of(access.site).size_bytes;
  const auto first_byte = static_cast<int>(access.offset_bytes % shadow_word_bytes);
  footprint.bytes = static_cast<uint8_t>(((1U << std::min(size_bytes, 4)) - 1) << first_byte);
  counted_.clear();
  for (int done_bytes = 0; done_bytes < size_bytes; done_bytes += shadow_word_bytes) {
    const int64_t word = (access.offset_bytes + done_bytes) / shadow_word_bytes;
    Footprint** list = shadow_.list_of(block, access.target, word);
    if (list == nullptr) {
      if (shadow_.postpones(access)) evidence_.postponed_sites[static_cast<size_t>(access.site)] = true;
      return;
    }
    if (site_of(access.site).op == AccessOp::store) {
      std::memcpy(&footprint.value, &access.after[static_cast<size_t>(done_bytes) % access.after.size()],
                  sizeof footprint.value);
      footprint.value <<= 8 * first_byte;
    }
    check_word(list, access, footprint, word);
  }
  evidence_.judged_sites[static_cast<size_t>(access.site)] = true;
}

void RaceDetector::check_word(Footprint** list, const Access& access, const Footprint& footprint,
                              int64_t word) {
  int kept = 0;
  Footprint* nearest = nullptr;
  Footprint* own_crowd = nullptr;
  // No other block sees shared memory, so a barrier settles all that came before it.
  const Time settled = access.target.space == Space::shared ? order_.last_barrier() : 0;
  for (Footprint** link = list; *link != nullptr;) {
    Footprint& earlier = **link;
    if (earlier.time < settled) {
      shadow_.remove(link);
      continue;
    }
    const bool is_alike = earlier.site == footprint.site && earlier.bytes == footprint.bytes;
    if (earlier.is_crowd) {
      if (is_alike) {
        own_crowd = &earlier;
      } else {
        check_crowd(earlier, access, footprint, word);
      }
      link = &earlier.next;
      continue;
    }
    const bool is_ordered = conflict(earlier, footprint) ? meet(earlier, footprint, access, word)
                                                         : is_alike && ordered(earlier, access);
    if (is_alike && is_ordered) {
      shadow_.remove(link);  // Whatever would race with it races with the new one too.
      continue;
    }
    if (is_alike) {
      ++kept;
      if (nearest == nullptr ||
          distance(earlier.thread, access.thread) < distance(nearest->thread, access.thread))
        nearest = &earlier;
    }
    link = &earlier.next;
  }
  if (kept < kept_in_list) {
    shadow_.push(list, footprint);
    return;
  }
  const Footprint displaced = std::exchange(*nearest, footprint);
  nearest->next = displaced.next;
  if (kernel_.orders_finely) shadow_.join_crowd(list, own_crowd, displaced);
}

void RaceDetector::check_crowd(const Footprint& marker, const Access& access, const Footprint& footprint,
                               int64_t word) {
  // The crowd is taken for one of another block, which has released nothing: none of it conflicts more
  // readily.
  if (!conflict({.thread = -1, .site = marker.site, .bytes = marker.bytes}, footprint)) return;
  if (evidence_.races.contains(
          {marker.site, footprint.site, access.target.space, access.target.index, Harm::real}))
    return;
  Crowd& crowd = shadow_.crowd_of(marker);
  crowd_visits_left_ -= std::ssize(crowd.members);
  if (crowd.lost_some || crowd_visits_left_ < 0) evidence_.forgotten_sites.insert(marker.site);
  if (crowd_visits_left_ < 0) return;
  // Whatever would race with a member that a plain store follows, races with that store too.
  const Site& site = site_of(footprint.site);
  const bool stands_for_them =
      site.op == AccessOp::store && site.ordering == Ordering::weak && (marker.bytes & ~footprint.bytes) == 0;
  const auto settled = std::ranges::remove_if(crowd.members, [&](const Footprint& member) {
    return conflict(member, footprint) && meet(member, footprint, access, word) && stands_for_them;
  });
  shadow_.leave_crowd(crowd, settled.size());
}

bool RaceDetector::meet(const Footprint& earlier, const Footprint& later, const Access& access,
                        int64_t word) {
  if (!ordered(earlier, access)) {
    record(earlier, later, access.target, word, harm_of(earlier, later));
    return false;
  }
  // A block's threads share their cache, and a volatile load or an atomic goes past it.
  const Site& site = site_of(later.site);
  const bool may_be_stale = site.op == AccessOp::load && site.ordering == Ordering::weak &&
                            !earlier.released && !order_.in_block(earlier.thread);
  if (may_be_stale && !order_.firmly_precedes({earlier.thread, earlier.time}, later.thread))
    record(earlier, later, access.target, word, Harm::unfenced_read);
  return true;
}

Harm RaceDetector::harm_of(const Footprint& earlier, const Footprint& later) const {
  const Site& a = site_of(earlier.site);
  const Site& b = site_of(later.site);
  const uint32_t bytes = earlier.bytes & later.bytes;
  if (a.op == AccessOp::store && b.op == AccessOp::store &&
      ((earlier.value ^ later.value) & bits_of_bytes(bytes)) == 0)
    return Harm::same_value;
  if (distance(earlier.thread, later.thread) == same_warp && is_volatile(a) && is_volatile(b))
    return Harm::volatile_in_warp;
  if (a.polls || b.polls) return Harm::polled_word;
  return (a.only_tests && b.settles) || (b.only_tests && a.settles) ? Harm::tested_first : Harm::real;
}

bool RaceDetector::conflict(const Footprint& earlier, const Footprint& later) const {
  const Site& a = site_of(earlier.site);
  const Site& b = site_of(later.site);
  if ((earlier.bytes & later.bytes) == 0 || (a.op == AccessOp::load && b.op == AccessOp::load)) return false;
  // A volatile flag that is set after a fence and polled does an atomic's job.
  const bool a_is_flag = is_atomic(a) || a.polls;
  const bool b_is_flag = is_atomic(b) || b.polls;
  const bool both_atomic = (a_is_flag && (b_is_flag || later.released)) || (b_is_flag && earlier.released);
  const bool in_scope =
      (a.scope == Scope::device && b.scope == Scope::device) || order_.in_block(earlier.thread);
  return !both_atomic || !in_scope;
}

bool RaceDetector::ordered(const Footprint& earlier, const Access& access) const {
  if (order_.precedes({earlier.thread, earlier.time}, access.thread)) return true;
  return earlier.released &&
         order_.has_acquired(access.thread, {access.target, access.offset_bytes}, earlier.time);
}

int RaceDetector::distance(ThreadId other, ThreadId thread) const {
  if (!order_.in_block(other)) return other_block;
  return order_.number_of(other) / warp_lanes == order_.number_of(thread) / warp_lanes ? same_warp
                                                                                       : same_block;
}

void RaceDetector::record(const Footprint& earlier, const Footprint& later, Target target, int64_t word,
                          Harm harm) {
  const uint32_t bytes = earlier.bytes & later.bytes;
  const int apart = distance(earlier.thread, later.thread);
  Race& race = evidence_.races[{earlier.site, later.site, target.space, target.index, harm}];
  if (race.count == 0 ||
      std::minmax(earlier.thread, later.thread) < std::minmax(race.earlier.thread, race.later.thread)) {
    race.target = target;
    race.harm = harm;
    race.earlier = {earlier.site, earlier.thread};
    race.later = {later.site, later.thread};
    race.offset_bytes = word * shadow_word_bytes + std::countr_zero(bytes);
  }
  race.across_blocks = race.across_blocks || apart == other_block;
  race.follows_signal = race.follows_signal ||
                        (apart == other_block && !kernel_.site(later.site).polls &&
                         signals_.hands_over(earlier.thread / block_threads_, later.thread / block_threads_,
                                             site_of(later.site).op == AccessOp::load &&
                                                 !evidence_.updating_sites[static_cast<size_t>(later.site)]));
  race.across_warps = race.across_warps || apart != same_warp;
  mark_bytes(race, word, bytes);
  if (std::ranges::find(counted_, &race) != counted_.end()) return;
  counted_.push_back(&race);
  ++race.count;
}

}  // namespace stridescope::analysis
