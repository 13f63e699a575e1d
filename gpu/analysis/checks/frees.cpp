// invalid-free and leak.
#include <fmt/core.h>

#include <utility>

#include "gpu/analysis/checks/checks.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

bool is_allocated(const Buffer& buffer) {
  return buffer.kind == BufferKind::plain || buffer.kind == BufferKind::pitched ||
         buffer.kind == BufferKind::managed || buffer.kind == BufferKind::mapped;
}

}  // namespace

StepStatus check_free(const StepContext& step, const Free& free) {
  const Buffer* buffer = step.buffer_at(free.address);
  if (buffer != nullptr && !buffer->freed && buffer->address == free.address &&
      (is_allocated(*buffer) || buffer->kind == BufferKind::texture))
    return StepStatus::done;

  Finding finding = finding_at(Code::invalid_free, step.path);
  if (buffer == nullptr) {
    finding.message = "cudaFree is given a pointer that no CUDA allocation returned";
    finding.hint =
        "release host memory with free or delete, and give cudaFree the device pointer itself, not its "
        "address";
  } else if (buffer->freed) {
    const CallPath& freed_at = step.run_state.freed_at[buffer->id];
    finding.message = fmt::format("{} is freed a second time", buffer->name);
    const bool is_same_line = innermost(freed_at) == finding.where;
    finding.explanation = is_same_line ? "this line has freed it before; in a destructor, that means that "
                                         "the object was copied, as an argument is"
                                       : fmt::format("it was already freed on {}", line_text(freed_at));
    finding.hint = is_same_line
                       ? "let one owner free it: pass the object by reference, and give a kernel its pointer"
                       : "free it in one place only";
    relate(finding, freed_at, "first freed here");
  } else if (!is_allocated(*buffer)) {
    finding.message = fmt::format("cudaFree is given {}, a variable that was never allocated", buffer->name);
    finding.hint = "leave the call out";
  } else {
    const auto offset_bytes = static_cast<int64_t>(free.address - buffer->address);
    finding.offset_bytes = offset_bytes;
    finding.message = fmt::format("cudaFree is given {} {} {}, not the start of the allocation", buffer->name,
                                  offset_bytes < 0 ? '-' : '+', counted(std::abs(offset_bytes), "byte"));
    finding.hint = "keep the pointer that the allocation returned, and free that";
  }
  if (buffer != nullptr) concern(finding, *buffer);
  step.raise(std::move(finding));
  return StepStatus::invalid_value;
}

void check_leaks(const AddressSpace& memory, const RunState& run_state, FindingLog& log) {
  for (const Buffer& buffer : memory.buffers()) {
    const auto history = run_state.buffers.find(buffer.id);
    if (buffer.freed || !is_allocated(buffer) ||
        (history != run_state.buffers.end() && history->second.is_variable))
      continue;
    Finding finding = finding_at(Code::leak, buffer.allocated_at);
    concern(finding, buffer);
    finding.severity = Severity::note;
    finding.message = fmt::format("{}, {}, is never freed", buffer.name, counted(buffer.size_bytes, "byte"));
    finding.hint = "free it after its last use";
    log.add(std::move(finding));
  }
}

}  // namespace stridescope::analysis
