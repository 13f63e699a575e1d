// out-of-bounds, padding-access, misaligned-access, and use-after-free in a kernel.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/analysis/causes/diagnose.h"
#include "gpu/analysis/causes/in_view.h"
#include "gpu/analysis/checks/checks.h"
#include "gpu/analysis/checks/fault_finding.h"
#include "gpu/analysis/inference/element_inference.h"
#include "gpu/analysis/inference/leading_dimension.h"
#include "gpu/base/text.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

Diagnosis diagnose_library_call(const DeclaredView* view, const Buffer& array) {
  if (view == nullptr) return {};
  std::vector<std::string> extents;
  for (size_t axis = view->view.axes.size(); axis-- > 0;)
    extents.push_back(fmt::format("{} in steps of {}", view->extent_text(axis), view->stride_text(axis)));
  const ByteRange span = view->view.span();
  return {.explanation =
              fmt::format("`{}` is given as {}, which reaches from byte {} to byte {} of {}; that has {}",
                          view->name(), join(extents, ", by "), span.offset_bytes, span.end_bytes(),
                          array.name, counted(array.size_bytes, "byte")),
          .hint = "make the call's sizes and steps agree with the allocation"};
}

Diagnosis diagnose_bounds(LaunchContext& launch, const FaultRecord& fault, const Buffer& array) {
  if (fault.target.space == Space::local) {
    return {.explanation =
                fmt::format("the function's local variables take {} in all, and the index leads out of them",
                            counted(array.size_bytes, "byte"))};
  }
  if (launch.site(fault.site).kind == SiteKind::bulk_copy)
    return {.explanation = fmt::format("a bulk copy moves as much as its size, or its tensor map's sizes, "
                                       "strides and box, say; {} has {}",
                                       array.name, counted(array.size_bytes, "byte")),
            .hint = "make those agree with the memory on both sides"};
  if (launch.is_library_call())
    return diagnose_library_call(launch.view_behind(fault.site, fault.target), array);
  const std::vector<Walk>& walks = launch.surveyor.survey();
  const Walk* walk = find_walk(walks, fault.site, fault.target);
  if (walk == nullptr) return {};
  // Blocks that were not sampled may have gone further.
  Walk whole = *walk;
  for (const FaultRecord& each : launch.record.faults) {
    if (each.target != fault.target || !std::ranges::binary_search(walk->sites, each.site)) continue;
    whole.lowest_bytes = std::min(whole.lowest_bytes, each.lowest_offset_bytes);
    whole.highest_bytes = std::max(whole.highest_bytes, each.highest_offset_bytes);
  }
  whole.exact =
      walk->exact && whole.lowest_bytes == walk->lowest_bytes && whole.highest_bytes == walk->highest_bytes;
  Diagnosis diagnosis = diagnose_stray({launch, walks, walk->exact ? *walk : whole, array});
  if (!diagnosis.cause && walk->exact != whole.exact)
    diagnosis = diagnose_stray({launch, walks, whole, array});
  const DeclaredView* view = launch.view_behind(fault.site, fault.target);
  if (view != nullptr && array.kind != BufferKind::pitched && diagnosis.cause != Cause::index_overflow &&
      !(diagnosis.cause && view->follows_buffer)) {
    if (Diagnosis in_view = diagnose_in_view(launch, *view, *walk); in_view.cause) return in_view;
  }
  const std::optional<OtherRows> other = find_other_rows(launch, *walk);
  return other && other->is_sure && !diagnosis.cause ? other->diagnosis : diagnosis;
}

