#include "gpu/cuda/result_area.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "gpu/engine/fault_list.h"
#include "gpu/engine/print_record.h"
#include "gpu/engine/rules_for.h"
#include "gpu/model/request_cost.h"

namespace stridescope::cuda {
namespace {

constexpr size_t max_counter_copies = 64;
constexpr size_t max_fault_copies = 16;
constexpr size_t max_counters = 1 << 15;
constexpr int64_t blocks_per_copy = 4;

std::string text_at(DeviceAddress address, const BufferTable& buffers) {
  const BufferId id = buffers.addresses().blame(address);
  if (id == no_buffer || buffers.addresses()[id].freed) return "";
  const Buffer& buffer = buffers.addresses()[id];
  const auto offset_bytes = static_cast<int64_t>(address - buffer.address);
  if (offset_bytes < 0 || offset_bytes >= buffer.size_bytes) return "";
  const std::vector<uint8_t> bytes =
      download(buffers.contents(id).data + offset_bytes,
               std::min<int64_t>(buffer.size_bytes - offset_bytes, max_print_text_bytes));
  return {bytes.begin(), std::ranges::find(bytes, 0)};
}

}  // namespace

void ResultArea::prepare(const KernelInfo& kernel, const LaunchShape& shape, size_t job_count, bool prints,
                         LaunchContext& context) {
  counters_per_copy_ = counter_index(static_cast<uint32_t>(kernel.sites.size()), Space::global);
  const auto wanted_copies = static_cast<size_t>(shape.block_count() / blocks_per_copy);
  copies_ = std::bit_floor(
      std::clamp<size_t>(std::min(wanted_copies, max_counters / counters_per_copy_), 1, max_counter_copies));
  jobs_at_ = sizeof(LaunchResults);
  stops_at_ = jobs_at_ + job_count * sizeof(JobResult);
  marks_at_ = stops_at_ + kernel.stops.size() * sizeof(StopSlot);
  counters_at_ = static_cast<size_t>(
      round_up(static_cast<int64_t>(marks_at_ + kernel.marks.size() * sizeof(MarkSlot)), sector_bytes));
  used_bytes_ = static_cast<int64_t>(counters_at_ + copies_ * counters_per_copy_ * sizeof(uint64_t));
  // Pinning takes about a millisecond, so most runs do it once.
  if (area_.reserve(std::max(used_bytes_, int64_t{2 * max_counters * sizeof(uint64_t)}))) fetched_.reset();
  if (!fetched_) fetched_.emplace(area_.size_bytes());
  fill_bytes(area_.at(), 0, used_bytes_);

  fault_copies_ = static_cast<int64_t>(std::min(copies_, max_fault_copies));
  const int64_t fault_bytes = fault_copies_ * fault_slots_ * int64_t{sizeof(FaultSlot)};
  if (faults_.reserve(fault_bytes) || !faults_are_clear_) fill_bytes(faults_.at(), 0, faults_.size_bytes());
  faults_are_clear_ = false;
  if (prints) printed_.reserve(max_printed_bytes + int64_t{sizeof(PrintHeader)});

  context.results = area_.at<LaunchResults>();
  context.job_results = area_.at<JobResult>(static_cast<int64_t>(jobs_at_));
  context.stops = area_.at<StopSlot>(static_cast<int64_t>(stops_at_));
  context.marks = area_.at<MarkSlot>(static_cast<int64_t>(marks_at_));
  context.counters = area_.at<uint64_t>(static_cast<int64_t>(counters_at_));
  context.counters_per_copy = static_cast<uint32_t>(counters_per_copy_);
  context.copy_mask = static_cast<uint32_t>(copies_ - 1);
  context.faults = faults_.at<FaultSlot>();
  context.fault_copy_mask = static_cast<uint32_t>(fault_copies_ - 1);
  context.fault_slot_mask = static_cast<uint32_t>(fault_slots_ - 1);
  context.printed = printed_.at();
}

void ResultArea::fetch() {
  download_bytes(fetched_->at(), area_.at(), used_bytes_);
  faults_are_clear_ = summary().has_faults == 0;
}

int64_t ResultArea::counter(uint64_t index) const {
  int64_t total = 0;
  for (size_t copy = 0; copy < copies_; ++copy)
    total += read<int64_t>(counters_at_ + (copy * counters_per_copy_ + index) * sizeof total);
  return total;
}

std::vector<SiteCounts> ResultArea::site_counts(const KernelInfo& kernel) const {
  std::vector<SiteCounts> all;
  for (size_t site = 0; site < kernel.sites.size(); ++site) {
    for (const Space space : {Space::global, Space::shared, Space::constant}) {
      const uint64_t first = counter_index(static_cast<uint32_t>(site), space);
      if (counter(first) == 0) continue;
      all.push_back({static_cast<SiteId>(site), space, counter(first), counter(first + 1), counter(first + 2),
                     counter(first + 3)});
    }
  }
  return all;
}

std::vector<FaultRecord> ResultArea::fault_records() const {
  if (faults_are_clear_) return {};
  FaultList faults;
  for (const FaultSlot& slot : download(faults_.at<FaultSlot>(), fault_copies_ * fault_slots_)) {
    if (slot.key == 0) continue;
    const FaultKey key = FaultKey::unpack(slot.key);
    faults.add({static_cast<SiteId>(key.site), key.target, key.fault, static_cast<int64_t>(slot.count),
                static_cast<ThreadId>(~slot.not_first_thread), slot.first_offset_bytes,
                static_cast<int64_t>(ordered_bits(~slot.not_lowest)),
                static_cast<int64_t>(ordered_bits(slot.highest))});
  }
  return faults.records();
}

std::string ResultArea::printed_text() const {
  const std::vector<char> bytes = download(
      printed_.at<char>(), std::min(static_cast<int64_t>(summary().printed_bytes), max_printed_bytes));
  std::vector<std::pair<PrintHeader, std::string_view>> records;
  for (std::string_view rest(bytes.data(), bytes.size()); rest.size() >= sizeof(PrintHeader);) {
    PrintHeader header{};
    std::memcpy(&header, rest.data(), sizeof header);
    rest.remove_prefix(sizeof header);
    const auto room_bytes = static_cast<size_t>(round_up(header.size_bytes, 8));
    if (room_bytes > rest.size()) break;
    records.emplace_back(header, rest.substr(0, header.size_bytes));
    rest.remove_prefix(room_bytes);
  }
  std::ranges::sort(records, {}, [](const auto& record) {
    const PrintHeader& header = record.first;
    return std::tuple(header.block, header.phase, header.warp, header.call, header.lane);
  });
  std::string text;
  for (const auto& [header, record] : records) {
    if (std::ssize(text) < max_printed_bytes) text += format_print(record);
  }
  return text;
}

LaunchRecord ResultArea::record(const KernelInfo& kernel, const BufferTable& buffers) const {
  LaunchRecord record{.sites = site_counts(kernel),
                      .faults = fault_records(),
                      .busy_threads = counter(0),
                      .printed = printed_text(),
                      .shared_conflict = summary().shared_conflict != 0,
                      .uneven_barrier = summary().uneven_barrier != 0,
                      .left_at_start = summary().left_at_start != 0,
                      .left_later = summary().left_later != 0};
  for (size_t n = 0; n < kernel.stops.size(); ++n) {
    const auto slot = read<StopSlot>(stops_at_ + n * sizeof(StopSlot));
    if (slot.count == 0) continue;
    record.stops.push_back({static_cast<int32_t>(n), slot.text != 0, text_at(slot.text, buffers),
                            static_cast<int64_t>(slot.count), static_cast<ThreadId>(~slot.not_first_thread)});
  }
  for (size_t n = 0; n < kernel.marks.size(); ++n) {
    const auto slot = read<MarkSlot>(marks_at_ + n * sizeof(MarkSlot));
    if (slot.count == 0) continue;
    record.marks.push_back({static_cast<int32_t>(n), static_cast<int64_t>(slot.count),
                            static_cast<ThreadId>(~slot.not_first_thread),
                            static_cast<ThreadId>(slot.last_thread), slot.highest_value});
  }
  for (const MapJob& job : buffers.jobs()) {
    const Cell all{job_result(job.buffer.job).totals.flags & Cell::flag_bits};
    if (all.bits != 0)
      record.buffers.push_back(buffer_use(job.id, all, static_cast<int>(job.buffer.cell_shift)));
  }
  return record;
}

}  // namespace stridescope::cuda
