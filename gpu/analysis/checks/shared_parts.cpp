// view-overrun with overlapping-parts: a store through one array that is cut from the dynamic shared memory
// replaces what another still holds.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "gpu/analysis/checks/checks.h"
#include "gpu/analysis/checks/fault_finding.h"

namespace stridescope::analysis {
namespace {

using SharedPart = ArrayText::SharedPart;

// The parts that a site's line names.
struct SiteParts {
  std::optional<size_t> stored;
  std::vector<size_t> named;
};

struct Clash {
  FaultRecord stores;
  size_t part = 0;
  size_t victim = 0;
  SiteId victim_site = 0;
  bool was_never_read = false;  // Before it was replaced.
  bool was_read_back = false;   // Afterwards, under its old name.
};

// Memory may well be used again under another name, once the first is done with. So it takes a later read
// under the old name, or a value that is replaced before anything has read it.
class PartWatch final : public Observer {
 public:
  PartWatch(const LaunchRecord& record, Target target, const std::vector<SiteParts>& sites)
      : kernel_(*record.kernel),
        target_(target),
        sites_(sites),
        bytes_(static_cast<size_t>(record.shape.shared_bytes)) {}

  void on_access(const WarpPlace& place, const std::array<Access, warp_lanes>& accesses) override {
    for_each_lane(place.lanes, [&](int lane) {
      const Access& access = accesses[static_cast<size_t>(lane)];
      if (access.target != target_ || access.offset_bytes < 0 || access.offset_bytes >= std::ssize(bytes_) ||
          clash_)
        return;
      Byte& byte = bytes_[static_cast<size_t>(access.offset_bytes)];
      kernel_.site(access.site).op == AccessOp::store ? store(byte, access) : load(byte, access);
    });
  }
  [[nodiscard]] bool satisfied() const override { return clash_.has_value(); }
  [[nodiscard]] bool wants_only_addresses() const override { return true; }
  [[nodiscard]] std::optional<Clash> clash() const { return clash_ ? clash_ : lost_; }

 private:
  struct Byte {
    std::optional<size_t> part;
    SiteId site = 0;
    bool was_read = false;
    std::optional<Clash> replaced;
  };

  void store(Byte& byte, const Access& access) {
    const std::optional<size_t> part = sites_[static_cast<size_t>(access.site)].stored;
    std::optional<Clash> replaced = part == byte.part ? byte.replaced : std::nullopt;
    if (part && byte.part && part != byte.part)
      replaced = {{access.site, target_, Fault::out_of_bounds, 1, access.thread, access.offset_bytes},
                  *part,
                  *byte.part,
                  byte.site,
                  !byte.was_read};
    if (replaced && replaced->was_never_read && !lost_) lost_ = replaced;
    byte = {part, access.site, false, replaced};
  }

  void load(Byte& byte, const Access& access) {
    byte.was_read = true;
    if (byte.replaced &&
        std::ranges::count(sites_[static_cast<size_t>(access.site)].named, byte.replaced->victim) > 0) {
      clash_ = byte.replaced;
      clash_->was_read_back = true;
    }
  }

