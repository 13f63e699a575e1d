# What find_package(Stridescope) gives: the program as the target Stridescope::stridescope, and this function.
#
#   stridescope_add_test(NAME <name> <CHECK|TEST|SWEEP> <input>...
#                        [OPTIONS <option>...] [ARGS <argument>...] [WORKING_DIRECTORY <folder>])
#
# It adds a CTest test, labelled `stridescope`, that passes if that command of Stridescope is clean. OPTIONS go to
# Stridescope and ARGS to the program. Paths are relative to WORKING_DIRECTORY, by default the current source folder.
# CHECK also takes the name of an executable target that is defined already.
include("${CMAKE_CURRENT_LIST_DIR}/StridescopeTargets.cmake")

function(stridescope_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;WORKING_DIRECTORY" "CHECK;TEST;SWEEP;OPTIONS;ARGS")
  set(commands "")
  foreach(keyword IN ITEMS CHECK TEST SWEEP)
    if(DEFINED arg_${keyword})
      string(TOLOWER ${keyword} command)
      list(APPEND commands ${command})
      set(inputs "${arg_${keyword}}")
    endif()
  endforeach()
  list(LENGTH commands command_count)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "stridescope_add_test does not take `${arg_UNPARSED_ARGUMENTS}`")
  elseif(NOT DEFINED arg_NAME OR NOT command_count EQUAL 1)
    message(FATAL_ERROR "stridescope_add_test needs a NAME, and inputs after one of CHECK, TEST and SWEEP")
  endif()

  if(command STREQUAL "check" AND TARGET "${inputs}")
    get_target_property(kind "${inputs}" TYPE)
    if(NOT kind STREQUAL "EXECUTABLE")
      message(FATAL_ERROR "stridescope_add_test checks executables, and the target `${inputs}` is none")
    endif()
    set(inputs "$<TARGET_FILE:${inputs}>")
  endif()
  if(DEFINED arg_ARGS)
    list(PREPEND arg_ARGS --)
  endif()
  get_filename_component(folder "${arg_WORKING_DIRECTORY}" ABSOLUTE)
  add_test(NAME "${arg_NAME}" WORKING_DIRECTORY "${folder}" COMMAND_EXPAND_LISTS
    COMMAND Stridescope::stridescope ${command} ${inputs} ${arg_OPTIONS} ${arg_ARGS})
  set_tests_properties("${arg_NAME}" PROPERTIES LABELS stridescope)
endfunction()
