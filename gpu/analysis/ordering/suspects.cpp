#include "gpu/analysis/ordering/suspects.h"

#include <algorithm>

namespace stridescope::analysis {
namespace {

// To a cell all atomics are alike, but those of block scope are not atomic to other blocks.
bool has_block_scoped_atomics(const LaunchRecord& record) {
  return record.shape.block_count() > 1 && std::ranges::any_of(record.sites, [&](const SiteCounts& counts) {
           const Site& site = record.kernel->sites[static_cast<size_t>(counts.site)];
           return counts.space == Space::global && site.op == AccessOp::atomic && site.scope == Scope::block;
         });
}

std::vector<Cell> cells_by_page(const Engine& engine, const BufferUse& use) {
  const int64_t size_bytes = engine.memory()[use.buffer].size_bytes;
  return engine
      .tile({.buffer = use.buffer,
             .view = Layout::dense(use.cell_bytes, {ceil_div(size_bytes, use.cell_bytes), 1, 1}),
             .step = {suspect_page_bytes / use.cell_bytes, 1, 1},
             .samples = {ceil_div(size_bytes, suspect_page_bytes), 1, 1}})
      .samples();
}

}  // namespace

bool may_have_raced(const LaunchRecord& record) {
  return record.shared_conflict || std::ranges::any_of(record.buffers, &BufferUse::conflict) ||
         has_block_scoped_atomics(record);
}

Suspects find_suspects(const Engine& engine, const LaunchRecord& record) {
  Suspects suspects{.shared = record.shared_conflict};
  const bool doubts_atomics = has_block_scoped_atomics(record);
  for (const BufferUse& use : record.buffers) {
    if (!use.conflict && !(doubts_atomics && use.written)) continue;
    std::vector<PageRisk> pages;
    for (const Cell cell : cells_by_page(engine, use)) {
      const bool suspected = cell.conflict() || (doubts_atomics && cell.many_blocks() && cell.written());
      const PageRisk reach = cell.many_blocks() ? PageRisk::across_blocks : PageRisk::within_blocks;
      pages.push_back(suspected ? reach : PageRisk::none);
    }
    if (std::ranges::count(pages, PageRisk::none) < std::ssize(pages))
      suspects.pages[use.buffer] = std::move(pages);
  }
  return suspects;
}

}  // namespace stridescope::analysis
