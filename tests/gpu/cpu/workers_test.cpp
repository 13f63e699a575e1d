// How the CPU engine's workers share out blocks and chunks.
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <thread>

#include "gpu/cpu/block_dealer.h"
#include "gpu/cpu/map/chunk_keeper.h"

namespace stridescope::cpu {
namespace {

TEST(BlockDealer, DealsEachBlockOnceWhoeverAsks) {
  std::mt19937 random(6);
  for (int trial = 0; trial < 200; ++trial) {
    const int workers = 1 + trial % 5;
    const size_t asking = 1 + random() % static_cast<size_t>(workers);
    std::vector<int> times(1 + random() % 300);
    RunControl control;
    BlockDealer dealer(std::ssize(times), workers, trial % 3, control);
    for (BlockRange dealt; (dealt = dealer.deal(static_cast<int>(random() % asking), 0)).size() > 0;) {
      for (int64_t block = dealt.first; block < dealt.end; ++block) ++times.at(static_cast<size_t>(block));
    }
    ASSERT_EQ(times, std::vector<int>(times.size(), 1)) << trial;
  }
}

TEST(ChunkKeeper, GivesAChunkToOneWorkerAtATime) {
  constexpr size_t workers = 3;
  constexpr size_t chunks = 64;
  constexpr int rounds = 500;
  std::array<WorkerStatus, workers> statuses;
  std::array<ChunkHolder, chunks> holders{};
  std::array<int, chunks> visits{};
  const auto work = [&](size_t number) {
    ChunkKeeper keeper(statuses, number);
    for (size_t turn = 0; turn < rounds * chunks; ++turn) {
      const size_t chunk = (turn * (2 * number + 1)) % chunks;
      keeper.lock(holders.at(chunk));
      const int before = visits.at(chunk);
      if (turn % 97 == 0) std::this_thread::yield();
      visits.at(chunk) = before + 1;
      if (turn % 3 != 0) continue;
      keeper.give_back_borrowed();
      keeper.answer_recall();
    }
  };
  {
    std::array<std::jthread, workers> threads;
    for (size_t number = 0; number < workers; ++number) threads.at(number) = std::jthread(work, number);
  }
  for (const int count : visits) ASSERT_EQ(count, rounds * int{workers});
}

}  // namespace
}  // namespace stridescope::cpu
