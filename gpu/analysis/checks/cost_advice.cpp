#include "gpu/analysis/checks/cost_advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>

#include "gpu/base/text.h"
#include "gpu/model/request_cost.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

class RequestLog final : public Observer {
 public:
  std::vector<ReplayedRequest> requests;

  void on_access(const WarpPlace& place, const std::array<Access, warp_lanes>& accesses) override {
    const size_t first = requests.size();
    for_each_lane(place.lanes, [&](int lane) {
      const Access& access = accesses[static_cast<size_t>(lane)];
      if (requests.size() == first || requests.back().target != access.target)
        requests.push_back({access.site, access.target});
      requests.back().lanes |= LaneMask{1} << lane;
      requests.back().offsets_bytes[static_cast<size_t>(lane)] = access.offset_bytes;
    });
  }
  [[nodiscard]] bool satisfied() const override { return requests.size() > 4096; }
  [[nodiscard]] bool wants_only_addresses() const override { return true; }
};

using Placement = std::function<int64_t(int64_t offset_bytes)>;

RequestCost cost_placed(const LaunchContext& launch, const ReplayedRequest& request,
                        const Placement& placed) {
  std::array<uint64_t, warp_lanes> addresses{};
  std::ranges::transform(request.offsets_bytes, addresses.begin(), placed);
  return request_cost(request.target.space, launch.site(request.site).size_bytes, request.lanes, addresses);
}

// All the requests to one shared array, since what helps one line may harm another.
struct BankReplay {
  const LaunchContext& launch;
  std::vector<ReplayedRequest> requests;
  int64_t widest_bytes = bank_bytes;  // Every place must stay a multiple of this.

  [[nodiscard]] int64_t wavefronts(const Placement& placed) const {
    int64_t count = 0;
    for (const ReplayedRequest& request : requests)
      count += request.times * cost_placed(launch, request, placed).transactions;
    return count;
  }
};

// The declared one; or else what the lanes' steps and the starts of the line's accesses have in common.
int64_t row_bytes_of(LaunchContext& launch, const BankReplay& replay, const Walk& walk, const Buffer& array) {
  const SourceLine where = innermost(launch.path_of(walk));
  if (const ArrayText* text = launch.step.run_state.array_text(where.file)) {
    const std::vector<int64_t> extents =
        text->extents_of(array.name, array.size_bytes, where.line, launch.record.kernel->display_name);
    if (!extents.empty())
      return std::accumulate(extents.begin(), extents.end() - 1, array.size_bytes, std::divides());
  }
  int64_t row_bytes = std::abs(walk.thread_stride_bytes[0].value_or(0));
  for (const SiteCounts& counts : launch.record.sites) {
    const auto first = std::ranges::find(replay.requests, counts.site, &ReplayedRequest::site);
    if (first == replay.requests.end() || launch.site(counts.site).path != launch.path_of(walk)) continue;
    const int64_t common_bytes = std::gcd(row_bytes, first->offsets_bytes[0]);
    if (common_bytes >= bank_row_bytes) row_bytes = common_bytes;
  }
  return row_bytes;
}

struct OtherLayout {
  int64_t wavefronts = 0;
  int64_t amount = 0;  // Bytes of padding; or the rows after which a swizzle repeats.
};

OtherLayout best_padding(const BankReplay& replay, int64_t row_bytes) {
  OtherLayout best{INT64_MAX};
  for (int64_t pad_bytes = replay.widest_bytes; pad_bytes < bank_row_bytes;
       pad_bytes += replay.widest_bytes) {
    const int64_t count =
        replay.wavefronts([&](int64_t offset) { return offset + offset / row_bytes * pad_bytes; });
    if (count < best.wavefronts) best = {count, pad_bytes};
  }
  return best;
}

// The column, in units of the widest access, is XORed with the low bits of the row.
OtherLayout best_swizzle(const BankReplay& replay, int64_t row_bytes) {
  OtherLayout best{INT64_MAX};
  const int64_t unit_bytes = replay.widest_bytes;
  for (int64_t rows = 2; row_bytes % (rows * unit_bytes) == 0 && rows * unit_bytes <= bank_row_bytes;
       rows *= 2) {
    const int64_t count =
        replay.wavefronts([&](int64_t offset) { return offset ^ (offset / row_bytes % rows * unit_bytes); });
    if (count < best.wavefronts) best = {count, rows};
  }
  return best;
}

