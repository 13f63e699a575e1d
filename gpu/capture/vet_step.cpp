#include "gpu/capture/vet_step.h"

#include <algorithm>
#include <variant>

#include "gpu/base/wire.h"
#include "gpu/model/address_map.h"

namespace stridescope {
namespace {

constexpr bool is_product(int64_t product, int64_t left, int64_t right) {
  int64_t result = 0;
  return left >= 0 && right >= 0 && !__builtin_mul_overflow(left, right, &result) && result == product;
}

constexpr bool product_fits(int64_t left, int64_t right, int64_t limit) {
  int64_t result = 0;
  return left >= 0 && right >= 0 && !__builtin_mul_overflow(left, right, &result) && result <= limit;
}

bool is_sound(const Layout& layout, const ElementType& type, int64_t limit_bytes) {
  const bool scalar_fits = type.kind == ScalarKind::opaque || (type.scalar_bytes <= 8 && type.channels <= 4);
  return layout.offset_bytes == 0 && layout.element_bytes > 0 && scalar_fits &&
         is_product(layout.element_bytes, type.scalar_bytes, type.channels) &&
         layout.stride_bytes.x == layout.element_bytes &&
         product_fits(layout.extent.x, layout.element_bytes, layout.pitch_bytes()) &&
         is_product(layout.slice_pitch_bytes(), layout.pitch_bytes(), layout.extent.y) &&
         product_fits(layout.slice_pitch_bytes(), layout.extent.z, limit_bytes);
}

struct StepVetter {
  Engine& engine;
  ModuleId module_count;

  [[nodiscard]] const Buffer* live_buffer_at(DeviceAddress address) const {
    const BufferId id = engine.memory().blame(address);
    if (id == no_buffer) return nullptr;
    const Buffer& buffer = engine.memory()[id];
    return buffer.address == address && !buffer.freed ? &buffer : nullptr;
  }

  bool operator()(const LoadModule& load) const {
    return std::ranges::all_of(load.placements, [&](const LoadModule::Placement& placement) {
      return engine.memory().blame(placement.address) != no_buffer;
    });
  }
  bool operator()(const Allocate& allocate) const {
    const std::optional<Texture>& texture = allocate.texture;
    if (allocate.kind == BufferKind::heap || texture.has_value() != (allocate.kind == BufferKind::texture))
      return false;
    if (texture && !(is_texel_type(texture->texel) && is_within_limits(*texture) &&
                     allocate.layout == texture_allocation("", {}).layout))
      return false;
    return is_sound(allocate.layout, allocate.type, INT64_MAX);
  }
  bool operator()(const DescribeSymbol& describe) const {
    const Buffer* buffer = live_buffer_at(describe.address);
    return buffer != nullptr && buffer->kind != BufferKind::pitched &&
           is_sound(describe.layout, describe.type, buffer->size_bytes);
  }
  bool operator()(const HostWrite& write) const { return write.bytes != nullptr; }
  bool operator()(const Launch& launch) const {
    if (launch.heap_limit_bytes < 0 || launch.heap_limit_bytes > kernel_heap::largest_limit_bytes)
      return false;
    int64_t shared_left_bytes = launch.shape.shared_bytes;
    for (const int64_t bytes : launch.shape.shared_argument_bytes) {
      if (bytes < 0 || bytes > shared_left_bytes) return false;
      shared_left_bytes -= bytes;
    }
    if (launch.module < 0 || launch.module >= module_count) return false;
    const auto kernel = engine.kernel(launch.module, launch.kernel);
    return !kernel || std::ranges::all_of(kernel->parameters, [&](const KernelParameter& parameter) {
      return parameter.offset_bytes + parameter.size_bytes <= std::ssize(launch.arguments);
    });
  }
  bool operator()(const Verify& verify) const {
    const Buffer* buffer = live_buffer_at(verify.address);
    return buffer != nullptr &&
           (!verify.wanted || std::ssize(*verify.wanted) == buffer->layout.extent.product()) &&
           (!verify.expected || std::ssize(*verify.expected) == buffer->layout.packed_bytes());
  }
  bool operator()(const Report& report) const {
    const Finding& finding = report.finding;
    if (finding.buffer_id == no_buffer) return finding.ranges.empty();
    return finding.buffer_id >= 0 && finding.buffer_id < std::ssize(engine.memory().buffers());
  }
  // A program may pass anything to these, so they are checked wherever they come from.
  bool operator()(const Free& /*free*/) const { return true; }
  bool operator()(const Copy& /*copy*/) const { return true; }
  bool operator()(const Fill& /*fill*/) const { return true; }
  bool operator()(const HostAccess& access) const {
    return access.size_bytes > 0 && access.size_bytes <= static_cast<int64_t>(address_map::slot_bytes);
  }
  bool operator()(const DescribeKernel& describe) const {
    const auto is_small = [](int64_t value) { return value >= 0 && value <= INT32_MAX; };
    return std::ranges::all_of(describe.parts, [&](const ParameterPart& part) {
      return is_small(part.offset_bytes) && part.size_bytes > 0 && part.size_bytes <= 8 &&
             is_small(part.pointee_bytes) &&
             std::ranges::all_of(part.pointee_members, [&](const RecordMember& member) {
               return is_small(member.offset_bytes) && is_small(member.size_bytes) && is_small(member.count);
             });
    });
  }
  // Streams and events come to be when they are first named.
  bool operator()(const Order& /*order*/) const { return true; }
  bool operator()(const NoteUnchecked& /*note*/) const { return true; }
};

}  // namespace

void vet_step(const Step& step, Engine& engine, ModuleId module_count) {
  if (!std::visit(StepVetter{engine, module_count}, step.action))
    throw WireError("a step does not fit those before it");
}

}  // namespace stridescope
