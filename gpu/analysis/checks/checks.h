// The checks, one to a file. Those that return a status can refuse their step.
#pragma once

#include <vector>

#include "gpu/analysis/launch_context.h"
#include "gpu/analysis/ordering/ordering_check.h"

namespace stridescope::analysis {

struct CopyPart;

// Before a step.
StepStatus check_copy(const StepContext& step, const Copy& copy);
StepStatus check_fill(const StepContext& step, const Fill& fill);
StepStatus check_free(const StepContext& step, const Free& free);
StepStatus check_texture(const StepContext& step, const std::string& name, const Texture& texture);
StepStatus check_launch_limits(const StepContext& step, const Launch& launch, const KernelInfo& kernel);
StepStatus check_supported(const StepContext& step, const KernelInfo& kernel);

// After a module is loaded; its variables are the buffers from `first` on.
void check_constants(const StepContext& step, const LoadModule& module, BufferId first);

// After a launch, in this order, since each traces its findings back to those before.
void check_unset_variables(LaunchContext& launch);
void check_whole_warps(LaunchContext& launch);
// `reruns` is false for a launch that repeats an earlier one.
void check_warp_masks(LaunchContext& launch, OrderingCheck& ordering, bool reruns);
void check_wide_alignment(LaunchContext& launch);
void check_texture_use(LaunchContext& launch);
void check_addresses(LaunchContext& launch);
void check_local_arrays(LaunchContext& launch);
void report_local_rows(LaunchContext& launch);
void check_heap(LaunchContext& launch);
void check_stack(LaunchContext& launch);
void check_asserts(LaunchContext& launch);
void check_pitched_strides(LaunchContext& launch);
void check_view_bounds(LaunchContext& launch);
void check_flat_strides(LaunchContext& launch);
void check_copied_rows(LaunchContext& launch);
void check_row_ends(LaunchContext& launch);
void check_shared_parts(LaunchContext& launch);
void check_pool_parts(LaunchContext& launch);
void take_ordering_findings(LaunchContext& launch, Judgement judgement);
void check_endless_waits(LaunchContext& launch);
void check_launch_end(LaunchContext& launch);
void check_unwritten_reads(LaunchContext& launch);
void check_wild_pointers(LaunchContext& launch);
void check_coverage(LaunchContext& launch);
void check_access_cost(LaunchContext& launch);

// What the launch would leave as the error on hardware.
StepStatus hardware_status(const Engine& engine, const LaunchRecord& record);

// Drops the shortfalls that this launch, or this write of the host's, makes up for.
void settle_shortfalls(const StepContext& step, const LaunchRecord& record);
void settle_shortfall(BufferHistory& history, const Layout& written);
// The same for managed memory, where the host must take up just where the grid stopped.
void settle_shortfall_in_place(BufferHistory& history, ByteRange changed);
// Drops the shortfall if the program fetches just what the grid covered, and had uploaded no more than that.
void excuse_shortfall(BufferHistory& history, const Layout& downloaded);

// When a buffer's contents leave the device.
void check_download_size(const StepContext& step, const CopyPart& from, const CopyPart& to);
void check_download(const StepContext& step, const Buffer& buffer, const Layout& where);
void check_output(const StepContext& step, const Buffer& buffer, const Verify& verify);
void check_values(const StepContext& step, const Buffer& buffer, const Verify& verify);

// At the end of a program.
void check_leaks(const AddressSpace& memory, const RunState& run_state, FindingLog& log);

}  // namespace stridescope::analysis
