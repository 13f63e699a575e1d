// Judges what an engine only suspected of a launch: races and barrier divergence.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "gpu/engine/engine.h"
#include "gpu/model/finding.h"

namespace stridescope {

// What a judgement may cost.
struct OrderingEffort {
  size_t footprints = size_t{1} << 21;  // Accesses held at once, of 32 bytes each. More take further reruns.
  // Once all that is suspected has proved an error and every site has run, the accesses that may pass with
  // nothing new before the rest is skipped.
  int64_t quiet_accesses = 2'000'000;
  // The same once only the counts are left to learn, in a launch with more accesses than are counted in full.
  int64_t brief_accesses = 1 << 13;
  int64_t counted_accesses = 1 << 20;
};

class OrderingCheck {
 public:
  explicit OrderingCheck(const OrderingEffort& effort = {}) : effort_(effort) {}

  void load(const LoadModule& module);
  // For the engine's last launch. It costs nothing where nothing is suspected, and a launch like one already
  // judged gets that one's findings without a rerun. Leaves `step`, `follows` and the launch's line to the
  // caller.
  std::vector<Finding> judge(const Engine& engine, const Launch& launch, const LaunchRecord& record,
                             RunControl& control);

 private:
  struct Judged {
    LaunchRecord record;
    Bytes arguments;
    std::vector<Finding> findings;
  };

  std::vector<Finding> rerun(const Engine& engine, const LaunchRecord& record, RunControl& control) const;

  OrderingEffort effort_;
  std::vector<SourceFile> sources_;
  std::deque<Judged> judged_;  // The latest few.
};

}  // namespace stridescope
