# twinptx_add_tests(NAME <name> SOURCES <file>... [WITH <[name=]compiler>...] [ARCH <arch>...]
#                   [FLAGS <flag>...])
#
# Builds the sources into one test binary per variant, <name>_<variant>, and registers each binary
# and their cross-check with CTest: on a GPU if there is one, and on the emulator if not.
# docs/cases.md has the details.

include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/TwinptxSources.cmake")

if(NOT DEFINED TWINPTX_TEST_ARCH)
  execute_process(COMMAND nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE twinptx_capability ERROR_QUIET)
  set(twinptx_arch sm_90)
  if(twinptx_capability MATCHES "^([0-9]+)\\.([0-9])")
    set(twinptx_arch "sm_${CMAKE_MATCH_1}${CMAKE_MATCH_2}")
  endif()
  set(TWINPTX_TEST_ARCH ${twinptx_arch} CACHE STRING "Default architectures of test binaries")
endif()
set(TWINPTX_TEST_VARIANTS nvcc clang CACHE STRING "Default variants of test binaries")

# Calls `function` when the whole project has been read, so that what is added later counts too.
function(_twinptx_at_the_end function target)
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
                                           CALL ${function} ${target})")
endfunction()

# Without enable_testing(), ctest finds no test and passes.
function(_twinptx_require_testing name)
  if(NOT CMAKE_TESTING_ENABLED AND (BUILD_TESTING OR NOT DEFINED BUILD_TESTING))
    message(WARNING "twinptx: ctest will not see the tests of ${name}: call enable_testing() in the "
                    "top CMakeLists.txt")
  endif()
endfunction()

# Adds the commands that build `binary`. Reads the arguments of twinptx_add_tests, and its `paths`.
function(_twinptx_test_binary binary variant)
  list(TRANSFORM arg_ARCH PREPEND "--arch=" OUTPUT_VARIABLE archs)
  set(cc $<TARGET_FILE:twinptx::twinptx> cc "--with=${variant}" ${archs})
  cmake_path(GET binary FILENAME label)
  set(objects "")
  foreach(path IN LISTS paths)
    # Numbered, since sources in different folders may share a name.
    list(LENGTH objects number)
    set(object "${binary}.dir/${number}.o")
    if(path MATCHES "^\\$<")
      set(source "source ${number}")
      list(APPEND objects "$<$<BOOL:${path}>:${object}>")
    else()
      cmake_path(RELATIVE_PATH path OUTPUT_VARIABLE source)
      list(APPEND objects "${object}")
    endif()
    add_custom_command(OUTPUT "${object}"
      COMMAND ${cc} -o "${object}" --depfile "${object}.d" "${path}" -- ${arg_FLAGS}
      DEPENDS twinptx::twinptx "${path}" DEPFILE "${object}.d"
      COMMENT "Compiling ${source} for ${label}" VERBATIM COMMAND_EXPAND_LISTS)
  endforeach()
  add_custom_command(OUTPUT "${binary}"
    COMMAND ${cc} -o "${binary}" ${objects} -- ${arg_FLAGS}
    DEPENDS twinptx::twinptx $<TARGET_NAME_IF_EXISTS:twinptx_testkit> ${objects}
    COMMENT "Linking ${label}" VERBATIM COMMAND_EXPAND_LISTS)
endfunction()

function(twinptx_add_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME" "SOURCES;WITH;ARCH;FLAGS")
  if(NOT arg_WITH)
    set(arg_WITH ${TWINPTX_TEST_VARIANTS})
  endif()
  if(NOT arg_ARCH)
    set(arg_ARCH ${TWINPTX_TEST_ARCH})
  endif()
  list(LENGTH arg_WITH variant_count)
  if(NOT DEFINED arg_NAME OR NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS OR variant_count LESS 2)
    message(FATAL_ERROR "twinptx_add_tests takes NAME, SOURCES and, optionally, ARCH, FLAGS and "
                        "WITH, which needs two variants or more. It was given: ${ARGV}")
  endif()

  _twinptx_source_paths(paths "${arg_SOURCES}" "${CMAKE_CURRENT_SOURCE_DIR}")
  set(binaries "")
  foreach(variant IN LISTS arg_WITH)
    string(REGEX REPLACE "=.*" "" name "${variant}")
    cmake_path(GET name FILENAME name)
    set(binary "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}_${name}")
    if(binary IN_LIST binaries)
      message(FATAL_ERROR "Two variants of ${arg_NAME} are named ${name}. Write NAME=COMPILER.")
    endif()
    list(APPEND binaries "${binary}")
    _twinptx_test_binary("${binary}" "${variant}")
    # Races are left to the cross-check, which runs the binary again.
    add_test(NAME ${arg_NAME}.${name} COMMAND twinptx::twinptx run --on auto --no-races "${binary}")
  endforeach()
  add_custom_target(${arg_NAME} ALL DEPENDS ${binaries} SOURCES ${paths})
  set_target_properties(${arg_NAME} PROPERTIES
    TWINPTX_SOURCES "${paths}" TWINPTX_WITH "${arg_WITH}" TWINPTX_FLAGS "${arg_FLAGS}")
  add_test(NAME ${arg_NAME}.crosscheck COMMAND twinptx::twinptx crosscheck ${binaries})
  _twinptx_at_the_end(_twinptx_require_testing ${arg_NAME})
endfunction()
