// Runs each instruction form over awkward and seeded inputs on a GPU and on the CPU engine, and compares
// them.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "gpu/cpu/arithmetic/arithmetic.h"
#include "gpu/cpu/arithmetic/floats.h"
#include "gpu/cpu/cpu_engine.h"
#include "gpu/cuda/cuda_engine.h"
#include "tests/gpu/cpu/arithmetic_catalogue.h"
#include "tests/gpu/cpu/arithmetic_forms.h"

namespace stridescope::testing {
namespace {

using ptx::Type;

constexpr size_t awkward_count = 32;
constexpr size_t trial_count = 2 * awkward_count * awkward_count;  // Every awkward pair, then seeded values.
constexpr size_t max_inputs = 4;
constexpr size_t forms_per_kernel = 200;

// Each trial has max_inputs values of each of these.
constexpr std::array input_kinds{Type::u64, Type::f32, Type::f64, Type::f16x2, Type::bf16x2};
using TrialInputs = std::array<uint64_t, input_kinds.size() * max_inputs>;
// The first result, and any others folded together.
using TrialResults = std::array<uint64_t, 2>;

size_t input_slot(Type type, size_t input) {
  if (type == Type::f16) type = Type::f16x2;
  if (type == Type::bf16) type = Type::bf16x2;
  const auto kind = static_cast<size_t>(std::ranges::find(input_kinds, type) - input_kinds.begin());
  return kind % input_kinds.size() * max_inputs + input;
}

uint64_t awkward_integer(size_t index) {
  constexpr std::array<uint64_t, awkward_count / 2> values{
      0,  1,    2,     7,      15,       31,         32,          63,
      64, 0x7f, 0x101, 0x7fff, 0x7fffff, 0x7fffffff, 0x100000001, 0x7fffffffffffffff};
  return index % 2 == 0 ? values[index / 2] : ~values[index / 2];
}

// Works for any format: `one` and `infinity` are bit patterns, and `unit` is the exponent's lowest bit.
uint64_t awkward_float(size_t index, uint64_t one, uint64_t infinity) {
  const uint64_t unit = infinity & (0 - infinity);
  const auto power = [&](uint64_t exponent) { return std::min(one + exponent * unit, infinity - unit); };
  const std::array<uint64_t, awkward_count / 2> values{0,
                                                       1,
                                                       unit - 1,
                                                       unit,
                                                       one - unit,
                                                       one - 1,
                                                       one,
                                                       one + unit / 2,
                                                       power(1) + unit / 4,
                                                       power(15),
                                                       power(31),
                                                       power(63),
                                                       infinity - 1,
                                                       infinity,
                                                       infinity + 5,
                                                       infinity + unit / 2 + 3};
  return values[index / 2] | (index % 2) * (infinity + unit);
}

// Half of the floats lie near one, where sums cancel and conversions to integers are in range.
uint64_t seeded_float(std::mt19937_64& random, uint64_t one, uint64_t infinity) {
  const uint64_t unit = infinity & (0 - infinity);
  const uint64_t magnitude =
      random() % 2 == 0 ? random() % infinity : one - 4 * unit + random() % (16 * unit);
  return magnitude | (random() % 2) * (infinity + unit);
}

uint64_t input_value(Type kind, std::optional<size_t> awkward, std::mt19937_64& random) {
  const auto value = [&](uint64_t one, uint64_t infinity) {
    return awkward ? awkward_float(*awkward, one, infinity) : seeded_float(random, one, infinity);
  };
  const auto pair = [&](uint64_t one, uint64_t infinity) {
    const uint64_t lower = value(one, infinity);
    return lower | seeded_float(random, one, infinity) << 16;
  };
  if (kind == Type::f32) return value(0x3f800000, 0x7f800000);
  if (kind == Type::f64) return value(0x3ff0000000000000, 0x7ff0000000000000);
  if (kind == Type::f16x2) return pair(0x3c00, 0x7c00);
  if (kind == Type::bf16x2) return pair(0x3f80, 0x7f80);
  if (awkward) return awkward_integer(*awkward);
  const uint64_t shift = random() % 128;
  return random() >> (shift < 64 ? shift : 0);
}

std::vector<TrialInputs> make_inputs() {
  std::mt19937_64 random(1);
  std::vector<TrialInputs> trials(trial_count);
  for (size_t trial = 0; trial < trial_count; ++trial) {
    const std::array<size_t, max_inputs> picks{trial / awkward_count, trial, random(), random()};
    for (size_t slot = 0; slot < trials[trial].size(); ++slot) {
      const auto awkward =
          trial < trial_count / 2 ? std::optional(picks[slot % max_inputs] % awkward_count) : std::nullopt;
      trials[trial][slot] = input_value(input_kinds[slot / max_inputs], awkward, random);
    }
  }
  return trials;
}

struct TestedForm {
  ptx::Instruction instruction;
  cpu::Arithmetic arithmetic;

