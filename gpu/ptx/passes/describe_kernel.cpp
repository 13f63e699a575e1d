// Lists a kernel's sites, barriers, stops and marks, and whatever in it cannot be run.
#include <algorithm>
#include <array>

#include "gpu/base/text.h"
#include "gpu/model/address_map.h"
#include "gpu/ptx/passes/passes.h"
#include "gpu/ptx/steering.h"

namespace stridescope::ptx {
namespace {

ScalarKind scalar_kind_of(Type type) {
  if (type == Type::bf16 || type == Type::bf16x2) return ScalarKind::bfloat;
  if (is_floating(type)) return ScalarKind::floating;
  if (is_signed(type)) return ScalarKind::signed_integer;
  return type >= Type::u8 ? ScalarKind::unsigned_integer : ScalarKind::opaque;
}

Ordering ordering_of(const Instruction& instruction, AccessOp op) {
  if (instruction.has("acq_rel")) return Ordering::acquire_release;
  if (instruction.has("acquire")) return Ordering::acquire;
  if (instruction.has("release")) return Ordering::release;
  if (instruction.has("volatile")) return Ordering::is_volatile;
  return instruction.has("relaxed") || op == AccessOp::atomic ? Ordering::relaxed : Ordering::weak;
}

bool shows_block_order(const Site& site) {
  if (site.space != Space::global && site.space != Space::generic) return false;
  if (site.op != AccessOp::atomic) return site.op == AccessOp::load && site.ordering != Ordering::weak;
  return site.result_used || site.scalar == ScalarKind::floating || site.scalar == ScalarKind::bfloat;
}

void list_unsupported(const Function& function, const Lowering& lowering, KernelInfo& info) {
  const auto list = [&](const std::string& what, int position) {
    if (std::ranges::count(info.unsupported, what, &UnsupportedFeature::what) > 0) return;
    info.unsupported.push_back(
        {what, position < 0 ? CallPath{} : lowering.paths[static_cast<size_t>(position)]});
  };
  if (function.stack_bytes >= address_map::max_stack_bytes)
    list("512 KiB or more of local memory a thread", -1);
  for (const Instruction& instruction : function.body) {
    const Role role = role_of(instruction);
    const bool is_asked = role == Role::compute || role == Role::access;
    if (is_well_formed(instruction) && (!is_asked || lowering.inputs.can_run(instruction))) continue;
    list(role == Role::unsupported ? instruction.operands[0].name : instruction.full_name(),
         instruction.position);
  }
}

// The registers that something depends on. Unoptimised code moves values about that nothing uses in the end.
std::vector<bool> find_needed(const Function& function) {
  std::vector<bool> needed(function.registers.size());
  for (const RegisterId output : function.outputs) needed[static_cast<size_t>(output)] = true;
  for (bool changed = true; std::exchange(changed, false);) {
    std::for_each(function.body.rbegin(), function.body.rend(), [&](const Instruction& instruction) {
      bool matters = role_of(instruction) != Role::compute || instruction.has("cc");
      for_each_register(instruction, [&](const Operand& operand, bool is_written) {
        matters = matters || (is_written && needed[static_cast<size_t>(operand.reg)]);
      });
      for_each_register(instruction, [&](const Operand& operand, bool is_written) {
        if (is_written || !matters || needed[static_cast<size_t>(operand.reg)]) return;
        needed[static_cast<size_t>(operand.reg)] = true;
        changed = true;
      });
    });
  }
  return needed;
}

// Takes the modifiers that lowering added off the instruction.
void take_site_modifiers(Instruction& instruction, Site& site) {
  constexpr auto kinds = std::to_array<std::string_view>(
      {"plain", "heap", "own", "texel", "surface", "fragment", "async_copy", "bulk_copy", "mbarrier"});
  std::erase_if(instruction.modifiers, [&](std::string_view modifier) {
    if (!modifier.starts_with(site_prefix)) return false;
    modifier.remove_prefix(site_prefix.size());
    if (const auto* kind = std::ranges::find(kinds, modifier); kind != kinds.end())
      site.kind = static_cast<SiteKind>(kind - kinds.begin());
    if (modifier == "follows") site.share = CostShare::transactions;
    if (modifier == "repeats") site.share = CostShare::nothing;
    site.is_moved |= modifier == "moved";
    return true;
  });
}

void list_site(Instruction& instruction, const AccessForm& form, const std::vector<bool>& is_read,
               Lowering& lowering) {
  KernelInfo& info = lowering.kernel.info;
  const Operand& result = instruction.operands[0];
  instruction.index = static_cast<int>(info.sites.size());
  Site& site = info.sites.emplace_back(Site{
      .path = path_of(instruction, lowering),
      .space = form.space,
      .op = form.op,
      .size_bytes = size_bytes(form.type) * form.components,
      .scalar = scalar_kind_of(form.type),
      .scalar_bytes = size_bytes(form.type),
      .ordering = ordering_of(instruction, form.op),
      .scope = instruction.has("cta") ? Scope::block : Scope::device,
      .result_used = form.op == AccessOp::atomic && result.kind == Operand::Kind::reg &&
                     is_read[static_cast<size_t>(result.reg)],
      .settles = form.op == AccessOp::atomic && is_one_of(form.operation, "min max and or cas"),
  });
  take_site_modifiers(instruction, site);
  // Of several exchanges the last one stays, even if nobody reads what they return.
  const bool overwrites = form.operation == "exch" || form.operation == "cas";
  info.order_sensitive |= shows_block_order(site) || (overwrites && form.space != Space::shared);
  info.orders_finely |= site.ordering > Ordering::relaxed;
  info.fences_device |= site.ordering > Ordering::relaxed && site.scope == Scope::device;
}

void note_indices(const Instruction& instruction, KernelInfo& info) {
  for (const Operand& operand : instruction.operands) {
    if (operand.kind != Operand::Kind::name) continue;
    const std::string& name = operand.name;
    info.waits_for_grid |= is_one_of(name, "%envreg1 %envreg2");
    for (size_t axis = 0; axis < 3; ++axis) {
      const bool is_of_axis = name.ends_with(static_cast<char>('x' + axis));
      info.reads_thread_index.at(axis) |=
          (name.starts_with("%tid") && is_of_axis) || name.starts_with("%lane") || name == "%warpid";
      info.reads_block_index.at(axis) |= name.starts_with("%ctaid") && is_of_axis;
    }
  }
}

void number_instructions(Function& function, Lowering& lowering) {
  KernelInfo& info = lowering.kernel.info;
  const std::vector<bool> is_read = find_needed(function);
  for (Instruction& instruction : function.body) {
    const Role role = role_of(instruction);
    note_indices(instruction, info);
    info.reaches_system |= instruction.has("sys");
    if (const auto form = access_form(instruction)) {
      list_site(instruction, *form, is_read, lowering);
    } else if (role == Role::barrier) {
      instruction.index = static_cast<int>(info.barriers.size());
      info.barriers.push_back(
          {path_of(instruction, lowering), {}, instruction.operands[barrier_number_at(instruction)].value});
    } else if (role == Role::stop) {
      instruction.index = static_cast<int>(info.stops.size());
      if (instruction.has("heap")) lowering.kernel.heap_stops.push_back(instruction.index);
      info.stops.push_back(path_of(instruction, lowering));
    } else if (role == Role::mark) {
      instruction.index = list_mark(static_cast<MarkKind>(instruction.index), instruction, lowering);
      if (instruction.operands.size() > 1) info.marks.back().tag = instruction.operands[1].value;
    } else if (role == Role::exchange || role == Role::warp_sync) {
      instruction.index = list_mark(MarkKind::lanes_missing, instruction, lowering);
      info.marks.back().is_implied = instruction.is_implied;
      info.orders_finely |= role == Role::warp_sync && !names_whole_warp(instruction);
    } else if (instruction.opcode == "pause") {
      instruction.index = list_mark(MarkKind::waits_for_good, instruction, lowering);
    } else if (role == Role::fence) {
      info.orders_finely = true;
      info.fences_device |= !instruction.has("cta");
    }
  }
  info.order_sensitive |= info.fences_device;
}

}  // namespace

CallPath path_of(const Instruction& instruction, const Lowering& lowering) {
  const CallPath& lines = lowering.paths[static_cast<size_t>(instruction.position)];
  const SourceLine& kernel = lowering.kernel.info.defined_at;
  return lines.empty() && !kernel.file.empty() ? CallPath{kernel} : lines;
}

int list_mark(MarkKind kind, const Instruction& instruction, Lowering& lowering) {
  std::vector<Mark>& marks = lowering.kernel.info.marks;
  marks.push_back({kind, path_of(instruction, lowering)});
  return static_cast<int>(marks.size() - 1);
}

void describe_kernel(Lowering& lowering) {
  Kernel& kernel = lowering.kernel;
  for (const Function& function : kernel.functions) list_unsupported(function, lowering, kernel.info);
  if (!kernel.info.unsupported.empty()) return;
  for (Function& function : kernel.functions) number_instructions(function, lowering);
  for (const Function& function : kernel.functions) {
    describe_loads(function, kernel.info.sites);
    trace_pointers(function, kernel.info.sites);
    find_polling_loads(function, kernel.info.sites);
    find_guessing_loads(function, kernel.info.sites);
    find_testing_loads(function, kernel.info.sites);
    find_sites_after_waits(function, kernel.info);
  }
  kernel.info.steered_by_memory = is_steered_by_memory(kernel);
}

}  // namespace stridescope::ptx
