#include "gpu/model/launch_record.h"

#include <map>
#include <tuple>

namespace stridescope {

std::vector<SiteCounts> counts_by_instruction(const LaunchRecord& record) {
  std::vector<SiteCounts> joined;
  std::map<std::tuple<CallPath, SiteKind, Space, AccessOp>, size_t> places;
  for (const SiteCounts& counts : record.sites) {
    const Site& site = record.kernel->site(counts.site);
    const size_t place =
        site.kind <= SiteKind::heap
            ? joined.size()
            : places.try_emplace({site.path, site.kind, counts.space, site.op}, joined.size()).first->second;
    if (place == joined.size()) joined.push_back({counts.site, counts.space});
    joined[place].accesses += counts.accesses;
    joined[place].requests += counts.requests;
    joined[place].transactions += counts.transactions;
    joined[place].ideal_transactions += counts.ideal_transactions;
  }
  return joined;
}

}  // namespace stridescope
