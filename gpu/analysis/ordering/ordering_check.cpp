#include "gpu/analysis/ordering/ordering_check.h"

#include <algorithm>

#include "gpu/analysis/ordering/early_exits.h"
#include "gpu/analysis/ordering/ordering_findings.h"
#include "gpu/analysis/ordering/ordering_observer.h"

namespace stridescope {
namespace {

constexpr size_t remembered_launches = 32;

bool measured_alike(const LaunchRecord& a, const LaunchRecord& b) {
  return a.kernel == b.kernel && a.shape == b.shape && a.end == b.end && a.sites == b.sites &&
         a.buffers == b.buffers && a.shared_conflict == b.shared_conflict &&
         a.uneven_barrier == b.uneven_barrier;
}

bool all_errors(const std::vector<Finding>& findings) {
  return !findings.empty() && std::ranges::count(findings, Severity::note, &Finding::severity) == 0;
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

}  // namespace

void OrderingCheck::load(const LoadModule& module) {
  for (const SourceFile& source : module.sources) {
    if (std::ranges::count(sources_, source.name, &SourceFile::name) == 0) sources_.push_back(source);
  }
}

std::vector<Finding> OrderingCheck::judge(const Engine& engine, const Launch& launch,
                                          const LaunchRecord& record, RunControl& control) {
  if (!record.uneven_barrier && record.end != LaunchEnd::deadlock && !analysis::may_have_raced(record))
    return {};
  // Other arguments could turn a harmless launch into a harmful one, but an error stays an error.
  const auto like = std::ranges::find_if(judged_, [&](const Judged& earlier) {
    return measured_alike(earlier.record, record) &&
           (earlier.arguments == launch.arguments || all_errors(earlier.findings));
  });
  if (like != judged_.end()) return like->findings;

  std::vector<Finding> findings = rerun(engine, record, control);
  if (control.should_stop()) return findings;
  if (judged_.size() == remembered_launches) judged_.pop_front();
  judged_.push_back({record, launch.arguments, findings});
  judged_.back().record.printed = std::string();
  return findings;
}

std::vector<Finding> OrderingCheck::rerun(const Engine& engine, const LaunchRecord& record,
                                          RunControl& control) const {
  analysis::Suspects suspects = analysis::find_suspects(engine, record);
  analysis::RaceEvidence evidence(record.kernel->sites.size());
  analysis::BarrierWatch barriers(record, analysis::find_early_exits(*record.kernel, sources_));
  bool doubts_barriers = record.uneven_barrier || record.end == LaunchEnd::deadlock;
  bool cut_short = false;
  while ((doubts_barriers || !suspects.empty()) && !control.should_stop()) {
    evidence.postponed_sites.assign(evidence.postponed_sites.size(), false);
    analysis::OrderingObserver observer(record, suspects, effort_, evidence,
                                        doubts_barriers ? &barriers : nullptr);
    engine.rerun(std::nullopt, observer, control);
    if (observer.satisfied() || control.should_stop()) {
      cut_short = true;
      break;
    }
    barriers.finish();
    if (std::ranges::count(evidence.postponed_sites, true) == 0) break;
    doubts_barriers = false;
    cut_short = drop_settled(suspects, evidence) || cut_short;
  }

  std::vector<Finding> findings;
  for (const auto& [barrier, divergence] : barriers.divergences())
    findings.push_back(analysis::divergence_finding(record, divergence));
  for (Finding& finding : analysis::race_findings(record, engine.memory(), evidence, cut_short))
    findings.push_back(std::move(finding));
  return findings;
}

}  // namespace stridescope