int64_t thread_stride(const Walk& walk, int axis) {
  return walk.thread_stride_bytes.at(static_cast<size_t>(axis)).value_or(0);
}

// The sectors that one warp's requests would take, over all the launch's global accesses. Nothing unless each
// address follows from the thread's place in the grid, whatever the block.
std::optional<int64_t> sectors_with(const LaunchContext& launch, const std::vector<Walk>& walks, Index3 block,
                                    bool exchanges_axes) {
  int64_t sectors = 0;
  for (const Walk& walk : walks) {
    if (!walk.target.is_buffer()) return std::nullopt;
    Index3 strides;
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t threads = along(launch.record.shape.block, axis);
      const std::optional<int64_t> by_block = walk.block_stride_bytes.at(static_cast<size_t>(axis));
      const int64_t stride = threads > 1 ? thread_stride(walk, axis) : by_block.value_or(0);
      if (!walk.exact || by_block.value_or(stride * threads) != stride * threads) return std::nullopt;
      strides = with_axis(strides, exchanges_axes ? 1 - axis : axis, stride);
    }
    ReplayedRequest request{walk.sites.front(), walk.target};
    for (int lane = 0; lane < std::min<int64_t>(warp_lanes, block.product()); ++lane) {
      const Index3 thread = unflatten(lane, block);
      request.lanes |= LaneMask{1} << lane;
      request.offsets_bytes[static_cast<size_t>(lane)] = thread.x * strides.x + thread.y * strides.y;
    }
    int64_t requests = 0;
    for (const SiteCounts& counts : launch.record.sites) {
      if (std::ranges::binary_search(walk.sites, counts.site)) requests += counts.requests;
    }
    sectors += requests * cost_placed(launch, request, std::identity()).transactions;
  }
  return sectors;
}

// Empty unless another block, or exchanging x and y, saves a fifth of the sectors.
std::string better_threads(const LaunchContext& launch, const std::vector<Walk>& walks) {
  const Index3 block = launch.record.shape.block;
  const std::optional<int64_t> now = block.z == 1 ? sectors_with(launch, walks, block, false) : std::nullopt;
  if (!now || block.y * launch.record.shape.grid.y == 1) return "";
  int64_t least = *now * 4 / 5;
  std::string hint;
  const auto consider = [&](Index3 other, bool exchanges_axes, const std::string& change) {
    const int64_t sectors = sectors_with(launch, walks, other, exchanges_axes).value_or(*now);
    if (sectors >= least) return;
    least = sectors;
    hint = fmt::format("{} (replayed: {}% of the sectors)", change, 100 * sectors / *now);
  };
  consider(block, true, "let threadIdx.x pick the column and threadIdx.y the row");
  for (int64_t width = warp_lanes; width > 1; width /= 2) {
    const Index3 other{width, block.product() / width, 1};
    if (other.product() == block.product()) consider(other, false, "make the block " + extent_text(other));
  }
  return hint;
}

// Each gives neighbouring threads neighbouring addresses, which is the ideal that the message counts.
std::string neighbours_hint(const Walk& walk, int64_t step_bytes) {
  if (std::abs(thread_stride(walk, 1)) == walk.size_bytes)
    return "turn the data in a shared tile, so that both sides run along rows";
  if (step_bytes <= int64_t{2} * sector_bytes && walk.dimensions.size() == 1)
    return "keep each field in an array of its own";
  return "give neighbouring threads neighbouring elements, with a block to each row";
}

}  // namespace

