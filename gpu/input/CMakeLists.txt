find_package(tomlplusplus REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

stridescope_library(stridescope_input
  PUBLIC stridescope_engine
  PRIVATE stridescope_ptx tomlplusplus::tomlplusplus PkgConfig::stb TBB::tbb Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(toolkit.cpp PROPERTIES
  COMPILE_DEFINITIONS STRIDESCOPE_BUILD_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}" SKIP_UNITY_BUILD_INCLUSION ON)

include(program/program.cmake)
