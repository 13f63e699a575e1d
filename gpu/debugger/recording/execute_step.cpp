#include "gpu/debugger/recording/execute_step.h"

#include <algorithm>
#include <stdexcept>
#include <variant>

#include "gpu/base/bulk_bytes.h"
#include "gpu/debugger/recording/transfer.h"

namespace stridescope {
namespace {

constexpr bool is_empty(Index3 extent) { return std::min({extent.x, extent.y, extent.z}) <= 0; }

struct StepExecutor {
  Engine& engine;
  const CallPath& path;
  bool deliver_download;

  [[nodiscard]] Layout covered(const CopySide& side, Index3 extent, BufferId buffer) const {
    return side_layout(side, extent, engine.memory()[buffer]);
  }

  [[nodiscard]] StepResult upload(const CopySide& to, Index3 extent, const SharedBytes& bytes) const {
    const BufferId buffer = buffer_at(engine, to.address);
    if (buffer == no_buffer) return {};
    if (!bytes || std::ssize(*bytes) != extent.product())
      throw UserError(innermost(path), "the data of this copy is missing");
    engine.write(buffer, covered(to, extent, buffer), *bytes);
    return {.written = {buffer}};
  }

  StepResult operator()(const LoadModule& load) const { return {.module = engine.load(load)}; }

  StepResult operator()(const Allocate& allocate) const {
    const BufferId buffer = engine.allocate(allocate, path);
    if (allocate.texture) {
      const TextureRecord record = record_of(*allocate.texture, buffer);
      engine.write(buffer, allocate.layout, std::as_bytes(std::span(&record, 1)));
    }
    return {.address = engine.memory()[buffer].address};
  }

  StepResult operator()(const DescribeSymbol& symbol) const {
    engine.describe(buffer_at(engine, symbol.address), symbol.name, symbol.layout, symbol.type);
    return {};
  }

  StepResult operator()(const Free& free) const {
    if (const BufferId buffer = buffer_at(engine, free.address); buffer != no_buffer) engine.free(buffer);
    return {};
  }

  StepResult operator()(const Copy& copy) const {
    if (is_empty(copy.extent)) return {};
    const BufferId from = buffer_at(engine, copy.from.address);
    if (from == no_buffer) return upload(copy.to, copy.extent, copy.uploaded);
    StepResult result;
    const Layout taken = covered(copy.from, copy.extent, from);
    if (const BufferId to = buffer_at(engine, copy.to.address); to != no_buffer) {
      engine.copy(to, covered(copy.to, copy.extent, to), from, taken);
      result.written = {to};
    } else if (deliver_download) {
      result.downloaded = zeroed_bulk(copy.extent.product());
      engine.read(from, taken, result.downloaded);
    }
    return result;
  }

  StepResult operator()(const Fill& fill) const {
    const BufferId buffer = buffer_at(engine, fill.to.address);
    if (is_empty(fill.extent) || buffer == no_buffer) return {};
    engine.fill(buffer, covered(fill.to, fill.extent, buffer), fill.value);
    return {.written = {buffer}};
  }

  StepResult operator()(const HostWrite& write) const {
    if (write.bytes->empty()) return {};
    return upload({write.address}, {std::ssize(*write.bytes), 1, 1}, write.bytes);
  }

  StepResult operator()(const Launch& /*launch*/) const {
    throw std::logic_error("a launch needs a RunControl");
  }
  StepResult operator()(const Verify& /*verify*/) const { return {}; }
  StepResult operator()(const Report& /*report*/) const { return {}; }
  StepResult operator()(const NoteUnchecked& /*note*/) const { return {}; }
  StepResult operator()(const DescribeKernel& /*kernel*/) const { return {}; }
  StepResult operator()(const Order& /*order*/) const { return {}; }
  StepResult operator()(const HostAccess& /*access*/) const { return {}; }
};

}  // namespace

StepResult execute_step(Engine& engine, const Step& step, bool deliver_download) {
  return std::visit(StepExecutor{engine, step.path, deliver_download}, step.action);
}

BufferId buffer_at(const Engine& engine, uint64_t address) {
  return address_map::is_device(address) ? engine.memory().blame(address) : no_buffer;
}

Bytes packed_contents(Engine& engine, const Buffer& buffer) {
  const Layout where =
      buffer.kind == BufferKind::pitched ? buffer.layout : Layout::flat({0, buffer.size_bytes});
  Bytes bytes(static_cast<size_t>(where.packed_bytes()));
  engine.read(buffer.id, where, bytes);
  return bytes;
}

}  // namespace stridescope
