#include "gpu/program/libraries/library_launch.h"

#include <fmt/core.h>

#include <cstring>
#include <utility>

namespace stridescope::program {

std::string_view library_kernels_ptx();

ModuleId library_module(Device& device) {
  std::optional<ModuleId>& module = device.libraries.module;
  if (!module) {
    const StepResult result = device.context.apply(LoadModule{{std::string(library_kernels_ptx())}});
    if (result.status != StepStatus::done) throw CallFailed(cudaErrorMemoryAllocation);
    module = result.module;
  }
  return *module;
}

LibraryLaunch::LibraryLaunch(Device& device, std::string_view kernel, std::string_view suffix)
    : device_(device), kernel_(fmt::format("{}_{}", kernel, suffix)) {}

LibraryLaunch& LibraryLaunch::word(uint64_t bits) { return integer("", static_cast<int64_t>(bits)); }

LibraryLaunch& LibraryLaunch::integer(std::string name, int64_t value) {
  words_.push_back(static_cast<uint64_t>(value));
  parts_.push_back({.name = std::move(name)});
  return *this;
}

LibraryLaunch& LibraryLaunch::array(const std::string& name, uint64_t address, const NumberType& type,
                                    const std::string& view) {
  words_.push_back(device_.mirrors.on_device(address));
  parts_.push_back({.name = name,
                    .kind = ParameterPart::Kind::pointer,
                    .pointee_bytes = type.size_bytes,
                    .pointee_name = std::string(type.name)});
  if (address != 0 && !view.empty()) views_.push_back(name + view);
  return *this;
}

void LibraryLaunch::submit_to(Handle stream, Index3 elements) {
  if (elements.x <= 0 || elements.y <= 0 || elements.z <= 0) return;
  constexpr int64_t most_blocks = 65535;  // Along y and z, where the kernels loop.
  const Index3 block =
      elements.y > 1 ? Index3{32, 8, 1} : Index3{std::min<int64_t>(round_up(elements.x, 32), 256), 1, 1};
  Launch launch{
      library_module(device_),
      kernel_,
      {{round_up(elements.x, block.x) / block.x,
        std::min(round_up(elements.y, block.y) / block.y, most_blocks), std::min(elements.z, most_blocks)},
       block}};
  DescribeKernel description{launch.module, kernel_};
  const auto info = device_.context.engine().kernel(launch.module, kernel_);
  for (size_t n = 0; n < words_.size(); ++n) {
    const auto [offset_bytes, size_bytes, is_shared] = info->parameters.at(n);
    launch.arguments.resize(static_cast<size_t>(offset_bytes + size_bytes));
    std::memcpy(&launch.arguments[static_cast<size_t>(offset_bytes)], &words_[n],
                static_cast<size_t>(size_bytes));
    parts_[n].offset_bytes = offset_bytes;
    parts_[n].size_bytes = size_bytes;
    if (!parts_[n].name.empty()) description.parts.push_back(parts_[n]);
  }
  for (const std::string& view : views_) description.views.push_back({view});
  submit(device_, stream,
         {NodeKind::kernel, [launch, description, views = views_](Device& device, StreamId id) {
            const auto [last, is_first] = device.libraries.views.try_emplace(launch.kernel);
            if (std::exchange(last->second, views) != views || is_first) device.context.apply(description);
            run_launch(device, launch, id);
          }});
}

}  // namespace stridescope::program
