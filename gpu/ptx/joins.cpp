#include "gpu/ptx/joins.h"

#include <algorithm>
#include <utility>

#include "gpu/ptx/instruction_table.h"
#include "gpu/ptx/passes/basic_blocks.h"

namespace stridescope::ptx {
namespace {

constexpr size_t no_block = ~size_t{0};

struct BlockTraits {
  bool accesses = false;
  bool waits = false;
  bool calls = false;
  bool polls = false;      // In a loop, that may be waiting too.
  bool only_ends = false;  // Its lanes do nothing more that shows, so nobody has to wait for them.
};

BlockTraits traits_of(const BasicBlock& block, const Function& function, const KernelInfo& kernel) {
  BlockTraits traits;
  for (size_t n = block.begin; n < block.end; ++n) {
    const Instruction& instruction = function.body[n];
    const Role role = role_of(instruction);
    traits.waits |= role == Role::barrier || role == Role::warp_sync || role == Role::exchange;
    traits.calls |= role == Role::call;
    if (role != Role::access) continue;
    const Site& site = kernel.sites[static_cast<size_t>(instruction.index)];
    traits.accesses = true;
    traits.polls |= site.op == AccessOp::atomic
                        ? site.result_used
                        : site.op == AccessOp::load && site.ordering != Ordering::weak;
  }
  const bool returns = role_of(function.body[block.end - 1]) == Role::leave;
  traits.only_ends =
      block.successors.empty() && !returns && !traits.accesses && !traits.waits && !traits.calls;
  return traits;
}

// The graph with its edges turned round. Node 0 is the function's end, and block n is node n + 1.
std::vector<BasicBlock> reversed(const std::vector<BasicBlock>& blocks) {
  std::vector<BasicBlock> nodes(blocks.size() + 1);
  for (size_t n = 0; n < blocks.size(); ++n) {
    if (blocks[n].successors.empty()) nodes[0].successors.push_back(n + 1);
    for (const size_t successor : blocks[n].successors) nodes[successor + 1].successors.push_back(n + 1);
  }
  return nodes;
}

// The immediate dominator of each node, by Cooper, Harvey and Kennedy's iteration.
std::vector<size_t> find_dominators(const std::vector<BasicBlock>& nodes) {
  const std::vector<size_t> order = reverse_postorder(nodes);
  std::vector<size_t> rank(nodes.size());
  for (size_t n = 0; n < order.size(); ++n) rank[order[n]] = n;
  std::vector<size_t> dominators(nodes.size(), no_block);
  dominators[0] = 0;
  const auto common = [&](size_t a, size_t b) {
    while (a != b) {
      size_t& deeper = rank[a] > rank[b] ? a : b;
      deeper = dominators[deeper];
    }
    return a;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (const size_t node : order) {
      for (const size_t next : nodes[node].successors) {
        const size_t found = dominators[next] == no_block ? node : common(node, dominators[next]);
        changed |= std::exchange(dominators[next], found) != found;
      }
    }
  }
  return dominators;
}

bool can_wait(const std::vector<BasicBlock>& blocks, const std::vector<BlockTraits>& traits, size_t fork,
              size_t join) {
  std::vector<bool> seen(blocks.size());
  std::vector<size_t> pending = blocks[fork].successors;
  bool polls = false;
  bool loops = false;
  while (!pending.empty()) {
    const size_t block = pending.back();
    pending.pop_back();
    if (block == join || seen[block]) continue;
    if (traits[block].waits) return false;
    seen[block] = true;
    polls |= traits[block].polls;
    loops |= std::ranges::any_of(blocks[block].successors, [&](size_t next) { return next <= block; });
    pending.insert(pending.end(), blocks[block].successors.begin(), blocks[block].successors.end());
  }
  return !loops || !polls;
}

}  // namespace

std::map<size_t, size_t> find_joins(const Function& function, const Kernel& kernel) {
  const bool callees_wait =
      std::any_of(kernel.functions.begin() + 1, kernel.functions.end(), [&](const Function& callee) {
        const BlockTraits whole = traits_of({0, callee.body.size()}, callee, kernel.info);
        return whole.waits || whole.polls;
      });
  std::vector<BasicBlock> blocks = find_blocks(function);
  std::vector<BlockTraits> traits;
  traits.reserve(blocks.size());
  for (const BasicBlock& block : blocks) {
    BlockTraits& added = traits.emplace_back(traits_of(block, function, kernel.info));
    added.waits |= added.calls && callees_wait;
  }
  for (BasicBlock& block : blocks)
    std::erase_if(block.successors, [&](size_t next) { return traits[next].only_ends; });
  // A loop that is left only by ending now has no way out, so its last branch back stands in for one.
  std::vector<BasicBlock> nodes = reversed(blocks);
  std::vector<size_t> dominators = find_dominators(nodes);
  for (size_t node = blocks.size(); node > 0; --node) {
    if (dominators[node] != no_block) continue;
    nodes[0].successors.push_back(node);
    dominators = find_dominators(nodes);
  }

  std::map<size_t, size_t> joins;
  for (size_t fork = 0; fork < blocks.size(); ++fork) {
    const size_t node = dominators[fork + 1];
    if (blocks[fork].successors.size() < 2 || node == 0 || !can_wait(blocks, traits, fork, node - 1))
      continue;
    const size_t first = blocks[node - 1].begin;
    joins[blocks[fork].end - 1] = first + (role_of(function.body[first]) == Role::label ? 1 : 0);
  }
  return joins;
}

}  // namespace stridescope::ptx