std::vector<ReplayedRequest> first_requests(const LaunchContext& launch) {
  RequestLog log;
  launch.step.engine.rerun(launch.surveyor.surveyed_blocks(), log, launch.control);
  std::vector<ReplayedRequest> requests;
  std::map<std::tuple<SiteId, Space, int32_t, LaneMask, std::array<int64_t, warp_lanes>>, size_t> places;
  for (const ReplayedRequest& request : log.requests) {
    const auto [place, is_new] = places.try_emplace(
        {request.site, request.target.space, request.target.index, request.lanes, request.offsets_bytes},
        requests.size());
    if (is_new) {
      requests.push_back(request);
    } else {
      ++requests[place->second].times;
    }
  }
  return requests;
}

Diagnosis advise_on_banks(LaunchContext& launch, const std::vector<ReplayedRequest>& requests,
                          const Walk& walk, const Buffer& array) {
  BankReplay replay{launch};
  int ways = 0;
  for (const ReplayedRequest& request : requests) {
    if (request.target != walk.target) continue;
    replay.requests.push_back(request);
    const Site& site = launch.site(request.site);
    replay.widest_bytes = std::max<int64_t>(
        replay.widest_bytes,
        site.kind == SiteKind::fragment ? alignment_bytes(AlignmentRule::matrix_row) : site.size_bytes);
    const RequestCost cost = cost_placed(launch, request, std::identity());
    if (std::ranges::binary_search(walk.sites, request.site))
      ways = std::max(ways, cost.transactions / std::max(cost.ideal, 1));
  }
  Diagnosis advice{.explanation =
                       fmt::format("{} threads of a warp use different words of one bank, and take turns",
                                   ways > 1 ? fmt::format("up to {}", ways) : "several")};
  const int64_t row_bytes = row_bytes_of(launch, replay, walk, array);
  if (row_bytes < 4 * replay.widest_bytes || row_bytes % replay.widest_bytes != 0) return advice;
  const int64_t now = replay.wavefronts(std::identity());
  const OtherLayout padded = best_padding(replay, row_bytes);
  const OtherLayout swizzled = best_swizzle(replay, row_bytes);
  const int64_t least = std::min(padded.wavefronts, swizzled.wavefronts);
  if (least >= now) return advice;
  const int64_t element_bytes = std::min<int64_t>(walk.size_bytes, array.layout.element_bytes);
  const int64_t unit = replay.widest_bytes / element_bytes;
  std::vector<std::string> changes;
  const auto share = [&](const OtherLayout& other) {
    return fmt::format(" (replayed: {}% of the wavefronts)", 100 * other.wavefronts / now);
  };
  if (padded.wavefronts < now)
    changes.push_back("pad each by " + counted(padded.amount / element_bytes, "element") + share(padded));
  if (swizzled.wavefronts == least)
    changes.push_back(fmt::format("XOR the column with {}the row modulo {}{}",
                                  unit > 1 ? fmt::format("{} times ", unit) : "", swizzled.amount,
                                  share(swizzled)));
  advice.hint = fmt::format("with rows of {}, {}", counted(row_bytes / element_bytes, "element"),
                            join(changes, ", or "));
  return padded.wavefronts < now ? with_misfit(advice, row_bytes, row_bytes + padded.amount) : advice;
}

Diagnosis advise_on_sectors(const LaunchContext& launch, const std::vector<Walk>& walks, const Walk& walk) {
  const Index3 block = launch.record.shape.block;
  const int64_t step_bytes = std::abs(thread_stride(walk, 0));
  Diagnosis advice{.hint = better_threads(launch, walks)};
  if (block.x * walk.size_bytes < sector_bytes && step_bytes <= walk.size_bytes && block.y * block.z > 1) {
    advice.explanation =
        fmt::format("the block is only {} wide, so each warp spreads over {} rows",
                    counted(block.x, "thread"), std::min(warp_lanes / block.x, block.y * block.z));
  } else if (step_bytes == 0) {
    advice.explanation = "the threads of a warp go to scattered addresses, each in a sector of its own";
  } else {
    advice.explanation =
        fmt::format("neighbouring threads are {} bytes apart, so each fetches a 32-byte sector for {}",
                    step_bytes, counted(walk.size_bytes, "byte"));
    if (advice.hint.empty()) advice.hint = neighbours_hint(walk, step_bytes);
  }
  return advice;
}

}  // namespace stridescope::analysis
