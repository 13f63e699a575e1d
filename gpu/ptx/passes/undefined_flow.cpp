#include "gpu/ptx/passes/undefined_flow.h"

#include <algorithm>
#include <map>
#include <set>

#include "gpu/ptx/instruction_table.h"

namespace stridescope::ptx {
namespace {

size_t index_of(RegisterId id) { return static_cast<size_t>(id); }

void add_registers(const Operand& operand, std::vector<RegisterId>& ids) {
  for_each_leaf(operand, [&](const Operand& leaf) {
    if (leaf.kind == Operand::Kind::reg) ids.push_back(leaf.reg);
  });
}

// The compiler builds structs and vectors from unset pieces, so a word put together this way counts as set.
bool packs(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  return opcode == "bfi" || opcode == "prmt" || (opcode == "or" && !instruction.has("pred")) ||
         (opcode == "mov" && instruction.operands[1].kind == Operand::Kind::list);
}

bool only_copies(const Instruction& instruction) {
  return instruction.opcode == "mov" || instruction.opcode == "selp" || instruction.opcode == "shfl" ||
         (instruction.opcode == "cvt" && std::ranges::none_of(instruction.types(), is_floating));
}

}  // namespace

std::vector<RegisterId> doubt_sources(const Instruction& instruction, Undefined kind) {
  std::vector<RegisterId> sources;
  const auto& operands = instruction.operands;
  const bool computes = role_of(instruction) == Role::compute && operands.size() > 1;
  if (computes && kind == Undefined::unset_variable && packs(instruction)) return sources;
  // A parameter's word is filled field by field, over what the last call left in it.
  if (instruction.opcode == "shfl" || (computes && instruction.opcode == "bfi")) {
    add_registers(operands[1], sources);
  } else if (computes) {
    for (size_t n = 1; n < operands.size(); ++n) add_registers(operands[n], sources);
  }
  if (computes && instruction.guard) sources.push_back(instruction.guard->reg);
  return sources;
}

std::vector<RegisterId> doubt_results(const Instruction& instruction) {
  std::vector<RegisterId> results;
  if (!has_result(instruction)) return results;
  const Operand& result = instruction.operands[0];
  add_registers(instruction.opcode == "shfl" && result.kind == Operand::Kind::pair ? result.items[0] : result,
                results);
  return results;
}

UndefinedFlow::UndefinedFlow(const Function& function, Undefined kind, const std::vector<RegisterId>& unset)
    : function_(function),
      kind_(kind),
      readers_(function.registers.size()),
      writers_(function.registers.size()),
      uses_(function.body.size()),
      followed_(function.registers.size()) {
  Registers doubtful(function.registers.size());
  for (size_t place = 0; place < function.body.size(); ++place) {
    const Instruction& instruction = function.body[place];
    is_shuffle_.push_back(instruction.opcode == "shfl");
    for (const RegisterId id : sources_.emplace_back(doubt_sources(instruction, kind)))
      readers_[index_of(id)].push_back(place);
    for (const RegisterId id : doubt_results(instruction)) {
      writers_[index_of(id)].push_back(place);
      if (kind == Undefined::absent_lane && may_read_absent_lane(instruction)) doubtful[index_of(id)] = true;
    }
  }
  if (kind == Undefined::unset_variable) {
    for (const RegisterId id : unset) doubtful[index_of(id)] = true;
  }
  spread(doubtful, [](const Instruction&, RegisterId) { return true; });
  find_uses(doubtful, unset);

  std::vector<RegisterId> waiting;
  for (const std::vector<UndefinedUse>& uses : uses_) {
    for (const UndefinedUse& use : uses) waiting.push_back(use.reg);
  }
  while (!waiting.empty()) {
    const size_t id = index_of(waiting.back());
    waiting.pop_back();
    if (!doubtful[id] || followed_[id]) continue;
    followed_[id] = true;
    for (const size_t place : writers_[id])
      waiting.insert(waiting.end(), sources_[place].begin(), sources_[place].end());
  }
}

template <class Test>
void UndefinedFlow::spread(Registers& reached, Test&& passes) const {
  std::vector<size_t> waiting;
  for (size_t id = 0; id < reached.size(); ++id) {
    if (reached[id]) waiting.push_back(id);
  }
  while (!waiting.empty()) {
    const size_t source = waiting.back();
    waiting.pop_back();
    for (const size_t place : readers_[source]) {
      if (!passes(function_.body[place], static_cast<RegisterId>(source))) continue;
      for (const RegisterId id : doubt_results(function_.body[place])) {
        if (!reached[index_of(id)]) waiting.push_back(index_of(id));
        reached[index_of(id)] = true;
      }
    }
  }
}

// An unset value that is only copied may be a struct's unused field, or a tile's unused corner. So a store of
// it counts only where it is a lone number, bound for global memory, that some other path does set.
UndefinedFlow::Copying UndefinedFlow::follow_copies(const Registers& doubtful,
                                                    const std::vector<RegisterId>& unset) const {
  Copying copying{Registers(doubtful.size()), Registers(doubtful.size()), {}};
  auto& [computed, ever_set, stores_from_base] = copying;
  for (size_t place = 0; place < function_.body.size() && !unset.empty(); ++place) {
    const Instruction& instruction = function_.body[place];
    const bool is_doubtful =
        std::ranges::any_of(sources_[place], [&](RegisterId id) { return doubtful[index_of(id)]; });
    for (const RegisterId id : doubt_results(instruction)) {
      if (is_doubtful && !only_copies(instruction)) computed[index_of(id)] = true;
      if (!is_doubtful || instruction.opcode != "mov") ever_set[index_of(id)] = true;
    }
    if (instruction.opcode == "st") ++stores_from_base[instruction.operands[0].items[0].reg];
  }
  // Choosing between a field's old, unset value and a new one copies it, however the choice was worked out.
  const auto is_unset = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::reg && doubtful[index_of(operand.reg)];
  };
  spread(computed, [&](const Instruction& instruction, RegisterId source) {
    const auto& operands = instruction.operands;
    const bool chooses = instruction.opcode == "selp" && operands[3].reg == source;
    return chooses ? !is_unset(operands[1]) && !is_unset(operands[2]) : only_copies(instruction);
  });
  spread(ever_set, [](const Instruction& instruction, RegisterId) { return only_copies(instruction); });
  return copying;
}

