stridescope_library(stridescope_toolchain
  PUBLIC stridescope_ptx stridescope_source
  PRIVATE stridescope_engine Threads::Threads)
target_compile_definitions(stridescope_toolchain PRIVATE STRIDESCOPE_BUILD_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}")

# The library carries it inside, so one file is all there is to install or move.
add_executable(nvrtc_helper nvrtc_helper/main.cpp)
target_link_libraries(nvrtc_helper PRIVATE stridescope_options ${CMAKE_DL_LIBS})
# It runs under a memory limit that no sanitizer could start in.
target_compile_options(nvrtc_helper PRIVATE -fno-sanitize=all -g0)
target_link_options(nvrtc_helper PRIVATE -fno-sanitize=all)
set_target_properties(nvrtc_helper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
stridescope_embed(stridescope_toolchain stridescope nvrtc_helper_image ${CMAKE_CURRENT_BINARY_DIR}/nvrtc_helper)
add_dependencies(stridescope_toolchain nvrtc_helper)
stridescope_embed(stridescope_toolchain stridescope opencl_built_ins opencl/built_ins.cl)
