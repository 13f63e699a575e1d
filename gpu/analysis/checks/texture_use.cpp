// A kernel uses a handle that is no good, or coordinates that no address mode is meant to catch.
#include <fmt/core.h>

#include "gpu/analysis/checks/checks.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

void check_handles(LaunchContext& launch) {
  RunState& run_state = launch.step.run_state;
  for (const FaultRecord& fault : launch.record.faults) {
    const Site& site = launch.site(fault.site);
    if (site.kind != SiteKind::own) continue;
    const bool is_destroyed = fault.fault == Fault::freed;
    Finding finding =
        launch.kernel_finding(is_destroyed ? Code::use_after_free : Code::invalid_argument, site.path);
    finding.first_thread = launch.record.shape.place_of(fault.first_thread);
    finding.first = thread_text(launch.record.shape, *finding.first_thread);
    if (site.space == Space::generic) {
      finding.message = "a tensor copy is given an address that holds no tensor map";
      finding.hint = "pass the map as a const __grid_constant__ parameter, or copy it to device memory";
    } else if (is_destroyed) {
      finding.message = fmt::format("{} is used after it was destroyed",
                                    launch.step.engine.memory()[fault.target.index].name);
      relate(finding, run_state.freed_at[fault.target.index], "destroyed here");
      finding.hint = "destroy it after its last use";
    } else {
      finding.message = "a texture or surface object is used that was never created";
      finding.hint = "check the result of the call that creates it, and pass the object itself";
      const auto refused = run_state.misstated_textures.find(no_buffer);
      finding.follows =
          refused != run_state.misstated_textures.end() ? refused->second : run_state.unplaced_mistake;
    }
    if (run_state.log.is_new(finding)) launch.note_mistake_in_all(launch.step.raise(std::move(finding)));
  }
}

Diagnosis diagnose_stray_texel(const LaunchShape& shape, const Texture& texture, int axis, int64_t at) {
  const int64_t unit = axis == 0 ? texture.texel.size_bytes() : 1;
  const int64_t size = along(texture.extent, axis);
  const int64_t threads = along(shape.grid, axis) * along(shape.block, axis);
  const std::string reach = fmt::format(
      "{} reaches {}, and the surface has {}", axis_letter(axis), at,
      axis == 0 ? "rows of " + counted(size * unit, "byte") : counted(size, axis == 1 ? "row" : "slice"));
  if (at != (threads - 1) * unit || threads - size >= along(shape.block, axis))
    return {
        .explanation = reach,
        .hint =
            "keep the coordinates inside, or give the call cudaBoundaryModeClamp or cudaBoundaryModeZero"};
  return {Cause::missing_guard, reach + ": the grid is rounded up, and nothing stops the surplus threads",
          "let the threads outside the surface return"};
}

void report_stray_texel(LaunchContext& launch, const MarkRecord& passed) {
  const StrayCoordinate stray = StrayCoordinate::unpack(passed.highest_value);
  const auto history = launch.step.run_state.buffers.find(static_cast<BufferId>(stray.texture));
  if (history == launch.step.run_state.buffers.end() || !history->second.texture) return;
  const Texture texture = *history->second.texture;
  const Buffer* memory = launch.step.buffer_at(texture.address);
  if (memory == nullptr) return;
  Finding finding = launch.mark_finding(Code::out_of_bounds, passed);
  concern(finding, *memory);
  const std::string& name = launch.step.engine.memory()[history->first].name;
  if (launch.mark(passed.mark).tag != 0) {
    finding.message = fmt::format("{} {} outside the surface {}", counted(passed.count, "access"),
                                  agreeing(passed.count, "lands", "land"), name);
    apply(diagnose_stray_texel(launch.record.shape, texture, static_cast<int>(stray.axis) - 1, stray.at),
          finding);
  } else {
    finding.message = fmt::format("{} outside the texture {} {} zero", counted(passed.count, "read"), name,
                                  agreeing(passed.count, "gives", "give"));
    finding.explanation = fmt::format("the index reaches {}, and the texture has {}", stray.at,
                                      counted(texture.extent.x, "texel"));
    relate(finding, launch.step.engine.memory()[history->first].allocated_at, "the texture is made here");
    // Its size in bytes was rounded down to whole texels.
    const int64_t texel_bytes = texture.texel.size_bytes();
    if (texel_bytes > 1 && texture.address == memory->address &&
        memory->size_bytes / texel_bytes / texel_bytes == texture.extent.x) {
      apply(with_misfit(
                {Cause::size_in_elements,
                 finding.explanation +
                     fmt::format(", since its size is given as the number of elements in {}", memory->name),
                 "give sizeInBytes in bytes"},
                memory->size_bytes / texel_bytes, memory->size_bytes),
            finding);
    } else {
      finding.severity = Severity::note;
      finding.hint = "if the zero is not meant, guard the index, or make the texture larger";
    }
  }
  const bool is_error = finding.severity == Severity::error;
  const FindingId id = launch.step.raise(std::move(finding));
  if (is_error) launch.step.run_state.note_mistake_in(memory->id, id);
}

}  // namespace

void check_texture_use(LaunchContext& launch) {
  check_handles(launch);
  for (const MarkRecord& passed : launch.marks_of(MarkKind::leaves_texture))
    report_stray_texel(launch, passed);
}

}  // namespace stridescope::analysis
