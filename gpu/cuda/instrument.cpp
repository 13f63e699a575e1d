#include "gpu/cuda/instrument.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <set>

#include "gpu/base/text.h"
#include "gpu/cuda/device/device_state.h"
#include "gpu/cuda/helper_code.h"
#include "gpu/cuda/ptx_text.h"
#include "gpu/engine/rules_for.h"
#include "gpu/model/launch_shape.h"
#include "gpu/ptx/instruction_table.h"
#include "gpu/ptx/joins.h"

namespace stridescope::cuda {

namespace {

using ptx::Instruction;
using ptx::Operand;
using ptx::Role;

// A read of the halt flag goes all the way to the L2 cache, so a loop makes one only this often.
constexpr int turns_between_polls = 256;

std::string checker_of(const SiteRule& site, int shared_cell_shift, Helpers helpers) {
  constexpr std::array by_space{"buffer", "shared", "buffer", "local", "any"};
  constexpr std::array by_op{"load", "store", "atomic"};
  std::string kind = by_space.at(static_cast<size_t>(site.space));
  if (site.size_bytes == word_bytes && site.space == Space::global) kind = "words";
  if (site.size_bytes >= word_bytes && site.space == Space::shared && shared_cell_shift == word_shift)
    kind = fmt::format("shared_{}", site.size_bytes);
  const bool has_short_cut = kind != "shared" && site.space != Space::local && site.space != Space::generic;
  return fmt::format("stridescope_{}{}_{}", has_short_cut && helpers == Helpers::short_cuts ? "only_" : "",
                     kind, by_op.at(static_cast<size_t>(site.op)));
}

// The last input and the last output are the active lanes.
std::string signature_of(const ptx::Function& function, size_t number) {
  Words inputs;
  for (size_t n = 0; n <= function.inputs.size(); ++n)
    inputs.push_back(fmt::format(".param .b64 input{}", n));
  return fmt::format(".func (.param .align 8 .b8 outputs[{}]) stridescope_function{}({})",
                     8 * (function.outputs.size() + 1), number, join(inputs, ", "));
}

struct ModuleText {
  std::string functions;
  std::set<std::string> called;
};

// Our helpers wait in loops, after which the GPU no longer keeps a warp's lanes together as it would without
// us. So the code itself keeps, in %active, the lanes that belong together: a branch parts them and its join
// reunites them. The helpers gather exactly those lanes, however the GPU has scheduled them.
class FunctionWriter {
 public:
  FunctionWriter(const ptx::Function& function, const KernelInfo& info, const std::vector<SiteRule>& sites,
                 Helpers helpers, ModuleText& module)
      : function_(function),
        info_(info),
        sites_(sites),
        shared_cell_shift_(shared_cell_shift(info)),
        helpers_(helpers),
        module_(module),
        placed_labels_(static_cast<size_t>(function.label_count)) {}

  void write_body(const ptx::Kernel& kernel) {
    line("{{");
    declare_registers();
    line("mov.u32 %flags, 0; mov.u32 %turns, {};", function_.is_kernel ? 1 : 0);
    for (size_t n = 0; n < function_.inputs.size(); ++n)
      line("ld.param.b64 %v{}, [input{}];", function_.inputs[n], n);
    if (function_.is_kernel) {
      call("stridescope_begin", {"%word"}, {});
      line("cvt.u32.u64 %standing, %word;");
      reunite("0xffffffff");
    } else {
      line("ld.param.b64 %lanes, [input{}]; cvt.u32.u64 %active, %lanes;", function_.inputs.size());
      call("stridescope_check_stack", {}, {});
      meet_other_function();
      poll();
    }
    clear_frames();
    write_instructions(ptx::find_joins(function_, kernel));
    line("}}");
  }

 private:
  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    module_.functions.append(fmt::format(format, std::forward<Values>(values)...)) += '\n';
  }

