#include "gpu/analysis/walks/sample.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace stridescope::analysis {
namespace {

constexpr size_t most_probes = 8;

// For each site, the sites that the compiler made of the same access in the source.
std::vector<std::vector<SiteId>> like_sites(const KernelInfo& kernel) {
  std::map<std::tuple<CallPath, AccessOp, int>, std::vector<SiteId>> lines;
  SiteId id = 0;
  for (const Site& site : kernel.sites) lines[{site.path, site.op, site.size_bytes}].push_back(id++);
  std::vector<std::vector<SiteId>> like(kernel.sites.size());
  for (const auto& [line, sites] : lines) {
    for (const SiteId site : sites) like[static_cast<size_t>(site)] = sites;
  }
  return like;
}

class Sampler final : public Observer {
 public:
  Sampler(const LaunchRecord& record, Sample& sample, int64_t most_accesses)
      : kernel_(*record.kernel),
        sample_(sample),
        block_threads_(record.shape.block_threads()),
        middle_thread_(flatten({record.shape.block.x / 2, record.shape.block.y / 2, record.shape.block.z / 2},
                               record.shape.block)),
        accesses_left_(most_accesses),
        blocks_left_(sample.blocks.size()),
        like_(like_sites(*record.kernel)),
        lines_of_site_(like_.size()),
        streams_of_site_(like_.size()) {}

  void on_access(const WarpPlace& place, const std::array<Access, warp_lanes>& accesses) override {
    if (!kernel_.site(accesses[static_cast<size_t>(std::countr_zero(place.lanes))].site).is_indexed()) return;
    const auto block = std::ranges::lower_bound(sample_.blocks, place.block);
    if (block == sample_.blocks.end() || *block != place.block) return;
    const auto slot = static_cast<size_t>(block - sample_.blocks.begin());
    accesses_left_ -= std::popcount(place.lanes);
    for_each_lane(place.lanes, [&](int lane) {
      const Access& access = accesses[static_cast<size_t>(lane)];
      if (access.target.index < 0) return;
      const int64_t thread = access.thread - place.block * block_threads_;
      const auto site = static_cast<size_t>(access.site);
      const std::vector<SiteId>& line = like_[site];
      note(stream_for(sample_.lines, lines_of_site_[static_cast<size_t>(line.front())], access, true), slot,
           thread, access);
      if (line.size() > 1)
        note(stream_for(sample_.sites, streams_of_site_[site], access, false), slot, thread, access);
    });
  }

  void on_block_end(int64_t block) override {
    if (std::ranges::binary_search(sample_.blocks, block)) --blocks_left_;
  }

  [[nodiscard]] bool satisfied() const override { return accesses_left_ < 0 || saw_all(); }
  [[nodiscard]] bool wants_only_addresses() const override { return true; }
  [[nodiscard]] bool saw_all() const { return blocks_left_ == 0; }

 private:
  Stream& stream_for(std::vector<Stream>& streams, std::vector<size_t>& known, const Access& access,
                     bool whole_line) const {
    for (const size_t index : known) {
      if (streams[index].target == access.target) return streams[index];
    }
    known.push_back(streams.size());
    Stream& stream = streams.emplace_back();
    stream.sites = whole_line ? like_[static_cast<size_t>(access.site)] : std::vector{access.site};
    stream.target = access.target;
    stream.visits.resize(sample_.blocks.size());
    return stream;
  }

  void note(Stream& stream, size_t slot, int64_t thread, const Access& access) const {
    std::vector<Visit>& visits = stream.visits[slot];
    const bool first_in_block = visits.empty();
    if (first_in_block) visits.resize(static_cast<size_t>(block_threads_));
    Visit& visit = visits[static_cast<size_t>(thread)];
    if (visit.count++ == 0) {
      visit.first_bytes = access.offset_bytes;
      // A thread in the middle of a block is the least likely to have its loops clamped at an edge.
      if ((first_in_block || thread == middle_thread_) && stream.traced_threads.size() < most_probes)
        stream.traced_threads.push_back({access.thread, {}});
    }
    visit.last_bytes = access.offset_bytes;
    stream.lowest_bytes = std::min(stream.lowest_bytes, access.offset_bytes);
    stream.highest_bytes = std::max(stream.highest_bytes, access.offset_bytes);
    for (TracedThread& traced : stream.traced_threads) {
      if (traced.thread == access.thread) traced.offsets.add(access.offset_bytes);
    }
  }

  const KernelInfo& kernel_;
  Sample& sample_;
  int64_t block_threads_;
  int64_t middle_thread_;
  int64_t accesses_left_;
  size_t blocks_left_;
  std::vector<std::vector<SiteId>> like_;
  std::vector<std::vector<size_t>> lines_of_site_;
  std::vector<std::vector<size_t>> streams_of_site_;
};

}  // namespace

Sample take_sample(const Engine& engine, const LaunchRecord& record, std::vector<int64_t> blocks,
                   int64_t most_accesses, RunControl& control) {
  std::ranges::sort(blocks);
  blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
  Sample sample{.blocks = std::move(blocks)};
  Sampler sampler(record, sample, most_accesses);
  engine.rerun(sample.blocks, sampler, control);
  sample.cut_short = !sampler.saw_all();
  return sample;
}

}  // namespace stridescope::analysis
