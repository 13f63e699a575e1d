#include "gpu/ptx/passes/basic_blocks.h"

#include <algorithm>

#include "gpu/ptx/instruction_table.h"

namespace stridescope::ptx {
namespace {

bool transfers_control(const Instruction& instruction) {
  const Role role = role_of(instruction);
  return role == Role::branch || role == Role::leave || role == Role::exit || role == Role::stop;
}

}  // namespace

std::vector<BasicBlock> find_blocks(const Function& function) {
  const auto& body = function.body;
  std::vector<BasicBlock> blocks;
  std::vector<size_t> block_of_label(static_cast<size_t>(function.label_count));
  for (size_t n = 0; n < body.size(); ++n) {
    const bool is_label = role_of(body[n]) == Role::label;
    if (n == 0 || is_label || transfers_control(body[n - 1])) blocks.push_back({.begin = n});
    if (is_label) block_of_label[static_cast<size_t>(body[n].index)] = blocks.size() - 1;
    blocks.back().end = n + 1;
  }
  for (size_t n = 0; n < blocks.size(); ++n) {
    BasicBlock& block = blocks[n];
    const Instruction& last = body[block.end - 1];
    block.falls_through = (!transfers_control(last) || last.guard) && n + 1 < blocks.size();
    // The search finishes with the first successor first, which puts it last: so the code keeps its order.
    if (role_of(last) == Role::branch)
      block.successors.push_back(block_of_label[static_cast<size_t>(last.index)]);
    if (block.falls_through) block.successors.push_back(n + 1);
  }
  return blocks;
}

std::vector<size_t> reverse_postorder(const std::vector<BasicBlock>& blocks) {
  std::vector<size_t> order;
  std::vector<bool> seen(blocks.size());
  std::vector<std::pair<size_t, size_t>> trail{{0, 0}};
  seen[0] = true;
  while (!trail.empty()) {
    const auto [block, tried] = trail.back();
    if (tried == blocks[block].successors.size()) {
      order.push_back(block);
      trail.pop_back();
      continue;
    }
    ++trail.back().second;
    const size_t next = blocks[block].successors[tried];
    if (!seen[next]) trail.emplace_back(next, 0);
    seen[next] = true;
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace stridescope::ptx
