#include "gpu/analysis/findings/diagnosis.h"

#include <algorithm>

namespace stridescope::analysis {

Diagnosis with_misfit(Diagnosis diagnosis, int64_t taken_bytes, int64_t due_bytes) {
  diagnosis.facts.misfit = {taken_bytes, due_bytes};
  return diagnosis;
}

Diagnosis with_shape(Diagnosis diagnosis, const LaunchShape& due) {
  diagnosis.facts.due_shape = due;
  return diagnosis;
}

void apply(const Diagnosis& diagnosis, Finding& finding) {
  finding.cause = diagnosis.cause;
  finding.explanation = diagnosis.explanation;
  finding.hint = diagnosis.hint;
  finding.facts = diagnosis.facts;
  finding.used_stride_bytes = diagnosis.used_stride_bytes;
  for (const RelatedLine& line : diagnosis.related) relate(finding, {line.where}, line.role);
}

void relate(Finding& finding, const CallPath& path, std::string_view role) {
  for (const SourceLine& line : path) {
    const bool named = line == finding.where ||
                       std::ranges::find(finding.related, line, &RelatedLine::where) != finding.related.end();
    if (!named && line.line > 0) finding.related.push_back({line, std::string(role)});
    role = "called from here";
  }
}

Finding finding_at(Code code, const CallPath& path) {
  Finding finding{.code = code, .where = innermost(path)};
  relate(finding, path, "");
  return finding;
}

void concern(Finding& finding, const Buffer& buffer) {
  finding.buffer = buffer.name;
  finding.buffer_id = buffer.id;
  finding.allocated_at = innermost(buffer.allocated_at);
  relate(finding, buffer.allocated_at, buffer.name + " is allocated here");
}

}  // namespace stridescope::analysis
