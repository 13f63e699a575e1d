// How much memory and time the judging of one launch may take.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stridescope {

// What a judgement may cost.
struct OrderingEffort {
  size_t footprints = size_t{1} << 21;  // Accesses held at once, of 32 bytes each. The rest are packed.
  size_t packed_bytes = SIZE_MAX;       // More take further reruns.
  // Once all that is suspected has proved an error and every site has run, the accesses that may pass with
  // nothing new before the rest is skipped.
  int64_t quiet_accesses = 2'000'000;
  // The same once only the counts are left to learn, in a launch with more accesses than are counted in full.
  int64_t brief_accesses = 1 << 13;
  int64_t counted_accesses = 1 << 20;
  int64_t copy_accesses = 1 << 23;  // Followed for the sake of asynchronous copies alone.
};

}  // namespace stridescope
