find_package(glfw3 3.3 REQUIRED)
find_package(OpenGL REQUIRED COMPONENTS EGL)
find_package(Fontconfig REQUIRED)
find_package(Freetype REQUIRED)
find_package(GIF 5.1 REQUIRED)
find_package(glm REQUIRED)
pkg_check_modules(imgui REQUIRED IMPORTED_TARGET imgui)

# The GL loader. --reproducible makes glad use the registry that it ships with, not the network.
find_program(STRIDESCOPE_GLAD glad REQUIRED)
set(glad ${CMAKE_CURRENT_BINARY_DIR}/glad)
if(NOT EXISTS ${glad}/src/gl.c)
  execute_process(COMMAND ${STRIDESCOPE_GLAD} --quiet --reproducible --api gl:core=3.3 --extensions= --out-path ${glad} c
    COMMAND_ERROR_IS_FATAL ANY)
endif()
add_library(stridescope_glad STATIC ${glad}/src/gl.c)
target_include_directories(stridescope_glad SYSTEM PUBLIC ${glad}/include)

stridescope_library(stridescope_ui
  PUBLIC stridescope_page stridescope_interop stridescope_glad glfw glm::glm
  PRIVATE stridescope_cuda PkgConfig::imgui PkgConfig::stb Fontconfig::Fontconfig Freetype::Freetype OpenGL::EGL
    GIF::GIF ${CMAKE_DL_LIBS})

get_target_property(sources stridescope_ui SOURCES)
get_target_property(built_without_gl stridescope_page SOURCES)
list(REMOVE_ITEM sources ${built_without_gl})
set_target_properties(stridescope_ui PROPERTIES SOURCES "${sources}")

# The many small files share the same heavy headers, so they always compile several at a time.
if(NOT CMAKE_UNITY_BUILD)
  set_target_properties(stridescope_ui PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 13)
  target_compile_options(stridescope_ui PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()

function(embed_in_ui name file)
  stridescope_embed(stridescope_ui stridescope::ui::embedded ${name} ${file})
endfunction()

function(embed_font name)
  find_file(STRIDESCOPE_${name} NAMES ${ARGN} REQUIRED PATHS /usr/share/fonts /usr/local/share/fonts
    PATH_SUFFIXES opentype/inter truetype/inter truetype/jetbrains-mono)
  embed_in_ui(${name} ${STRIDESCOPE_${name}})
endfunction()

embed_font(text_font Inter-Regular.otf Inter-Regular.ttf)
embed_font(bold_font Inter-SemiBold.otf Inter-SemiBold.ttf)
embed_font(code_font JetBrainsMono-Regular.ttf JetBrainsMono-Regular.otf)
embed_in_ui(cells_vertex_shader ${PROJECT_SOURCE_DIR}/shaders/cells.vert)
embed_in_ui(cells_fragment_shader ${PROJECT_SOURCE_DIR}/shaders/cells.frag)
embed_in_ui(shades_shader ${PROJECT_SOURCE_DIR}/shaders/shades.glsl)
embed_in_ui(cell_colour_shader ${PROJECT_SOURCE_DIR}/shaders/cell_colour.glsl)
