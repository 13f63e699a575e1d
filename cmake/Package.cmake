# The `package` target makes a .deb, for the release of Debian or Ubuntu that it is built on.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_NAME stridescope)
set(CPACK_PACKAGE_CONTACT "The Stridescope authors <stridescope@example.invalid>" CACHE STRING
  "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "visual debugger for GPU memory layouts")
set(CPACK_PACKAGE_DESCRIPTION [[
Runs a CUDA or OpenCL kernel or program, shows which thread touched which
byte of memory, pitch padding included, and says what went wrong and why.

It needs a CUDA Toolkit, 12 or later, from any source, but no GPU.]])

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "bubblewrap, g++")
# Many have NVIDIA's own toolkit, and must not be sent a second one.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "nvidia-cuda-toolkit (>= 12), clang-19, libclc-19, opencl-headers")
if(STRIDESCOPE_GUI)
  # GLFW loads it at run time, so it does not show among the libraries.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libgl1)
endif()
include(CPack)
