# twinptx_check(<target> [GOLDEN <folder>] [WITH <[name=]compiler>...] [ARCH <arch>...]
#               [FLAGS <flag>...])
#
# Registers the test <target>.check, which runs `twinptx check` on the target's CUDA sources, and adds
# the build target <target>_update_goldens. docs/install.md has the details.

include_guard(GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/TwinptxTests.cmake")

# The names and paths in a property's value, whatever generator expressions they stand in.
function(_twinptx_words result text)
  string(REGEX REPLACE "\\$<[A-Z_01]*:?|>:?|," ";" words "${text}")
  list(REMOVE_ITEM words "")
  set(${result} "${words}" PARENT_SCOPE)
endfunction()

# What `target` names as its sources and libraries, and the sources and objects that those pass on.
function(_twinptx_parts result target)
  get_property(parts TARGET ${target} PROPERTY SOURCES)
  get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
  list(APPEND parts "${libraries}")
  _twinptx_words(pending "${libraries}")
  set(seen "")
  while(NOT pending STREQUAL "")
    list(POP_FRONT pending library)
    if(NOT TARGET "${library}" OR library IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${library})
    get_property(sources TARGET ${library} PROPERTY INTERFACE_SOURCES)
    get_property(direct TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES_DIRECT)
    get_property(indirect TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
    # An object library that is linked indirectly gives its objects only through this expression.
    string(REGEX MATCHALL "\\$<TARGET_OBJECTS:[^<>]*>" objects "${indirect}")
    list(APPEND parts "${sources}" "${direct}" ${objects})
    _twinptx_words(more "${direct};${indirect}")
    list(APPEND pending ${more})
  endwhile()
  set(${result} "${parts}" PARENT_SCOPE)
endfunction()

# The build must run before the goldens are written if it makes a source or a header.
function(_twinptx_update_after_generating target owner words)
  get_target_property(folder ${owner} SOURCE_DIR)
  get_property(needs_build TARGET ${owner} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
  foreach(word IN LISTS words)
    if(NOT needs_build AND NOT word MATCHES "\\.rule$")
      _twinptx_source_path(path "${word}" "${folder}")
      get_source_file_property(needs_build "${path}" TARGET_DIRECTORY ${owner} GENERATED)
    endif()
  endforeach()
  if(needs_build)
    add_dependencies(${target}_update_goldens ${owner})
  endif()
endfunction()

# Sets TWINPTX_OBJECTS to an expression for the objects of the object libraries that `target` takes
# in, and has those libraries listed in the compile database.
function(_twinptx_list_objects target)
  _twinptx_parts(parts ${target})
  _twinptx_words(words "${parts}")
  _twinptx_update_after_generating(${target} ${target} "${words}")
  # The expressions about linking can be evaluated only by the link step, so they count as true.
  if(parts MATCHES "\\$<LINK_")
    set(parts "${words}")
  endif()
  string(REPLACE "$<TARGET_OBJECTS:" "$<1:" names "${parts}")
  set(names "$<1:${names}>")

  set(objects "")
  foreach(library IN LISTS words)
    if(NOT TARGET "${library}")
      continue()
    endif()
    get_target_property(type ${library} TYPE)
    get_target_property(is_imported ${library} IMPORTED)
    string(FIND "${parts}" "$<TARGET_OBJECTS:${library}>" objects_at)
    if(is_imported OR NOT (type STREQUAL "OBJECT_LIBRARY" OR objects_at GREATER -1))
      continue()
    endif()
    get_target_property(name ${library} NAME)
    set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS ON)
    list(APPEND objects "$<$<IN_LIST:${library},${names}>:$<TARGET_OBJECTS:${name}>>")
    _twinptx_parts(own_parts ${name})
    _twinptx_words(own_words "${own_parts}")
    _twinptx_update_after_generating(${target} ${name} "${own_words}")
  endforeach()
  set_target_properties(${target} PROPERTIES TWINPTX_OBJECTS "${objects}")
endfunction()

# Sets TWINPTX_CUDA_SOURCES and TWINPTX_CONFIG_OPTION for a custom target. twinptx_add_tests builds all
# of its sources as CUDA.
function(_twinptx_list_cuda_sources target)
  get_property(paths TARGET ${target} PROPERTY TWINPTX_SOURCES)
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  list(REMOVE_ITEM sources ${paths})
  _twinptx_source_paths(listed "${sources}" "${folder}")
  foreach(path IN LISTS listed)
    get_source_file_property(language "${path}" TARGET_DIRECTORY ${target} LANGUAGE)
    if(path MATCHES "^\\$<")
      list(APPEND paths "$<FILTER:${path},INCLUDE,[.]cu$>")
    elseif(path MATCHES "\\.cu$" OR language STREQUAL "CUDA")
      list(APPEND paths "${path}")
    endif()
  endforeach()
  if(NOT paths)
    message(FATAL_ERROR "twinptx_check: ${target} has no CUDA source")
  endif()
  set_target_properties(${target} PROPERTIES TWINPTX_CUDA_SOURCES "${paths}")
  list(GET paths 0 first_source)
  if(NOT first_source MATCHES "^\\$<")
    _twinptx_config_option(config "${first_source}" "${folder}")
    set_target_properties(${target} PROPERTIES TWINPTX_CONFIG_OPTION "${config}")
  endif()
  _twinptx_words(words "${paths}")
  _twinptx_update_after_generating(${target} ${target} "${words}")
endfunction()

# Sets `check` and `update` to the commands for a custom target. Reads the arguments of twinptx_check.
function(_twinptx_check_listed_sources target options)
  # The settings of twinptx_add_tests hold unless others are given.
  if(NOT arg_FLAGS)
    get_property(arg_FLAGS TARGET ${target} PROPERTY TWINPTX_FLAGS)
  endif()
  set(sources "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},TWINPTX_CUDA_SOURCES>>")
  set(sources "$<JOIN:${sources},$<SEMICOLON>>")
  # With no source at all, twinptx would check those of twinptx.toml instead.
  set(inputs "$<IF:$<BOOL:${sources}>,${sources},${target}-has-no-CUDA-source>")
  set(config "$<TARGET_PROPERTY:${target},TWINPTX_CONFIG_OPTION>")
  string(APPEND inputs "$<$<BOOL:${config}>:$<SEMICOLON>${config}>")

  # A compile database says that a file of another suffix is CUDA, and lets it hold no kernel.
  get_property(others TARGET ${target} PROPERTY TWINPTX_SOURCES)
  list(FILTER others EXCLUDE REGEX "\\.cu>?$")
  if(others)
    set(database "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.twinptx/$<CONFIG>/sources.json")
    set(head [[{"directory": "/", "command": "nvcc -x cu", "file": "]])
    file(GENERATE OUTPUT "${database}" CONTENT "[${head}$<JOIN:${sources},$<1:\"}, ${head}>>\"}]\n")
    list(APPEND inputs "${database}")
  endif()
  set(command twinptx::twinptx check ${inputs} ${options})
  set(check ${command} -- ${arg_FLAGS} PARENT_SCOPE)
  set(update ${command} --update -- ${arg_FLAGS} PARENT_SCOPE)
endfunction()

# The same for a target that CMake compiles. The compile database has the very sources, flags and
# architectures that it is built with.
function(_twinptx_check_compiled_sources target options)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS ON)
  get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(settings "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.twinptx/$<CONFIG>/settings.cmake")
  file(GENERATE OUTPUT "${settings}" CONTENT "\
set(target ${target})
set(source_folder [==[$<TARGET_PROPERTY:${target},SOURCE_DIR>]==])
set(build_folder [==[${CMAKE_BINARY_DIR}]==])
set(objects [==[$<TARGET_OBJECTS:${target}>;$<TARGET_PROPERTY:${target},SOURCES>;\
$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},TWINPTX_OBJECTS>>]==])
set(configuration [==[$<$<BOOL:${is_multi_config}>:$<CONFIG>>]==])
set(options [==[${options}]==])
set(flags [==[${arg_FLAGS}]==])
")
  set(command "${CMAKE_COMMAND}" "-Dprogram=$<TARGET_FILE:twinptx::twinptx>" "-Dsettings=${settings}")
  set(script -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/TwinptxRunCheck.cmake")
  set(check ${command} ${script} PARENT_SCOPE)
  set(update ${command} -Dupdate=--update ${script} PARENT_SCOPE)
endfunction()

function(twinptx_check target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "GOLDEN" "WITH;ARCH;FLAGS")
  if(NOT TARGET ${target} OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "twinptx_check takes a target and, optionally, GOLDEN, WITH, ARCH and FLAGS. "
                        "It was given: ${ARGV}")
  endif()
  # An alias stands for its target.
  get_target_property(target ${target} NAME)

  if(NOT arg_WITH)
    get_property(arg_WITH TARGET ${target} PROPERTY TWINPTX_WITH)
  endif()
  if(arg_GOLDEN)
    cmake_path(ABSOLUTE_PATH arg_GOLDEN NORMALIZE)
    list(PREPEND arg_GOLDEN --golden)
  endif()
  list(TRANSFORM arg_WITH PREPEND "--with=")
  list(TRANSFORM arg_ARCH PREPEND "--arch=")
  set(options ${arg_GOLDEN} ${arg_WITH} ${arg_ARCH})

  get_target_property(type ${target} TYPE)
  get_target_property(is_imported ${target} IMPORTED)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(type STREQUAL "UTILITY")
    _twinptx_check_listed_sources(${target} "${options}")
    _twinptx_at_the_end(_twinptx_list_cuda_sources ${target})
  elseif("CUDA" IN_LIST languages AND NOT type STREQUAL "INTERFACE_LIBRARY" AND NOT is_imported)
    _twinptx_check_compiled_sources(${target} "${options}")
    _twinptx_at_the_end(_twinptx_list_objects ${target})
  else()
    message(FATAL_ERROR "twinptx_check: ${target} is neither built with CMake's CUDA language nor "
                        "made by twinptx_add_tests")
  endif()
  _twinptx_at_the_end(_twinptx_require_testing ${target})

  add_test(NAME ${target}.check COMMAND ${check}
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" COMMAND_EXPAND_LISTS)
  # The gate's hint names the target, in a form that can be pasted into a shell.
  string(REPLACE "'" "'\\''" folder "${CMAKE_BINARY_DIR}")
  get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(config "$<$<BOOL:${is_multi_config}>: --config $<CONFIG>>")
  set_tests_properties(${target}.check PROPERTIES ENVIRONMENT
    "TWINPTX_UPDATE_COMMAND=cmake --build '${folder}' --target ${target}_update_goldens${config}")
  add_custom_target(${target}_update_goldens COMMAND ${update}
                    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" VERBATIM COMMAND_EXPAND_LISTS USES_TERMINAL)
endfunction()