  const KernelInfo& kernel_;
  Target target_;
  const std::vector<SiteParts>& sites_;
  std::vector<Byte> bytes_;
  std::optional<Clash> clash_;
  std::optional<Clash> lost_;
};

std::vector<SiteParts> parts_by_site(const KernelInfo& kernel, const ArrayText& text,
                                     const std::vector<SharedPart>& parts) {
  std::vector<SiteParts> sites(kernel.sites.size());
  for (size_t id = 0; id < sites.size(); ++id) {
    const CallPath& path = kernel.sites[id].path;
    if (path.size() != 1 || path.front().file != kernel.defined_at.file) continue;
    const std::vector<std::string_view> names = text.subscripted_on(path.front().line);
    for (size_t part = 0; part < parts.size(); ++part) {
      if (std::ranges::count(names, parts[part].name) > 0) sites[id].named.push_back(part);
      if (text.assigned_on(path.front().line) == parts[part].name) sites[id].stored = part;
    }
  }
  return sites;
}

struct PartUse {
  bool leaves_room =
      false;  // The launch asks for much more than is touched, so the parts were meant to lie apart.
  bool start_apart = false;
};

PartUse use_of_parts(LaunchContext& launch, Target target, const std::vector<SiteParts>& sites,
                     const Clash& clash) {
  int64_t end_bytes = 0;
  std::map<std::optional<size_t>, int64_t> starts{{clash.part, INT64_MAX}, {clash.victim, INT64_MAX}};
  for (const Walk& walk : launch.surveyor.survey()) {
    if (walk.target != target) continue;
    end_bytes = std::max(end_bytes, walk.end_bytes());
    const auto start = starts.find(sites[static_cast<size_t>(walk.sites.front())].stored);
    if (walk.writes() && start != starts.end()) start->second = std::min(start->second, walk.lowest_bytes);
  }
  return {8 * end_bytes <= 7 * launch.record.shape.shared_bytes, starts[clash.part] != starts[clash.victim]};
}

}  // namespace

void check_shared_parts(LaunchContext& launch) {
  const KernelInfo& kernel = *launch.record.kernel;
  const auto dynamic = std::ranges::find_if(kernel.shared_arrays, &SharedArray::dynamic);
  const auto own = std::ranges::find_if(kernel.sites, [](const Site& site) { return site.path.size() == 1; });
  if (dynamic == kernel.shared_arrays.end() || dynamic->argument || own == kernel.sites.end()) return;
  const Target target{Space::shared, static_cast<int32_t>(dynamic - kernel.shared_arrays.begin())};
  const ArrayText* text = launch.step.run_state.array_text(kernel.defined_at.file);
  const std::vector<SharedPart> parts =
      text != nullptr ? text->shared_parts(own->path.front().line) : std::vector<SharedPart>();
  if (parts.size() < 2 || launch.mistake_in(target)) return;
  const std::vector<SiteParts> sites = parts_by_site(kernel, *text, parts);
  PartWatch watch(launch.record, target, sites);
  launch.step.engine.rerun(std::vector<int64_t>{0}, watch, launch.control);
  const std::optional<Clash> clash = watch.clash();
  if (!clash) return;
  const SharedPart& part = parts[clash->part];
  const SharedPart& victim = parts[clash->victim];
  const PartUse use = use_of_parts(launch, target, sites, *clash);
  const bool both_extern = part.is_extern && victim.is_extern;
  const bool is_sure =
      use.leaves_room && (clash->was_read_back ? clash->was_never_read || use.start_apart : both_extern);
  // The whole that pointers are cut from is rightly cleared, or read, under its own name, and a pointer may
  // be no more than another name for it.
  const bool may_be_alias =
      (part.is_extern != victim.is_extern) || (!clash->was_never_read && !use.start_apart);
  if (!is_sure && may_be_alias) return;
  Finding finding = fault_finding(launch, clash->stores, Code::view_overrun,
                                  launch.array_of(target, launch.site(clash->stores.site)));
  finding.severity = is_sure ? Severity::error : Severity::note;
  finding.message = fmt::format("a write to `{}` replaces an element of `{}`", part.name, victim.name);
  apply({Cause::overlapping_parts,
         both_extern ? "all extern __shared__ arrays start at the same address"
                     : fmt::format("both are cut from the dynamic shared memory, and `{}` reaches into `{}`",
                                   part.name, victim.name),
         "let one start where the other ends, and give the launch room for both"},
        finding);
  relate(finding, launch.site(clash->victim_site).path, fmt::format("`{}` is written here", victim.name));
  relate(finding, {{kernel.defined_at.file, std::max(part.line, victim.line)}},
         "the later one is declared here");
  const SourceLine where = finding.where;
  const FindingId id = launch.step.raise(std::move(finding));
  if (is_sure) launch.mistakes.push_back({id, target, where});
}

}  // namespace stridescope::analysis
