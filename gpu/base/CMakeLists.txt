find_package(ICU REQUIRED COMPONENTS uc)
find_package(tomlplusplus REQUIRED)

stridescope_library(stridescope_base PRIVATE ICU::uc TBB::tbb tomlplusplus::tomlplusplus)
