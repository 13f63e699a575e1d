// Short cuts for the commonest requests: loads and stores of one 32-bit word a lane, with no fault. Each
// stops at the first lane that is anything else, and leaves the rest to the general code.
#pragma once

#include "gpu/cpu/program.h"

namespace stridescope::cpu {

ShortCut global_short_cut(AccessOp op);
ShortCut shared_short_cut(AccessOp op);

// Null if a site of this kind has none.
inline ShortCut find_short_cut(const SiteRule& site, int components) {
  if (site.size_bytes != word_bytes || components != 1 || site.op == AccessOp::atomic || site.polls)
    return nullptr;
  if (site.space == Space::global) return global_short_cut(site.op);
  return site.space == Space::shared ? shared_short_cut(site.op) : nullptr;
}

}  // namespace stridescope::cpu
