// Keeps what an engine made of each kernel, for as long as the kernel's module is remembered.
#pragma once

#include <map>
#include <memory>

#include "gpu/ptx/lower.h"

namespace stridescope {

template <class Compiled>
class KernelCache {
 public:
  // make() gives a shared_ptr<Compiled>, which may hold on to the kernel once.
  template <class Make>
  const std::shared_ptr<Compiled>& get(const std::shared_ptr<const ptx::Kernel>& kernel, Make&& make) {
    if (const auto found = entries_.find(kernel); found != entries_.end()) return found->second;
    std::erase_if(entries_, [](const auto& entry) { return entry.first.use_count() <= 2; });
    return entries_.emplace(kernel, make()).first->second;
  }

 private:
  std::map<std::shared_ptr<const ptx::Kernel>, std::shared_ptr<Compiled>> entries_;
};

}  // namespace stridescope
