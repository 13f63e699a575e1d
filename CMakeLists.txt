cmake_minimum_required(VERSION 3.25)
project(Stridescope VERSION 0.1.0 DESCRIPTION "A visual debugger for GPU memory layouts" LANGUAGES C CXX)

option(STRIDESCOPE_GUI "Build the window and `render`, which need GL" ON)
option(STRIDESCOPE_TESTS "Build the tests" ON)
option(STRIDESCOPE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Only the CPU engine gains from -O3, and asks for it. Elsewhere it would just slow the first build.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Large enough to share the cost of the standard headers, small enough to keep several cores busy.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16 CACHE STRING "Source files in one batch of a unity build")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Sanitizers)
include(Targets)
include(Embed)

# NVIDIA's toolkit for pip has no libcudart.so, which is the only name that CMake looks for.
if(CUDAToolkit_ROOT)
  find_library(CUDA_CUDART NAMES cudart libcudart.so.13 libcudart.so.12 PATHS ${CUDAToolkit_ROOT}
    PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH)
endif()
find_package(CUDAToolkit 12 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

# Each may use only those before it.
set(gpu_folders base model source ptx engine toolchain cpu cuda interop analysis capture runtime scenario program
  debugger repair report)
if(NOT STRIDESCOPE_GUI)
  list(REMOVE_ITEM gpu_folders interop)
endif()
foreach(folder IN LISTS gpu_folders)
  add_subdirectory(gpu/${folder})
endforeach()
add_subdirectory(ui/page)
if(STRIDESCOPE_GUI)
  add_subdirectory(ui)
endif()
add_subdirectory(app)

include(Install)
include(Package)

if(STRIDESCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
