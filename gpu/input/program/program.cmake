# Whole programs need the layouts of the runtime's types and a reader of DWARF. gpu/runtime adds its own image.
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw)
target_link_libraries(stridescope_input PRIVATE PkgConfig::dw)
target_include_directories(stridescope_input SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
