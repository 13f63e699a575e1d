#include "gpu/debugger/recording/summarize.h"

#include <fmt/core.h>

#include <variant>

#include "gpu/debugger/recording/execute_step.h"
#include "gpu/model/wording.h"

namespace stridescope {
namespace {

// A library's template arguments can run to hundreds of characters.
std::string kernel_in_label(const std::string& name) {
  constexpr size_t longest = 60;
  const size_t arguments = name.find('<');
  return name.size() > longest && arguments != std::string::npos ? name.substr(0, arguments) + "<...>" : name;
}

std::string range_label(const std::string& kernel, const LaunchShape& shape) {
  const Index3 range = shape.coordinates_of({shape.grid, {}});
  return fmt::format("{} over {} in groups of {}", kernel, extent_text(range), extent_text(shape.block));
}

struct StepSummarizer {
  Engine& engine;

  [[nodiscard]] StepSummary about(StepKind kind, const std::string& verb, BufferId buffer) const {
    const std::string label = buffer == no_buffer ? verb : verb + " " + engine.memory()[buffer].name;
    return {.kind = kind, .label = label, .buffer = buffer};
  }

  StepSummary operator()(const Allocate& allocate) const {
    if (allocate.kind == BufferKind::internal) return {.label = "alloc"};
    if (allocate.texture)
      return about(StepKind::other, std::string("make a ") + allocate.texture->noun() + " of",
                   buffer_at(engine, allocate.texture->address));
    return {.kind = StepKind::allocate, .label = "alloc " + allocate.name};
  }
  StepSummary operator()(const Free& free) const {
    const BufferId buffer = buffer_at(engine, free.address);
    if (buffer != no_buffer && engine.memory()[buffer].kind == BufferKind::texture)
      return {.label = "destroy " + engine.memory()[buffer].name};
    return about(StepKind::free, "free", buffer);
  }
  StepSummary operator()(const Copy& copy) const {
    const BufferId from = buffer_at(engine, copy.from.address);
    const BufferId to = buffer_at(engine, copy.to.address);
    if (from == no_buffer)
      return to == no_buffer ? about(StepKind::copy, "copy", to) : about(StepKind::upload, "upload", to);
    StepSummary summary = to == no_buffer
                              ? about(StepKind::download, "download", from)
                              : about(StepKind::copy, "copy " + engine.memory()[from].name + " to", to);
    summary.source = from;
    return summary;
  }
  StepSummary operator()(const Fill& fill) const {
    return about(StepKind::fill, "fill", buffer_at(engine, fill.to.address));
  }
  StepSummary operator()(const HostWrite& write) const {
    return about(StepKind::host_write, "host writes", buffer_at(engine, write.address));
  }
  StepSummary operator()(const Launch& launch) const {
    const auto kernel = engine.kernel(launch.module, launch.kernel);
    if (kernel && kernel->is_opencl)
      return {.kind = StepKind::launch, .label = range_label(kernel->display_name, launch.shape)};
    return {.kind = StepKind::launch,
            .label = launch_label(kernel ? kernel->display_name : launch.kernel, launch.shape)};
  }
  StepSummary operator()(const Verify& verify) const {
    return about(StepKind::other, "verify", buffer_at(engine, verify.address));
  }
  StepSummary operator()(const LoadModule& /*load*/) const { return {.label = "load code"}; }
  StepSummary operator()(const DescribeSymbol& symbol) const { return {.label = "describe " + symbol.name}; }
  StepSummary operator()(const DescribeKernel& /*kernel*/) const { return {.label = "describe a kernel"}; }
  StepSummary operator()(const NoteUnchecked& /*note*/) const { return {.label = "unchecked"}; }

  StepSummary operator()(const HostAccess& access) const {
    return about(StepKind::host_access, access.writes ? "host writes" : "host reads",
                 buffer_at(engine, access.address));
  }

  StepSummary operator()(const Order& order) const {
    if (order.is_implied) return {.label = "wait"};
    const std::string event = order.name.empty() ? "an event" : order.name;
    switch (order.kind) {
      case OrderKind::record_event: return {.kind = StepKind::order, .label = "record " + event};
      case OrderKind::stream_waits:
      case OrderKind::host_waits_for_event: return {.kind = StepKind::order, .label = "wait for " + event};
      case OrderKind::host_waits_for_stream:
      case OrderKind::host_waits_for_all: return {.kind = StepKind::order, .label = "synchronize"};
      case OrderKind::query_stream:
      case OrderKind::query_event: return {.kind = StepKind::order, .label = "query"};
      case OrderKind::enter_callback: return {.kind = StepKind::order, .label = "callback"};
      default: return {.label = "stream"};
    }
  }

  StepSummary operator()(const Report& report) const {
    return {.label = std::string(name_of(report.finding.code))};
  }
};

}  // namespace

StepSummary summarize(const Step& step, Engine& engine) {
  StepSummary summary = std::visit(StepSummarizer{engine}, step.action);
  summary.where = innermost(step.path);
  const auto* order = std::get_if<Order>(&step.action);
  const bool is_hosts = order != nullptr && (order->kind == OrderKind::host_waits_for_stream ||
                                             order->kind == OrderKind::query_stream);
  summary.stream = is_hosts ? no_stream : step.stream;
  return summary;
}

std::string launch_label(const std::string& kernel, const LaunchShape& shape) {
  return fmt::format("{}<<<{}, {}>>>", kernel_in_label(kernel), index_text(shape.grid, shape.grid),
                     index_text(shape.block, shape.block));
}

}  // namespace stridescope
