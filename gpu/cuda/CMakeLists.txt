stridescope_library(stridescope_cuda PUBLIC stridescope_engine PRIVATE stridescope_cpu stridescope_toolchain TBB::tbb ${CMAKE_DL_LIBS})
target_include_directories(stridescope_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

# Relocatable code keeps the functions that nothing in the file calls.
stridescope_embed_ptx(stridescope_cuda stridescope::cuda checks_ptx device/checks.cu -rdc=true)
stridescope_embed_ptx(stridescope_cuda stridescope::cuda upkeep_ptx device/upkeep.cu)