void UndefinedFlow::find_uses(const Registers& doubtful, const std::vector<RegisterId>& unset) {
  Copying copying = follow_copies(doubtful, unset);
  for (size_t place = 0; place < function_.body.size(); ++place) {
    const Instruction& instruction = function_.body[place];
    const auto note = [&](ValueUse use, const Operand& operand, bool counts_copies) {
      std::vector<RegisterId> ids;
      add_registers(operand, ids);
      for (const RegisterId id : ids) {
        const bool is_excused = use == ValueUse::store && kind_ == Undefined::unset_variable &&
                                !copying.computed[index_of(id)] &&
                                !(counts_copies && copying.ever_set[index_of(id)]);
        if (doubtful[index_of(id)] && !is_excused) uses_[place].push_back({use, id});
      }
    };
    const Role role = role_of(instruction);
    if (instruction.guard && role != Role::compute && role != Role::mark)
      note(ValueUse::branch, *instruction.guard, true);
    const auto form = access_form(instruction);
    if (!form) continue;
    const Operand& address = instruction.operands[form->address];
    note(ValueUse::address, address, true);
    const bool is_lone =
        form->op == AccessOp::atomic || (form->space == Space::global && form->components == 1 &&
                                         copying.stores_from_base[address.items[0].reg] == 1);
    for (size_t n = form->address + 1; n < instruction.operands.size() && form->space != Space::local; ++n)
      note(ValueUse::store, instruction.operands[n], is_lone);
  }
}

std::vector<size_t> UndefinedFlow::shuffles_feeding(RegisterId id) const {
  std::set<size_t> places;
  std::set<RegisterId> seen;
  for (std::vector<RegisterId> waiting{id}; !waiting.empty();) {
    const RegisterId next = waiting.back();
    waiting.pop_back();
    if (!is_followed(next) || !seen.insert(next).second) continue;
    for (const size_t place : writers_[index_of(next)]) {
      if (is_shuffle_[place]) places.insert(place);
      waiting.insert(waiting.end(), sources_[place].begin(), sources_[place].end());
    }
  }
  return {places.begin(), places.end()};
}

}  // namespace stridescope::ptx
