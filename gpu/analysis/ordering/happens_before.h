// Which accesses of a launch are ordered, by barriers, __syncwarp, and fences with atomics.
#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "gpu/analysis/ordering/knowledge.h"
#include "gpu/model/observer.h"

namespace stridescope::analysis {

// Who made an access, and when.
struct Stamp {
  ThreadId thread = 0;
  Time time = 0;
};

// Where an atomic or a polled flag lies.
struct FlagPlace {
  Target target;
  int64_t offset_bytes = 0;
};

// The writer's fence suffices: any atomic read of a place acquires all that was ever released there. Calls
// concern the block last entered.
class HappensBefore {
 public:
  // `acquires_within_blocks`: the kernel has an atomic of block scope, which sees only its block's channels.
  HappensBefore(const LaunchShape& shape, bool acquires_within_blocks, size_t publication_limit)
      : block_threads_(static_cast<int>(shape.block_threads())),
        acquires_within_blocks_(acquires_within_blocks),
        publications_left_(publication_limit) {}

  void enter_block(int64_t block);
  void end_block();

  // As on hardware, threads that have returned count as having arrived.
  void barrier();
  void warp_sync(int warp, LaneMask lanes);
  void fence(int warp, LaneMask lanes, Scope scope);
  // `firmly`: the access is a fence too, as an acquiring load is.
  void acquire(ThreadId thread, const FlagPlace& flag, Scope scope, bool firmly);
  // False if the thread has nothing fenced to pass on.
  bool release(ThreadId thread, const FlagPlace& flag, Scope scope);

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] Time last_barrier() const { return block_->last_barrier; }
  [[nodiscard]] bool in_block(ThreadId thread) const {
    return thread >= first_thread_ && thread < first_thread_ + block_threads_;
  }
  [[nodiscard]] int number_of(ThreadId thread) const { return static_cast<int>(thread - first_thread_); }
  // Past the limit, a block that releases counts as ordered before any thread that has acquired.
  [[nodiscard]] bool forgets_releases() const { return publications_left_ == 0; }
  [[nodiscard]] bool has_fenced() const { return has_fenced_; }
  // Whether an earlier access is ordered before what the thread does now.
  [[nodiscard]] bool precedes(Stamp earlier, ThreadId thread) const;
  // For one of another block that does precede: whether a fence on this side has made sure of it.
  [[nodiscard]] bool firmly_precedes(Stamp earlier, ThreadId thread) const;
  // As precedes(), for the releasing access itself, which no fence covers.
  [[nodiscard]] bool has_acquired(ThreadId thread, const FlagPlace& flag, Time released) const;

 private:
  // Never null. Threads that know the same share one.
  using SharedKnowledge = std::shared_ptr<const Knowledge>;

  struct Thread {
    SharedKnowledge known;
    Horizon own;  // Its fences since it last told anybody of them.
  };
  struct Channel {
    ChannelId id = 0;
    Time last_release = 0;
    Knowledge known;             // Its own last release included.
    SharedKnowledge last_given;  // Giving the same again adds nothing.
  };
  using Channels = std::map<std::tuple<Space, int32_t, int64_t>, Channel>;
  struct Block {
    std::vector<Thread> threads;
    Channels channels;  // For what is fenced for this block alone.
    Time last_barrier = 0;
    bool fences_for_itself = false;
  };
  // What a block, warp or thread did before `covered` went into a channel at `released`.
  struct Publication {
    ClockKey group = block_key;
    ChannelId channel = 0;
    Time covered = 0;
    Time released = 0;
  };
  struct Publications {
    std::vector<Publication> list;  // By group, channel and time.
    // A group's later ones, once it has a few there, so that adding one moves no other group's.
    std::map<ClockKey, std::vector<Publication>> further;
    bool lost_some = false;
  };

  [[nodiscard]] Thread& state_of(int number) const { return block_->threads[static_cast<size_t>(number)]; }
  [[nodiscard]] LaneMask lanes_of(int warp) const;
  void pool(int first_warp, const std::vector<LaneMask>& lanes_by_warp, std::optional<ClockKey> whole);
  Channel& open_channel(Channels& channels, const FlagPlace& flag);
  void release_to_block(int number, Channel& channel);
  void release_to_device(int number, Channel& channel);
  void publish(const Publication& publication);
  [[nodiscard]] bool came_through(Stamp earlier, const ChannelClock& known) const;
  static bool was_published(const std::vector<Publication>& list, ClockKey group, Time time,
                            const ChannelClock& known);

  int block_threads_;
  bool acquires_within_blocks_;
  size_t publications_left_;
  Time now_ = 1;
  bool has_fenced_ = false;
  ChannelId next_channel_ = 0;
  std::unordered_map<int64_t, Block> blocks_;
  Block* block_ = nullptr;
  ThreadId first_thread_ = 0;
  Channels device_channels_;
  std::unordered_map<int64_t, Publications> publications_;  // By block.
};

}  // namespace stridescope::analysis
