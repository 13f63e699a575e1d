#include "gpu/program/opencl/loans.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/model/wording.h"

namespace stridescope::program::opencl {
namespace {

constexpr size_t most_loans = 256;

protocol::Span span_of(const protocol::Area& area) {
  return {area.address,
          (area.slices - 1) * area.slice_pitch_bytes + (area.rows - 1) * area.pitch_bytes + area.row_bytes};
}

bool meet(protocol::Span a, protocol::Span b) {
  return a.address < b.address + b.size_bytes && b.address < a.address + a.size_bytes;
}

size_t digest_of(Device& device, const protocol::Area& area) {
  std::string bytes(area.packed_bytes(), '\0');
  const bool is_there = device.context.process().read(area, std::as_writable_bytes(std::span(bytes)));
  return is_there ? std::hash<std::string>()(bytes) : 0;
}

Finding race_with(Device& device, const Loan& loan, std::string_view host_does) {
  const Buffer& buffer = device.context.engine().memory()[loan.buffer];
  Finding finding = finding_about(
      buffer, Code::stream_race,
      fmt::format("host code {} memory that a copy {} {} may still be {}", host_does,
                  loan.is_written ? "from" : "to", buffer.name, loan.is_written ? "writing" : "reading"));
  finding.cause = Cause::missing_synchronize;
  finding.related.push_back({innermost(loan.path), "the other side is queued here"});
  finding.explanation =
      "a non-blocking call returns once its work is queued, and the host has not waited for it since";
  finding.hint = "make the call blocking, with CL_TRUE, or wait first with clFinish or clWaitForEvents";
  return finding;
}

void report_at_copy(Device& device, const Loan& loan, Finding finding) {
  finding.related.pop_back();
  device.context.note_handed({});
  device.context.speak_for(loan.is_written ? "a read" : "a write", loan.path);
  device.context.report(std::move(finding));
  device.context.speak_for_itself();
}

template <class IsOver>
void end_if(Device& device, const IsOver& is_over) {
  std::vector<Loan>& loans = device.opencl->loans;
  const auto over = std::ranges::stable_partition(loans, std::not_fn(is_over));
  const std::vector<Loan> ended(over.begin(), over.end());
  loans.erase(over.begin(), over.end());
  for (const Loan& loan : ended) {
    if (loan.is_guarded) device.context.process().unguard(loan.area.address);
    if (!loan.is_written && digest_of(device, loan.area) != loan.digest)
      report_at_copy(device, loan, race_with(device, loan, "changes"));
  }
}

void note_access(Device& device, HostAddress address, bool writes) {
  const auto is_touched = [&](const Loan& loan) {
    return loan.is_guarded && meet(span_of(loan.area), {address, 1});
  };
  const auto loan = std::ranges::find_if(device.opencl->loans, is_touched);
  if (loan != device.opencl->loans.end())
    device.context.report(race_with(device, *loan, writes ? "writes" : "reads"));
  end_if(device, is_touched);
}

// Only whole pages can be closed, and the stack's must stay open.
bool guard(Device& device, const protocol::Area& area) {
  HostProcess& process = device.context.process();
  const protocol::Span span = span_of(area);
  const protocol::Span block = process.heap_block_around(span.address);
  const bool fills_block = span.address + span.size_bytes <= block.address + block.size_bytes;
  if (process.call().can_guard == 0 || !fills_block || span.size_bytes != area.packed_bytes() ||
      span.size_bytes < 2 * page_bytes)
    return false;
  process.guard(span, {}, {&span, 1});
  device.on_other_access = [&device](HostAddress address, bool writes) {
    note_access(device, address, writes);
  };
  return true;
}

}  // namespace

void end_loans_within(Device& device, const protocol::Area& area) {
  end_if(device, [&](const Loan& loan) { return meet(span_of(loan.area), span_of(area)); });
}

void lend(Device& device, const protocol::Area& area, bool is_written, StreamId stream, BufferId buffer) {
  State& state = *device.opencl;
  const bool has_room = state.loans.size() < most_loans;
  Loan loan{area,   is_written,
            0,      has_room && is_written && guard(device, area),
            stream, state.clocks[stream][stream],
            buffer, device.context.path()};
  if (!is_written && has_room) loan.digest = digest_of(device, area);
  if (!has_room || (is_written && !loan.is_guarded))
    device.context.leave_unchecked(
        "what the host does with the memory of this non-blocking copy until it waits",
        has_room ? "only whole pages of the heap can be watched" : "too many are under way");
  if (has_room) state.loans.push_back(std::move(loan));
}

void end_loans(Device& device) {
  Clock& reached = device.opencl->host_clock;
  end_if(device, [&](const Loan& loan) { return loan.command <= reached[loan.stream]; });
}

void check_at_end(Device& device) {
  for (const Loan& loan : device.opencl->loans) {
    if (!loan.is_written) continue;
    Finding finding = race_with(device, loan, "");
    finding.message = fmt::format(
        "the host never waits for this copy from {}, so it cannot rely on what it gets", finding.buffer);
    report_at_copy(device, loan, std::move(finding));
  }
  for (const auto& [handle, object] : device.opencl->objects) {
    const auto* memory = dynamic_cast<const Memory*>(object.get());
    if (memory == nullptr || (memory->flags & CL_MEM_USE_HOST_PTR) == 0 || memory->unfetched_write.empty())
      continue;
    device.context.remark(
        fmt::format("The kernel launched at {} wrote {}, which is then neither mapped nor read. As on a GPU, "
                    "the host's own array keeps its old values.",
                    location_text(innermost(memory->unfetched_write)),
                    device.context.engine().memory()[memory->buffer].name));
  }
}

}  // namespace stridescope::program::opencl
