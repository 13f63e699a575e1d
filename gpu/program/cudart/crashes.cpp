// Explains a crash of the host code, which is a finding where it followed a device pointer.
#include <fmt/core.h>

#include <csignal>

#include "gpu/program/cudart/calls.h"

namespace stridescope::program {
namespace {

Finding host_access_finding(const Buffer& buffer, DeviceAddress address, std::string_view verb) {
  Finding finding = host_overrun_finding(buffer, address, verb);
  if (!is_shared_with_host(buffer.kind)) {
    finding.code = Code::device_pointer_on_host;
    finding.message = fmt::format("host code {} {}, which is device memory", verb, buffer.name);
    finding.explanation = "only kernels can follow a device pointer; on the host it crashes the program";
    finding.hint = "copy the data with cudaMemcpy, or allocate it with cudaMallocManaged";
  } else if (buffer.freed) {
    finding.code = Code::use_after_free;
    finding.message = fmt::format("host code {} {} after it was freed", verb, buffer.name);
    finding.hint = "free it only after its last use";
  }
  return finding;
}

// Where the processor names no address, it is the one in a register that points into a device variable.
DeviceAddress variable_in_registers(CallContext& context, HostAddress registers, uint64_t count) {
  for (uint64_t n = 0; n < count; ++n) {
    const uint64_t value =
        context.process().read_value<uint64_t>(registers + n * sizeof(uint64_t)).value_or(0);
    const Buffer* buffer = value >= address_map::heap_end ? context.buffer_near(value) : nullptr;
    if (buffer != nullptr && value - buffer->address < static_cast<uint64_t>(buffer->size_bytes))
      return value;
  }
  return 0;
}

void explain_crash(Device& device, int signal, uint64_t address, uint64_t is_write, HostAddress registers,
                   uint8_t register_count) {
  CallContext& context = device.context;
  device.crash = {signal, innermost(context.stack().path())};
  if (signal != SIGSEGV && signal != SIGBUS) return;
  const bool address_known = register_count == 0;
  if (!address_known) address = variable_in_registers(context, registers, register_count);
  const char* verb = !address_known ? "accesses" : is_write != 0 ? "writes" : "reads";
  constexpr uint64_t null_page_bytes = 65536;
  if (const Buffer* buffer = context.buffer_near(address)) {
    context.note_handed({address});
    context.report(host_access_finding(*buffer, address, verb));
  } else if (address_known && address < null_page_bytes) {
    device.crash->detail = fmt::format("it {} through a null pointer", verb);
  } else if (address_known) {
    device.crash->detail = fmt::format("it {} at {:#x}", verb, address);
  }
}

}  // namespace

std::vector<CallEntry> crash_calls() { return {entry_without_context<explain_crash>(protocol::crash_call)}; }

}  // namespace stridescope::program
