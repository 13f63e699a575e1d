// A note on a result that comes back only in part, because its size was given in elements.
#include <fmt/core.h>

#include "gpu/analysis/causes/evidence.h"
#include "gpu/analysis/checks/checks.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {

void check_download_size(const StepContext& step, const CopyPart& from, const CopyPart& to) {
  const Buffer& buffer = *from.buffer;
  BufferHistory& history = step.run_state.buffers[buffer.id];
  const int64_t element_bytes = buffer.layout.element_bytes;
  const int64_t elements = buffer.layout.extent.product();
  const int64_t copied_bytes = from.where.packed_bytes();
  // A copy of some other part shows that the program takes it piece by piece.
  if (from.where.offset_bytes != 0 || copied_bytes != elements) {
    history.short_download.reset();
    return;
  }
  const bool is_first_read = !history.last_read;
  if (!is_first_read || !history.writer || element_bytes == 1 || elements <= element_bytes ||
      from.is_pitched() || to.size_bytes < buffer.size_bytes)
    return;
  Finding finding = finding_at(Code::uncovered, step.path);
  concern(finding, buffer);
  finding.severity = Severity::note;
  finding.step = step.index;
  finding.count = elements - copied_bytes / element_bytes;
  finding.offset_bytes = copied_bytes;
  finding.message = fmt::format("{} of {} never {} back to the host", counted(finding.count, "element"),
                                buffer.name, agreeing(finding.count, "comes", "come"));
  apply({.cause = Cause::size_in_elements,
         .explanation = fmt::format("the copy takes {} bytes, but {} has {} elements of {} bytes",
                                    copied_bytes, buffer.name, elements, element_bytes),
         .hint = "give the size in bytes",
         .facts = {Misfit{copied_bytes, copied_bytes * element_bytes}}},
        finding);
  history.short_download = std::move(finding);
}

}  // namespace stridescope::analysis
