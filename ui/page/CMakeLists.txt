# Pages need no GL, so every build has them, and with them all of the window that draws nothing.
find_package(ZLIB REQUIRED)
stridescope_library(stridescope_page PUBLIC stridescope_report PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
set(ui ${PROJECT_SOURCE_DIR}/ui)
file(GLOB shared CONFIGURE_DEPENDS ${ui}/state/*.cpp ${ui}/lessons/*.cpp)
target_sources(stridescope_page PRIVATE ${shared} ${ui}/assets.cpp ${ui}/toolkit/theme.cpp ${ui}/editor/syntax.cpp
  ${ui}/editor/source_text.cpp ${ui}/editor/text_buffer.cpp)

function(embed_in_page name file)
  stridescope_embed(stridescope_page stridescope::ui::embedded ${name} ${file})
endfunction()

embed_in_page(page_style web/page.css)
set(page_scripts dom.js sheet.js diagram.js run.js lesson.js main.js)
list(TRANSFORM page_scripts PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/web/)
add_custom_command(OUTPUT page.js COMMAND ${CMAKE_COMMAND} -E cat ${page_scripts} > page.js DEPENDS ${page_scripts})
embed_in_page(page_script ${CMAKE_CURRENT_BINARY_DIR}/page.js)

# The examples and lessons go in as one file, with an index of their sizes and names.
set(assets ${PROJECT_SOURCE_DIR}/assets)
file(GLOB_RECURSE asset_files CONFIGURE_DEPENDS ${assets}/examples/* ${assets}/lessons/* ${assets}/new/* ${assets}/patterns/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset_files})
set(asset_index "")
foreach(file IN LISTS asset_files)
  file(SIZE ${file} size)
  file(RELATIVE_PATH name ${assets} ${file})
  string(APPEND asset_index "${size} ${name}\n")
endforeach()
file(CONFIGURE OUTPUT asset_index CONTENT "${asset_index}" @ONLY)
add_custom_command(OUTPUT asset_contents COMMAND ${CMAKE_COMMAND} -E cat ${asset_files} > asset_contents
  DEPENDS ${asset_files} ${CMAKE_CURRENT_BINARY_DIR}/asset_index)
embed_in_page(asset_index ${CMAKE_CURRENT_BINARY_DIR}/asset_index)
embed_in_page(asset_contents ${CMAKE_CURRENT_BINARY_DIR}/asset_contents)
