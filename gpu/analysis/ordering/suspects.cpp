#include "gpu/analysis/ordering/suspects.h"

#include <algorithm>

namespace stridescope::analysis {
namespace {

// In a larger buffer, judging a suspect's neighbours too is quicker than fetching a finer map.
constexpr int64_t most_samples = 1 << 16;

// To a cell all atomics are alike, but those of block scope are not atomic to other blocks.
bool has_block_scoped_atomics(const LaunchRecord& record) {
  return record.shape.block_count() > 1 && std::ranges::any_of(record.sites, [&](const SiteCounts& counts) {
           const Site& site = record.kernel->sites[static_cast<size_t>(counts.site)];
           return counts.space == Space::global && site.op == AccessOp::atomic && site.scope == Scope::block;
         });
}

// Each sample stands for so many pages.
std::vector<Cell> sample_pages(const Engine& engine, const BufferUse& use, int64_t pages) {
  const int64_t size_bytes = engine.memory()[use.buffer].size_bytes;
  return engine
      .tile({.buffer = use.buffer,
             .view = Layout::dense(use.cell_bytes, {ceil_div(size_bytes, use.cell_bytes), 1, 1}),
             .step = {pages * suspect_page_bytes / use.cell_bytes, 1, 1},
             .samples = {ceil_div(size_bytes, pages * suspect_page_bytes), 1, 1}})
      .samples();
}

}  // namespace

bool may_have_raced(const LaunchRecord& record) {
  return record.shared_conflict || std::ranges::any_of(record.buffers, &BufferUse::conflict) ||
         has_block_scoped_atomics(record);
}

bool copies_asynchronously(const LaunchRecord& record) {
  return std::ranges::any_of(record.sites, [&](const SiteCounts& counts) {
    return record.kernel->site(counts.site).is_asynchronous();
  });
}

Suspects find_suspects(const Engine& engine, const LaunchRecord& record) {
  Suspects suspects{.shared = record.shared_conflict};
  const bool doubts_atomics = has_block_scoped_atomics(record);
  for (const BufferUse& use : record.buffers) {
    if (!use.conflict && !(doubts_atomics && use.written)) continue;
    const int64_t page_count = ceil_div(engine.memory()[use.buffer].size_bytes, suspect_page_bytes);
    const int64_t pages_a_sample = ceil_div(page_count, most_samples);
    std::vector<PageRisk> pages;
    for (int64_t first = 0; const Cell cell : sample_pages(engine, use, pages_a_sample)) {
      if (cell.conflict() || (doubts_atomics && cell.many_blocks() && cell.written())) {
        pages.resize(static_cast<size_t>(page_count));
        std::fill_n(pages.begin() + first, std::min(pages_a_sample, page_count - first),
                    cell.many_blocks() ? PageRisk::across_blocks : PageRisk::within_blocks);
      }
      first += pages_a_sample;
    }
    if (!pages.empty()) suspects.pages[use.buffer] = std::move(pages);
  }
  return suspects;
}

}  // namespace stridescope::analysis
