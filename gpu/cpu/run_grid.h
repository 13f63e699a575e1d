// Runs all the blocks of a launch, or runs some of them again for an observer.
#pragma once

#include <optional>

#include "gpu/base/run_control.h"
#include "gpu/cpu/launch_origin.h"
#include "gpu/cpu/program.h"
#include "gpu/engine/address_space.h"
#include "gpu/engine/map_plan.h"
#include "gpu/engine/stand_in_kernel.h"
#include "gpu/model/launch_record.h"
#include "gpu/model/observer.h"
#include "gpu/model/step.h"

namespace stridescope::cpu {

class DeviceMemory;

// Leaves the launch's maps in `memory`. One worker takes the blocks in one fixed, fair order. Nothing if the
// maps would not do: the launch is then undone, and the next try gets better ones.
std::optional<LaunchRecord> run_grid(const KernelProgram& program, const Launch& launch, DeviceMemory& memory,
                                     MapPlan& plan, int workers, RunControl& control);

// All that it takes to run a launch again, whichever engine ran it first.
struct PastLaunch {
  std::shared_ptr<const KernelProgram> program;
  Launch launch;
  bool may_have_raced = false;  // If so, what a block did can depend on the blocks before it.
};

bool has_buffer_conflict(const LaunchRecord& record);

void rerun_grid(const PastLaunch& past, const AddressSpace& addresses, LaunchOrigin& origin,
                const BlockSelection& blocks, Observer& observer, RunControl& control);
void rerun_stand_in(PastLaunch past, const StandInKernel& stand_in, LaunchOrigin& origin,
                    const BlockSelection& blocks, Observer& observer, RunControl& control);

}  // namespace stridescope::cpu
