#include "gpu/model/finding.h"

#include <algorithm>
#include <array>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"

namespace stridescope {
namespace {

struct CodeEntry {
  std::string_view name;
  std::string_view summary;
};

constexpr auto code_table = std::to_array<CodeEntry>({
    {"out-of-bounds", "An access reaches outside a buffer, an array, a frame or a heap block."},
    {"padding-access", "A kernel touches the padding between rows."},
    {"wrong-stride", "Rows or slices are stepped by something other than their pitch."},
    {"misaligned-access", "An address is no multiple of the access's size."},
    {"uninitialized-read", "A kernel reads memory that nothing wrote."},
    {"uncovered", "Elements that are meant to be written are not."},
    {"wrong-value", "A buffer does not hold the expected values."},
    {"race", "Two threads touch the same bytes, one writing, and nothing orders them."},
    {"barrier-divergence", "The threads of a block do not all reach the same barrier."},
    {"copy-pitch-mismatch", "A copy or a memset ignores or misstates a pitch."},
    {"copy-out-of-bounds", "A copy or a memset goes past the end of its memory."},
    {"copy-direction", "A copy's kind contradicts its pointers."},
    {"host-pointer-on-device", "A kernel follows a host pointer."},
    {"device-pointer-on-host", "Host code follows a device pointer."},
    {"invalid-launch", "CUDA refuses a launch."},
    {"invalid-argument", "CUDA refuses a call's argument."},
    {"use-after-free", "Memory is used after it was freed."},
    {"invalid-free", "Memory is freed twice, or by the wrong call."},
    {"device-assert", "An assertion fails in a kernel."},
    {"leak", "An allocation is never freed."},
    {"uncoalesced", "A warp's accesses take more sectors than they need."},
    {"bank-conflict", "A warp's accesses meet in a bank of shared memory."},
    {"compile-error", "The code does not compile."},
    {"unsupported", "The code uses something that Stridescope cannot run."},
    {"timeout", "The run passed its time limit."},
    {"stream-race", "Two streams, or a stream and the host, touch the same bytes, and nothing orders them."},
    {"invalid-warp-mask", "A warp-level call names other lanes than those that take part."},
    {"view-overrun", "An access leaves its row, view or part, but stays inside the allocation."},
    {"async-race", "A kernel touches the bytes of an asynchronous copy before it has been waited for."},
});
static_assert(code_table.size() == static_cast<size_t>(Code::async_race) + 1);

constexpr auto cause_table = std::to_array<std::string_view>({"flat-copy",
                                                              "pitch-ignored",
                                                              "wrong-pitch",
                                                              "pitch-as-elements",
                                                              "wrong-slice-pitch",
                                                              "size-in-elements",
                                                              "axes-swapped",
                                                              "block-index-ignored",
                                                              "grid-too-small",
                                                              "missing-guard",
                                                              "launch-arguments-swapped",
                                                              "missing-barrier",
                                                              "missing-atomic",
                                                              "pointer-not-address",
                                                              "missing-fence",
                                                              "missing-synchronize",
                                                              "wrong-leading-dimension",
                                                              "index-overflow",
                                                              "shared-too-small",
                                                              "overlapping-parts",
                                                              "unused-axis",
                                                              "missing-wait"});
static_assert(cause_table.size() == static_cast<size_t>(Cause::missing_wait) + 1);

}  // namespace

std::string_view name_of(Code code) { return code_table.at(static_cast<size_t>(code)).name; }

std::string_view summary_of(Code code) { return code_table.at(static_cast<size_t>(code)).summary; }

std::string_view name_of(Cause cause) { return cause_table.at(static_cast<size_t>(cause)); }

std::string_view name_of(Severity severity) { return severity == Severity::error ? "error" : "note"; }

std::string_view name_of(Verdict verdict) {
  if (verdict == Verdict::none) return "none";
  return verdict == Verdict::clean ? "clean" : "faulty";
}

std::optional<Code> find_code(std::string_view name) {
  const auto* found = std::ranges::find(code_table, name, &CodeEntry::name);
  if (found == code_table.end()) return std::nullopt;
  return static_cast<Code>(found - code_table.begin());
}

std::vector<std::string> cause_names() { return {cause_table.begin(), cause_table.end()}; }

std::vector<std::string> code_names() {
  return transformed(code_table, [](const CodeEntry& entry) { return std::string(entry.name); });
}

std::string unknown_code_text(std::string_view name) {
  return "there is no finding `" + std::string(name) + "`" + suggest(name, code_names(), "findings");
}

bool is_about_addresses(Code code) {
  switch (code) {
    case Code::out_of_bounds:
    case Code::padding_access:
    case Code::wrong_stride:
    case Code::view_overrun:
    case Code::misaligned_access:
    case Code::copy_out_of_bounds:
    case Code::copy_pitch_mismatch: return true;
    default: return false;
  }
}

}  // namespace stridescope
