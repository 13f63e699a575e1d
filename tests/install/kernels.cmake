# The CMakeLists.txt of a project with a static and a shared library of kernels.
cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 75)
project(Kernels LANGUAGES C CUDA)
enable_testing()
find_package(Stridescope 0.1 REQUIRED)

add_compile_options(-g $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
add_library(sound STATIC part.cu)
target_compile_definitions(sound PRIVATE NAME=in_static THREADS=32)
add_library(faulty SHARED part.cu)
target_compile_definitions(faulty PRIVATE NAME=in_shared THREADS=33)
add_executable(app main.c)
target_link_libraries(app PRIVATE sound faulty)

stridescope_add_test(NAME static CHECK app)
stridescope_add_test(NAME shared CHECK app ARGS both)
