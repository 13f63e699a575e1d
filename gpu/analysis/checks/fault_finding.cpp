#include "gpu/analysis/checks/fault_finding.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/model/wording.h"

namespace stridescope::analysis {

Finding fault_finding(const LaunchContext& launch, const FaultRecord& fault, Code code, const Buffer& array) {
  const Site& site = launch.site(fault.site);
  const ThreadPlace place = launch.record.shape.place_of(fault.first_thread);
  Finding finding = launch.kernel_finding(code, site.path);
  concern(finding, array);
  const auto& textures = launch.step.run_state.misstated_textures;
  if (const auto misstated = textures.find(array.id);
      site.kind == SiteKind::texel && misstated != textures.end())
    finding.follows = misstated->second;
  finding.count = fault.count;
  finding.first_thread = place;
  finding.first = thread_text(launch.record.shape, place);
  if (fault.target.index >= 0) {
    finding.offset_bytes = fault.first_offset_bytes;
    finding.first += " at " + place_text(array, fault.first_offset_bytes, site.size_bytes);
  } else {
    finding.first += fmt::format(" at address {:#x}", static_cast<uint64_t>(fault.first_offset_bytes));
  }
  return finding;
}

FindingId raise_fault(const LaunchContext& launch, const FaultRecord& fault, Finding finding,
                      std::string for_one, std::string for_many) {
  AccessTally tally{std::move(for_one), std::move(for_many)};
  tally.add(launch.site(fault.site).op, fault.count);
  return launch.step.raise(std::move(finding), std::move(tally));
}

std::vector<FaultRecord> faults_in_order(const LaunchRecord& record, std::initializer_list<Fault> kinds) {
  std::vector<FaultRecord> faults;
  for (const FaultRecord& fault : record.faults) {
    if (record.kernel->site(fault.site).kind != SiteKind::own && std::ranges::count(kinds, fault.fault) > 0)
      faults.push_back(fault);
  }
  std::ranges::stable_sort(faults, {}, &FaultRecord::first_thread);
  return faults;
}

}  // namespace stridescope::analysis
