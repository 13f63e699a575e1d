#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "gpu/analysis/findings/diagnosis.h"
#include "gpu/analysis/ordering/ordering_findings.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

// A race with its sides told apart: the finding goes on the line of the blamed one.
struct BlamedRace {
  const Race* race;
  RaceSide blamed;
  RaceSide other;
};

// The races of one line in one target.
using RaceGroup = std::vector<BlamedRace>;

std::string_view verb_of(const Site& site) {
  if (site.op == AccessOp::atomic) return "atomically updates";
  return site.op == AccessOp::load ? "reads" : "writes";
}

std::string role_of(const Site& site) {
  if (site.op == AccessOp::atomic) return "another thread's atomic is here";
  return site.op == AccessOp::load ? "another thread reads it here" : "another thread writes it here";
}

// An access may race with several sites, and counts once.
int64_t count_of(const RaceGroup& group) {
  std::map<SiteId, int64_t> by_site;
  for (const BlamedRace& item : group) {
    int64_t& count = by_site[item.race->later.site];
    count = std::max(count, item.race->count);
  }
  int64_t total = 0;
  for (const auto& [site, count] : by_site) total += count;
  return total;
}

std::vector<ByteRange> ranges_of(const RaceGroup& group) {
  std::map<int64_t, uint64_t> chunks;
  for (const BlamedRace& item : group) {
    for (const auto& [chunk, bytes] : item.race->bytes) chunks[chunk] |= bytes;
  }
  std::vector<ByteRange> ranges;
  for (auto [chunk, bytes] : chunks) {
    for (; bytes != 0; bytes &= bytes - 1) {
      const int64_t offset_bytes = chunk * Race::chunk_bytes + std::countr_zero(bytes);
      if (ranges.empty() || ranges.back().end_bytes() != offset_bytes) ranges.push_back({offset_bytes, 0});
      ++ranges.back().size_bytes;
    }
  }
  return ranges;
}

bool has_unmarked_bytes(const RaceGroup& group) {
  return std::ranges::any_of(
      group, [](const BlamedRace& item) { return item.race->bytes.size() >= Race::max_chunks; });
}

class RaceWriter {
 public:
  RaceWriter(const LaunchRecord& record, const AddressSpace& memory, const RaceEvidence& evidence,
             bool cut_short)
      : record_(record), memory_(memory), evidence_(evidence), cut_short_(cut_short) {}

  [[nodiscard]] const Site& site_of(const RaceSide& side) const {
    return record_.kernel->sites[static_cast<size_t>(side.site)];
  }

  [[nodiscard]] BlamedRace blame(const Race& race) const {
    return race.blames_earlier(*record_.kernel) ? BlamedRace{&race, race.earlier, race.later}
                                                : BlamedRace{&race, race.later, race.earlier};
  }

  [[nodiscard]] Finding finding_of(RaceGroup group) const {
    const Harm harm =
        std::ranges::min(group, {}, [](const BlamedRace& item) { return item.race->harm; }).race->harm;
    std::erase_if(group, [&](const BlamedRace& item) { return item.race->harm != harm; });
    const std::optional<Cause> cause = harm == Harm::real ? cause_of(group) : std::nullopt;
    std::ranges::sort(group, {}, [&](const BlamedRace& item) {
      const bool shows_cause = cause != Cause::missing_barrier || barrier_would_order(item);
      return std::tuple(!shows_cause, item.blamed.thread, item.other.thread, item.other.site, item.race);
    });
    const BlamedRace& first = group.front();
    const Target target = first.race->target;
    Finding finding{.code = Code::race,
                    .severity = harm == Harm::real ? Severity::error : Severity::note,
                    .cause = cause,
                    .where = innermost(site_of(first.blamed).path),
                    .buffer = name_of(target),
                    .buffer_id = target.is_buffer() ? target.index : no_buffer,
                    .count = count_of(group),
                    .first_thread = record_.shape.place_of(first.blamed.thread),
                    .offset_bytes = first.race->offset_bytes};
    if (harm == Harm::real) finding.ranges = ranges_of(group);
    finding.marks_conflicts = harm == Harm::real && target.is_buffer() && !evidence_.met_finer_order &&
                              (cut_short_ || has_unmarked_bytes(group));
    for (const BlamedRace& item : group) {
      relate(finding, site_of(item.other).path, role_of(site_of(item.other)));
      relate(finding, site_of(item.blamed).path, "");
    }
    finding.first = fmt::format("{} {} {}, and {} {} it at {}", thread_of(first.blamed),
                                verb_of(site_of(first.blamed)), element_of(first), thread_of(first.other),
                                verb_of(site_of(first.other)), line_text(site_of(first.other).path));
    if (harm == Harm::real) {
      explain_error(finding, group);
    } else {
      explain_note(finding, harm);
    }
    return finding;
  }

