// The executable and the libraries, as the program loads them.
#include <fmt/core.h>

#include "gpu/base/files.h"
#include "gpu/program/cudart/calls.h"
#include "gpu/source/headers.h"
#include "gpu/toolchain/unsupported.h"

namespace stridescope::program {
namespace {

void note_start(Device& device, uint64_t load_bias) { device.takeover.add_stand_in(load_bias); }

Finding out_of_reach(ObjectState state, const std::string& name) {
  if (state == ObjectState::no_symbols) {
    return {.code = Code::unsupported,
            .where = {name},
            .message = "its symbols were stripped, so the CUDA runtime inside it cannot be found",
            .hint = "build it without -s and do not strip it, or link it with -cudart shared"};
  }
  return {.code = Code::unsupported,
          .where = {name},
          .message = "the calls into this file cannot be taken over on this system",
          .hint = "link with -cudart shared, or give the program's source files"};
}

void add_object(Device& device, HostAddress path_address, uint64_t load_bias) {
  CallContext& context = device.context;
  const std::string given = context.process().read_string(path_address);
  const bool is_executable = given.empty();
  const std::string& path = is_executable ? device.program.executable : given;
  const std::string& name = is_executable ? device.program.name : given;
  const std::string file_name = file_name_of(path);
  const ElfFile object(path);
  const bool is_nvidias = !is_executable && file_name.starts_with("lib") && object.is_stripped() &&
                          is_device_library(file_name.substr(3, file_name.find('.') - 3));
  const bool is_users = is_executable || (!is_nvidias && !is_library_file(path));
  if (!is_users && !is_nvidias && object.section(".nvFatBinSegment").empty()) return;

  const ObjectState state = is_nvidias ? device.takeover.add_device_library(object, load_bias)
                                       : device.takeover.add(object, load_bias);
  if (state == ObjectState::no_symbols && !is_users) {
    context.leave_unchecked(fmt::format("what {} does on the device", file_name),
                            "it has a CUDA runtime of its own, and no symbols");
  } else if (state == ObjectState::no_symbols || state == ObjectState::no_jumps) {
    context.report(out_of_reach(state, name));
    throw RunAbandoned();
  }
  device.uses_cuda = device.uses_cuda || state == ObjectState::taken_over;
  if (is_users && !context.debug_info().add(path, load_bias) && state == ObjectState::taken_over) {
    context.remark(fmt::format(
        "There is no debug information in {}. To see the host's lines and the buffers' names and types, "
        "build it with -g.",
        file_name));
  }
}

void refuse_numbered_call(Device& device, size_t number) {
  device.context.report(unsupported_call(device.takeover.name_of_call(number)));
  throw RunAbandoned();
}

void refuse_named_call(Device& device, HostAddress name) {
  device.context.report(unsupported_call(device.context.process().read_string(name)));
  throw RunAbandoned();
}

}  // namespace

std::vector<CallEntry> object_calls() {
  return {entry_without_context<note_start>(protocol::start_call),
          entry_without_context<add_object>(protocol::add_object_call),
          entry_without_context<refuse_named_call>(protocol::named_call),
          entry_without_context<refuse_numbered_call>(protocol::numbered_call)};
}

}  // namespace stridescope::program
