# libFuzzer programs, which need clang:
#   cmake -B build-fuzz -DCMAKE_CXX_COMPILER=clang++-19 -DSTRIDESCOPE_FUZZ=ON
#   cmake --build build-fuzz --target fuzz_scenario
#   mkdir corpus && build-fuzz/fuzz_scenario corpus tests/fuzz/seeds/scenario assets/examples -max_total_time=600
option(STRIDESCOPE_FUZZ "Build the fuzzers" OFF)
if(NOT STRIDESCOPE_FUZZ)
  return()
endif()

find_package(tomlplusplus REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

# The readers once more, instrumented, so that the rest of the build needs no special flags.
set(readers
  model/element_type model/finding model/run_control
  input/decode_text input/files input/text input/tokens input/compile/headers)
foreach(name IN ITEMS mend outline porting text_edits text_kind typography)
  list(APPEND readers input/paste/${name})
endforeach()
foreach(name IN ITEMS data_array data_cache decode_image decode_npy elements expression expression_parser
    guess_scenario kernel_clues operations read_scenario resolver scenario_tables scenario_text toml_outline toml_value)
  list(APPEND readers input/scenario/${name})
endforeach()
list(TRANSFORM readers REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/gpu/\\1.cpp")
add_library(fuzzed_readers STATIC ${readers})
set_target_properties(fuzzed_readers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(fuzzed_readers PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(fuzzed_readers PUBLIC _GLIBCXX_ASSERTIONS)
target_compile_options(fuzzed_readers PUBLIC
  -O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_link_options(fuzzed_readers INTERFACE -fsanitize=fuzzer,address,undefined)
target_link_libraries(fuzzed_readers PUBLIC fmt::fmt tomlplusplus::tomlplusplus PkgConfig::stb TBB::tbb)

foreach(name IN ITEMS expression scenario pasted_text)
  add_executable(fuzz_${name} fuzz_${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_readers)
endforeach()
