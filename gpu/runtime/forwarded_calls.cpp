// Every export of cudart, forwarded as its name and eight words. Integers and pointers travel alike, and
// words beyond a call's own arguments are never looked at.
#include <cstdint>

#include "gpu/runtime/forward.h"

#define STRIDESCOPE_FORWARDED(name)                                                                   \
  STRIDESCOPE_EXPORT __attribute__((weak)) int name(uint64_t a, uint64_t b, uint64_t c, uint64_t d,   \
                                                    uint64_t e, uint64_t f, uint64_t g, uint64_t h) { \
    return stridescope::runtime::forward(#name, {a, b, c, d, e, f, g, h});                            \
  }

#include "exports.inc"
