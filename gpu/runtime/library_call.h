// Exports a library's function, whatever its parameters, as long as none is a floating number.
#pragma once

#include <cstdint>

#include "gpu/runtime/channel.h"
#include "gpu/runtime/forward.h"

// Words beyond a call's own arguments are never looked at.
#define STRIDESCOPE_FOUR_WORDS(name) uint64_t name##0, uint64_t name##1, uint64_t name##2, uint64_t name##3
#define STRIDESCOPE_CALL_THROUGH(forwarder, Result, name)                                            \
  STRIDESCOPE_EXPORT Result name(STRIDESCOPE_FOUR_WORDS(a), STRIDESCOPE_FOUR_WORDS(b),               \
                                 STRIDESCOPE_FOUR_WORDS(c), STRIDESCOPE_FOUR_WORDS(d),               \
                                 STRIDESCOPE_FOUR_WORDS(e), uint64_t f0, uint64_t f1, uint64_t f2) { \
    return forwarder(#name, {a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3,                         \
                             d0, d1, d2, d3, e0, e1, e2, e3, f0, f1, f2});                           \
  }
#define STRIDESCOPE_LIBRARY_CALL(name) STRIDESCOPE_CALL_THROUGH(forward_to_library, int, name)

namespace stridescope::runtime {

inline int forward_to_library(const char* name, const protocol::LibraryArguments& arguments) {
  return forward_for_status(name, {address_of(&arguments)});
}

}  // namespace stridescope::runtime
