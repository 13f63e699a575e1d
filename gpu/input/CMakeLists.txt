find_package(tomlplusplus REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

stridescope_library(stridescope_input
  PUBLIC stridescope_engine
  PRIVATE stridescope_ptx tomlplusplus::tomlplusplus PkgConfig::stb PkgConfig::zstd TBB::tbb
    Threads::Threads ${CMAKE_DL_LIBS})

include(program/program.cmake)
target_compile_definitions(stridescope_input PRIVATE STRIDESCOPE_BUILD_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}")
