// Leads a running program's calls to the stand-in where the loader does not: those of a runtime that is
// linked statically, as nvcc's is by default, and those of NVIDIA's libraries. Each entry is overwritten with
// a jump.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gpu/program/binary/elf_file.h"
#include "gpu/program/host/host_process.h"

namespace stridescope::program {

enum class ObjectState : uint8_t {
  no_cuda,
  taken_over,
  no_symbols,  // It has a static runtime whose entries cannot be found.
  no_jumps,    // They cannot be overwritten.
};

class Takeover {
 public:
  Takeover(HostProcess& process, std::string stand_in_path)
      : process_(process), stand_in_path_(std::move(stand_in_path)) {}

  // It comes before all others.
  void add_stand_in(uint64_t load_bias);
  ObjectState add(const ElfFile& object, uint64_t load_bias);
  // Such as libcublas.so. Those of its functions that the program imports become numbered calls.
  ObjectState add_device_library(const ElfFile& library, uint64_t load_bias);

  [[nodiscard]] bool has_started() const { return !stand_in_.empty(); }
  [[nodiscard]] std::string name_of_call(size_t number) const;
  // Whether an object has or imports the entry by which CUDA 13 launches.
  [[nodiscard]] bool has_seen_cuda_13() const { return has_seen_cuda_13_; }

 private:
  using Patches = std::map<HostAddress, std::string>;

  void number_call(const ElfFunction& function, Patches& patches);
  [[nodiscard]] bool apply(Patches patches);

  HostProcess& process_;
  std::string stand_in_path_;
  std::map<std::string, HostAddress> stand_in_;
  std::set<std::string> imported_;
  std::vector<ElfFunction> exported_;  // By device libraries, and not yet overwritten.
  std::vector<std::string> numbered_calls_;
  bool has_seen_cuda_13_ = false;
};

}  // namespace stridescope::program
