#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "gpu/base/text.h"
#include "gpu/model/wording.h"
#include "gpu/report/json_writer.h"
#include "gpu/report/reports.h"

namespace stridescope {
namespace {

constexpr std::string_view unmet_rule = "unmet-expectation";

std::string uri_of(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    const bool is_plain = is_name_character(c) || contains("/.-~", {&c, 1});
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

// In SARIF, braces mark arguments and [text](target) is a link.
Json sarif_message(std::string_view text) {
  const bool has_link = contains(text, "](");
  std::string escaped;
  for (const char c : text) {
    if (c == '{' || c == '}') escaped += c;
    if (has_link && (c == '[' || c == ']' || c == '\\')) escaped += '\\';
    escaped += c;
  }
  return {{"text", escaped}};
}

Json sarif_location(const SourceLine& where, const TestResult& result) {
  const std::string& input = result.submission.empty() ? result.name : result.submission;
  Json physical{{"artifactLocation", {{"uri", uri_of(where.file.empty() ? input : where.file)}}}};
  // Some readers drop a result that has no region.
  physical["region"] = {{"startLine", std::max(where.line, 1)}};
  return {{"physicalLocation", physical}};
}

// Which run a result is from.
Json sarif_properties(const TestResult& result) {
  Json properties{{"input", result.name}};
  if (!result.submission.empty()) properties["source"] = result.submission;
  return properties;
}

Json sarif_fix(const Fix& fix) {
  std::map<std::string, Json> by_file;
  for (const SourceEdit& edit : fix.edits) {
    const Json region{{"startLine", edit.line},
                      {"startColumn", edit.column},
                      {"endLine", edit.end_line},
                      {"endColumn", edit.end_column}};
    by_file[edit.file].push_back({{"deletedRegion", region}, {"insertedContent", {{"text", edit.text}}}});
  }
  Json changes = Json::array();
  for (const auto& [file, replacements] : by_file)
    changes.push_back({{"artifactLocation", {{"uri", uri_of(file)}}}, {"replacements", replacements}});
  return {{"description", sarif_message(fix_text(fix))}, {"artifactChanges", changes}};
}

Json sarif_result(const Finding& finding, const TestResult& result) {
  std::vector<std::string> sentences{finding.message};
  if (!finding.first.empty()) sentences.push_back("First: " + finding.first);
  if (!finding.explanation.empty()) sentences.push_back("Cause: " + finding.explanation);
  if (!finding.hint.empty()) sentences.push_back("Fix: " + finding.hint);
  Json related = Json::array();
  for (const RelatedLine& line : finding.related) {
    Json location = sarif_location(line.where, result);
    location["id"] = related.size();
    location["message"] = sarif_message(line.role);
    related.push_back(location);
  }
  Json properties = sarif_properties(result);
  properties["consequence"] = finding.follows.has_value();
  if (finding.cause) properties["cause"] = name_of(*finding.cause);
  Json made{{"ruleId", name_of(finding.code)},
            {"level", name_of(finding.severity)},
            {"message", sarif_message(join(sentences, "\n"))},
            {"locations", Json::array({sarif_location(finding.where, result)})},
            {"relatedLocations", related},
            {"properties", properties}};
  for (const Fix& fix : finding.fixes) made["fixes"].push_back(sarif_fix(fix));
  return made;
}

Json sarif_error(std::string_view text, const SourceLine& where, const TestResult& result) {
  return {{"level", "error"},
          {"message", sarif_message(text)},
          {"locations", Json::array({sarif_location(where, result)})},
          {"properties", sarif_properties(result)}};
}

Json sarif_rule(std::string_view id) {
  const std::optional<Code> code = find_code(id);
  const Json summary{{"text", code ? summary_of(*code) : "A test's expectation is not met."}};
  return {{"id", id}, {"shortDescription", summary}, {"fullDescription", summary}};
}

}  // namespace

void write_sarif(Output& output, const std::vector<TestResult>& results) {
  Json found = Json::array();
  Json notifications = Json::array();
  std::set<std::string_view> used_rules;
  for (const TestResult& result : results) {
    for (const Finding& finding : result.findings) {
      found.push_back(sarif_result(finding, result));
      used_rules.insert(name_of(finding.code));
    }
    for (const std::string& failure : result.unmet) {
      found.push_back(sarif_error(failure, {}, result));
      found.back()["ruleId"] = *used_rules.insert(unmet_rule).first;
    }
    for (const std::string& note : notes_on(result)) {
      notifications.push_back(sarif_error(note, {}, result));
      notifications.back()["level"] = "note";
    }
    if (result.problem)
      notifications.push_back(sarif_error(result.problem->what(), result.problem->where(), result));
  }
  Json rules = Json::array();
  for (const std::string_view rule : used_rules) rules.push_back(sarif_rule(rule));
  const Json invocation{{"executionSuccessful", count_outcomes(results).undecided == 0},
                        {"toolExecutionNotifications", notifications}};
  const Json run{
      {"tool", {{"driver", {{"name", "Stridescope"}, {"version", STRIDESCOPE_VERSION}, {"rules", rules}}}}},
      {"invocations", Json::array({invocation})},
      {"columnKind", "unicodeCodePoints"},
      {"results", found}};

  JsonWriter writer(output);
  writer.put("$schema",
             "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json");
  writer.put("version", "2.1.0");
  writer.put("runs", Json::array({run}));
  writer.close();
}

}  // namespace stridescope
