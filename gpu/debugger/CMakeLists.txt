stridescope_library(stridescope_debugger
  PUBLIC stridescope_input
  PRIVATE stridescope_analysis stridescope_cpu stridescope_cuda Threads::Threads)
