#include "gpu/analysis/ordering/ordering_check.h"

#include <algorithm>
#include <numeric>

#include "gpu/analysis/ordering/early_exits.h"
#include "gpu/analysis/ordering/ordering_findings.h"
#include "gpu/analysis/ordering/ordering_observer.h"
#include "gpu/source/opencl_text.h"

namespace stridescope {
namespace {

constexpr size_t remembered_launches = 32;

bool measured_alike(const LaunchRecord& a, const LaunchRecord& b) {
  return a.kernel == b.kernel && a.shape == b.shape && a.end == b.end && a.sites == b.sites &&
         a.buffers == b.buffers && a.shared_conflict == b.shared_conflict &&
         a.uneven_barrier == b.uneven_barrier && a.left_at_start == b.left_at_start &&
         a.left_later == b.left_later;
}

bool all_errors(const std::vector<Finding>& findings) {
  return !findings.empty() && std::ranges::count(findings, Severity::note, &Finding::severity) == 0;
}

Unchecked further_races(const KernelInfo& kernel, std::string_view why) {
  return {kernel.defined_at, "further races and barriers in " + kernel.display_name,
          std::string(why) + "; mend the errors, and check again"};
}

// Lists, crowds and their pages together take a few times as much as the footprints in the lists.
OrderingEffort within_memory(OrderingEffort effort, int64_t spare_bytes) {
  constexpr int64_t bytes_a_footprint = 8 * sizeof(analysis::Footprint);
  constexpr int64_t fewest = 1 << 14;
  effort.footprints =
      std::min(effort.footprints, static_cast<size_t>(std::max(spare_bytes / bytes_a_footprint, fewest)));
  effort.packed_bytes = std::min(effort.packed_bytes,
                                 static_cast<size_t>(std::max(spare_bytes / 2, fewest * bytes_a_footprint)));
  return effort;
}

// Drops the buffers that need no further rerun. True if that leaves some of their pages unjudged: the buffer
// is known to race, and those pages would only show the same sites again.
bool drop_settled(analysis::Suspects& suspects, const analysis::RaceEvidence& evidence) {
  std::erase_if(suspects.pages, [](const auto& entry) {
    return std::ranges::count(entry.second, analysis::PageRisk::none) == std::ssize(entry.second);
  });
  for (size_t site = 0; site < evidence.judged_sites.size(); ++site) {
    if (evidence.postponed_sites[site] && !evidence.judged_sites[site]) return false;
  }
  return std::erase_if(suspects.pages,
                       [&](const auto& entry) { return evidence.has_error_in(entry.first); }) > 0;
}

// Where nothing but asynchronous copies is in doubt: as many of the first blocks as the effort allows, and
// the last.
BlockSelection blocks_for_copies(const LaunchRecord& record, const OrderingEffort& effort) {
  const int64_t all = record.shape.block_count();
  const int64_t first =
      std::max<int64_t>(effort.copy_accesses / std::max<int64_t>(access_count(record) / all, 1), 1);
  if (first + 1 >= all) return std::nullopt;
  std::vector<int64_t> blocks(static_cast<size_t>(first));
  std::iota(blocks.begin(), blocks.end(), 0);
  blocks.push_back(all - 1);
  return blocks;
}

}  // namespace

void OrderingCheck::load(const LoadModule& module) {
  for (const SourceFile& source : module.sources) {
    if (std::ranges::count(sources_, source.name, &SourceFile::name) == 0)
      sources_.push_back({source.name, source.compiled_as, as_cuda_text(source.text)});
  }
}

const analysis::EarlyExits& OrderingCheck::exits_of(const std::shared_ptr<const KernelInfo>& kernel) {
  return exits_.try_emplace(kernel, *kernel, sources_).first->second;
}

bool OrderingCheck::doubts_barriers(const LaunchRecord& record) {
  return record.uneven_barrier || record.end == LaunchEnd::deadlock ||
         (record.left_at_start && exits_of(record.kernel).can_pass_any_by(true)) ||
         (record.left_later && exits_of(record.kernel).can_pass_any_by(false));
}

Judgement OrderingCheck::judge(const Engine& engine, LaunchIdentity identity, const LaunchRecord& record,
                               RunControl& control) {
  Judgement judgement;
  if (doubts_barriers(record) || analysis::may_have_raced(record) ||
      analysis::copies_asynchronously(record)) {
    const auto find_judged = [&](auto&& test) {
      return std::ranges::find_if(judged_, [&](const Judged& earlier) {
        return measured_alike(earlier.record, record) && test(earlier);
      });
    };
    const auto same = find_judged([&](const Judged& earlier) {
      return earlier.rests_on_values ? earlier.identity.data == identity.data
                                     : earlier.identity.course == identity.course;
    });
    const auto faulty =
        find_judged([](const Judged& earlier) { return all_errors(earlier.judgement.findings); });
    if (same != judged_.end()) {
      judgement = same->judgement;
    } else if (faulty != judged_.end()) {
      judgement = faulty->judgement;
      judgement.unchecked.push_back(
          further_races(*record.kernel, "later launches that measured the same were not judged again"));
    } else {
      Judged judged = rerun(engine, record, control);
      judgement = judged.judgement;
      judged.identity = identity;
      if (judged_.size() == remembered_launches) judged_.pop_front();
      if (!control.should_stop()) judged_.push_back(std::move(judged));
    }
  }
  if (const auto& line =
          record.left_at_start || record.left_later ? exits_of(record.kernel).unseen_line() : std::nullopt) {
    judgement.unchecked.push_back(
        {*line, "whether threads pass this barrier by",
         "some end while others wait, and only the source, which is not at hand, tells that from a return"});
  }
  return judgement;
}

OrderingCheck::Judged OrderingCheck::rerun(const Engine& engine, const LaunchRecord& record,
                                           RunControl& control) {
  analysis::Suspects suspects = analysis::find_suspects(engine, record);
  analysis::RaceEvidence evidence(record.kernel->sites.size());
  analysis::BarrierWatch barriers(record, exits_of(record.kernel));
  const OrderingEffort effort = within_memory(effort_, engine.spare_memory_bytes());
  bool watches_barriers = doubts_barriers(record);
  const BlockSelection blocks =
      watches_barriers || !suspects.empty() ? std::nullopt : blocks_for_copies(record, effort);
  suspects.shared |= analysis::copies_asynchronously(record);
  bool cut_short = false;
  while ((watches_barriers || !suspects.empty()) && !control.should_stop()) {
    evidence.postponed_sites.assign(evidence.postponed_sites.size(), false);
    analysis::OrderingObserver observer(record, suspects, effort, evidence,
                                        watches_barriers ? &barriers : nullptr);
    engine.rerun(blocks, observer, control);
    if (observer.satisfied() || control.should_stop()) {
      cut_short = true;
      break;
    }
    barriers.finish();
    if (std::ranges::count(evidence.postponed_sites, true) == 0) break;
    watches_barriers = false;
    cut_short = drop_settled(suspects, evidence) || cut_short;
  }

  Judged judged{record};
  judged.record.printed = std::string();
  judged.rests_on_values = std::ranges::any_of(
      evidence.races, [](const auto& entry) { return entry.second.harm == analysis::Harm::same_value; });
  auto& [findings, unchecked] = judged.judgement;
  for (const auto& [barrier, divergence] : barriers.divergences())
    findings.push_back(analysis::divergence_finding(record, divergence));
  for (Finding& finding : analysis::early_use_findings(record, engine.memory(), evidence.early_uses))
    findings.push_back(std::move(finding));
  if (blocks) {
    unchecked.push_back({record.kernel->defined_at,
                         "the waits for asynchronous copies in some blocks of " + record.kernel->display_name,
                         "in a launch this large, they are followed in the first blocks and the last"});
  }
  for (Finding& finding : analysis::race_findings(record, engine.memory(), evidence, cut_short))
    findings.push_back(std::move(finding));
  if (cut_short && !control.should_stop())
    unchecked.push_back(
        further_races(*record.kernel, "judging stopped once all that was suspected had proved an error"));
  for (const SiteId site : evidence.forgotten_sites) {
    unchecked.push_back({innermost(record.kernel->site(site).path), "races with some of this line's accesses",
                         "more threads touched one word than could be compared within --memory"});
  }
  return judged;
}

}  // namespace stridescope
