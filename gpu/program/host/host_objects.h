// Lists the user's pointers and arrays as they stand at a call, and the heap blocks that they lead to.
#pragma once

#include <map>

#include "gpu/model/host_memory.h"
#include "gpu/program/host/call_stack.h"
#include "gpu/program/host/host_process.h"

namespace stridescope::program {

// By HostType::identity. A library's class has hundreds of other entries to pass over.
using KnownMembers = std::map<const void*, std::vector<HostMember>>;

// What lies at the `involved` addresses comes first, whatever it is.
std::vector<HostObject> find_host_objects(HostProcess& process, const CallStack& stack,
                                          std::span<const uint64_t> involved, KnownMembers& members);

}  // namespace stridescope::program
