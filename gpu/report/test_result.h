// How one input fared against its expectations, without the bulk of its run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/debugger/batch/expectations.h"

namespace stridescope {

struct TestResult {
  std::string name;                   // The scenario or the program.
  std::string submission;             // The file that stood in for its source, if any.
  Verdict verdict = Verdict::none;    // Clean is passed.
  std::vector<std::string> failures;  // Why it did not pass, a sentence each.
  std::vector<std::string> unmet;     // Those of them that are not findings.
  std::vector<Finding> findings;      // All but those that were expected. Their `follows` is still set.
  std::vector<Unchecked> unchecked;
  bool launched_nothing = false;
  std::vector<std::string> mended;   // The files that nvcc would refuse as they are.
  std::string details;               // Those findings as text.
  std::optional<UserError> problem;  // If it could not be run at all.
  double seconds = 0;
  std::string
      hidden_failure;  // What the student is told, if it failed only at a size that is hidden from them.
};

// `unmet` is what unmet_expectations() found besides the findings.
TestResult result_of(const std::string& name, const Run& run, const Expectations& expected,
                     const std::vector<std::string>& unmet = {});

// "passed", "failed" or "no verdict"
std::string outcome_word(Verdict verdict);
// What is worth knowing even of a test that passed, a sentence each.
std::vector<std::string> notes_on(const TestResult& result);
// The first reason for not passing; empty if it passed.
std::string headline(const TestResult& result);

struct OutcomeCounts {
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t undecided = 0;
};

OutcomeCounts count_outcomes(const std::vector<TestResult>& results);

struct SubmissionMark {
  Verdict verdict = Verdict::clean;
  std::string passed;  // "2/3"
  std::string first_failure;
};

SubmissionMark mark_of(const std::vector<TestResult>& group);

// The results for each submission, in the order that they came.
std::vector<std::vector<TestResult>> by_submission(const std::vector<TestResult>& results);

}  // namespace stridescope
