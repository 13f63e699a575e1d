find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(stridescope ${sources})
target_link_libraries(stridescope PRIVATE
  stridescope_debugger stridescope_cuda CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt Threads::Threads)
target_compile_definitions(stridescope PRIVATE
  STRIDESCOPE_VERSION="${PROJECT_VERSION}" STRIDESCOPE_HAS_GUI=$<TARGET_EXISTS:stridescope_ui>)
if(TARGET stridescope_ui)
  target_link_libraries(stridescope PRIVATE stridescope_ui)
endif()
# It runs once, and optimising CLI11 would take longer than compiling all the rest.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
