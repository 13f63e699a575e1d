#include "gpu/program/binary/takeover.h"

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/toolchain/unsupported.h"

namespace stridescope::program {
namespace {

template <class Number>
std::string instruction(std::string_view opcode, Number operand) {
  return std::string(opcode).append(reinterpret_cast<const char*>(&operand), sizeof operand);
}

// movabs rax, target; jmp rax
std::string jump_to(HostAddress target) { return instruction("\x48\xb8", target) + "\xff\xe0"; }

// Some entries are shorter than a jump, but the next starts no sooner than at a multiple of 16.
bool has_room(const ElfFunction& function) {
  constexpr uint64_t longest_patch_bytes = 16;
  return function.size_bytes >= longest_patch_bytes || function.address % longest_patch_bytes == 0;
}

bool is_runtime_name(std::string_view name) { return name.starts_with("cuda") || name.starts_with("__cuda"); }

// It names the driver that it opens, and the errors that it has words for.
bool holds_static_runtime(const ElfFile& object) {
  const std::string_view constants = object.section(".rodata");
  return contains(constants, "libcuda.so.1") && contains(constants, "cudaErrorInsufficientDriver");
}

}  // namespace

void Takeover::add_stand_in(uint64_t load_bias) {
  for (const ElfFunction& function : ElfFile(stand_in_path_).functions()) {
    if (function.address != 0) stand_in_[function.name] = load_bias + function.address;
  }
}

ObjectState Takeover::add(const ElfFile& object, uint64_t load_bias) {
  Patches patches;
  bool uses_cuda = false;
  bool has_own_runtime = false;
  for (ElfFunction& function : object.functions()) {
    const bool is_answered = (is_runtime_name(function.name) || is_library_function(function.name)) &&
                             stand_in_.contains(function.name);
    const bool is_imported = function.address == 0;
    if (!is_answered && !is_library_function(function.name, /*is_defined=*/!is_imported)) continue;
    uses_cuda = true;
    has_seen_cuda_13_ = has_seen_cuda_13_ || function.name == "__cudaLaunchKernel";
    if (is_imported) {
      if (!is_answered) imported_.insert(function.name);
      continue;
    }
    if (!object.is_for_x86_64() || !has_room(function)) return ObjectState::no_jumps;
    function.address += load_bias;
    if (is_answered) {
      patches[function.address] = jump_to(stand_in_.at(function.name));
      has_own_runtime = has_own_runtime || function.name == "__cudaRegisterFatBinary";
    } else {
      number_call(function, patches);
    }
  }
  if (!has_own_runtime && holds_static_runtime(object)) return ObjectState::no_symbols;
  if (!apply(std::move(patches))) return ObjectState::no_jumps;
  return uses_cuda ? ObjectState::taken_over : ObjectState::no_cuda;
}

ObjectState Takeover::add_device_library(const ElfFile& library, uint64_t load_bias) {
  for (ElfFunction& function : library.functions()) {
    if (function.address == 0 || !is_library_function(function.name)) continue;
    if (!library.is_for_x86_64()) return ObjectState::no_jumps;
    function.address += load_bias;
    exported_.push_back(std::move(function));
  }
  return apply({}) ? ObjectState::no_cuda : ObjectState::no_jumps;
}

std::string Takeover::name_of_call(size_t number) const {
  return number < numbered_calls_.size() ? numbered_calls_[number] : "";
}

// mov di, number
void Takeover::number_call(const ElfFunction& function, Patches& patches) {
  patches[function.address] = instruction("\x66\xbf", static_cast<uint16_t>(numbered_calls_.size())) +
                              jump_to(stand_in_.at(protocol::numbered_call_export));
  numbered_calls_.push_back(function.name);
}

bool Takeover::apply(Patches patches) {
  const auto is_imported = [&](const ElfFunction& function) { return imported_.contains(function.name); };
  for (const ElfFunction& function : exported_) {
    if (!is_imported(function)) continue;
    if (!has_room(function)) return false;
    number_call(function, patches);
  }
  std::erase_if(exported_, is_imported);

  // Neighbours go in one exchange with the program.
  constexpr uint64_t near_bytes = 65536;
  for (auto first = patches.begin(); first != patches.end();) {
    const auto end = patches.upper_bound(first->first + near_bytes);
    const HostAddress start = first->first;
    std::string code(std::prev(end)->first + std::prev(end)->second.size() - start, '\0');
    if (!process_.read({start, code.size()}, std::as_writable_bytes(std::span(code)))) return false;
    for (; first != end; ++first) code.replace(first->first - start, first->second.size(), first->second);
    if (!process_.write_code(start, std::as_bytes(std::span(code)))) return false;
  }
  return true;
}

}  // namespace stridescope::program
