#include "gpu/model/step.h"

#include <algorithm>
#include <cstring>

namespace stridescope {

void size_shared_arguments(const KernelInfo& kernel, Launch& launch) {
  for (const KernelParameter& parameter : kernel.parameters) {
    if (!parameter.is_shared) continue;
    uint64_t bytes = 0;
    std::memcpy(&bytes, &launch.arguments.at(static_cast<size_t>(parameter.offset_bytes)), sizeof bytes);
    launch.shape.shared_argument_bytes.push_back(static_cast<int64_t>(std::min(bytes, uint64_t{1} << 48)));
    launch.shape.shared_bytes += launch.shape.shared_argument_bytes.back();
  }
}

}  // namespace stridescope