 private:
  [[nodiscard]] std::string name_of(Target target) const {
    return target_name(*record_.kernel, memory_, target);
  }

  [[nodiscard]] std::string thread_of(const RaceSide& side) const {
    return thread_text(record_.shape, record_.shape.place_of(side.thread));
  }

  // "tile[17]", or "out (3,1)" where rows are known.
  [[nodiscard]] std::string element_of(const BlamedRace& item) const {
    const Race& race = *item.race;
    const std::string name = name_of(race.target);
    int64_t element_bytes = site_of(item.blamed).size_bytes;
    int64_t size_bytes = 0;
    if (race.target.is_buffer()) {
      const Buffer& buffer = memory_[race.target.index];
      const Layout& layout = buffer.layout;
      if (!buffer.type.name.empty() || layout.element_bytes > 1) element_bytes = layout.element_bytes;
      if (layout.extent.y * layout.extent.z > 1) {
        Index3 element = layout.locate(race.offset_bytes).element;
        element.x = element.x * layout.element_bytes / element_bytes;
        return fmt::format("element {} of {}", index_text(element, layout.extent), name);
      }
      size_bytes = buffer.size_bytes;
    } else {
      size_bytes = record_.kernel->shared_arrays[static_cast<size_t>(race.target.index)].size_bytes;
    }
    return size_bytes == element_bytes ? name
                                       : fmt::format("{}[{}]", name, race.offset_bytes / element_bytes);
  }

  [[nodiscard]] bool is_update(const BlamedRace& item) const {
    return evidence_.updating_sites[static_cast<size_t>(item.blamed.site)] &&
           evidence_.updating_sites[static_cast<size_t>(item.other.site)];
  }

  [[nodiscard]] bool is_write_and_read(const BlamedRace& item) const {
    return (site_of(item.blamed).op == AccessOp::load) != (site_of(item.other).op == AccessOp::load) ||
           (site_of(item.blamed).op == AccessOp::store && site_of(item.other).op == AccessOp::atomic);
  }

  [[nodiscard]] bool barrier_would_order(const BlamedRace& item) const {
    return is_write_and_read(item) && !is_update(item);
  }

  // Threads that all add the same to the same old value write the same, which alone would pass for harmless.
  [[nodiscard]] bool updates_collide(const BlamedRace& item) const {
    const Target target = item.race->target;
    return evidence_.races.contains(
        {item.blamed.site, item.blamed.site, target.space, target.index, Harm::same_value});
  }

  struct IdleAxis {
    int axis = 0;
    bool is_of_grid = false;
  };
  // One that has several threads or blocks, and whose index the kernel never reads. With no index at all, as
  // in counting threads, all are meant to do the same.
  [[nodiscard]] std::optional<IdleAxis> idle_axis(bool across_blocks) const {
    const KernelInfo& kernel = *record_.kernel;
    if (std::ranges::count(kernel.reads_thread_index, true) +
            std::ranges::count(kernel.reads_block_index, true) ==
        0)
      return std::nullopt;
    for (int axis = 0; axis < 3; ++axis) {
      const auto at = static_cast<size_t>(axis);
      if (along(record_.shape.block, axis) > 1 && !kernel.reads_thread_index.at(at))
        return IdleAxis{axis, false};
      if (across_blocks && along(record_.shape.grid, axis) > 1 && !kernel.reads_block_index.at(at))
        return IdleAxis{axis, true};
    }
    return std::nullopt;
  }

