// uncoalesced and bank-conflict: notes on accesses that cost several times what they could.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/analysis/checks/checks.h"
#include "gpu/analysis/checks/cost_advice.h"
#include "gpu/analysis/inference/element_inference.h"
#include "gpu/model/request_cost.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

// Below these, other effects decide the speed, and a note would only be noise.
constexpr int64_t least_cost_factor = 4;
constexpr int64_t least_wasted_transactions = 48;

struct SummedCounts {
  int64_t requests = 0;
  int64_t transactions = 0;
  int64_t ideal = 0;

  void add(const SiteCounts& counts) {
    requests += counts.requests;
    transactions += counts.transactions;
    ideal += counts.ideal_transactions;
  }
  [[nodiscard]] bool is_dear() const { return ideal > 0 && transactions >= least_cost_factor * ideal; }
  [[nodiscard]] bool is_worth_a_note() const {
    return is_dear() && transactions - ideal >= least_wasted_transactions;
  }
};

// A walk names all the like sites of its line, those that go to other arrays too.
bool counts_for(const SiteCounts& counts, const Walk& walk, const std::vector<ReplayedRequest>& requests) {
  if (counts.space != walk.target.space || !std::ranges::binary_search(walk.sites, counts.site)) return false;
  const auto seen = std::ranges::find(requests, counts.site, &ReplayedRequest::site);
  return seen == requests.end() || seen->target == walk.target;
}

void note_cost(LaunchContext& launch, const Walk& walk, const SummedCounts& cost,
               const std::vector<ReplayedRequest>& requests) {
  const bool is_shared = walk.target.space == Space::shared;
  const Buffer array = launch.array_of(walk.target, launch.site(walk.sites.front()));
  Finding finding =
      launch.kernel_finding(is_shared ? Code::bank_conflict : Code::uncoalesced, launch.path_of(walk));
  finding.severity = Severity::note;
  concern(finding, array);
  if (!is_one_array(array.kind) || launch.path_of(walk).empty() || !launch.step.run_state.log.is_new(finding))
    return;
  finding.count = cost.requests;
  finding.message =
      fmt::format("{} {} take {} {} where {} would do", walk.writes() ? "writes to" : "reads of", array.name,
                  cost.transactions, is_shared ? "wavefronts" : "sectors", cost.ideal);
  apply(is_shared ? advise_on_banks(launch, requests, walk, array)
                  : advise_on_sectors(launch, launch.surveyor.glance(), walk),
        finding);
  launch.step.raise(std::move(finding));
}

}  // namespace

void check_access_cost(LaunchContext& launch) {
  const auto is_costed = [](Space space) { return space == Space::global || space == Space::shared; };
  SummedCounts dear;
  for (const SiteCounts& counts : launch.record.sites) {
    SummedCounts cost;
    cost.add(counts);
    if (is_costed(counts.space) && cost.is_dear() && !launch.site(counts.site).path.empty()) dear.add(counts);
  }
  if (!dear.is_worth_a_note()) return;

  const std::vector<Walk>& walks = launch.surveyor.glance();
  if (walks.empty()) return;
  const std::vector<ReplayedRequest> requests = first_requests(launch);
  for (const Walk& walk : walks) {
    SummedCounts cost;
    for (const SiteCounts& counts : launch.record.sites) {
      if (counts_for(counts, walk, requests)) cost.add(counts);
    }
    // A surface's tiles, and the lanes of a fragment, are laid out by hardware.
    const SiteKind kind = launch.site(walk.sites.front()).kind;
    if (walk.target.is_buffer() && (kind == SiteKind::surface || kind == SiteKind::fragment)) continue;
    if (is_costed(walk.target.space) && cost.is_worth_a_note() && !launch.mistake_in(walk.target))
      note_cost(launch, walk, cost, requests);
  }
}

}  // namespace stridescope::analysis