  void declare_registers() {
    if (function_.stack_bytes > 0) line(".local .align 16 .b8 frames[{}];", function_.stack_bytes);
    line(".reg .b64 %pointer, %word, %lanes; .reg .b32 %half, %turns, %active, %before; .reg .pred %test;");
    line(".reg .b32 %flags, %standing;");
    std::vector<bool> used(function_.registers.size());
    for (const ptx::RegisterId id : function_.inputs) used[static_cast<size_t>(id)] = true;
    for (const ptx::RegisterId id : function_.outputs) used[static_cast<size_t>(id)] = true;
    for (const Instruction& instruction : function_.body) {
      ptx::for_each_register(
          instruction, [&](const Operand& operand, bool) { used[static_cast<size_t>(operand.reg)] = true; });
    }
    for (size_t id = 0; id < used.size(); ++id) {
      if (used[id]) line(".reg .{} %v{};", ptx::name_of(function_.registers[id]), id);
    }
  }

  // No byte of a frame starts written.
  void clear_frames() {
    if (function_.stack_bytes == 0) return;
    line("mov.u64 %word, frames; add.u64 %pointer, %word, {};", function_.stack_bytes);
    line("clear: st.local.v2.u64 [%word], {{0, 0}}; add.u64 %word, %word, 16;");
    line("setp.lt.u64 %test, %word, %pointer; @%test bra clear;");
  }

  // Those of these lanes that have not ended.
  void reunite(std::string_view lanes) {
    line("setp.eq.u32 %test, 0, 0; vote.sync.ballot.b32 %active, %test, {};", lanes);
  }

  void part(const Operand& guard) {
    line(
        "vote.sync.ballot.b32 %half, %v{0}, %active; @!%v{0} xor.b32 %half, %half, %active; mov.b32 %active, "
        "%half;",
        guard.reg);
  }

  void write_instructions(const std::map<size_t, size_t>& joins) {
    std::set<size_t> places;
    for (const auto& [branch, place] : joins) places.insert(place);
    for (const size_t place : places) line(".reg .b32 %party{0}; mov.b32 %party{0}, 0;", place);
    for (size_t n = 0; n < function_.body.size(); ++n) {
      if (places.contains(n)) {
        line("setp.eq.b32 %test, %party{0}, 0; @%test bra joined{0};", n);
        reunite(fmt::format("%party{}", n));
        line("mov.b32 %party{0}, 0; joined{0}:", n);
      }
      if (const auto join = joins.find(n); join != joins.end()) {
        line("setp.eq.b32 %test, %party{0}, 0; @%test mov.b32 %party{0}, %active;", join->second);
      }
      write(function_.body[n]);
    }
  }

  // Our helpers return one word; the kernel's own functions return an array of them.
  void call(const std::string& name, const Words& results, const Words& arguments,
            bool returns_array = false) {
    module_.called.insert(name);
    Words names;
    line("{{");
    for (const std::string& argument : arguments) {
      names.push_back(fmt::format("argument{}", names.size()));
      line(".param .b64 {0}; st.param.b64 [{0}], {1};", names.back(), argument);
    }
    if (!results.empty())
      line(".param {};",
           returns_array ? fmt::format(".align 8 .b8 results[{}]", 8 * results.size()) : ".b64 results");
    line("call {}{}, ({});", results.empty() ? "" : "(results), ", name, join(names, ", "));
    for (size_t n = 0; n < results.size(); ++n) line("ld.param.b64 {}, [results+{}];", results[n], 8 * n);
    line("}}");
  }

  // The helper ends the lanes if the kernel is to halt.
  void poll() {
    const int skip = skips_++;
    line("and.b32 %half, %turns, {}; add.u32 %turns, %turns, 1;", turns_between_polls - 1);
    line("setp.eq.u32 %test, %half, 0; vote.sync.any.pred %test, %test, %active; @!%test bra skip{};", skip);
    call("stridescope_poll", {}, {active_lanes()});
    line("skip{}:", skip);
  }

  // Those of the accesses since they were last handed over.
  std::string flags() {
    line("cvt.u64.u32 %lanes, %flags; mov.u32 %flags, 0;");
    return "%lanes";
  }

  // Each function has its own registers, so what they keep passes through the thread's word.
  void meet_other_function() {
    call("stridescope_standing", {"%word"}, {flags()});
    line("cvt.u32.u64 %standing, %word;");
  }

