#include "gpu/analysis/launch_context.h"

#include <algorithm>
#include <cstring>

#include "gpu/analysis/inference/element_inference.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {

std::optional<FindingId> LaunchContext::mistake_in(Target target) const {
  const auto found = std::ranges::find_if(
      mistakes, [&](const Mistake& mistake) { return mistake.target.value_or(target) == target; });
  return found == mistakes.end() ? std::nullopt : std::optional(found->id);
}

Buffer LaunchContext::array_of(Target target, const Site& seen_by) const {
  if (target.is_buffer()) return step.engine.memory()[target.index];
  Buffer array{
      .name = "a local array", .size_bytes = std::max(target.index, 0), .type = guess_element_type(seen_by)};
  if (target.space == Space::shared && target.index >= 0) {
    const SharedArray& shared = record.kernel->shared_arrays[static_cast<size_t>(target.index)];
    array.name = shared.name;
    array.size_bytes = shared.bytes_in(record.shape);
  } else if (target.index < 0) {
    array.name = target.space == Space::shared ? "shared memory" : "";
  }
  const int64_t element_bytes = array.type.size_bytes();
  array.layout = Layout::dense(element_bytes, {ceil_div(array.size_bytes, element_bytes), 1, 1});
  return array;
}

Finding LaunchContext::kernel_finding(Code code, const CallPath& path) const {
  const SourceLine& kernel = record.kernel->defined_at;
  if (path.empty() && kernel.line == 0) {
    // With no line anywhere, the kernel is the place.
    return finding_at(code,
                      step.path.empty() ? CallPath{{"kernel " + record.kernel->display_name}} : step.path);
  }
  Finding finding = finding_at(code, path.empty() ? CallPath{kernel} : path);
  relate(finding, step.path, "launched here");
  return finding;
}

std::vector<MarkRecord> LaunchContext::marks_of(MarkKind kind) const {
  std::vector<MarkRecord> found = record.marks;
  std::erase_if(found, [&](const MarkRecord& passed) { return mark(passed.mark).kind != kind; });
  std::ranges::stable_sort(found, {}, &MarkRecord::first_thread);
  return found;
}

Finding LaunchContext::mark_finding(Code code, const MarkRecord& passed) const {
  Finding finding = kernel_finding(code, mark(passed.mark).path);
  finding.count = passed.count;
  finding.first_thread = record.shape.place_of(passed.first_thread);
  finding.first = thread_text(record.shape, *finding.first_thread);
  return finding;
}

const Argument* LaunchContext::pointer_behind(SiteId id, Target target) const {
  return target.is_buffer() ? arguments.pointer_behind(site(id), target.index, step.engine.memory())
                            : nullptr;
}

// A walk names all the like sites of its line, those that go to other buffers too.
const Argument* LaunchContext::pointer_behind(const Walk& walk) const {
  for (const SiteId id : walk.sites) {
    if (const Argument* pointer = pointer_behind(id, walk.target)) return pointer;
  }
  return nullptr;
}

const DeclaredView* LaunchContext::view_of(const Argument* pointer) const {
  if (pointer == nullptr) return nullptr;
  const auto found =
      std::ranges::find(views, pointer->part.offset_bytes, &DeclaredView::argument_offset_bytes);
  return found != views.end() ? &*found : nullptr;
}

bool LaunchContext::has_view_in(BufferId buffer) const {
  return std::ranges::count(views, buffer, &DeclaredView::buffer) > 0;
}

bool LaunchContext::is_cut_up(const Buffer& buffer) const {
  return std::ranges::any_of(arguments.all(), [&](const Argument& each) {
    return each.live_buffer(step.engine.memory()) == &buffer && each.offset_in(buffer) != 0;
  });
}

void LaunchContext::leave_strides_unchecked(const SourceLine& line) const {
  step.leave_unchecked({line, "the strides of this line",
                        "they are fitted from some of the blocks, and none of those came here"});
}

void LaunchContext::raise_about(const Walk& walk, Finding finding, std::optional<AccessTally> tally) {
  if (finding.count == 0) {
    for (const SiteCounts& counts : record.sites) {
      if (std::ranges::binary_search(walk.sites, counts.site)) finding.count += counts.accesses;
    }
  }
  if (tally) tally->add(walk.op, finding.count);
  const bool is_error = finding.severity == Severity::error;
  const FindingId id = step.raise(std::move(finding), std::move(tally));
  if (!is_error) return;
  mistakes.push_back({id, walk.target, innermost(path_of(walk)), walk.writes()});
  if (walk.writes() && walk.target.is_buffer()) step.run_state.note_mistake_in(walk.target.index, id);
}

void LaunchContext::note_mistake_in_all(FindingId mistake) {
  mistakes.push_back({mistake, std::nullopt});
  note_mistake_in_arguments(step, launch, mistake);
}

void note_mistake_in_arguments(const StepContext& step, const Launch& launch, FindingId mistake) {
  for (const uint64_t word : argument_words(launch)) {
    if (const Buffer* buffer = step.buffer_at(word)) step.run_state.note_mistake_in(buffer->id, mistake);
  }
}

std::vector<uint64_t> argument_words(const Launch& launch) {
  std::vector<uint64_t> words(launch.arguments.size() / sizeof(uint64_t));
  if (!words.empty()) std::memcpy(words.data(), launch.arguments.data(), words.size() * sizeof(uint64_t));
  return words;
}

}  // namespace stridescope::analysis
