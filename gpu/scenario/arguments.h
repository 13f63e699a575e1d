// Converts a launch's arguments to its kernel's parameter types.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "gpu/scenario/resolver.h"
#include "gpu/toolchain/cpp_type.h"

namespace stridescope {

// Gives the handle of the buffer's texture. Null where the kernel uses none.
using BindTexture = std::function<DeviceAddress(const BufferSpec&)>;

// The bytes of each argument. Throws UserError for a wrong count, and for a conversion that would change a
// value or mix up numbers and addresses. What is merely suspicious is added to `remarks`.
std::vector<Bytes> convert_arguments(const Scenario& scenario, size_t launch,
                                     const std::vector<CppField>& parameters, Resolver& resolver,
                                     const BindTexture& bind_texture, std::vector<std::string>& remarks);

// With the launch's `names`. PTX tells only how wide a parameter is, so there the argument gives the type.
std::vector<CppField> parameters_for(const Scenario& scenario, size_t launch,
                                     std::vector<CppField> parameters, Resolver& resolver);

}  // namespace stridescope
