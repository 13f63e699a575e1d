pkg_check_modules(binaries REQUIRED IMPORTED_TARGET libdw libelf liblz4 libzstd OpenCL-Headers)

stridescope_library(stridescope_program
  PUBLIC stridescope_capture stridescope_toolchain
  PRIVATE stridescope_analysis stridescope_runtime_image PkgConfig::binaries)
stridescope_embed_ptx(stridescope_program stridescope::program library_kernels_ptx libraries/kernels.cu)
# For the layouts of the runtime's types.
target_include_directories(stridescope_program SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
