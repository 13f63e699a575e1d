stridescope_library(stridescope_cuda PUBLIC stridescope_engine PRIVATE stridescope_cpu ${CMAKE_DL_LIBS})
target_include_directories(stridescope_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
