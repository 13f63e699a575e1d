#include "gpu/engine/map_plan.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "gpu/engine/rules_for.h"

namespace stridescope {
namespace {

Ticks ticks_for(const SiteRule& site) {
  const bool may_exchange = site.op == AccessOp::atomic && site.trusts_atomics;
  return site.polls || may_exchange ? Ticks::none : ticks_of(site.op);
}

}  // namespace

BufferHabits::BufferHabits(const ptx::Kernel& kernel) {
  const std::vector<SiteRule> rules = site_rules(kernel);
  bool sees_others = kernel.info.fences_device;
  for (size_t n = 0; n < rules.size(); ++n) {
    const Site& site = kernel.info.sites[n];
    if (site.space == Space::shared || site.space == Space::local) continue;
    const Ticks ticks = ticks_for(rules[n]);
    argument_words.at(static_cast<size_t>(ticks)) |= site.argument_words;
    if (site.argument_words == 0 && ticks != Ticks::loads) only_loads_elsewhere = false;
    atomics_can_wait |= ticks == Ticks::atomics;
    sees_others |= ticks == Ticks::none || (ticks == Ticks::atomics && site.argument_words == 0);
    cell_shift = std::min(cell_shift, cell_shift_for(site.size_bytes));
  }
  atomics_can_wait = atomics_can_wait && !sees_others;
}

MapPlan::MapPlan(BufferHabits& habits, const Launch& launch, const AddressSpace& memory) : habits_(&habits) {
  for (const Ticks ticks : {Ticks::loads, Ticks::stores, Ticks::atomics, Ticks::none}) {
    for (uint64_t words = habits.argument_words.at(static_cast<size_t>(ticks)); words != 0;
         words &= words - 1) {
      DeviceAddress pointer = 0;
      const size_t at = sizeof pointer * static_cast<size_t>(std::countr_zero(words));
      if (at + sizeof pointer <= launch.arguments.size())
        std::memcpy(&pointer, &launch.arguments[at], sizeof pointer);
      const BufferId id = memory.blame(pointer);
      if (id == no_buffer) continue;
      auto entry = std::ranges::find(named_, id, &std::pair<BufferId, Ticks>::first);
      if (entry == named_.end()) entry = named_.insert(entry, {id, ticks});
      if (entry->second != ticks || memory[id].size_bytes >= sparse_from_bytes) entry->second = Ticks::none;
      if (ticks == Ticks::atomics && entry->second == Ticks::none) atomics_stand_alone_ = false;
    }
  }
}

Ticks MapPlan::ticks(const Buffer& buffer) const {
  if (!has_ticks() || buffer.size_bytes >= sparse_from_bytes) return Ticks::none;
  const auto entry = std::ranges::find(named_, buffer.id, &std::pair<BufferId, Ticks>::first);
  if (entry != named_.end())
    return entry->second == Ticks::loads || habits_->ticks_writes ? entry->second : Ticks::none;
  return habits_->only_loads_elsewhere || buffer.kind == BufferKind::constant_symbol ? Ticks::loads
                                                                                     : Ticks::none;
}

bool MapPlan::lets_atomics_wait() const {
  return has_ticks() && habits_->ticks_writes && habits_->atomics_can_wait && atomics_stand_alone_;
}

void MapPlan::give_up(Ticks ticks) {
  (ticks == Ticks::loads ? habits_->ticks_loads : habits_->ticks_writes) = false;
}

}  // namespace stridescope