Diagnosis diagnose_alignment(LaunchContext& launch, const FaultRecord& fault, const Buffer& array) {
  const int64_t size_bytes = launch.site(fault.site).size_bytes;
  const std::string rule = fmt::format("an access of {0} bytes must start at a multiple of {0}", size_bytes);
  const std::vector<Walk>& walks = launch.surveyor.survey();
  const Walk* walk = find_walk(walks, fault.site, fault.target);
  if (walk == nullptr) return {.explanation = rule};
  for (const Dimension& dimension : walk->dimensions) {
    if (dimension.stride_bytes % size_bytes == 0) continue;
    if (launch.site(fault.site).kind == SiteKind::surface) {
      return with_misfit({Cause::size_in_elements, "a surface takes x in bytes, but it is given in texels",
                          "multiply x by the size of a texel"},
                         dimension.stride_bytes, dimension.stride_bytes * size_bytes);
    }
    if (dimension.stride_bytes == 1) {
      return {Cause::size_in_elements, rule + ", but the index moves it by 1 byte: it is added to a char*",
              "cast first and index afterwards"};
    }
    Diagnosis stray = diagnose_stray({launch, walks, *walk, array});
    if (stray.cause && stray.used_stride_bytes) return stray;
    return {
        .explanation = fmt::format("{}, but the address moves in steps of {}", rule, dimension.stride_bytes),
        .hint = dimension.stride_bytes < size_bytes
                    ? "use narrower accesses here"
                    : fmt::format("round the step up to {} bytes, or use narrower accesses",
                                  round_up(dimension.stride_bytes, size_bytes))};
  }
  const int64_t start_bytes = fault.lowest_offset_bytes;
  return {.explanation =
              fmt::format("{}, but these start {} into {}", rule, counted(start_bytes, "byte"), array.name),
          .hint = fmt::format("round that offset up to {} bytes, or use narrower accesses",
                              round_up(std::max<int64_t>(start_bytes, 0), size_bytes)),
          .facts = {Misfit{start_bytes, round_up(std::max<int64_t>(start_bytes, 0), size_bytes)}}};
}

struct Phrase {
  Code code;
  std::string verb;
  std::string rest;
};

Phrase phrase_for(const FaultRecord& fault, const Buffer& array) {
  switch (fault.fault) {
    case Fault::padding: return {Code::padding_access, "land", "in the padding of " + array.name};
    case Fault::misaligned:
      return {Code::misaligned_access, "land", "on a misaligned address in " + array.name};
    case Fault::freed: return {Code::use_after_free, "use", array.name + " after it was freed"};
    case Fault::read_only:
      return {Code::out_of_bounds, "land", "in " + array.name + ", which is constant memory"};
    default: return {Code::out_of_bounds, "land", "outside " + array.name};
  }
}

// Surplus threads and a missing border stay within a block's reach of the end.
bool outruns_guess(LaunchContext& launch, const FaultRecord& fault, const Buffer& array) {
  if (fault.fault != Fault::out_of_bounds || !fault.target.is_buffer() ||
      !launch.step.run_state.buffers[array.id].is_guessed)
    return false;
  const int64_t reach_bytes = array.layout.extent.y > 1
                                  ? array.layout.pitch_bytes()
                                  : launch.record.shape.block_threads() * array.layout.element_bytes;
  return fault.highest_offset_bytes >= array.size_bytes + reach_bytes;
}

// A pitch or a matrix's shape is the guess's own and rightly passed, so misusing one is the kernel's mistake
// at any size.
void blame_guess(const LaunchContext& launch, const Buffer& array, Finding& finding) {
  if (finding.cause == Cause::missing_guard || finding.cause == Cause::pitch_as_elements) return;
  if (finding.cause == Cause::wrong_leading_dimension && launch.has_view_in(array.id)) return;
  finding.severity = Severity::note;
  apply({.explanation =
             fmt::format("the guessed size of {} is far too small for this kernel and launch", array.name),
         .hint = "give the real sizes with --set, --block and --grid, or in a scenario or a main"},
        finding);
  launch.step.leave_unchecked(
      {finding.where, "the bounds of " + array.name, "its guessed size does not fit the kernel"});
}

