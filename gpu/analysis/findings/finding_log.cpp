#include "gpu/analysis/findings/finding_log.h"

#include <fmt/core.h>

#include <utility>

#include "gpu/analysis/findings/consequences.h"
#include "gpu/analysis/findings/diagnosis.h"
#include "gpu/base/text.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {

namespace {

// "rows[17]" and "row#2" without their numbers.
std::string family_of(std::string_view name) {
  std::string family;
  for (const char letter : name.substr(0, name.find('#'))) {
    if (!is_digit(letter) || !family.ends_with('[')) family += letter;
  }
  return family;
}

}  // namespace

void AccessTally::add(AccessOp op, int64_t count) {
  if (op == AccessOp::load) reads += count;
  if (op == AccessOp::store) writes += count;
  if (op == AccessOp::atomic) atomics += count;
}

std::string AccessTally::message() const {
  std::string subject;
  for (const auto& [count, noun] : {std::pair{reads, "read"}, {writes, "write"}, {atomics, "atomic"}}) {
    if (count > 0) subject += (subject.empty() ? "" : " and ") + counted(count, noun);
  }
  return fmt::format("{} {}", subject, agreeing(reads + writes + atomics, for_one, for_many));
}

FindingLog::Key FindingLog::key_of(const Finding& finding) {
  // These have no buffer, and one line can hold several that differ.
  const bool by_text =
      prevents_verdict(finding.code) || (finding.where.file.empty() && finding.buffer.empty());
  // With no line to go by, namesakes need not come from one loop.
  const std::string subject = finding.allocated_at.file.empty() ? finding.buffer : family_of(finding.buffer);
  return {finding.code, finding.severity, finding.where, by_text ? finding.message : subject,
          finding.allocated_at};
}

FindingId FindingLog::add(Finding finding, std::optional<AccessTally> tally) {
  const auto [place, inserted] = ids_.try_emplace(key_of(finding), entries_.size());
  const FindingId id = place->second;
  if (inserted) {
    if (!first_error_ && finding.severity == Severity::error) first_error_ = id;
    entries_.push_back({std::move(finding), std::move(tally)});
    return id;
  }
  Entry& entry = entries_[id];
  entry.finding.count += finding.count;
  if (finding.buffer != entry.finding.buffer) {
    entry.other_buffers.insert(finding.buffer);
  } else {
    ++entry.repeats;
  }
  for (const RelatedLine& line : finding.related) relate(entry.finding, {line.where}, line.role);
  if (entry.tally && tally) {
    entry.tally->reads += tally->reads;
    entry.tally->writes += tally->writes;
    entry.tally->atomics += tally->atomics;
  }
  return id;
}

std::vector<Finding> FindingLog::close() const {
  std::vector<Finding> findings;
  findings.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    Finding& finding = findings.emplace_back(entry.finding);
    if (entry.tally) {
      finding.message = entry.tally->message();
    } else if (entry.repeats > 0 && !prevents_verdict(finding.code)) {
      finding.message += fmt::format(" (the first of {} times)", entry.repeats + 1);
    }
    if (!entry.other_buffers.empty()) {
      finding.message += fmt::format(
          entry.tally ? fmt::runtime(", or of {} like it") : fmt::runtime("; the same goes for {} like it"),
          counted(std::ssize(entry.other_buffers), "more buffer"));
    }
  }
  return arranged_under_roots(std::move(findings));
}

}  // namespace stridescope::analysis
