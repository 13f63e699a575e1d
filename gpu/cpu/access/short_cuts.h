// Short cuts for requests with no fault. Each leaves what it cannot do to the general code.
#pragma once

#include "gpu/cpu/program.h"

namespace stridescope::cpu {

ShortCut ticked_short_cut(AccessOp op);
ShortCut global_short_cut(AccessOp op);
ShortCut shared_short_cut(AccessOp op);
MoveValues find_move(AccessOp op, ptx::Type type);

// Gives a decoded access those that its site can take.
inline void add_short_cuts(Operation& access, const SiteRule& site) {
  const bool is_atomic = site.op == AccessOp::atomic;
  const bool has_one_operand = access.variant == 1 && access.operands.rows[3] == access.operands.rows[2];
  if (site.polls || site.space == Space::local ||
      (is_atomic && (site.space == Space::shared || !has_one_operand)))
    return;
  access.short_cut = site.space == Space::shared ? shared_short_cut(site.op) : ticked_short_cut(site.op);
  if (is_atomic) return;
  access.move = find_move(site.op, access.type);
  if (site.space == Space::global && site.size_bytes == word_bytes && access.variant == 1)
    access.cell_short_cut = global_short_cut(site.op);
}

}  // namespace stridescope::cpu