  void explain_idle_axis(Finding& finding, IdleAxis idle) const {
    LaunchShape due = record_.shape;
    Index3& extent = idle.is_of_grid ? due.grid : due.block;
    const std::string index =
        fmt::format("{}.{}", idle.is_of_grid ? "blockIdx" : "threadIdx", axis_letter(idle.axis));
    finding.explanation =
        fmt::format("nothing depends on {}, so the {} {} along it all do the same work", index,
                    along(extent, idle.axis), idle.is_of_grid ? "blocks" : "threads");
    finding.hint = fmt::format("use {} in the index, or launch without that axis", index);
    extent = with_axis(extent, idle.axis, 1);
    finding.facts.due_shape = due;
  }

  [[nodiscard]] std::optional<Cause> cause_of(const RaceGroup& group) const {
    const auto any = [&](auto&& test) { return std::ranges::any_of(group, test); };
    const bool across_blocks = any([](const BlamedRace& item) { return item.race->across_blocks; });

    if (any([](const BlamedRace& item) { return item.race->follows_signal; })) return Cause::missing_fence;
    if (idle_axis(across_blocks)) return Cause::unused_axis;
    if (!across_blocks && any([&](const BlamedRace& item) { return barrier_would_order(item); }))
      return Cause::missing_barrier;
    if (any([&](const BlamedRace& item) {
          return is_update(item) && (across_blocks || !is_write_and_read(item) || updates_collide(item));
        }))
      return Cause::missing_atomic;
    if (!across_blocks && any([&](const BlamedRace& item) { return is_write_and_read(item); }))
      return Cause::missing_barrier;
    return std::nullopt;
  }

  [[nodiscard]] std::string accesses_of(const Finding& finding) const {
    return fmt::format("{}{} {} to {}", cut_short_ ? "at least " : "", finding.count,
                       agreeing(finding.count, "access", "accesses"), finding.buffer);
  }

  void explain_note(Finding& finding, Harm harm) const {
    if (harm == Harm::same_value) {
      finding.message = fmt::format("threads write the same value to the same element of {}", finding.buffer);
      finding.explanation =
          "nothing orders the writes, but no thread reads meanwhile, so their order cannot show";
      finding.hint = "if one write is enough, leave it to one thread; a flag can be set with atomicExch";
    } else if (harm == Harm::unfenced_read) {
      finding.cause = Cause::missing_fence;
      finding.message = fmt::format("{} {} what another block handed over, with no fence on this side",
                                    accesses_of(finding), agreeing(finding.count, "reads", "read"));
      finding.explanation =
          "the writer fenced, but this plain read may still be served from a cache that holds the old value";
      finding.hint = "__threadfence() after taking the lock or seeing the flag, before the read";
    } else if (harm == Harm::polled_word) {
      finding.message = fmt::format("threads poll a word of {} that another writes", finding.buffer);
      finding.explanation = "volatile hands over the word itself, and orders nothing else";
      finding.hint = "if other data goes with it, __threadfence() before the write and after the wait";
    } else if (harm == Harm::tested_first) {
      finding.message =
          fmt::format("threads test an element of {} that others update atomically", finding.buffer);
      finding.explanation =
          "the test may see an old value, which costs only a needless atomic if the atomic decides";
      finding.hint = "let nothing but the atomic depend on the test";
    } else {
      finding.message = fmt::format("{} {} on a warp running in lockstep", accesses_of(finding),
                                    agreeing(finding.count, "relies", "rely"));
      finding.explanation = "volatile does not order the threads of a warp, which since Volta may run apart";
      finding.hint =
          "put __syncwarp() between each read and write, or exchange the values with __shfl_down_sync";
    }
  }

