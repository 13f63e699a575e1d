# A sanitizer has nothing to find in a browser, and tests/e2e makes pages too.
if(NOT STRIDESCOPE_SANITIZER)
  add_test(NAME Pages.WorkInABrowser WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/pages_test.py)
  set_tests_properties(Pages.WorkInABrowser PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT STRIDESCOPE=$<TARGET_FILE:stridescope>)
endif()