  std::string active_lanes() {
    line("cvt.u64.u32 %lanes, %active;");
    return "%lanes";
  }

  void write(const Instruction& instruction) {
    const Role role = ptx::role_of(instruction);
    const std::string guard = instruction.guard ? "@" + text_of(*instruction.guard) + " " : "";
    if (role == Role::label) {
      placed_labels_[static_cast<size_t>(instruction.index)] = true;
      line("label{}:", instruction.index);
    } else if (role == Role::branch) {
      if (placed_labels_[static_cast<size_t>(instruction.index)]) poll();
      if (instruction.guard) part(*instruction.guard);
      line("{}bra label{};", guard, instruction.index);
    } else if (role == Role::mark) {
      write_mark(instruction);
    } else if (instruction.guard && role != Role::compute) {
      const int skip = skips_++;
      line("mov.b32 %before, %active;");
      part(*instruction.guard);
      line("@{}%v{} bra skip{};", instruction.guard->negated ? "" : "!", instruction.guard->reg, skip);
      write_unguarded(instruction, role);
      line("skip{}:", skip);
      if (role == Role::access || role == Role::print || role == Role::fence) reunite("%before");
    } else if (instruction.opcode == "mma") {
      write_product(instruction);
    } else if (role == Role::compute) {
      write_compute(instruction, guard);
    } else {
      write_unguarded(instruction, role);
    }
  }

  void write_mark(const Instruction& mark) {
    if (info_.marks[static_cast<size_t>(mark.index)].kind == MarkKind::copy_event) return;
    const int skip = skips_++;
    if (mark.guard) line("@{}%v{} bra skip{};", mark.guard->negated ? "" : "!", mark.guard->reg, skip);
    call("stridescope_mark", {}, {std::to_string(mark.index), text_of(mark.operands[0])});
    line("skip{}:", skip);
  }

  void write_exchange(const Instruction& exchange) {
    const int skip = skips_++;
    line("mov.b32 %half, {}; cvt.u64.u32 %lanes, %half;", text_of(exchange.operands.back()));
    line("or.b32 %half, %half, %active; setp.eq.b32 %test, %half, %active; @%test bra skip{};", skip);
    call("stridescope_gather", {}, {std::to_string(exchange.index), "%lanes"});
    line("skip{}:", skip);
    write_as_it_is(exchange);
    // All lanes come to the same wider instruction, so they belong together again.
    if (exchange.is_implied && exchange.opcode == "bar") reunite("0xffffffff");
  }

  // The checks before it may have left the lanes apart. Even one register must stand in braces.
  void write_product(Instruction product) {
    for (Operand& operand : product.operands) {
      if (operand.kind != Operand::Kind::list) operand = {.kind = Operand::Kind::list, .items = {operand}};
    }
    write_as_it_is(product, "bar.warp.sync 0xffffffff; ");
  }

  void write_as_it_is(const Instruction& instruction, std::string_view guard = "") {
    line("{}{} {};", guard, instruction.full_name(), join(texts_of(instruction.operands), ", "));
  }

