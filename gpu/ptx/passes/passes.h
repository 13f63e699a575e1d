// The passes of lowering, in the order they run, and what they share.
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "gpu/model/launch_shape.h"
#include "gpu/ptx/instruction_table.h"
#include "gpu/ptx/lower.h"

namespace stridescope::ptx {

// One kernel's view of its module.
struct Lowering {
  const LoweringInputs& inputs;
  Kernel& kernel;
  std::unordered_map<std::string, size_t> function_numbers;
  std::unordered_map<std::string, const Variable*> variables;
  std::vector<size_t> pointed_to;                            // The functions whose address is taken.
  std::unordered_map<std::string, uint32_t> shared_numbers;  // Into KernelInfo::shared_arrays.
  std::unordered_map<size_t, Function> prepared;             // By function number.
  std::vector<CallPath> paths;  // What Instruction::position means once calls are inlined.
};

inline Operand as_operand(const Operand& given) { return given; }
template <std::integral Number>
Operand as_operand(Number number) {
  return Operand::of_integer(static_cast<int64_t>(number));
}

// Replaces a function's body, one instruction at a time.
class Rewriter {
 public:
  explicit Rewriter(Function& function) : function_(function) {}

  // Calls rewrite(Instruction&) for each; it returns false to have the instruction kept, after what it added.
  template <class Rewrite>
  void run(Rewrite&& rewrite) {
    for (Instruction& instruction : std::exchange(function_.body, {})) {
      position_ = instruction.position;
      guard_ = instruction.guard;
      if (!rewrite(instruction)) function_.body.push_back(std::move(instruction));
    }
  }

  // What is added takes the position and the guard of the instruction in hand.
  Instruction& add(std::string_view full_name, std::vector<Operand> operands, int index = -1);
  // Adds an instruction that writes a new register, and returns that.
  Operand compute(Type result, std::string_view full_name, std::vector<Operand> sources);
  // The same for a predicate, for 32 bits and for 64, from sources that may be plain numbers.
  template <class... Sources>
  Operand test(std::string_view full_name, const Sources&... sources) {
    return compute(Type::pred, full_name, {as_operand(sources)...});
  }
  template <class... Sources>
  Operand word(std::string_view full_name, const Sources&... sources) {
    return compute(Type::b32, full_name, {as_operand(sources)...});
  }
  template <class... Sources>
  Operand wide(std::string_view full_name, const Sources&... sources) {
    return compute(Type::b64, full_name, {as_operand(sources)...});
  }
  // Adds a branch round what add_body() adds. The condition replaces the guard in hand.
  template <class AddBody>
  void only_where(Operand condition, AddBody&& add_body) {
    const int label = function_.label_count++;
    guard_.reset();
    condition.negated = !condition.negated;
    add("bra", {}, label).guard = condition;
    add_body();
    add("label", {}, label);
  }
  // Turns the guard in hand, if there is one, into such a branch. Returns what add_body() does.
  template <class AddBody>
  bool unguarded(AddBody&& add_body) {
    if (!guard_) return add_body();
    bool result = false;
    only_where(*guard_, [&] { result = add_body(); });
    return result;
  }
  [[nodiscard]] bool is_predicate(const Operand& operand) const {
    return operand.kind == Operand::Kind::reg &&
           function_.registers[static_cast<size_t>(operand.reg)] == Type::pred;
  }
  Operand fresh(Type type) { return Operand::of_register(function_.add_register(type)); }
  // It is passed where both the condition and the guard hold.
  void add_mark(int number, const Operand& condition, const Operand& value = Operand::of_integer(0));
  void add_unsupported(std::string what);
  // A register of another width is cut, or extended with zeros.
  Operand as_width(const Operand& value, int width_bytes);

 private:
  Function& function_;
  int position_ = -1;
  std::optional<Operand> guard_;
};

inline Operand negated(Operand predicate) {
  predicate.negated = !predicate.negated;
  return predicate;
}

// Each of these works on one function, by itself.
void number_labels(Function& function);
void simplify_forms(Function& function);
void move_addressed_parameters(Function& function);
void lower_parameters(Function& function, Lowering& lowering);
void lower_calls(Function& function, const Lowering& lowering);
void lower_addresses(Function& function, Lowering& lowering);

// Shared arrays that any kernel may name: the named barriers, and what CUDA reserves for its own headers.
inline constexpr std::string_view barriers_array = "$barriers";
inline constexpr std::string_view reserved_array = "$reserved";

// Helpers of lower_calls. Until describe_kernel numbers them, the index of their marks is a MarkKind.
void lower_malloc(const Operand& result, const Operand& size, Rewriter& code);
void lower_free(const Operand& pointer, Rewriter& code);
// Adds such a mark, where there is no guard in hand.
void check_alignment(Rewriter& code, const Operand& value, AlignmentRule rule);

// Fills Kernel::functions from the prepared ones, giving each call path its own copy of the code.
void inline_calls(size_t kernel_number, Lowering& lowering);
void order_blocks(Function& function);
// Numbers sites, barriers, stops and marks, and lists them and all that is unsupported in KernelInfo.
void describe_kernel(Lowering& lowering);

// Helpers of describe_kernel.
void describe_loads(const Function& function, std::vector<Site>& sites);
void trace_pointers(const Function& function, std::vector<Site>& sites);
void find_polling_loads(const Function& function, std::vector<Site>& sites);
void find_guessing_loads(const Function& function, std::vector<Site>& sites);
void find_testing_loads(const Function& function, std::vector<Site>& sites);
void find_sites_after_waits(const Function& function, KernelInfo& info);

// These add marks, and no site, to a kernel that has been described.
void check_warp_masks(Function& function, Lowering& lowering);
void fence_local_arrays(Function& function, Lowering& lowering);
void follow_undefined_values(Function& function, Lowering& lowering);
void measure_recursion(Lowering& lowering);

// The user's lines of an instruction once calls are inlined; the kernel's own line where it has none.
CallPath path_of(const Instruction& instruction, const Lowering& lowering);
// Lists a mark at the instruction's lines, and returns its number.
int list_mark(MarkKind kind, const Instruction& instruction, Lowering& lowering);

// Takes a function through the passes above, once. Numbers past the module's are those of our routines.
const Function& prepare(size_t function_number, Lowering& lowering);
// The user's lines among a position and those it was inlined at.
CallPath user_lines(int position, const LoweringInputs& inputs);

}  // namespace stridescope::ptx
