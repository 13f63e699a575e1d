// Hands a call to the debugger, and does what the debugger asks until it has the answer.
#pragma once

#include "gpu/runtime/protocol.h"

#define STRIDESCOPE_EXPORT extern "C" __attribute__((visibility("default")))

namespace stridescope::runtime {

// Returns the cudaError_t. Calls from several threads take turns.
int forward(const char* name, const protocol::Arguments& arguments);
// The same for a library, whose status is not the runtime's last error.
int forward_for_status(const char* name, const protocol::Arguments& arguments);

// Rather than in a shared library.
bool is_in_executable(uint64_t instruction);

// The calling thread's, as cudaPeekAtLastError has it.
int last_error();
void clear_last_error();

}  // namespace stridescope::runtime
