// Where a launch's device code leaves its counters, faults, stops and printed text, and how they are read
// back.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "gpu/cuda/buffer_table.h"
#include "gpu/model/launch_record.h"

namespace stridescope::cuda {

class ResultArea {
 public:
  // Clears it, and tells the context where its parts are.
  void prepare(const KernelInfo& kernel, const LaunchShape& shape, size_t job_count, bool prints,
               LaunchContext& context);
  // Brings all but the faults and the text to the host, in one copy.
  void fetch();
  void grow_fault_table() { fault_slots_ *= 8; }

  [[nodiscard]] LaunchResults summary() const { return read<LaunchResults>(0); }
  [[nodiscard]] JobResult job_result(size_t job) const {
    return read<JobResult>(jobs_at_ + job * sizeof(JobResult));
  }
  [[nodiscard]] std::optional<CellTotals> totals(size_t job) const {
    if (jobs_at_ + job * sizeof(JobResult) >= stops_at_) return std::nullopt;
    return job_result(job).totals;
  }
  [[nodiscard]] LaunchRecord record(const KernelInfo& kernel, const BufferTable& buffers) const;

 private:
  template <class T>
  [[nodiscard]] T read(size_t offset_bytes) const {
    T value;
    std::memcpy(&value, fetched_->at(static_cast<int64_t>(offset_bytes)), sizeof value);
    return value;
  }
  [[nodiscard]] int64_t counter(uint64_t index) const;
  [[nodiscard]] std::vector<SiteCounts> site_counts(const KernelInfo& kernel) const;
  [[nodiscard]] std::vector<FaultRecord> fault_records() const;
  [[nodiscard]] std::string printed_text() const;

  DeviceBytes area_;
  DeviceBytes faults_;
  DeviceBytes printed_;
  std::optional<PinnedBytes> fetched_;
  int64_t used_bytes_ = 0;
  size_t jobs_at_ = 0;
  size_t stops_at_ = 0;
  size_t marks_at_ = 0;
  size_t counters_at_ = 0;
  size_t counters_per_copy_ = 0;
  size_t copies_ = 1;
  int64_t fault_copies_ = 1;
  int64_t fault_slots_ = 256;  // In each copy.
  bool faults_are_clear_ = false;
};

}  // namespace stridescope::cuda
