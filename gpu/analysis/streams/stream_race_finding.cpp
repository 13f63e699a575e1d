#include "gpu/analysis/streams/stream_race_finding.h"

#include <fmt/format.h>

#include "gpu/analysis/findings/diagnosis.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

std::string subject_of(const Work& work) {
  switch (work.kind) {
    case WorkKind::launch: return work.kernel;
    case WorkKind::fill: return "a memset";
    case WorkKind::allocation: return "cudaMallocAsync";
    case WorkKind::free: return "cudaFreeAsync";
    case WorkKind::host_code: return "host code";
    case WorkKind::callback: return "a callback";
    default: return "a copy";
  }
}

std::string_view verb_of(const WorkSide& side, bool is_ongoing) {
  if (side.work.kind == WorkKind::allocation) return is_ongoing ? "allocating" : "allocates";
  if (side.work.kind == WorkKind::free) return is_ongoing ? "freeing" : "frees";
  if (side.op == AccessOp::load) return is_ongoing ? "reading" : "reads";
  return is_ongoing ? "writing" : "writes";
}

std::string reason_for(const Work& earlier, const Work& later, const StreamClocks& clocks) {
  if (clocks.are_in_one_graph(earlier.stream, later.stream))
    return "a graph's nodes run at the same time unless edges lead from one to the other, and none do here";
  if (later.kind == WorkKind::host_code) {
    return fmt::format("{} returns once its work is queued, and the host has not waited for it since",
                       earlier.kind == WorkKind::launch ? "a launch" : "the call");
  }
  if (earlier.kind == WorkKind::staged_upload) {
    return "cudaMemcpy from pageable memory can return before the data has reached the device, and a "
           "non-blocking stream does not wait for it";
  }
  if (earlier.stream == legacy_stream || later.stream == legacy_stream) {
    return fmt::format("{} is non-blocking, so it and the default stream do not wait for each other",
                       clocks.text_of(earlier.stream == legacy_stream ? later.stream : earlier.stream));
  }
  return "different streams run at the same time, and no event or synchronisation orders these two steps";
}

std::string missing_wait(const Work& earlier, const Work& later, const StreamClocks& clocks) {
  if (clocks.are_in_one_graph(earlier.stream, later.stream)) {
    return "list the node that must come first among the other's dependencies; in a capture, cudaEventRecord "
           "after the first and cudaStreamWaitEvent before the other make that edge";
  }
  if (later.kind == WorkKind::host_code && clocks.are_in_one_graph(earlier.stream, earlier.stream))
    return "wait for the stream of cudaGraphLaunch before this line, with cudaStreamSynchronize";
  if (later.kind == WorkKind::host_code) {
    return fmt::format("wait for {} before this line, with {}", clocks.text_of(earlier.stream),
                       earlier.stream != legacy_stream ? "cudaStreamSynchronize" : "cudaDeviceSynchronize");
  }
  return fmt::format(
      "put both in one stream; or cudaEventRecord in {} after {}, and cudaStreamWaitEvent for it in {} "
      "before this line",
      clocks.text_of(earlier.stream), line_text(earlier.path), clocks.text_of(later.stream));
}

}  // namespace

Finding stream_race_finding(const WorkSide& earlier, const WorkSide& later, const Buffer& buffer,
                            const std::vector<ByteRange>& bytes, const StreamClocks& clocks) {
  const auto placed = [&](const Work& work) {
    return work.stream == no_stream ? subject_of(work)
                                    : fmt::format("{} in {}", subject_of(work), clocks.text_of(work.stream));
  };
  Finding finding = finding_at(Code::stream_race, later.work.path);
  relate(finding, earlier.work.path, "the other side is queued here");
  concern(finding, buffer);
  finding.cause = Cause::missing_synchronize;
  finding.message =
      fmt::format("{} {} {} while {} may still be {} it", placed(later.work), verb_of(later, false),
                  buffer.name, placed(earlier.work), verb_of(earlier, true));
  finding.offset_bytes = bytes.front().offset_bytes;
  if (!buffer.freed) finding.ranges = bytes;
  finding.first = fmt::format("at {}, queued on {}", place_text(buffer, bytes.front().offset_bytes, 1),
                              line_text(earlier.work.path));
  finding.explanation = reason_for(earlier.work, later.work, clocks);
  finding.hint = missing_wait(earlier.work, later.work, clocks);
  return finding;
}

}  // namespace stridescope::analysis
