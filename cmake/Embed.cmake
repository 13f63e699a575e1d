# stridescope_embed(TARGET NAMESPACE NAME FILE) links a file's bytes into the target. The target declares
#   namespace NAMESPACE { std::string_view NAME(); }
# and a zero byte follows the data. The assembler reads the file, which is far quicker than compiling an array.
function(stridescope_embed target namespace name file)
  cmake_path(ABSOLUTE_PATH file)
  string(MAKE_C_IDENTIFIER "${namespace}_${name}" symbol)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <string_view>
asm(".pushsection .rodata\n.balign 16\n@symbol@_start:\n.incbin \"@file@\"\n@symbol@_end:\n.byte 0\n.popsection");
extern "C" __attribute__((visibility("hidden"))) const char @symbol@_start[], @symbol@_end[];
namespace @namespace@ {
std::string_view @name@() { return {@symbol@_start, @symbol@_end}; }
}
]])
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file} SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()

# stridescope_embed_ptx(TARGET NAMESPACE NAME SOURCE [nvcc flags...]) embeds a CUDA file as PTX, in the same way.
function(stridescope_embed_ptx target namespace name source)
  cmake_path(ABSOLUTE_PATH source)
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/${name}.ptx)
  add_custom_command(OUTPUT ${ptx} DEPENDS ${source} DEPFILE ${ptx}.d VERBATIM
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ptx -std=c++20 -arch=compute_75 -I ${PROJECT_SOURCE_DIR} ${ARGN}
            $<$<BOOL:${STRIDESCOPE_WERROR}>:-Werror=all-warnings> -MD -MF ${ptx}.d -o ${ptx} ${source}
    COMMAND_EXPAND_LISTS)
  stridescope_embed(${target} ${namespace} ${name} ${ptx})
endfunction()
