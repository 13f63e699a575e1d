stridescope_tests(cpu_tests stridescope_cpu stridescope_cuda)

# The run above reaches only this processor's best vector level.
foreach(level portable avx2)
  add_test(NAME Arithmetic.${level} COMMAND cpu_tests --gtest_filter=Arithmetic.*)
  set_tests_properties(Arithmetic.${level} PROPERTIES ENVIRONMENT STRIDESCOPE_VECTORS=${level})
endforeach()
