// view-overrun: an access leaves its declared view, or an array inside a struct, but not its allocation. And
// copy-pitch-mismatch, where a view with gaps was filled by one packed copy.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "gpu/analysis/causes/in_view.h"
#include "gpu/analysis/checks/checks.h"
#include "gpu/analysis/checks/fault_finding.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

constexpr size_t most_marked_accesses = 1 << 16;

// Where one site may go in one buffer.
struct Fence {
  std::string name;
  std::function<bool(ByteRange)> holds;
  const DeclaredView* declared = nullptr;
  std::string explanation;  // If it is not declared.
  FaultRecord strays;
  std::vector<ByteRange> ranges;
};
using Fences = std::map<std::pair<SiteId, BufferId>, Fence>;

class FenceWatch final : public Observer {
 public:
  FenceWatch(const KernelInfo& kernel, Fences& fences) : kernel_(kernel), fences_(fences) {}

  void on_access(const WarpPlace& place, const std::array<Access, warp_lanes>& accesses) override {
    for_each_lane(place.lanes, [&](int lane) {
      const Access& access = accesses[static_cast<size_t>(lane)];
      // Any other fault has its own finding.
      if (!access.target.is_buffer() || (access.fault != Fault::none && access.fault != Fault::unwritten))
        return;
      const auto fence = fences_.find({access.site, access.target.index});
      const ByteRange bytes{access.offset_bytes, kernel_.site(access.site).size_bytes};
      if (fence != fences_.end() && !fence->second.holds(bytes)) note(fence->second, access, bytes);
    });
  }
  [[nodiscard]] bool wants_only_addresses() const override { return true; }

 private:
  static void note(Fence& fence, const Access& access, ByteRange bytes) {
    FaultRecord& strays = fence.strays;
    if (strays.count == 0 || access.thread < strays.first_thread)
      strays = {access.site,  access.target, Fault::out_of_bounds,
                strays.count, access.thread, access.offset_bytes};
    ++strays.count;
    if (!fence.ranges.empty() && fence.ranges.back().end_bytes() == bytes.offset_bytes) {
      fence.ranges.back().size_bytes += bytes.size_bytes;
    } else if (fence.ranges.size() < most_marked_accesses) {
      fence.ranges.push_back(bytes);
    }
  }

  const KernelInfo& kernel_;
  Fences& fences_;
};

// The map shows that nothing was touched but the buffer's only view.
bool keeps_inside(const LaunchContext& launch, const DeclaredView& view, const Buffer& buffer) {
  if (view.is_all_of(buffer)) return true;
  const std::optional<Layout> rows = view.view.as_stack();
  if (!rows || rows->offset_bytes < 0 || rows->span().end_bytes() > buffer.size_bytes ||
      std::ranges::count(launch.views, buffer.id, &DeclaredView::buffer) > 1)
    return false;
  const auto use = std::ranges::find(launch.record.buffers, buffer.id, &BufferUse::buffer);
  const int64_t cell_bytes = use->cell_bytes;
  if ((rows->offset_bytes | rows->row_bytes() | rows->pitch_bytes()) % cell_bytes != 0) return false;
  Layout cells = Layout::pitched(cell_bytes, with_axis(rows->extent, 0, rows->row_bytes() / cell_bytes),
                                 rows->pitch_bytes());
  cells.offset_bytes = rows->offset_bytes;
  const Engine& engine = launch.step.engine;
  return engine.count_elements(buffer.id, cells) ==
         engine.count_elements(buffer.id,
                               Layout::dense(cell_bytes, {ceil_div(buffer.size_bytes, cell_bytes), 1, 1}));
}