  // The real grid may be only a part of the user's, and the device is the one that both engines describe.
  void write_compute(const Instruction& instruction, const std::string& guard) {
    using enum ptx::Special;
    const bool reads_name =
        instruction.opcode == "mov" && instruction.operands[1].kind == Operand::Kind::name;
    const auto special = reads_name ? ptx::find_special(instruction.operands[1].name) : std::nullopt;
    const auto load = [&](size_t offset_bytes) {
      line("ld.const.u32 %half, [{}+{}];", context_variable_name, offset_bytes);
    };
    const size_t axis_bytes = special ? sizeof(int64_t) * (static_cast<size_t>(*special) % 3) : 0;
    if (special >= ctaid_x && special <= ctaid_z) {
      load(offsetof(LaunchContext, first_block) + axis_bytes);
      line("{{ .reg .b32 %own; mov.u32 %own, {}; add.u32 %half, %half, %own; }}",
           instruction.operands[1].name);
    } else if (special >= nctaid_x && special <= nctaid_z) {
      load(offsetof(LaunchContext, grid) + axis_bytes);
    } else if (special == dynamic_smem_size) {
      load(offsetof(LaunchContext, dynamic_shared_bytes));
    } else if (special == envreg1 || special == envreg2) {
      load(offsetof(LaunchContext, grid_workspace) + (special == envreg1 ? sizeof(uint32_t) : 0));
    } else if (special >= envreg3 && special <= envreg5) {
      load(offsetof(LaunchContext, global_offset) +
           sizeof(int64_t) * (static_cast<size_t>(*special) - static_cast<size_t>(envreg3)));
    } else if (special == envreg6) {
      load(offsetof(LaunchContext, dimensions));
    } else if (special == smid) {
      line("mov.u32 %half, %smid; rem.u32 %half, %half, {};", device_limits::multiprocessors);
    } else if (special == nsmid) {
      line("mov.u32 %half, {};", device_limits::multiprocessors);
    } else {
      write_as_it_is(instruction, guard);
      return;
    }
    line("{}mov.b32 {}, %half;", guard, text_of(instruction.operands[0]));
  }

  void write_unguarded(const Instruction& instruction, Role role) {
    const Words operands = texts_of(instruction.operands);
    switch (role) {
      case Role::access: write_access(instruction); break;
      case Role::barrier: write_barrier(instruction); break;
      case Role::exchange:
      case Role::warp_sync: write_exchange(instruction); break;
      case Role::argument:
        line("ld.param.{} {}, [arguments+{}];", instruction.modifiers[0], operands[0], operands[1]);
        break;
      case Role::frame:
        line("cvta.local.u64 %word, frames; add.u64 %word, %word, {}; bfe.u64 %word, %word, 4, 16;",
             operands[1]);
        line("shl.b64 %word, %word, {}; or.b64 {}, %word, {};", address_map::frame_position_shift,
             operands[0],
             address_map::frame_address(0, static_cast<uint64_t>(instruction.operands[2].value)));
        break;
      case Role::active_mask: line("mov.b32 {}, %active;", operands[0]); break;
      case Role::pause:
        call("stridescope_" + instruction.opcode, {},
             instruction.index < 0 ? Words{} : Words{std::to_string(instruction.index)});
        break;
      case Role::call: write_call(instruction); break;
      case Role::leave:
        meet_other_function();
        line("st.param.b64 [outputs+{}], {};", 8 * function_.outputs.size(), active_lanes());
        for (size_t n = 0; n < function_.outputs.size(); ++n)
          line("st.param.b64 [outputs+{}], %v{};", 8 * n, function_.outputs[n]);
        line("ret;");
        break;
      case Role::print:
        call("stridescope_print", {operands[0]}, {operands[1], operands[2], active_lanes()});
        break;
      case Role::stop:
        line("and.b32 %flags, %flags, {};", ThreadWord::busy);
        call("stridescope_stop", {},
             {std::to_string(instruction.index), operands.empty() ? "0" : operands[0]});
        [[fallthrough]];
      case Role::exit:
        call("stridescope_end", {}, {flags()});
        line("exit;");
        break;
      default: write_as_it_is(instruction);
    }
  }

  void write_call(const Instruction& instruction) {
    Words outputs = texts_of(instruction.operands[0].items);
    Words inputs = texts_of(instruction.operands[1].items);
    meet_other_function();
    inputs.push_back(active_lanes());
    outputs.push_back(inputs.back());
    call(fmt::format("stridescope_function{}", instruction.index), outputs, inputs, true);
    line("cvt.u32.u64 %active, %lanes;");
    meet_other_function();
  }

