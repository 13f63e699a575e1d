// Something wrong, or worth knowing, that a run showed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/base/source.h"
#include "gpu/model/buffer.h"
#include "gpu/model/fix.h"
#include "gpu/model/launch_shape.h"

namespace stridescope {

enum class Code : uint8_t {
  out_of_bounds,
  padding_access,
  wrong_stride,
  misaligned_access,
  uninitialized_read,
  uncovered,
  wrong_value,
  race,
  barrier_divergence,
  copy_pitch_mismatch,
  copy_out_of_bounds,
  copy_direction,
  host_pointer_on_device,
  device_pointer_on_host,
  invalid_launch,
  invalid_argument,
  use_after_free,
  invalid_free,
  device_assert,
  leak,
  uncoalesced,
  bank_conflict,
  compile_error,
  unsupported,
  timeout,
  stream_race,
  invalid_warp_mask,
  view_overrun,
  async_race,
};

enum class Cause : uint8_t {
  flat_copy,
  pitch_ignored,
  wrong_pitch,
  pitch_as_elements,
  wrong_slice_pitch,
  size_in_elements,
  axes_swapped,
  block_index_ignored,
  grid_too_small,
  missing_guard,
  launch_arguments_swapped,
  missing_barrier,
  missing_atomic,
  pointer_not_address,
  missing_fence,
  missing_synchronize,
  wrong_leading_dimension,
  index_overflow,
  shared_too_small,
  overlapping_parts,
  unused_axis,
  missing_wait,
};

enum class Severity : uint8_t { error, note };

enum class Verdict : uint8_t { clean, faulty, none };

struct RelatedLine {
  SourceLine where;
  std::string role;  // "called from here", "allocated here"
};

// A step, a size or an offset that the program has, and the one that would fit.
struct Misfit {
  int64_t taken_bytes = 0;
  int64_t due_bytes = 0;
};

// How far an access goes along one axis of its array.
struct Reach {
  int64_t start = 0;
  int64_t count = 1;
  int64_t room = 0;  // The positions that the array has.
  int64_t stride_bytes = 0;
  int64_t thread_span = 1;
  int launch_axis = -1;  // None for a loop.

  [[nodiscard]] bool overruns() const { return start < 0 || start + count > room; }
};

// The numbers behind a cause, which edits are worked out from.
struct Facts {
  std::optional<Misfit> misfit;
  std::vector<Reach> reaches;  // Columns first.
  std::optional<LaunchShape> due_shape;
  std::string due_name;  // A copy's right kind, or the parameter that has to be a reference.
};

struct Finding {
  Code code = Code::unsupported;
  Severity severity = Severity::error;
  std::optional<Cause> cause;
  std::optional<size_t> follows;  // The finding that this one results from. In a finished run, always a root.
  SourceLine where;
  std::vector<RelatedLine> related;

  std::optional<size_t> step;  // In the timeline, where it first happened.
  std::string buffer;          // The name of the buffer or shared array.
  BufferId buffer_id = no_buffer;
  SourceLine allocated_at;  // Of the buffer. Those that one line allocates in a loop share their findings.
  int64_t count = 1;
  std::optional<ThreadPlace> first_thread;
  std::optional<int64_t> offset_bytes;
  std::vector<ByteRange> ranges;  // Bytes at fault that the engine's map does not mark by itself.
  bool marks_conflicts =
      false;  // Of a race not judged to the end: the buffer's other conflicts are at fault too.
  // Where a stride is the mistake: the steps that were taken along a row, by rows and by slices, or 0.
  std::optional<Index3> used_stride_bytes;

  std::string message;      // What happened.
  std::string first;        // Where it first happened, in words.
  std::string explanation;  // Why.
  std::string hint;         // The change to make, in words. Any second line is an option to give.
  Facts facts;
  std::vector<Fix> fixes;  // Only where edits were tried.
};

// Something that a run did not look at.
struct Unchecked {
  SourceLine where;
  std::string what;
  std::string why;

  friend auto operator<=>(const Unchecked&, const Unchecked&) = default;
};

// The names that reports and options use: "padding-access".
std::string_view name_of(Code code);
std::string_view name_of(Cause cause);
std::string_view name_of(Severity severity);
std::string_view name_of(Verdict verdict);
std::optional<Code> find_code(std::string_view name);
std::vector<std::string> code_names();
std::vector<std::string> cause_names();
// What the code means, in a sentence.
std::string_view summary_of(Code code);
// The error for a name that find_code() does not know.
std::string unknown_code_text(std::string_view name);

// A compile error, an unsupported feature or a timeout: the run says nothing about what was left.
constexpr bool prevents_verdict(Code code) {
  return code == Code::compile_error || code == Code::unsupported || code == Code::timeout;
}

// An access or a copy goes to other bytes than it should.
bool is_about_addresses(Code code);

}  // namespace stridescope