  void explain_error(Finding& finding, const RaceGroup& group) const {
    const BlamedRace& first = group.front();
    finding.message = fmt::format("{} {} with another thread's", accesses_of(finding),
                                  agreeing(finding.count, "races", "race"));
    if (finding.cause == Cause::missing_barrier) {
      explain_missing_barrier(finding, group);
    } else if (finding.cause == Cause::missing_atomic) {
      finding.explanation =
          "several threads each read the element, change it and write it back, so one can overwrite "
          "another's update";
      finding.hint = "update it with atomicAdd, or the atomicMin, atomicMax or atomicCAS that fits";
    } else if (const std::optional<IdleAxis> idle = idle_axis(true);
               idle && finding.cause == Cause::unused_axis) {
      explain_idle_axis(finding, *idle);
    } else if (finding.cause == Cause::missing_fence) {
      finding.explanation =
          "a lock or a flag hands the data over, but with no fence another block can see the flag before the "
          "data";
      finding.hint = "__threadfence() after the write, before the lock is released or the flag is set";
    } else {
      explain_without_cause(finding, site_of(first.blamed), site_of(first.other));
    }
  }

  void explain_missing_barrier(Finding& finding, const RaceGroup& group) const {
    const bool across_warps =
        std::ranges::any_of(group, [](const BlamedRace& item) { return item.race->across_warps; });
    const std::string_view barrier = across_warps ? "__syncthreads()" : "__syncwarp() or __syncthreads()";
    const CallPath& a = site_of(group.front().blamed).path;
    const CallPath& b = site_of(group.front().other).path;
    finding.explanation = "threads of one block write and read the same element with no barrier in between";
    if (innermost(a) == innermost(b)) {
      finding.hint = fmt::format(
          "{} between one round's writes and the next one's reads; where a round reads what it also writes, "
          "read into a variable, then the barrier, then write",
          barrier);
    } else {
      const bool in_order = innermost(a) < innermost(b);
      // In a helper that is called twice, it is the second call's first line that comes too early.
      if (a.size() > 1 && b.size() > 1 &&
          in_order !=
              std::ranges::lexicographical_compare(a | std::views::reverse, b | std::views::reverse)) {
        finding.hint = fmt::format("{} after {}, before the next call comes to {}", barrier,
                                   line_text(in_order ? b : a), line_text(in_order ? a : b));
        return;
      }
      finding.hint =
          fmt::format("{} between {} and {}; in a loop, also after the second, before the next round",
                      barrier, line_text(in_order ? a : b), line_text(in_order ? b : a));
    }
  }

  static void explain_without_cause(Finding& finding, const Site& blamed, const Site& other) {
    if (blamed.op == AccessOp::atomic) {
      finding.explanation = "an atomic of block scope is not atomic to other blocks";
      finding.hint = "use the atomic without the _block suffix";
    } else if (other.op == AccessOp::atomic) {
      finding.explanation =
          "one thread uses a plain access where another uses an atomic, and nothing orders them";
      finding.hint = "make both atomic (atomicAdd(p, 0) reads), or move the plain access to another launch";
    } else if (other.op == AccessOp::store) {
      finding.explanation =
          "threads write different values to one element, and which of them stays is up to chance";
      finding.hint = "give each thread an element of its own, or combine the values with an atomic";
    } else {
      finding.explanation =
          "threads read what others write, some of them in other blocks, which no __syncthreads() can order";
      finding.hint =
          "write to a second buffer or read in a second launch; to hand data over in one launch, "
          "__threadfence() and then signal with an atomic";
    }
  }

  const LaunchRecord& record_;
  const AddressSpace& memory_;
  const RaceEvidence& evidence_;
  bool cut_short_;
};

}  // namespace

std::vector<Finding> race_findings(const LaunchRecord& record, const AddressSpace& memory,
                                   const RaceEvidence& evidence, bool cut_short) {
  const RaceWriter writer(record, memory, evidence, cut_short);
  std::map<std::tuple<SourceLine, Space, int32_t>, RaceGroup> groups;
  for (const auto& [key, race] : evidence.races) {
    const BlamedRace item = writer.blame(race);
    groups[{innermost(writer.site_of(item.blamed).path), race.target.space, race.target.index}].push_back(
        item);
  }
  std::vector<Finding> findings;
  findings.reserve(groups.size());
  for (auto& [key, group] : groups) findings.push_back(writer.finding_of(std::move(group)));
  return findings;
}

}  // namespace stridescope::analysis
