# How this project's own targets are built.

# A target is one unity file, so that its headers are parsed and its templates instantiated once, by
# the compiler and by clang-tidy. Names in anonymous namespaces must therefore be unique within it.
function(twinptx_target_defaults target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE
    # A project that fetches twinptx may have no build type, and should not get a slow emulator.
    $<$<CONFIG:>:-O2>
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers
    # GCC 12 raises these two inside libstdc++ on correct code (bugs 105329 and 80635).
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
    # GCC spends a twentieth of its time collecting garbage, unless it may keep 1 GB.
    $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>
    $<$<BOOL:${TWINPTX_WERROR}>:-Werror>)
endfunction()

# twinptx_module(<name> [USES <module>...] [LINKS <target>...])
# The static library twinptx_<name>, from every source in harness/<name>.
function(twinptx_module name)
  cmake_parse_arguments(arg "" "" "USES;LINKS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/harness/${name}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM arg_USES PREPEND twinptx_)
  add_library(twinptx_${name} STATIC ${sources})
  target_include_directories(twinptx_${name} PUBLIC "${PROJECT_SOURCE_DIR}/harness")
  target_link_libraries(twinptx_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LINKS})
  twinptx_target_defaults(twinptx_${name})
endfunction()

# Writes text files as one C++ string literal, for #include. `output` is in the current build folder.
function(twinptx_embed inputs output)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
  set(text "")
  foreach(input IN LISTS inputs)
    file(READ "${input}" part)
    string(APPEND text "${part}")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endfunction()
