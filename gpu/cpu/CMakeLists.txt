stridescope_library(stridescope_cpu PUBLIC stridescope_engine stridescope_ptx PRIVATE TBB::tbb)
# The interpreter is useless unoptimised. It views register rows as several types, and must round as PTX says.
target_compile_options(stridescope_cpu PRIVATE -O3 -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math)
# Each vector variant inlines all that it can see, so these must not see each other.
set_source_files_properties(access/access.cpp access/global_words.cpp access/moves.cpp
  access/shared_patterns.cpp access/ticked_buffers.cpp access/word_runs.cpp run_block.cpp run_warp.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
