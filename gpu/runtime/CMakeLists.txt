# The stand-in runtime has every export of cudart, so that a call we lack is a finding and not a link error.
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${CUDA_CUDART}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " _*cuda[A-Za-z0-9_]+" exports "${symbols}")
list(TRANSFORM exports STRIP)
# Users may have another toolkit than the one we are built with. These are the calls we answer that only some have.
list(APPEND exports
  __cudaRegisterHostVar cudaEventElapsedTime_v2 cudaFuncGetName cudaGetDeviceProperties_v2 cudaMemAdvise_v2
  cudaGraphAddDependencies_v2
  cudaMemPrefetchAsync_v2 cudaMemPrefetchAsync_v2_ptsz cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v2_ptsz
  cudaStreamGetDevice cudaStreamGetDevice_ptsz cudaThreadExit cudaThreadSynchronize)
list(REMOVE_DUPLICATES exports)
list(TRANSFORM exports REPLACE ".+" "STRIDESCOPE_FORWARDED(\\0)")
list(JOIN exports "\n" exports)
file(CONFIGURE OUTPUT exports.inc CONTENT "@exports@\n" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(stridescope_runtime MODULE ${sources})
target_include_directories(stridescope_runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(stridescope_runtime PRIVATE stridescope_options Threads::Threads ${CMAKE_DL_LIBS})
# It is loaded into the user's program, which is built without our sanitizers.
target_compile_options(stridescope_runtime PRIVATE -fno-sanitize=all -g0)
target_link_options(stridescope_runtime PRIVATE -fno-sanitize=all -Wl,-z,now -Wl,-z,defs)
# Definitions written out by hand replace the generated weak ones, which takes separate objects.
set_target_properties(stridescope_runtime PROPERTIES
  UNITY_BUILD OFF INTERPROCEDURAL_OPTIMIZATION OFF CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The debugger carries it inside, so one file is all there is to install or move.
add_library(stridescope_runtime_image STATIC)
stridescope_embed(stridescope_runtime_image stridescope runtime_image
  ${CMAKE_CURRENT_BINARY_DIR}/libstridescope_runtime.so)
add_dependencies(stridescope_runtime_image stridescope_runtime)