// A line that names only array members of a struct has no business in the others.
std::optional<Fence> fence_of_members(LaunchContext& launch, SiteId id, const Buffer& buffer) {
  const Site& site = launch.site(id);
  const Argument* pointer = launch.pointer_behind(id, {Space::global, buffer.id});
  if (pointer == nullptr || pointer->part.pointee_members.empty() || pointer->part.pointee_bytes == 0)
    return std::nullopt;
  const ArrayText* text = launch.step.run_state.array_text(innermost(site.path).file);
  if (text == nullptr) return std::nullopt;
  // The members of a base or of an anonymous struct are not known by their names.
  std::vector<RecordMember> named = pointer->part.pointee_members;
  std::erase_if(named, [](const RecordMember& member) { return !member.name.empty(); });
  const RecordMember* array = nullptr;
  for (const auto& [name, is_subscripted] : text->members_on(innermost(site.path).line)) {
    const auto member = std::ranges::find(pointer->part.pointee_members, name, &RecordMember::name);
    if (member == pointer->part.pointee_members.end()) continue;
    named.push_back(*member);
    if (is_subscripted && member->count > 0 && member->size_bytes == member->count * site.size_bytes)
      array = &*member;
  }
  if (array == nullptr) return std::nullopt;
  const int64_t start = pointer->offset_in(buffer);
  return Fence{.name = array->name,
               .holds =
                   [=, size = pointer->part.pointee_bytes](ByteRange bytes) {
                     const int64_t within = ((bytes.offset_bytes - start) % size + size) % size;
                     // An array of one element at the end stands for one of any length.
                     return std::ranges::any_of(named, [&](const RecordMember& member) {
                       return member.count == 1 || (within >= member.offset_bytes &&
                                                    within < member.offset_bytes + member.size_bytes);
                     });
                   },
               .explanation = fmt::format("`{}` has {}, and what lies beside them is another member",
                                          array->name, counted(array->count, "element"))};
}

Fences fences_of(LaunchContext& launch) {
  Fences fences;
  for (const BufferUse& use : launch.record.buffers) {
    const Buffer& buffer = launch.step.engine.memory()[use.buffer];
    const auto own = std::ranges::find(launch.views, buffer.id, &DeclaredView::buffer);
    const bool is_sound = own != launch.views.end() && keeps_inside(launch, *own, buffer);
    for (const SiteCounts& counts : launch.record.sites) {
      if (counts.space != Space::global) continue;
      const DeclaredView* declared = launch.view_behind(counts.site, {Space::global, buffer.id});
      if (declared != nullptr && !(is_sound && declared == &*own) && !declared->is_all_of(buffer)) {
        fences[{counts.site, buffer.id}] = {
            declared->name(), [declared](ByteRange bytes) { return declared->view.holds(bytes); }, declared};
      } else if (std::optional<Fence> fence = fence_of_members(launch, counts.site, buffer)) {
        fences[{counts.site, buffer.id}] = std::move(*fence);
      }
    }
  }
  return fences;
}

// Where loaded values steer nothing and each site keeps to its strides, the blocks at the grid's edges and
// along its axes speak for all.
bool is_cleared_by_survey(LaunchContext& launch, Fences fences) {
  constexpr int64_t accesses_to_rerun_anyway = 4'000'000;
  if (access_count(launch.record) <= accesses_to_rerun_anyway || launch.record.kernel->steered_by_memory)
    return false;
  for (const auto& [key, fence] : fences) {
    const Walk* walk = find_walk(launch.surveyor.survey(), key.first, {Space::global, key.second});
    if (walk == nullptr || !walk->exact) return false;
  }
  FenceWatch watch(*launch.record.kernel, fences);
  launch.step.engine.rerun(launch.surveyor.surveyed_blocks(), watch, launch.control);
  return std::ranges::all_of(fences, [](const auto& entry) { return entry.second.strays.count == 0; });
}

