// Where an undefined value can go within a function, and where using it would be a mistake.
#pragma once

#include <map>
#include <vector>

#include "gpu/model/kernel_info.h"
#include "gpu/ptx/syntax.h"

namespace stridescope::ptx {

enum class Undefined : uint8_t { unset_variable, absent_lane };

struct UndefinedUse {
  ValueUse use = ValueUse::store;
  RegisterId reg = 0;
};

// The registers that an instruction's result takes its doubt from, and those that are that result.
std::vector<RegisterId> doubt_sources(const Instruction& instruction, Undefined kind);
std::vector<RegisterId> doubt_results(const Instruction& instruction);

// A wider instruction's shuffles have their own check, for a whole warp.
inline bool may_read_absent_lane(const Instruction& instruction) {
  return instruction.opcode == "shfl" && !instruction.is_implied;
}

class UndefinedFlow {
 public:
  UndefinedFlow(const Function& function, Undefined kind, const std::vector<RegisterId>& unset);

  // It can be undefined, and can then reach a use.
  [[nodiscard]] bool is_followed(RegisterId id) const {
    return static_cast<size_t>(id) < followed_.size() && followed_[static_cast<size_t>(id)];
  }
  // Those by the instruction at this place in the body.
  [[nodiscard]] const std::vector<UndefinedUse>& uses_at(size_t place) const { return uses_[place]; }
  // The places of the shuffles whose results can reach the register.
  [[nodiscard]] std::vector<size_t> shuffles_feeding(RegisterId id) const;

 private:
  using Registers = std::vector<bool>;

  // Adds all that is made from them by instructions that pass the test.
  template <class Test>
  void spread(Registers& reached, Test&& passes) const;
  // What tells a doubtful value that is only carried along from one that is used.
  struct Copying {
    Registers computed;
    Registers ever_set;
    std::map<RegisterId, int> stores_from_base;
  };
  [[nodiscard]] Copying follow_copies(const Registers& doubtful, const std::vector<RegisterId>& unset) const;
  void find_uses(const Registers& doubtful, const std::vector<RegisterId>& unset);

  const Function& function_;
  Undefined kind_;
  std::vector<std::vector<size_t>> readers_;      // By register: the instructions that pass its doubt on,
  std::vector<std::vector<size_t>> writers_;      // and those that write it.
  std::vector<std::vector<RegisterId>> sources_;  // By place.
  std::vector<bool> is_shuffle_;
  std::vector<std::vector<UndefinedUse>> uses_;
  Registers followed_;
};

}  // namespace stridescope::ptx
