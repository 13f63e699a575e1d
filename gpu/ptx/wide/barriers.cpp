// mbarrier, the barriers with a thread count, and elect. Both kinds of barrier become a word in shared memory
// that arrivals release and waits acquire, so the judge of races needs no rule for them.
#include "gpu/ptx/wide/wide.h"

namespace stridescope::ptx {
namespace {

Operand lowest_lane(WideCode& code, const Operand& lanes) {
  return code.word("clz.b32", code.word("brev.b32", lanes));
}

// result, [address], and then an arrival count or a number of bytes.
void lower_arrival(const Instruction& arrival, WideCode& code) {
  const auto& operands = arrival.operands;
  const Operand given = operands.size() > 2 ? operands[2] : as_operand(1);
  const bool expects = arrival.has("expect_tx");
  const Operand state =
      update_mbarrier(code, code.address_of(operands[1], true), expects ? as_operand(1) : given,
                      expects ? given : as_operand(0), arrival.has("arrive_drop"));
  if (operands[0].kind == Operand::Kind::reg) code.add("mov.b64", {operands[0], state});
}

}  // namespace

Operand update_mbarrier(WideCode& code, const Operand& address, const Operand& arrivals, const Operand& bytes,
                        bool drops) {
  return code.call("update_mbarrier", {address, arrivals, bytes, drops ? arrivals : as_operand(0)}).front();
}

bool lower_mbarrier(const Instruction& instruction, WideCode& code) {
  const auto& operands = instruction.operands;
  if (instruction.has("inval")) return true;
  if (operands.size() < 2) return false;
  if (instruction.has("init")) {
    code.call("start_mbarrier", {code.address_of(operands[0], true), operands[1]});
  } else if (instruction.has("arrive") || instruction.has("arrive_drop")) {
    lower_arrival(instruction, code);
  } else if (instruction.has("expect_tx") || instruction.has("complete_tx")) {
    update_mbarrier(code, code.address_of(operands[0], true), as_operand(0),
                    instruction.has("expect_tx") ? operands[1] : code.word("neg.s32", operands[1]));
  } else if (instruction.has("pending_count")) {
    code.unpack({operands.data(), 1}, code.call("pending_arrivals", {operands[1]}));
  } else if ((instruction.has("test_wait") || instruction.has("try_wait")) && operands.size() >= 3) {
    const Operand ended = code.call(instruction.has("parity") ? "has_left_parity" : "has_left_state",
                                    {code.address_of(operands[1], true), operands[2]})
                              .front();
    code.add("setp.ne.u32", {operands[0], code.as_width(ended, 4), as_operand(0)});
  } else {
    return false;
  }
  return true;
}

// As on hardware, a warp arrives as a whole, and counts as 32 threads however many it has.
bool lower_named_barrier(const Instruction& barrier, WideCode& code) {
  const bool reduces = barrier.has("red");
  const size_t at = barrier_number_at(barrier);
  const Operand address = code.word("mad.lo.u32", code.word("and.b32", barrier.operands[at], 15), 8,
                                    code.word("mov.u32", Operand::of_name(std::string(barriers_array))));
  const Operand leader = lowest_lane(code, code.gather_lanes());
  Operand votes = as_operand(0);
  if (reduces) {
    // All agree where none disagrees.
    const Operand ballot = code.fresh(Type::b32);
    code.add(
            "vote.sync.ballot.b32",
            {ballot, barrier.has("and") ? negated(barrier.operands[3]) : barrier.operands[3], as_operand(-1)})
        .is_implied = true;
    votes = code.word("popc.b32", ballot);
  }
  const Operand phase = code.word("mov.b32", 0);
  code.only_where(code.test("setp.eq.u32", code.lane(), leader), [&] {
    code.unpack({&phase, 1}, code.call("arrive_at_barrier", {address, barrier.operands[at + 1], votes}));
  });
  if (barrier.has("arrive")) return true;
  const Operand all_votes =
      code.as_width(code.call("wait_at_barrier", {address, code.shuffle(phase, leader)}).front(), 4);
  if (barrier.has("popc")) {
    code.add("mov.b32", {barrier.operands[0], all_votes});
  } else if (reduces) {
    code.add(barrier.has("and") ? "setp.eq.u32" : "setp.ne.u32",
             {barrier.operands[0], all_votes, as_operand(0)});
  }
  return true;
}

// lane|is_elected, mask
bool lower_election(const Instruction& election, WideCode& code) {
  if (election.operands.size() != 2 || election.operands[0].kind != Operand::Kind::pair) return false;
  const std::vector<Operand>& results = election.operands[0].items;
  const Operand leader =
      lowest_lane(code, code.word("vote.sync.ballot.b32", code.test("mov.pred", -1), election.operands[1]));
  if (results[0].kind == Operand::Kind::reg) code.add("mov.b32", {results[0], leader});
  code.add("setp.eq.u32", {results[1], code.lane(), leader});
  return true;
}

}  // namespace stridescope::ptx
