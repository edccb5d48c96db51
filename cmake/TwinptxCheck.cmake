# twinptx_check(<target> [GOLDEN <folder>] [WITH <[name=]compiler>...] [ARCH <arch>...]
#               [FLAGS <flag>...])
#
# Registers the test <target>.check, which runs `twinptx check` on the target's CUDA sources, and adds
# the build target <target>_update_goldens. docs/install.md has the details.

include_guard(GLOBAL)

# Runs when the whole project has been read, so that a later target_sources counts too.
function(_twinptx_list_cuda_sources target)
  _twinptx_require_testing(${target})
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  set(paths "")
  foreach(source IN LISTS sources)
    if(source MATCHES "\\.cu>")
      message(WARNING "twinptx_check: a source of ${target} is in a generator expression, and is "
                      "not checked: ${source}")
      continue()
    endif()
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}" NORMALIZE)
    get_source_file_property(language "${source}" TARGET_DIRECTORY ${target} LANGUAGE)
    if(source MATCHES "\\.cu$" OR language STREQUAL "CUDA")
      list(APPEND paths "${source}")
    endif()
  endforeach()
  if(NOT paths)
    message(FATAL_ERROR "twinptx_check: ${target} has no CUDA source")
  endif()
  set_target_properties(${target} PROPERTIES TWINPTX_CUDA_SOURCES "${paths}")
endfunction()

function(twinptx_check target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "GOLDEN" "WITH;ARCH;FLAGS")
  if(NOT TARGET ${target} OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "twinptx_check takes a target and, optionally, GOLDEN, WITH, ARCH and FLAGS. "
                        "It was given: ${ARGV}")
  endif()
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
                                           CALL _twinptx_list_cuda_sources ${target})")
  set(inputs "$<TARGET_PROPERTY:${target},TWINPTX_CUDA_SOURCES>")
  get_target_property(type ${target} TYPE)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(type STREQUAL "UTILITY")
    # From twinptx_add_tests, whose settings hold unless others are given.
    foreach(setting WITH FLAGS)
      if(NOT arg_${setting})
        get_property(arg_${setting} TARGET ${target} PROPERTY TWINPTX_${setting})
      endif()
    endforeach()
  elseif("CUDA" IN_LIST languages AND NOT type STREQUAL "INTERFACE_LIBRARY")
    # The compile database has the very flags and architectures that the target is built with.
    set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS ON)
    list(APPEND inputs "${CMAKE_BINARY_DIR}/compile_commands.json")
  else()
    message(FATAL_ERROR "twinptx_check: ${target} is neither built with CMake's CUDA language nor "
                        "made by twinptx_add_tests")
  endif()

  if(arg_GOLDEN)
    cmake_path(ABSOLUTE_PATH arg_GOLDEN NORMALIZE)
    list(PREPEND arg_GOLDEN --golden)
  endif()
  list(TRANSFORM arg_WITH PREPEND "--with=")
  list(TRANSFORM arg_ARCH PREPEND "--arch=")
  set(check twinptx::twinptx check ${inputs} ${arg_GOLDEN} ${arg_WITH} ${arg_ARCH})
  add_test(NAME ${target}.check COMMAND ${check} -- ${arg_FLAGS}
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" COMMAND_EXPAND_LISTS)
  # The gate's hint names the target, in a form that can be pasted into a shell.
  string(REPLACE "'" "'\\''" folder "${CMAKE_BINARY_DIR}")
  set_tests_properties(${target}.check PROPERTIES ENVIRONMENT
    "TWINPTX_UPDATE_COMMAND=cmake --build '${folder}' --target ${target}_update_goldens")
  add_custom_target(${target}_update_goldens COMMAND ${check} --update -- ${arg_FLAGS}
                    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" VERBATIM COMMAND_EXPAND_LISTS USES_TERMINAL)
endfunction()
