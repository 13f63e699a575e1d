#include "gpu/model/finding.h"

#include <algorithm>
#include <array>

namespace stridescope {
namespace {

constexpr auto code_table = std::to_array<std::string_view>({"out-of-bounds",
                                                             "padding-access",
                                                             "wrong-stride",
                                                             "misaligned-access",
                                                             "uninitialized-read",
                                                             "uncovered",
                                                             "wrong-value",
                                                             "race",
                                                             "barrier-divergence",
                                                             "copy-pitch-mismatch",
                                                             "copy-out-of-bounds",
                                                             "copy-direction",
                                                             "host-pointer-on-device",
                                                             "device-pointer-on-host",
                                                             "invalid-launch",
                                                             "invalid-argument",
                                                             "use-after-free",
                                                             "invalid-free",
                                                             "device-assert",
                                                             "leak",
                                                             "uncoalesced",
                                                             "bank-conflict",
                                                             "compile-error",
                                                             "unsupported",
                                                             "timeout"});
static_assert(code_table.size() == static_cast<size_t>(Code::timeout) + 1);

constexpr auto cause_table = std::to_array<std::string_view>(
    {"flat-copy", "pitch-ignored", "wrong-pitch", "pitch-as-elements", "wrong-slice-pitch",
     "size-in-elements", "axes-swapped", "block-index-ignored", "grid-too-small", "missing-guard",
     "launch-arguments-swapped", "missing-barrier", "missing-atomic", "pointer-not-address"});
static_assert(cause_table.size() == static_cast<size_t>(Cause::pointer_not_address) + 1);

}  // namespace

std::string_view name_of(Code code) { return code_table.at(static_cast<size_t>(code)); }

std::string_view name_of(Cause cause) { return cause_table.at(static_cast<size_t>(cause)); }

std::string_view name_of(Severity severity) { return severity == Severity::error ? "error" : "note"; }

std::string_view name_of(Verdict verdict) {
  if (verdict == Verdict::none) return "none";
  return verdict == Verdict::clean ? "clean" : "faulty";
}

std::optional<Code> find_code(std::string_view name) {
  const auto* found = std::ranges::find(code_table, name);
  if (found == code_table.end()) return std::nullopt;
  return static_cast<Code>(found - code_table.begin());
}

std::vector<std::string_view> code_names() { return {code_table.begin(), code_table.end()}; }

}  // namespace stridescope
