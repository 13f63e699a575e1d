#include "gpu/program/build/toolkit_types.h"

#include "gpu/program/build/build.h"

namespace stridescope::program {

HostType ToolkitTypes::find(std::string_view name) {
  if (!debug_info_) {
    const SourceFile probe{
        .name = "/types.c",
        .text =
            "#include <driver_types.h>\nstruct cudaDeviceProp properties;\nint main(void) { return 0; }\n"};
    ScratchFolder folder;
    const BuiltProgram built = build_program(
        make_recipe({.program = {.sources = {probe.name}, .texts = {probe}}}), toolkit_, folder, control_);
    debug_info_.emplace(no_sources_);
    if (!built.products.empty()) debug_info_->add(install(built, folder), 0);
  }
  return debug_info_->global_struct(name);
}

}  // namespace stridescope::program
