// A command is carried out by the time its call returns, and what orders it becomes steps.
#pragma once

#include "gpu/program/opencl/answers.h"

namespace stridescope::program::opencl {

struct Command {
  cl_command_type type = 0;
  Handle queue = 0;
  cl_uint wait_count = 0;
  HostAddress wait_list = 0;
  HostAddress event_result = 0;
  bool blocks = false;
};

// One that waits for a user event is held back, so `work` keeps all that it needs.
void enqueue(Device& device, const Command& command, const StreamWork& work);

}  // namespace stridescope::program::opencl
