# One line per module, lowest first. docs/architecture.md says what each is for.

twinptx_module(support LINKS twinptx_dep::xxhash)
target_link_libraries(twinptx_support PUBLIC Threads::Threads)
target_include_directories(twinptx_support SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
set_source_files_properties(support/fmt_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

twinptx_module(model USES support LINKS twinptx_dep::demangle)

twinptx_module(ptx USES model)
twinptx_module(binary USES model LINKS twinptx_dep::zstd twinptx_dep::lz4)
twinptx_module(toolchain USES model)
target_compile_definitions(twinptx_toolchain PRIVATE
  TWINPTX_VERSION="${PROJECT_VERSION}" TWINPTX_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  TWINPTX_TOOLCHAINS="${TWINPTX_TOOLCHAINS}" TWINPTX_CUDA_ROOT="${TWINPTX_CUDA_ROOT}"
  TWINPTX_LIBRARY_DIR="${PROJECT_BINARY_DIR}/lib/twinptx")

twinptx_module(source USES ptx toolchain LINKS twinptx_dep::clang ${CMAKE_DL_LIBS})
# The one source that includes clang's C++ headers.
set_source_files_properties(source/lexer.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

twinptx_module(sass USES model)
twinptx_module(emulator USES binary ptx sass LINKS twinptx_dep::lz4)
# Calls within the emulator may be inlined, and no vector in them crosses a library's boundary.
target_compile_options(twinptx_emulator PRIVATE -fno-semantic-interposition PUBLIC -Wno-psabi)
# One unity file per layer, so that a change to the checks does not rebuild the instruction set.
set_target_properties(twinptx_emulator PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(sources twinptx_emulator SOURCES)
foreach(source IN LISTS sources)
  file(RELATIVE_PATH relative "${CMAKE_CURRENT_SOURCE_DIR}/emulator" "${source}")
  set(layer checks)
  if(relative MATCHES "^(semantics|ptx/operations)/")
    set(layer semantics)
  elseif(relative MATCHES "^assembler/")
    set(layer sass)
  elseif(relative MATCHES "^(core|ptx|sass)/")
    set(layer ${CMAKE_MATCH_1})
  endif()
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${layer})
endforeach()

twinptx_module(results USES model LINKS nlohmann_json::nlohmann_json twinptx_dep::cuda)
# <twinptx/values.h> is a part of the result format that users' sources include as well.
target_include_directories(twinptx_results PUBLIC results/include)
# It needs `model`, which test binaries do not link.
set_source_files_properties(results/journal.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

twinptx_module(testkit USES results)
target_include_directories(twinptx_testkit PUBLIC testkit/include)
target_link_libraries(twinptx_testkit PUBLIC GTest::gtest twinptx_dep::cuda)
set_source_files_properties(testkit/launch_hook.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set(libraries twinptx_testkit twinptx_results twinptx_support GTest::gtest_main GTest::gtest)
list(TRANSFORM libraries REPLACE ".+" "\"$<TARGET_FILE:\\0>\"")
string(REPLACE "\"" "" files "${libraries}")
set(TWINPTX_TESTKIT_LIBRARIES ${files} "${TWINPTX_xxhash_LIBRARY}" PARENT_SCOPE)
list(JOIN libraries "," libraries)
target_compile_definitions(twinptx_toolchain PRIVATE
  "TWINPTX_TESTKIT_LIBRARIES=${libraries},\"${TWINPTX_xxhash_LIBRARY}\"")

twinptx_module(launches USES emulator results toolchain LINKS nlohmann_json::nlohmann_json twinptx_dep::cuda ${CMAKE_DL_LIBS})
# twinptx itself takes only this file, and so none of the emulator.
set_source_files_properties(launches/orders.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Og)
add_executable(twinptx_launcher launches/main.cpp)
target_link_libraries(twinptx_launcher PRIVATE twinptx_launches)
twinptx_target_defaults(twinptx_launcher)
set_target_properties(twinptx_launcher PROPERTIES OUTPUT_NAME launcher
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/twinptx")

twinptx_module(bench USES results)
twinptx_module(crosscheck USES results binary ptx toolchain LINKS twinptx_dep::cuda ${CMAKE_DL_LIBS})

twinptx_module(analysis USES ptx binary source LINKS twinptx_dep::cuda)
twinptx_module(cost USES sass)
twinptx_module(rewrites USES source)
twinptx_module(diff USES model LINKS twinptx_dep::myers)
twinptx_module(report USES model LINKS nlohmann_json::nlohmann_json)
set_source_files_properties(report/common/embedded.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(twinptx_report PRIVATE TWINPTX_VERSION="${PROJECT_VERSION}")
target_include_directories(twinptx_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
file(GLOB page_scripts CONFIGURE_DEPENDS report/html/*.js)
twinptx_embed("${page_scripts}" generated/page_script.inc)
twinptx_embed("${CMAKE_CURRENT_SOURCE_DIR}/report/html/page.css" generated/page_style.inc)
twinptx_embed("${PROJECT_SOURCE_DIR}/docs/rules.md" generated/rules_page.inc)

twinptx_module(policy USES source)
twinptx_module(workspace USES binary crosscheck ptx source toolchain
               LINKS nlohmann_json::nlohmann_json twinptx_dep::toml)
twinptx_module(pipeline USES analysis bench cost diff launches policy sass workspace)
twinptx_module(experiments USES pipeline rewrites)
twinptx_module(commands USES experiments report)

twinptx_module(cli USES commands LINKS twinptx_dep::cli11)
# Nothing here is hot, and optimising CLI11 would add half a minute to every cold build.
target_compile_options(twinptx_cli PRIVATE -O0)
target_compile_definitions(twinptx_cli PRIVATE TWINPTX_VERSION="${PROJECT_VERSION}")

add_executable(twinptx cli/main.cpp)
target_link_libraries(twinptx PRIVATE twinptx_cli)
# The linker keeps the first copy of an inline function, which must not be cli's unoptimised one.
foreach(module IN ITEMS ptx binary analysis diff report pipeline policy workspace)
  target_sources(twinptx PRIVATE $<TARGET_OBJECTS:twinptx_${module}>)
endforeach()
twinptx_target_defaults(twinptx)
# `twinptx cc` links test binaries against it.
add_dependencies(twinptx twinptx_testkit)

add_subdirectory(runtime)
add_dependencies(twinptx twinptx_libraries twinptx_launcher)

# These mostly wait for tools and move strings about, and -O2 would only slow a cold build.
foreach(module IN ITEMS model toolchain source crosscheck report policy workspace pipeline)
  target_compile_options(twinptx_${module} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
endforeach()
# These do little more than call the others.
foreach(module IN ITEMS bench rewrites experiments commands)
  target_compile_options(twinptx_${module} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-Og>)
endforeach()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_precompile_headers(twinptx_support PRIVATE support/precompiled.h)
  foreach(library IN ITEMS model ptx binary toolchain source sass emulator results testkit bench launches
                           crosscheck analysis cost rewrites diff report policy workspace pipeline experiments
                           commands runtime runtime_common cudart)
    target_precompile_headers(twinptx_${library} REUSE_FROM twinptx_support)
  endforeach()
endif()
