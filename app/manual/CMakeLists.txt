add_executable(write_manual completions.cpp manual_page.cpp write_manual.cpp)
target_link_libraries(write_manual PRIVATE stridescope_app)
target_compile_options(write_manual PRIVATE -O0)
set_target_properties(write_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
stridescope_embed(write_manual stridescope::app manual_page_template manual_page.1.in)

add_custom_command(OUTPUT stridescope.1.gz stridescope.bash _stridescope stridescope.fish
  COMMAND write_manual
  COMMAND gzip --best --no-name --force stridescope.1
  DEPENDS write_manual)
add_custom_target(stridescope_manual DEPENDS stridescope.1.gz)
