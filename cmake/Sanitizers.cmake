# Builds with sanitizers, for the tests and for the fuzzers. Include it before any target is declared.

set(STRIDESCOPE_SANITIZER "" CACHE STRING "`address` for ASan and UBSan, or `thread` for TSan")
option(STRIDESCOPE_FUZZ "Build the libFuzzer programs, under ASan and UBSan" OFF)

if(STRIDESCOPE_FUZZ)
  set(sanitizers address,undefined,fuzzer-no-link)
  set(sanitized_level -O1)
elseif(STRIDESCOPE_SANITIZER STREQUAL address)
  set(sanitizers address,undefined)
  set(sanitized_level -O1)
elseif(STRIDESCOPE_SANITIZER STREQUAL thread)
  set(sanitizers thread)
  include_directories(BEFORE SYSTEM tests/support/plain_threads)
  # The engine's tests are small, and the build is what takes the time.
  set(sanitized_level -O0)
elseif(STRIDESCOPE_SANITIZER)
  message(FATAL_ERROR "STRIDESCOPE_SANITIZER is `address` or `thread`, not `${STRIDESCOPE_SANITIZER}`")
else()
  return()
endif()

# Each child process starts from a fork, where the allocator of earlier sanitizers can be left locked.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 19)
  message(FATAL_ERROR "Sanitizers and fuzzers need clang 19 or later: set CMAKE_CXX_COMPILER")
endif()

set(CMAKE_CXX_FLAGS_RELEASE "${sanitized_level} -gline-tables-only")
add_compile_options(-fsanitize=${sanitizers} -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${sanitizers})

# The CPU engine asks for -O3, which takes many minutes with every access instrumented.
cmake_language(DEFER CALL target_compile_options stridescope_cpu PRIVATE ${sanitized_level})
# Optimising these would add far more to the build than it takes off the tests.
function(leave_unoptimised)
  foreach(target ${ARGN})
    target_compile_options(stridescope_${target} PRIVATE -O0)
  endforeach()
endfunction()
cmake_language(DEFER CALL leave_unoptimised
  toolchain cuda analysis capture scenario program debugger repair report page app)
if(STRIDESCOPE_GUI)
  cmake_language(DEFER CALL leave_unoptimised ui)
endif()
