#include "gpu/runtime/loaded_objects.h"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <vector>

#include "gpu/runtime/channel.h"
#include "gpu/runtime/forward.h"

namespace stridescope::runtime {
namespace {

struct LoadedObject {
  const char* name;
  uint64_t load_bias;
};

std::vector<LoadedObject> loaded_objects() {
  std::vector<LoadedObject> all;
  const auto add = [](dl_phdr_info* object, size_t, void* list) {
    static_cast<std::vector<LoadedObject>*>(list)->push_back({object->dlpi_name, object->dlpi_addr});
    return 0;
  };
  dl_iterate_phdr(add, &all);
  return all;
}

}  // namespace

uint64_t own_load_bias() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&own_load_bias), &own);
  return address_of(own.dli_fbase);
}

void announce_objects() {
  static size_t announced = 0;
  const std::vector<LoadedObject> all = loaded_objects();
  for (; announced < all.size(); ++announced) {
    const LoadedObject& object = all[announced];
    std::array<char, PATH_MAX> path{};
    if (announced > 0 && realpath(object.name, path.data()) == nullptr) continue;
    if (object.load_bias != own_load_bias())
      forward(protocol::add_object_call, {address_of(path.data()), object.load_bias});
  }
}

// A library stays once it is loaded: the debugger reads its kernels and their names when it needs them.
STRIDESCOPE_EXPORT int dlclose(void* /*handle*/) noexcept { return 0; }

}  // namespace stridescope::runtime