  [[nodiscard]] size_t results() const { return static_cast<size_t>(arithmetic.result_count); }
  [[nodiscard]] int register_bits(size_t operand) const {
    return std::max(16, 8 * ptx::size_bytes(arithmetic.types[operand]));
  }
  [[nodiscard]] std::string register_name(size_t operand) const {
    if (arithmetic.types[operand] == Type::pred) return fmt::format("%p{}", operand);
    if (instruction.opcode == "lop3" && operand == 4) return "0xb4";  // Must be a constant.
    return fmt::format("%r{}_{}", register_bits(operand), operand);
  }
};

// Outside these ranges the manual promises nothing.
std::string keep_inputs_defined(const ptx::Instruction& instruction) {
  if (instruction.opcode == "fns") return "and.b32 %r32_2, %r32_2, 31; max.s32 %r32_3, %r32_3, -1000;\n";
  const bool is_field = instruction.opcode == "bfe" || instruction.opcode == "bfi";
  if (!is_field || ptx::size_bytes(instruction.types().front()) < 8) return "";
  return fmt::format("and.b32 %r32_3, %r32_3, 255; and.b32 %r32_{0}, %r32_{0}, 255;\n",
                     instruction.opcode == "bfe" ? 2 : 4);
}

std::string load_inputs(const TestedForm& form) {
  std::string text;
  for (size_t operand = form.results(); operand < form.arithmetic.types.size(); ++operand) {
    const Type type = form.arithmetic.types[operand];
    const std::string name = form.register_name(operand);
    const size_t slot = input_slot(type, operand - form.results());
    if (type == Type::pred) {
      text += fmt::format("setp.lt.s64 {}, %in{}, 0;\n", name, slot);
    } else if (name.starts_with('%')) {
      text += fmt::format("cvt.u{}.u64 {}, %in{};\n", form.register_bits(operand), name, slot);
    }
  }
  text += keep_inputs_defined(form.instruction);
  if (form.arithmetic.uses_carry) text += "cvt.u32.u64 %t, %in3;\nadd.cc.u32 %t, %t, %t;\n";
  return text;
}

std::string spell(const TestedForm& form) {
  std::string text = form.instruction.full_name();
  size_t next = 0;
  for (const ptx::Operand& operand : form.instruction.operands) {
    const bool is_list = operand.kind == ptx::Operand::Kind::list;
    text += next == 0 ? " " : ", ";
    std::string names = form.register_name(next++);
    for (size_t item = 1; item < operand.items.size(); ++item)
      names += (is_list ? "," : "|") + form.register_name(next++);
    text += is_list ? '{' + names + '}' : names;
  }
  return text + ";\n";
}

std::string store_results(const TestedForm& form, size_t position) {
  std::string text =
      form.arithmetic.uses_carry ? "addc.u32 %t, 0, 0;\ncvt.u64.u32 %rest, %t;\n" : "mov.u64 %rest, 0;\n";
  for (size_t result = form.results(); result-- > 0;) {
    const std::string name = form.register_name(result);
    text += form.arithmetic.types[result] == Type::pred
                ? fmt::format("selp.u64 %first, 1, 0, {};\n", name)
                : fmt::format("cvt.u64.u{} %first, {};\n", form.register_bits(result), name);
    if (result > 0) text += "mad.lo.u64 %rest, %rest, 65536, %first;\n";
  }
  const size_t offset_bytes = position * trial_count * sizeof(TrialResults);
  if (form.instruction.opcode != "set")
    return text + fmt::format("st.global.v2.u64 [%out+{}], {{%first, %rest}};\n", offset_bytes);
  // Widening the 1.0 that set gives as an integer makes 1 of it on a GPU, so it is stored as it is.
  return fmt::format(
      "mov.u64 %rest, 0;\nst.global.v2.u64 [%out+{0}], {{%rest, %rest}};\nst.global.b{1} [%out+{0}], {2};\n",
      offset_bytes, form.register_bits(0), form.register_name(0));
}

std::string kernel_text(std::span<const TestedForm> forms, int target) {
  std::string text = fmt::format(R"(.version 8.0
.target sm_{}
.address_size 64
.visible .entry trials(.param .u64 inputs, .param .u64 results) {{
.reg .pred %p<5>; .reg .b16 %r16_<5>; .reg .b32 %r32_<5>; .reg .b64 %r64_<5>;
.reg .b32 %t, %block; .reg .b64 %in<20>; .reg .b64 %from, %out, %first, %rest;
ld.param.u64 %from, [inputs]; ld.param.u64 %out, [results];
mov.u32 %t, %tid.x; mov.u32 %block, %ctaid.x; mad.lo.u32 %t, %block, 128, %t;
mad.wide.u32 %from, %t, {}, %from; mad.wide.u32 %out, %t, {}, %out;
)",
                                 target, sizeof(TrialInputs), sizeof(TrialResults));
  for (size_t slot = 0; slot < TrialInputs{}.size(); ++slot)
    text += fmt::format("ld.global.u64 %in{}, [%from+{}];\n", slot, 8 * slot);
  for (size_t position = 0; position < forms.size(); ++position) {
    text += load_inputs(forms[position]) + spell(forms[position]) + store_results(forms[position], position);
  }
  return text + "ret;\n}\n";
}

std::vector<TrialResults> run_trials(Engine& engine, const std::string& text,
                                     std::span<const TrialInputs> inputs, size_t form_count) {
  std::vector<TrialResults> results(form_count * trial_count);
  const auto whole = [](auto bytes) { return Layout::flat({0, std::ssize(bytes)}); };
  const auto input_bytes = std::as_bytes(inputs);
  const auto result_bytes = std::as_writable_bytes(std::span(results));
  engine.reset();
  const ModuleId module = engine.load({.ptx = {text}});
  const BufferId from = engine.allocate({.name = "inputs", .layout = whole(input_bytes)}, {});
  const BufferId to = engine.allocate({.name = "results", .layout = whole(result_bytes)}, {});
  engine.write(from, whole(input_bytes), input_bytes);
  const std::array addresses{engine.memory()[from].address, engine.memory()[to].address};
  const auto arguments = std::as_bytes(std::span(addresses));
  RunControl control;
  const LaunchRecord record =
      engine.launch({.module = module,
                     .kernel = "trials",
                     .shape = {.grid = {trial_count / 128, 1, 1}, .block = {128, 1, 1}},
                     .arguments = {arguments.begin(), arguments.end()}},
                    control);
  EXPECT_TRUE(record.faults.empty());
  EXPECT_EQ(engine.count_elements(to, whole(result_bytes)).written, std::ssize(result_bytes));
  engine.read(to, whole(result_bytes), result_bytes);
  return results;
}

double number_of(Type type, uint64_t bits) {
  if (type == Type::f64) return std::bit_cast<double>(bits);
  if (type == Type::f32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return cpu::decode_half({}, type, static_cast<uint16_t>(bits));
}

// The manual's bounds on the approximate functions, with a step to spare for our own rounding.
double allowed_error(const TestedForm& form, double input, double result) {
  const std::string& opcode = form.instruction.opcode;
  const Type type = form.arithmetic.types[0];
  const double size = std::fabs(result);
  if (opcode == "sin" || opcode == "cos") return 0x1p-20 * std::max(1.0, std::fabs(input));
  if (type == Type::bf16) return 0x1p-6 * size + 0x1p-126;
  if (type == Type::f16) return 0x1p-9 * size + 0x1p-24;
  if (opcode == "tanh") return 0x1p-10 * size;
  if (opcode == "lg2") return 0x1p-21 * std::max(1.0, size);
  const bool flushes = form.instruction.has("ftz");
  if (type == Type::f64) return flushes ? 0x1p-19 * size + 0x1p-1022 : 0x1p-50 * size;
  return 0x1p-21 * size + (flushes ? 0x1p-126 : 0x1p-148);
}

bool agree(const TestedForm& form, const TrialInputs& inputs, const TrialResults& gpu,
           const TrialResults& cpu) {
  const Type type = form.arithmetic.types[0];
  if (gpu == cpu || !ptx::is_floating(type)) return gpu == cpu;
  const double theirs = number_of(type, gpu[0]);
  const double ours = number_of(type, cpu[0]);
  // Which NaN of several a double keeps depends on the order in which ptxas puts the operands.
  if (type == Type::f64 && form.arithmetic.types.size() > 2 && std::isnan(theirs)) return std::isnan(ours);
  if (!form.instruction.has("approx") && !form.instruction.has("full")) return false;
  return std::fabs(theirs - ours) <= allowed_error(form, number_of(type, inputs[input_slot(type, 0)]), ours);
}

std::string describe_trial(const TestedForm& form, const TrialInputs& inputs, const TrialResults& gpu,
                           const TrialResults& cpu) {
  std::string text = " (";
  for (size_t operand = form.results(); operand < form.arithmetic.types.size(); ++operand) {
    const uint64_t value = inputs[input_slot(form.arithmetic.types[operand], operand - form.results())];
    text += fmt::format("{:x} ", value & (~uint64_t{0} >> (64 - form.register_bits(operand))));
  }
  text += fmt::format("gpu {:x} cpu {:x}", gpu[0], cpu[0]);
  return text + (gpu[1] == cpu[1] ? ")" : fmt::format(", then {:x} and {:x})", gpu[1], cpu[1]));
}

// One line with a few examples, or nothing if all trials agree.
std::string mismatches(const TestedForm& form, std::span<const TrialInputs> inputs,
                       std::span<const TrialResults> gpu, std::span<const TrialResults> cpu) {
  std::vector<size_t> failed;
  for (size_t trial = 0; trial < trial_count; ++trial) {
    if (!agree(form, inputs[trial], gpu[trial], cpu[trial])) failed.push_back(trial);
  }
  if (failed.empty()) return "";
  std::string line = fmt::format("{}: {} differ", form.instruction.full_name(), failed.size());
  for (size_t example = 0; example < failed.size(); example += failed.size() / 4 + 1) {
    const size_t trial = failed[example];
    line += describe_trial(form, inputs[trial], gpu[trial], cpu[trial]);
  }
  return line + '\n';
}

std::vector<TestedForm> forms_of(std::span<const std::string_view> patterns) {
  std::vector<std::string> names;
  for (const std::string_view pattern : patterns) expand_forms(std::string(pattern), names);
  std::vector<TestedForm> forms;
  for (const std::string& name : names) {
    const ptx::Instruction instruction = instruction_of(name);
    if (const auto arithmetic = cpu::find_arithmetic(instruction)) {
      forms.push_back({instruction, *arithmetic});
    } else {
      ADD_FAILURE() << name << " is not in the tables";
    }
  }
  return forms;
}

void compare_with_gpu(std::span<const std::string_view> patterns, int target) {
  const std::vector<TestedForm> forms = forms_of(patterns);
  const CudaStatus status = cuda_status();
  if (!status.usable) GTEST_SKIP() << status.problem;
  const std::vector<TrialInputs> inputs = make_inputs();
  const auto gpu_engine = make_cuda_engine({});
  const auto cpu_engine = make_cpu_engine({});
  std::string report;
  for (size_t first = 0; first < forms.size(); first += forms_per_kernel) {
    const auto batch = std::span(forms).subspan(first, std::min(forms_per_kernel, forms.size() - first));
    const std::string text = kernel_text(batch, target);
    const auto gpu = run_trials(*gpu_engine, text, inputs, batch.size());
    const auto cpu = run_trials(*cpu_engine, text, inputs, batch.size());
    for (size_t form = 0; form < batch.size(); ++form) {
      report += mismatches(batch[form], inputs, std::span(gpu).subspan(form * trial_count),
                           std::span(cpu).subspan(form * trial_count));
    }
  }
  EXPECT_TRUE(report.empty()) << report;
}

// Without a GPU, at least that all forms run and that no input makes one trap.
TEST(ArithmeticOnHardware, EveryFormRunsOnTheCpu) {
  const std::vector<TrialInputs> inputs = make_inputs();
  for (const std::vector<TestedForm>& forms : {forms_of(turing_forms), forms_of(hopper_forms)}) {
    run_trials(*make_cpu_engine({}), kernel_text(forms, 90), inputs, forms.size());
  }
}

TEST(ArithmeticOnHardware, FormsOfEveryGpu) { compare_with_gpu(turing_forms, 75); }

TEST(ArithmeticOnHardware, FormsOfHopper) { compare_with_gpu(hopper_forms, 90); }

}  // namespace
}  // namespace stridescope::testing