// Then its accesses cannot be told from those of another pointer.
void report_untraced_lines(LaunchContext& launch) {
  for (const Walk& walk : launch.surveyor.glance()) {
    if (walk.target.is_buffer() && launch.has_view_in(walk.target.index) &&
        launch.pointer_behind(walk) == nullptr &&
        std::ranges::any_of(launch.views, [&](const DeclaredView& view) {
          return view.buffer == walk.target.index &&
                 !view.is_all_of(launch.step.engine.memory()[view.buffer]);
        }))
      launch.step.leave_unchecked(
          {innermost(launch.path_of(walk)), "the view that this line goes through",
           "its address cannot be traced to one of the pointers that the kernel is passed"});
  }
}

void raise_overrun(LaunchContext& launch, Fence& fence) {
  const FaultRecord& strays = fence.strays;
  const Site& site = launch.site(strays.site);
  const Buffer& buffer = launch.step.engine.memory()[strays.target.index];
  Finding finding = fault_finding(launch, strays, Code::view_overrun, buffer);
  finding.ranges = std::move(fence.ranges);
  finding.explanation = fence.explanation;
  if (fence.declared != nullptr && launch.step.run_state.log.is_new(finding)) {
    if (const Walk* walk = find_walk(launch.surveyor.survey(), strays.site, strays.target))
      apply(diagnose_in_view(launch, *fence.declared, *walk), finding);
  }
  const std::string rest =
      fmt::format("outside {}`{}`", fence.declared != nullptr ? "the view of " : "", fence.name);
  launch.raise_about({.sites = {strays.site}, .target = strays.target, .op = site.op}, std::move(finding),
                     AccessTally{"lands " + rest, "land " + rest});
}

void check_upload(LaunchContext& launch, const DeclaredView& view) {
  const BufferHistory& history = launch.step.run_state.buffers[view.buffer];
  const std::optional<Layout> rows = view.view.as_rows();
  const auto use = std::ranges::find(launch.record.buffers, view.buffer, &BufferUse::buffer);
  const Buffer& buffer = launch.step.engine.memory()[view.buffer];
  if (history.past_copies.empty() || !rows || rows->padding_bytes() == 0 ||
      use == launch.record.buffers.end() || !use->read || buffer.kind == BufferKind::pitched)
    return;
  const PastCopy& copy = history.past_copies.back();
  if (copy.step != history.last_change || copy.is_fill || copy.form != CopyForm::flat ||
      copy.where.offset_bytes != rows->offset_bytes || copy.where.packed_bytes() != rows->packed_bytes())
    return;
  Finding finding = finding_at(Code::copy_pitch_mismatch, copy.path);
  concern(finding, buffer);
  finding.message =
      fmt::format("a flat copy packs the rows of `{}`, which the kernel takes to lie {} bytes apart",
                  view.name(), rows->pitch_bytes());
  apply(with_misfit(
            {Cause::flat_copy,
             fmt::format("it copies just the {} bytes of the view's {} rows of {}, with no room between them",
                         rows->packed_bytes(), rows->extent.y * rows->extent.z, rows->row_bytes()),
             "copy it by rows, with cudaMemcpy2D"},
            rows->row_bytes(), rows->pitch_bytes()),
        finding);
  if (view.where.line > 0) finding.related.push_back({view.where, "the view is declared here"});
  relate(finding, launch.step.path, "launched here");
  launch.mistakes.push_back({launch.step.raise(std::move(finding)), Target{Space::global, view.buffer},
                             innermost(copy.path), false});
}

}  // namespace

void check_view_bounds(LaunchContext& launch) {
  for (const DeclaredView& view : launch.views) check_upload(launch, view);
  Fences fences = fences_of(launch);
  if (!launch.views.empty()) report_untraced_lines(launch);
  if (fences.empty() || is_cleared_by_survey(launch, fences)) return;
  FenceWatch watch(*launch.record.kernel, fences);
  launch.step.engine.rerun(std::nullopt, watch, launch.control);
  for (auto& [key, fence] : fences) {
    if (fence.strays.count > 0) raise_overrun(launch, fence);
  }
}

}  // namespace stridescope::analysis
