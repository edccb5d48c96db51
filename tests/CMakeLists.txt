# One executable per folder of unit/, which is named after the module that it tests.
file(GLOB unit_folders CONFIGURE_DEPENDS LIST_DIRECTORIES true unit/*)
add_custom_target(unit_tests)
foreach(folder IN LISTS unit_folders)
  cmake_path(GET folder FILENAME module)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  add_executable(${module}_test ${sources})
  target_link_libraries(${module}_test PRIVATE
    twinptx_${module} nlohmann_json::nlohmann_json GTest::gmock_main)
  target_include_directories(${module}_test PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  # Optimising test code takes longer than running it.
  target_compile_options(${module}_test PRIVATE -O0)
  set_target_properties(${module}_test PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  twinptx_target_defaults(${module}_test)
  add_dependencies(unit_tests ${module}_test)
  add_test(NAME unit.${module} COMMAND ${module}_test)
endforeach()

add_subdirectory(fixtures/host_device)
add_subdirectory(fuzz)
add_subdirectory(scripts)

target_link_libraries(binary_test PRIVATE twinptx_dep::zstd twinptx_dep::lz4)
find_library(TWINPTX_RAPIDCHECK rapidcheck REQUIRED)
foreach(module IN ITEMS golden ptx)
  target_link_libraries(${module}_test PRIVATE "${TWINPTX_RAPIDCHECK}")
  set_tests_properties(unit.${module} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endforeach()
add_subdirectory(hardware)
add_subdirectory(cli)
target_link_libraries(diff_test PRIVATE twinptx_ptx)
add_test(NAME package.example COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/package/example_test.sh" "${PROJECT_BINARY_DIR}")
target_compile_definitions(report_test PRIVATE TWINPTX_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
