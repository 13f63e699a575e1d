// misaligned-access, where an instruction asks more of an address or a size than each of its accesses does.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gpu/analysis/checks/checks.h"

namespace stridescope::analysis {
namespace {

struct RuleText {
  std::string_view subject;
  std::string_view hint;
};

// By AlignmentRule.
constexpr auto rule_texts = std::to_array<RuleText>({
    {"the address of a matrix's row",
     "align the tile to 16 bytes, and pad its rows by a multiple of 16 bytes, which is 8 halves"},
    {"the address of a fragment",
     "start each tile at a multiple of its own size, in rows whose length is a multiple of 16 bytes"},
    {"the leading dimension of a fragment",
     "make it a multiple of 8 halves or 4 floats, by padding the rows"},
    {"the address of an access of 32 bytes", "align the data to 32 bytes, or use narrower accesses"},
    {"the size of a bulk copy", "round it to 16 bytes, and copy any rest in another way"},
    {"the shared address of a tensor copy",
     "declare the tile alignas(128), and start each stage at such a multiple"},
});
static_assert(rule_texts.size() == static_cast<size_t>(AlignmentRule::box_start) + 1);

}  // namespace

void check_wide_alignment(LaunchContext& launch) {
  std::vector<MarkRecord> marks = launch.marks_of(MarkKind::misaligned);
  // A wrong step makes the starts wrong too.
  std::ranges::stable_partition(marks, [&](const MarkRecord& passed) {
    return static_cast<AlignmentRule>(launch.mark(passed.mark).tag) == AlignmentRule::fragment_step;
  });
  for (const MarkRecord& passed : marks) {
    const auto rule = static_cast<AlignmentRule>(launch.mark(passed.mark).tag);
    const RuleText& text = rule_texts.at(static_cast<size_t>(rule));
    const auto unit_bytes = static_cast<uint64_t>(alignment_bytes(rule));
    Finding finding = launch.mark_finding(Code::misaligned_access, passed);
    finding.message = fmt::format("{} is no multiple of {} bytes", text.subject, unit_bytes);
    const bool is_size = rule == AlignmentRule::fragment_step || rule == AlignmentRule::bulk_size;
    finding.explanation =
        is_size ? fmt::format("it comes to {} bytes", passed.highest_value)
                : fmt::format("one lies {} bytes past such a multiple", passed.highest_value % unit_bytes);
    finding.hint = text.hint;
    launch.note_mistake_in_all(launch.step.raise(std::move(finding)));
  }
}

}  // namespace stridescope::analysis
