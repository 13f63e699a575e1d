// What the program's runtime sees the host do with managed and pinned memory.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "gpu/program/cudart/calls.h"

namespace stridescope::program {
namespace {

void note_access(Device& device, HostAddress address, uint64_t size_bytes, uint64_t is_write) {
  const Buffer* buffer = device.mirrors.buffer_at_host(address);
  if (buffer == nullptr) {
    if (device.on_other_access) device.on_other_access(address, is_write != 0);
    return;
  }
  const auto bytes =
      static_cast<int64_t>(std::clamp<uint64_t>(size_bytes, 1, static_cast<uint64_t>(buffer->size_bytes)));
  device.context.apply(
      HostAccess{buffer->address + (address - device.mirrors.host_address(*buffer)), bytes, is_write != 0});
}

void note_overrun(Device& device, DeviceAddress address, uint64_t is_write, uint64_t was_found_later) {
  const Buffer* buffer = device.mirrors.buffer_at_host(address - address % page_bytes);
  if (buffer == nullptr) return;
  Finding finding = host_overrun_finding(*buffer, address,
                                         was_found_later != 0 ? "has written"
                                         : is_write != 0      ? "writes"
                                                              : "reads");
  if (was_found_later != 0) finding.explanation = "it happened at some time before this call";
  finding.hint = "allocate the count of elements times their size, and keep the index below that count";
  if (device.context.stack().path().empty()) finding.where = innermost(buffer->allocated_at);
  device.context.report(std::move(finding));
}

void note_unguarded(Device& device, HostAddress address) {
  if (const Buffer* buffer = device.mirrors.buffer_at_host(address)) {
    device.context.leave_unchecked(
        "the host's further accesses to " + buffer->name + " until its next wait",
        "too many fall beside bytes that queued work uses, and each is slow to tell from those");
  }
}

}  // namespace

Finding host_overrun_finding(const Buffer& buffer, DeviceAddress address, std::string_view verb) {
  Finding finding = finding_about(
      buffer, Code::out_of_bounds,
      fmt::format("host code {} outside the {} bytes of {}", verb, buffer.size_bytes, buffer.name));
  const auto offset_bytes = static_cast<int64_t>(address - buffer.address);
  finding.offset_bytes = offset_bytes;
  finding.first =
      fmt::format("at {} {} {} bytes", buffer.name, offset_bytes < 0 ? '-' : '+', std::abs(offset_bytes));
  return finding;
}

std::vector<CallEntry> host_access_calls() {
  return {entry_without_context<note_access>(protocol::host_access_call),
          entry_without_context<note_overrun>(protocol::overrun_call),
          entry_without_context<note_unguarded>(protocol::unguarded_call)};
}

}  // namespace stridescope::program
