pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
stridescope_tests(input_tests stridescope_input stridescope_cpu PkgConfig::stb)
