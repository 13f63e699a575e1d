#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "app/report/reports.h"
#include "app/report/table.h"
#include "app/report/words.h"

namespace stridescope::app {
namespace {

// PTX often moves floats as untyped bits, so the buffer's own type is the better guide.
ElementType type_of_access(const Run& run, const LaunchSummary& launch, const TracedAccess& traced) {
  const auto as_vector = [&](ScalarKind kind, int64_t scalar_bytes) {
    return ElementType{"", kind, scalar_bytes, traced.size_bytes / scalar_bytes};
  };
  if (traced.access.target.is_buffer()) {
    const ElementType& type = run.buffers.at(static_cast<size_t>(traced.access.target.index)).type;
    if (type.kind != ScalarKind::opaque && traced.size_bytes % type.scalar_bytes == 0)
      return as_vector(type.kind, type.scalar_bytes);
  }
  const Site& site = launch.record.kernel->sites.at(static_cast<size_t>(traced.access.site));
  if (site.scalar == ScalarKind::opaque || site.scalar_bytes == 0)
    return ElementType::opaque(traced.size_bytes);
  return as_vector(site.scalar, site.scalar_bytes);
}

std::string triple_text(Index3 at) { return fmt::format("({},{},{})", at.x, at.y, at.z); }

std::string address_text(const TracedAccess& traced) {
  const int64_t offset = traced.access.offset_bytes;
  if (traced.target_name.empty()) return fmt::format("{:#x}", static_cast<uint64_t>(offset));
  return fmt::format("{} {} {}", traced.target_name, offset < 0 ? '-' : '+', offset < 0 ? -offset : offset);
}

}  // namespace

std::string value_text(const Run& run, const LaunchSummary& launch, const TracedAccess& traced) {
  if (traced.access.fault != Fault::none && traced.access.fault < Fault::padding) return "";
  const ElementType type = type_of_access(run, launch, traced);
  const auto text = [&](const AccessValue& value) {
    return format_element(
        type, std::span(value).first(std::min(static_cast<size_t>(traced.size_bytes), value.size())));
  };
  if (traced.op == AccessOp::atomic) return text(traced.access.before) + " -> " + text(traced.access.after);
  return text(traced.op == AccessOp::load ? traced.access.before : traced.access.after);
}

void write_text_trace(Output& output, const Run& run, const LaunchSummary& launch, const Trace& trace,
                      const std::string& subject) {
  const size_t count = trace.accesses.size();
  output.write(output.palette()(
                   Ink::strong,
                   fmt::format("{}{} {} {} in {}", trace.cut_short ? "The first " : "", count,
                               count == 1 ? "access" : "accesses", subject, run.steps[launch.step].label)) +
               "\n");
  if (count == 0) return;
  Table table({"line", "block", "thread", "op", "bytes", "address", "element", "value", "fault"});
  for (const TracedAccess& traced : trace.accesses) {
    table.add({{place_text(innermost(traced.path)) + ":"},
               {triple_text(traced.place.block)},
               {triple_text(traced.place.thread)},
               {std::string(word_for(traced.op))},
               {std::to_string(traced.size_bytes)},
               {address_text(traced)},
               {traced.target_name.empty() ? "" : triple_text(traced.location.element)},
               {value_text(run, launch, traced)},
               {std::string(word_for(traced.access.fault)), Ink::fault}});
  }
  table.write(output);
}

}  // namespace stridescope::app
