# The targets are part of every build, where replay/ gives them their seeds and all that they ever found.
file(GLOB sources CONFIGURE_DEPENDS targets/*.cpp)
add_library(fuzz_targets STATIC ${sources})
target_link_libraries(fuzz_targets PUBLIC stridescope_debugger PRIVATE stridescope_cpu fmt::fmt)
target_compile_options(fuzz_targets PRIVATE -O0)
# A fuzzer gains from giving up early on an input, where a test must see it through.
target_compile_definitions(fuzz_targets PUBLIC STRIDESCOPE_FUZZ_SECONDS=$<IF:$<BOOL:${STRIDESCOPE_FUZZ}>,0.04,30>)

function(stridescope_fuzzer target mutator)
  add_executable(fuzz_${target} libfuzzer/entry.cpp libfuzzer/${mutator}.cpp)
  target_compile_definitions(fuzz_${target} PRIVATE STRIDESCOPE_FUZZ_TARGET=${target})
  target_link_libraries(fuzz_${target} PRIVATE fuzz_targets)
  target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
endfunction()

if(STRIDESCOPE_FUZZ)
  foreach(target IN ITEMS expression scenario pasted_text ptx)
    stridescope_fuzzer(${target} mutate_text)
  endforeach()
  stridescope_fuzzer(capture mutate_capture)
endif()
