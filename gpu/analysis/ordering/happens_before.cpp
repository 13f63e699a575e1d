#include "gpu/analysis/ordering/happens_before.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

namespace stridescope::analysis {
namespace {

auto channel_name(const FlagPlace& flag) {
  return std::tuple(flag.target.space, flag.target.index, flag.offset_bytes);
}

template <class Channels>
auto* find_channel(Channels& channels, const FlagPlace& flag) {
  const auto found = channels.find(channel_name(flag));
  return found != channels.end() ? &found->second : nullptr;
}

constexpr auto source_of = [](const auto& publication) {
  return std::pair(publication.group, publication.channel);
};

}  // namespace

void HappensBefore::enter_block(int64_t block) {
  if (block_ != nullptr && first_thread_ == block * block_threads_) return;
  first_thread_ = block * block_threads_;
  block_ = &blocks_[block];
  if (!block_->threads.empty()) return;
  block_->threads.assign(static_cast<size_t>(block_threads_), {std::make_shared<Knowledge>(), {}});
}

void HappensBefore::end_block() {
  blocks_.erase(first_thread_ / block_threads_);
  block_ = nullptr;
}

LaneMask HappensBefore::lanes_of(int warp) const {
  return all_lanes >> std::max(0, (warp + 1) * warp_lanes - block_threads_);
}

// The threads share all they know. `whole` stands for all of them, where they make up a block or a warp.
void HappensBefore::pool(int first_warp, const std::vector<LaneMask>& lanes_by_warp,
                         std::optional<ClockKey> whole) {
  const auto for_each_thread = [&](auto&& visit) {
    int first = first_warp * warp_lanes;
    for (const LaneMask lanes : lanes_by_warp) {
      for_each_lane(lanes, [&](int lane) { visit(first + lane, state_of(first + lane)); });
      first += warp_lanes;
    }
  };
  ++now_;
  const auto pooled = std::make_shared<Knowledge>();
  // A warp that fenced as one is known as one.
  for (int warp = first_warp; whole && warp < first_warp + std::ssize(lanes_by_warp); ++warp) {
    const auto threads = std::span(block_->threads)
                             .subspan(static_cast<size_t>(warp) * warp_lanes,
                                      static_cast<size_t>(std::popcount(lanes_of(warp))));
    const Horizon own = threads.front().own;
    if (own.block_fenced == 0 || std::ranges::count(threads, own, &Thread::own) != std::ssize(threads))
      continue;
    pooled->learn(warp_key(warp), {now_, own.block_fenced, own.device_fenced});
    for (Thread& thread : threads) thread.own = {};
  }
  const Knowledge* last = nullptr;
  for_each_thread([&](int number, Thread& thread) {
    if (thread.known.get() != last) pooled->learn(*thread.known);
    last = thread.known.get();
    if (whole && thread.own.block_fenced == 0) return;
    pooled->learn(thread_key(number), {now_, thread.own.block_fenced, thread.own.device_fenced});
    thread.own = {};
  });
  if (whole) pooled->learn(*whole, {now_});
  pooled->prune();
  for_each_thread([&](int, Thread& thread) { thread.known = pooled; });
}

void HappensBefore::barrier() {
  std::vector<LaneMask> lanes_by_warp;
  for (int warp = 0; warp * warp_lanes < block_threads_; ++warp) lanes_by_warp.push_back(lanes_of(warp));
  pool(0, lanes_by_warp, block_key);
  block_->last_barrier = now_;
}

void HappensBefore::warp_sync(int warp, LaneMask lanes) {
  pool(warp, {lanes}, lanes == lanes_of(warp) ? std::optional(warp_key(warp)) : std::nullopt);
}

void HappensBefore::fence(int warp, LaneMask lanes, Scope scope) {
  ++now_;
  has_fenced_ = true;
  if (scope == Scope::block) block_->fences_for_itself = true;
  SharedKnowledge before;
  std::shared_ptr<Knowledge> after;
  for_each_lane(lanes, [&](int lane) {
    Thread& thread = state_of(warp * warp_lanes + lane);
    if (thread.known != before) {
      before = thread.known;
      after = std::make_shared<Knowledge>(*before);
      after->fence(scope);
    }
    thread.known = after;
    thread.own = {now_, now_, scope == Scope::device ? now_ : thread.own.device_fenced};
  });
}

void HappensBefore::acquire(ThreadId thread, const FlagPlace& flag, Scope scope, bool firmly) {
  if (!has_fenced_) return;
  SharedKnowledge& known = state_of(number_of(thread)).known;
  const auto take = [&](const Channel* channel) {
    if (channel == nullptr ||
        (firmly ? known->firm_channels() : known->channels()).at(channel->id) >= channel->last_release)
      return;
    const auto grown = std::make_shared<Knowledge>(*known);
    grown->learn(channel->known);

    if (firmly) grown->make_firm();
    known = grown;
  };
  take(find_channel(block_->channels, flag));
  if (scope == Scope::device) take(find_channel(device_channels_, flag));
}

bool HappensBefore::release(ThreadId thread, const FlagPlace& flag, Scope scope) {
  if (!has_fenced_) return false;
  const int number = number_of(thread);
  const Thread& state = state_of(number);
  const auto can_pass_on = [&](Time Horizon::* reach) {
    return state.own.*reach != 0 || !state.known->channels().empty() ||
           std::ranges::any_of(state.known->entries(),
                               [&](const auto& entry) { return entry.horizon.*reach != 0; });
  };
  if (!can_pass_on(&Horizon::block_fenced)) return false;
  ++now_;
  const bool to_device =
      scope == Scope::device && flag.target.is_buffer() && can_pass_on(&Horizon::device_fenced);
  if (to_device) release_to_device(number, open_channel(device_channels_, flag));
  if (!to_device || block_->fences_for_itself || acquires_within_blocks_)
    release_to_block(number, open_channel(block_->channels, flag));
  return true;
}

HappensBefore::Channel& HappensBefore::open_channel(Channels& channels, const FlagPlace& flag) {
  Channel& channel = channels[channel_name(flag)];
  if (channel.last_release == 0) channel.id = next_channel_++;
  channel.last_release = now_;
  return channel;
}

void HappensBefore::release_to_block(int number, Channel& channel) {
  const Thread& thread = state_of(number);
  if (thread.own.block_fenced != 0) channel.known.learn(thread_key(number), thread.own);
  if (std::exchange(channel.last_given, thread.known) != thread.known)
    channel.known.learn(thread.known->fenced_part());
  channel.known.learn_of_channel(channel.id, now_);
}

void HappensBefore::release_to_device(int number, Channel& channel) {
  const Thread& thread = state_of(number);
  publish({thread_key(number), channel.id, thread.own.device_fenced, now_});
  if (std::exchange(channel.last_given, thread.known) != thread.known) {
    for (const auto& [key, horizon] : thread.known->entries())
      publish({key, channel.id, horizon.device_fenced, now_});
    channel.known.learn(thread.known->channels());
  }
  channel.known.learn_of_channel(channel.id, now_);
}

void HappensBefore::publish(const Publication& publication) {
  if (publication.covered == 0) return;
  constexpr size_t most_in_common_list = 8;
  auto& [common, further, lost_some] = publications_[first_thread_ / block_threads_];
  const size_t in_common =
      std::ranges::equal_range(common, publication.group, {}, &Publication::group).size();
  std::vector<Publication>& list = in_common < most_in_common_list ? common : further[publication.group];
  const auto end = std::ranges::upper_bound(list, source_of(publication), {}, source_of);
  if (end != list.begin() && source_of(end[-1]) == source_of(publication) &&
      end[-1].covered >= publication.covered)
    return;
  lost_some |= forgets_releases();
  if (lost_some) return;
  list.insert(end, publication);
  --publications_left_;
}

bool HappensBefore::was_published(const std::vector<Publication>& list, ClockKey group, Time time,
                                  const ChannelClock& known) {
  const auto own = std::ranges::equal_range(list, group, {}, &Publication::group);
  // Flags that are each set once have their channels in the order of time, so a search mostly finds the one.
  auto guess = own.begin();
  for (auto beyond = own.end(); guess != beyond;) {
    const auto middle = guess + (beyond - guess) / 2;
    if (middle->covered > time) {
      beyond = middle;
    } else {
      guess = middle + 1;
    }
  }
  if (guess != own.end() && guess->released <= known.at(guess->channel)) return true;
  auto first = own.begin();
  while (first != list.end() && first->group == group) {
    const auto end = std::ranges::upper_bound(first, list.end(), source_of(*first), {}, source_of);
    const auto earliest = std::ranges::upper_bound(first, end, time, {}, &Publication::covered);
    if (earliest != end && earliest->released <= known.at(earliest->channel)) return true;
    first = end;
  }
  return false;
}

bool HappensBefore::precedes(Stamp earlier, ThreadId thread) const {
  if (earlier.thread == thread) return true;
  const Knowledge& known = *state_of(number_of(thread)).known;

  if (in_block(earlier.thread) && known.seen_of_thread(number_of(earlier.thread)) > earlier.time) return true;
  return came_through(earlier, known.channels());
}

bool HappensBefore::firmly_precedes(Stamp earlier, ThreadId thread) const {
  return came_through(earlier, state_of(number_of(thread)).known->firm_channels());
}

bool HappensBefore::came_through(Stamp earlier, const ChannelClock& known) const {
  if (known.empty()) return false;
  const auto found = publications_.find(earlier.thread / block_threads_);
  if (found == publications_.end()) return false;
  const Publications& all = found->second;
  const auto number = static_cast<int>(earlier.thread % block_threads_);
  return all.lost_some ||
         std::ranges::any_of(std::array{warp_key(number / warp_lanes), block_key, thread_key(number)},
                             [&](ClockKey group) {
                               const auto further = all.further.find(group);
                               return was_published(all.list, group, earlier.time, known) ||
                                      (further != all.further.end() &&
                                       was_published(further->second, group, earlier.time, known));
                             });
}

bool HappensBefore::has_acquired(ThreadId thread, const FlagPlace& flag, Time released) const {
  const Knowledge& known = *state_of(number_of(thread)).known;
  const auto has_seen = [&](const Channel* channel) {
    return channel != nullptr && known.channels().at(channel->id) > released;
  };
  return has_seen(find_channel(device_channels_, flag)) || has_seen(find_channel(block_->channels, flag));
}

}  // namespace stridescope::analysis