void explain(LaunchContext& launch, const FaultRecord& fault, const Buffer& array, Finding& finding) {
  if (fault.fault == Fault::freed) {
    const CallPath& freed_at = launch.step.run_state.freed_at[array.id];
    relate(finding, freed_at, "freed here");
    finding.explanation = fmt::format("{} was freed on {}, but the kernel still holds its address",
                                      array.name, line_text(freed_at));
    finding.hint = "free it after its last use, or give the kernel the pointer that replaced it";
  } else if (fault.fault == Fault::read_only) {
    finding.explanation = "kernels can only read constant memory";
    finding.hint = "declare it __device__, or write it from the host with cudaMemcpyToSymbol";
  } else if (fault.fault == Fault::misaligned) {
    apply(diagnose_alignment(launch, fault, array), finding);
  } else {
    apply(diagnose_bounds(launch, fault, array), finding);
  }
}

}  // namespace

void check_addresses(LaunchContext& launch) {
  for (const FaultRecord& fault : faults_in_order(
           launch.record,
           {Fault::freed, Fault::out_of_bounds, Fault::misaligned, Fault::read_only, Fault::padding})) {
    const Site& site = launch.site(fault.site);
    const Buffer array = launch.array_of(fault.target, site);
    const Phrase phrase = phrase_for(fault, array);
    Finding finding = fault_finding(launch, fault, phrase.code, array);
    const bool may_be_ours = outruns_guess(launch, fault, array);
    if (may_be_ours || launch.step.run_state.log.is_new(finding)) explain(launch, fault, array, finding);
    if (may_be_ours) blame_guess(launch, array, finding);
    const FindingId id = raise_fault(launch, fault, std::move(finding), phrase.verb + "s " + phrase.rest,
                                     phrase.verb + " " + phrase.rest);
    launch.mistakes.push_back({id, fault.target, innermost(site.path), site.op != AccessOp::load});
    // The buffer that a stale pointer was meant for is not known.
    if (site.op != AccessOp::load && fault.target.is_buffer())
      launch.step.run_state.note_mistake_in(fault.fault == Fault::freed ? no_buffer : array.id, id);
  }
}

StepStatus hardware_status(const Engine& engine, const LaunchRecord& record) {
  if (record.end != LaunchEnd::finished) return StepStatus::abandoned;
  // Hardware maps memory in pages this large, so a nearer miss goes unnoticed there.
  constexpr int64_t page_bytes = int64_t{2} << 20;
  const auto is_illegal = [&](const FaultRecord& fault) {
    if (fault.fault == Fault::wild) return true;
    return fault.fault == Fault::out_of_bounds && fault.target.is_buffer() &&
           (fault.lowest_offset_bytes < -page_bytes ||
            fault.highest_offset_bytes - engine.memory()[fault.target.index].size_bytes > page_bytes);
  };
  if (std::ranges::any_of(record.stops, &StopRecord::is_assert)) return StepStatus::assert_failed;
  if (!record.stops.empty()) return StepStatus::trapped;
  const auto has_passed = [&](auto&& test) {
    return std::ranges::any_of(record.marks, [&](const MarkRecord& passed) {
      return test(record.kernel->marks[static_cast<size_t>(passed.mark)]);
    });
  };
  if (std::ranges::any_of(record.faults, is_illegal) ||
      has_passed([](const Mark& mark) { return mark.kind == MarkKind::leaves_texture && mark.tag != 0; }))
    return StepStatus::illegal_address;
  // What wmma makes of a fragment depends on the instructions that it is compiled to.
  const auto is_misaligned = [](const Mark& mark) {
    const auto rule = static_cast<AlignmentRule>(mark.tag);
    return mark.kind == MarkKind::misaligned && rule != AlignmentRule::fragment_start &&
           rule != AlignmentRule::fragment_step;
  };
  if (std::ranges::count(record.faults, Fault::misaligned, &FaultRecord::fault) > 0 ||
      has_passed(is_misaligned))
    return StepStatus::misaligned_address;
  return StepStatus::done;
}

}  // namespace stridescope::analysis
