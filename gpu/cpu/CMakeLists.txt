stridescope_library(stridescope_cpu PUBLIC stridescope_engine stridescope_ptx PRIVATE TBB::tbb)
# The interpreter is useless unoptimised. It views register rows as several types, and must round as PTX says.
target_compile_options(stridescope_cpu PRIVATE -O3 -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math)