  void write_access(Instruction access) {
    const ptx::AccessForm form = ptx::access_form(access).value_or(ptx::AccessForm{});
    const Operand& address = access.operands[form.address];
    if (form.space == Space::shared) {
      line("add.u32 %half, {}, {}; cvt.u64.u32 %word, %half;", text_of(address.items[0]),
           static_cast<int32_t>(address.value));
    } else {
      line("add.u64 %word, {}, {};", text_of(address.items[0]), text_of(Operand::of_integer(address.value)));
    }
    const SiteRule& site = sites_[static_cast<size_t>(access.index)];
    const PackedSite packed = PackedSite::of(static_cast<uint32_t>(access.index), site,
                                             static_cast<uint32_t>(std::countr_zero(site.size_bytes)));
    if (site.space != Space::generic) line("or.b32 %flags, %flags, {};", flags_after_access(site.space));
    line("mov.b64 %lanes, {{%active, {}}};", site.space == Space::shared ? "%standing" : "0");
    call(checker_of(site, shared_cell_shift_, helpers_), {"%pointer"},
         {"%word", std::to_string(packed.bits), "%lanes"});
    // The real address is generic, and these are allowed only with a named space.
    std::erase_if(access.modifiers, [](const std::string& modifier) {
      return modifier == "global" || modifier == "const" || modifier == "local" || modifier == "nc" ||
             modifier == "mmio" || modifier.starts_with("shared") || modifier.starts_with("L1::") ||
             modifier.starts_with("L2::");
    });
    if (form.op != AccessOp::atomic) {
      write_as_it_is(access);
      return;
    }
    const Operand& result = access.operands[0];
    if (result.kind == Operand::Kind::reg)
      line("setp.eq.u64 %test, %pointer, 0; @%test mov.b{} {}, 0;", 8 * ptx::size_bytes(form.type),
           text_of(result));
    line("setp.ne.u64 %test, %pointer, 0;");
    write_as_it_is(access, "@%test ");
  }

  void wait_at_barrier(const Instruction& barrier, const std::string& vote) {
    call("stridescope_barrier", {"%word"}, {std::to_string(barrier.index), vote, flags()});
    line("mov.b64 {{%half, %active}}, %word; add.u32 %standing, %standing, {};", Standing::one_phase);
  }

  void write_barrier(const Instruction& barrier) {
    if (!barrier.has("red")) {
      wait_at_barrier(barrier, "0");
      return;
    }
    // All agree where none disagrees.
    Operand vote = barrier.operands[2];
    const bool counts_dissent = std::exchange(vote.negated, false) != barrier.has("and");
    line("selp.u64 %word, {}, {};", counts_dissent ? "0, 1" : "1, 0", text_of(vote));
    wait_at_barrier(barrier, "%word");
    const std::string result = text_of(barrier.operands[0]);
    if (barrier.has("popc")) {
      line("mov.b32 {}, %half;", result);
    } else {
      line("setp.{}.u32 {}, %half, 0;", barrier.has("and") ? "eq" : "ne", result);
    }
  }

  const ptx::Function& function_;
  const KernelInfo& info_;
  const std::vector<SiteRule>& sites_;
  int shared_cell_shift_;
  Helpers helpers_;
  ModuleText& module_;
  std::vector<bool> placed_labels_;
  int skips_ = 0;
};

}  // namespace

int64_t argument_bytes(const KernelInfo& kernel) {
  return kernel.parameters.empty() ? 1
                                   : std::max<int64_t>(1, kernel.parameters.back().offset_bytes +
                                                              kernel.parameters.back().size_bytes);
}

std::string instrument(const ptx::Kernel& kernel, Helpers helpers, int architecture) {
  ModuleText module;
  std::string& text = module.functions;
  const std::vector<SiteRule> sites = site_rules(kernel);
  for (size_t n = 1; n < kernel.functions.size(); ++n) text += signature_of(kernel.functions[n], n) + ";\n";
  for (size_t n = 0; n < kernel.functions.size(); ++n) {
    text += n > 0 ? signature_of(kernel.functions[n], n)
                  : fmt::format(".visible .entry {}(.param .align 16 .b8 arguments[{}])",
                                instrumented_kernel_name, argument_bytes(kernel.info));
    FunctionWriter(kernel.functions[n], kernel.info, sites, helpers, module).write_body(kernel);
  }
  return helper_code(module.called, kernel.version, std::min(kernel.target, architecture)) + text;
}

}  // namespace stridescope::cuda
