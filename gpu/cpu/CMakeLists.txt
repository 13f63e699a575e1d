stridescope_library(stridescope_cpu PUBLIC stridescope_engine stridescope_ptx PRIVATE TBB::tbb)
# The interpreter is useless unoptimised. It views register rows as several types, and must round as PTX says.
target_compile_options(stridescope_cpu PRIVATE -O3 -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math)
# The files that are tuned most need not wait for the arithmetic to compile.
set_source_files_properties(access/access.cpp access/word_access.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
