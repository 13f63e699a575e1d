# The CMakeLists.txt of a project that uses the installed Stridescope.
cmake_minimum_required(VERSION 3.20)
project(User LANGUAGES NONE)
enable_testing()
find_package(Stridescope 0.1 REQUIRED)

stridescope_add_test(NAME clean CHECK brighten.toml OPTIONS --set width=32)
stridescope_add_test(NAME expected TEST brighten.toml volume.toml)
stridescope_add_test(NAME sizes SWEEP volume.toml OPTIONS --vary width=1..3)
stridescope_add_test(NAME faulty CHECK format1.cu ARGS total)
