# A sanitizer has nothing to find in Python. tests/run makes the environment.
if(NOT STRIDESCOPE_SANITIZER)
  foreach(engine cpu cuda)
    add_test(NAME Python.ChecksKernelsFromAWheel/${engine}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${PROJECT_BINARY_DIR}/python-tools ${engine})
    set_tests_properties(Python.ChecksKernelsFromAWheel/${engine} PROPERTIES
      SKIP_RETURN_CODE 77 ENVIRONMENT STRIDESCOPE=$<TARGET_FILE:stridescope>)
  endforeach()
endif()
