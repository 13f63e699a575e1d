// What each code of finding means, for reports that list their rules.
#pragma once

#include <string_view>

#include "gpu/model/finding.h"

namespace stridescope::app {

constexpr std::string_view summary_of(Code code) {
  switch (code) {
    case Code::out_of_bounds: return "A kernel reaches outside a buffer, an array or its frame.";
    case Code::padding_access: return "A kernel touches the padding between rows.";
    case Code::wrong_stride: return "Rows or slices are stepped by something other than their pitch.";
    case Code::misaligned_access: return "An address is no multiple of the access's size.";
    case Code::uninitialized_read: return "A kernel reads memory that nothing wrote.";
    case Code::uncovered: return "Elements that are meant to be written are not.";
    case Code::wrong_value: return "A buffer does not hold the expected values.";
    case Code::race: return "Two threads touch the same bytes, one writing, and nothing orders them.";
    case Code::barrier_divergence: return "The threads of a block do not all reach the same barrier.";
    case Code::copy_pitch_mismatch: return "A copy or a memset ignores or misstates a pitch.";
    case Code::copy_out_of_bounds: return "A copy or a memset goes past the end of its memory.";
    case Code::copy_direction: return "A copy's kind contradicts its pointers.";
    case Code::host_pointer_on_device: return "A kernel follows a host pointer.";
    case Code::device_pointer_on_host: return "Host code follows a device pointer.";
    case Code::invalid_launch: return "CUDA refuses a launch.";
    case Code::invalid_argument: return "CUDA refuses a call's argument.";
    case Code::use_after_free: return "Memory is used after it was freed.";
    case Code::invalid_free: return "Memory is freed twice, or by the wrong call.";
    case Code::device_assert: return "An assertion fails in a kernel.";
    case Code::leak: return "An allocation is never freed.";
    case Code::uncoalesced: return "A warp's accesses take more sectors than they need.";
    case Code::bank_conflict: return "A warp's accesses meet in a bank of shared memory.";
    case Code::compile_error: return "The code does not compile.";
    case Code::unsupported: return "The code uses something that Stridescope cannot run.";
    case Code::timeout: return "The run passed its time limit.";
  }
  return "";
}

}  // namespace stridescope::app
