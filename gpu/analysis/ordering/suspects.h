// The memory in which a launch may have raced, as the engine's maps tell it.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "gpu/engine/engine.h"

namespace stridescope::analysis {

inline constexpr int64_t suspect_page_bytes = 256;

enum class PageRisk : uint8_t {
  none,
  within_blocks,  // Each byte of the page is one block's alone, and can be forgotten when that ends.
  across_blocks,
};

struct Suspects {
  bool shared = false;
  std::map<BufferId, std::vector<PageRisk>> pages;

  [[nodiscard]] bool empty() const { return !shared && pages.empty(); }
};

// Quick, and false only where find_suspects would find none.
bool may_have_raced(const LaunchRecord& record);

// Cells cannot tell when such a copy is done, so only a rerun can.
bool copies_asynchronously(const LaunchRecord& record);

// For the engine's last launch.
Suspects find_suspects(const Engine& engine, const LaunchRecord& record);

}  // namespace stridescope::analysis
