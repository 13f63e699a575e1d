find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(stridescope_app STATIC ${sources})
target_link_libraries(stridescope_app
  PUBLIC stridescope_page fmt::fmt
  PRIVATE stridescope_cuda CLI11::CLI11 Threads::Threads)
target_compile_definitions(stridescope_app PUBLIC STRIDESCOPE_HAS_GUI=$<TARGET_EXISTS:stridescope_ui>)
if(TARGET stridescope_ui)
  target_link_libraries(stridescope_app PRIVATE stridescope_ui)
endif()
# It runs once, and optimising CLI11 would take longer than compiling all the rest.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(stridescope main.cpp)
target_link_libraries(stridescope PRIVATE stridescope_app)

add_subdirectory(manual)
# So that whatever built the program, it can be installed.
add_dependencies(stridescope stridescope_manual)
