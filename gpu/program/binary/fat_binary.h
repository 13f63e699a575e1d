// Takes the PTX out of the containers that nvcc puts into a program.
#pragma once

#include <string>
#include <vector>

#include "gpu/program/host/host_process.h"

namespace stridescope::program {

// That of each unit which the device linker joined, or of the one unit. Of several it is the newest that a
// device of this architecture would take, or else the oldest. Empty if a unit holds only machine code.
std::vector<std::string> read_ptx(HostProcess& process, HostAddress wrapper, int architecture);

}  // namespace stridescope::program
