// All that is known once an input has run. It never changes, so any thread may read it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/base/paged_list.h"
#include "gpu/capture/wire_forms.h"
#include "gpu/engine/engine.h"
#include "gpu/model/dialect.h"
#include "gpu/model/finding.h"
#include "gpu/model/launch_record.h"
#include "gpu/model/program_outcome.h"
#include "gpu/model/view.h"

namespace stridescope {

enum class StepKind : uint8_t {
  allocate,
  upload,
  download,
  copy,
  fill,
  host_write,
  launch,
  free,
  host_access,
  order,
  other
};

struct StepSummary {
  StepKind kind = StepKind::other;  // `other` is bookkeeping, such as loading code, and not worth showing.
  std::string label;                // "alloc out", "brighten<<<(3,2), (8,8)>>>"
  SourceLine where;
  BufferId buffer = no_buffer;  // The one that it is mainly about: where a copy lands, if on the device.
  BufferId source = no_buffer;  // What a copy reads, if on the device.
  bool faulty = false;
  bool refused = false;
  size_t launches_before = 0;
  StreamId stream = no_stream;   // Where it is queued; none for what the host does itself.
  std::optional<size_t> awaits;  // Of a wait: the last step that it waits for.
};

struct TouchedBuffer {
  BufferId buffer = no_buffer;
  ElementCounts elements;
  ArrayView view;
};

struct LaunchSummary {
  size_t number = 0;
  size_t step = 0;
  LaunchRecord record;  // Of a refused launch, only the kernel and the shape.
  bool ran = false;
  double milliseconds = 0;
  std::vector<TouchedBuffer> touched;
  std::vector<ArgumentView> views;
};

template <>
inline constexpr auto wire_form<StepKind> = StepKind::other;
template <>
inline constexpr std::tuple wire_form<StepSummary>{
    &StepSummary::kind,   &StepSummary::label,  &StepSummary::where,   &StepSummary::buffer,
    &StepSummary::source, &StepSummary::faulty, &StepSummary::refused, &StepSummary::launches_before,
    &StepSummary::stream, &StepSummary::awaits};

class LaunchCodec {
 public:
  Bytes encode(const std::vector<LaunchSummary>& launches);
  [[nodiscard]] std::vector<LaunchSummary> decode(const Bytes& bytes) const;

 private:
  std::vector<std::shared_ptr<const KernelInfo>> kernels_;
};

using StepList = PagedList<StepSummary>;
using LaunchList = PagedList<LaunchSummary, LaunchCodec>;

// Another way to cut a buffer's bytes into elements and rows. A pitched buffer keeps its own rows.
struct BufferView {
  BufferId buffer = no_buffer;
  ElementType type;
  int64_t row_elements = 0;  // 0 is a single row.
};

// A run's kernels without optimisation; none if they do not compile so. Any thread may call it. Throws
// UserError.
using CompileAsWritten = std::function<std::vector<LoadModule>(const RunControl&)>;

struct Recording;

struct Run {
  EngineKind engine = EngineKind::cpu;
  std::string engine_description;
  int64_t pitch_alignment_bytes = 0;  // The device's own.
  Verdict verdict = Verdict::none;
  Dialect dialect = Dialect::cuda;  // Its findings are in these words.
  std::vector<SourceFile> sources;
  std::vector<Buffer> buffers;    // By id. Only those that are is_shown() belong in front of the user.
  std::vector<BufferView> views;  // The user's own, which `buffers` already reflects.
  StepList steps;
  LaunchList launches;
  std::map<std::shared_ptr<const KernelInfo>, Launch> first_launches;  // Of each kernel that ran to its end.
  std::vector<Finding> findings;                                       // Root findings first.
  std::vector<Unchecked> unchecked;
  bool changed_by_limit = false;                 // A limit of ours made the program go another way.
  std::map<StreamId, std::string> stream_names;  // Of those that the program made.
  std::optional<ProgramOutcome> program;
  // Of all that came back to a program's host, or of a scenario's buffers at the end. Only where asked for.
  std::optional<size_t> results_digest;
  std::string printed;                         // By a scenario's kernels.
  std::vector<std::string> remarks;            // About the run itself: what was mended, guessed or left out.
  std::shared_ptr<const Recording> recording;  // What a Debugger needs to go back to any step.
  CompileAsWritten compile_as_written;         // Null for a capture, and where the run was as written.

  [[nodiscard]] const Buffer& buffer(BufferId id) const { return buffers.at(static_cast<size_t>(id)); }
};

// Just after one step of a run.
struct Moment {
  std::shared_ptr<const Run> run;
  size_t step = 0;

  friend bool operator==(const Moment&, const Moment&) = default;
};

constexpr bool is_shown(const Buffer& buffer) {
  return buffer.kind != BufferKind::internal && buffer.kind != BufferKind::texture;
}

constexpr bool is_transfer(StepKind kind) { return kind >= StepKind::upload && kind <= StepKind::host_write; }

inline bool has_finding(const Run& run, Code code) {
  return std::ranges::count(run.findings, code, &Finding::code) > 0;
}
// ", 1 consequence, 2 notes", to follow the verdict.
std::string consequences_and_notes_text(const Run& run);
int64_t root_error_count(const Run& run);

// Null unless the step is a launch.
std::shared_ptr<const LaunchSummary> launch_at(const Run& run, size_t step);

// A program may allocate into one variable many times. The buffer meant is one that the step's launch used,
// or else the last allocated by then. Null if none has that name.
const Buffer* find_buffer(const Run& run, size_t step, std::string_view name);
// The same, but throws UserError.
const Buffer& buffer_named(const Run& run, size_t step, std::string_view name);
// The step whose map shows a finding best: its own, or else the last launch before it that used its buffer.
std::optional<size_t> step_showing(const Run& run, const Finding& finding);

// Whether the map of this step marks the finding's ranges. A mere consequence would drown its cause.
bool marks_ranges(const Run& run, const Finding& finding, size_t step);

// The text of a line, without its line end; nothing if the run does not have that file.
std::optional<std::string> source_text(const Run& run, const SourceLine& where);

}  // namespace stridescope
