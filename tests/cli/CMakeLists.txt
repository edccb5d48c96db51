# The program as a user runs it, with real compilers. What a text file cannot say is in C++.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(command_line_test ${sources})
target_link_libraries(command_line_test PRIVATE
  twinptx_results nlohmann_json::nlohmann_json GTest::gmock_main)
target_include_directories(command_line_test PRIVATE ..)
target_compile_options(command_line_test PRIVATE -O0)
target_compile_definitions(command_line_test PRIVATE
  TWINPTX_PROGRAM="$<TARGET_FILE:twinptx>" TWINPTX_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  TWINPTX_NVCC="${TWINPTX_NVCC}" TWINPTX_TEST_CACHE="${PROJECT_BINARY_DIR}/cache")
twinptx_target_defaults(command_line_test)
set_target_properties(command_line_test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(command_line_test PRIVATE HOST_DEVICE="$<TARGET_FILE:host_device>")
add_dependencies(command_line_test twinptx host_device)

include(GoogleTest)
gtest_discover_tests(command_line_test TEST_PREFIX cli. DISCOVERY_MODE PRE_TEST)

# Each text file is a test, but for those in programs/, which hold what a GPU printed.
file(GLOB_RECURSE text_tests CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.txt)
list(FILTER text_tests EXCLUDE REGEX "^programs/|^CMakeLists")
foreach(file IN LISTS text_tests)
  cmake_path(REMOVE_EXTENSION file OUTPUT_VARIABLE name)
  string(REPLACE / . name "cli/${name}")
  add_test(NAME ${name} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/runner" --program $<TARGET_FILE:twinptx> tests/cli/${file})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "TWINPTX_CACHE=${PROJECT_BINARY_DIR}/cache;NVCC=${TWINPTX_NVCC}")
endforeach()
# Each takes over 15 s, and its command has quicker tests too. CI runs them last.
set_tests_properties(
  cli.check.machine_code_alone cli.check.synchronisation_in_disguise
  cli.compare.comment_in_doubt_asks_libclang
  cli.crosscheck.builds_that_are_not_what_they_seem cli.crosscheck.differences_in_hiding
  cli.crosscheck.types_and_written_bytes cli.crosscheck.types_in_doubt
  cli.crosscheck.work_that_waits_for_the_host
  cli.fix.bounds_and_banks cli.fix.loops_and_indices cli.fix.parameters_and_tables cli.fix.unsafe
  cli.fix.vectors cli.launches.inputs cli.profile.counts_are_those_of_a_gpu
  cli.reduce.mismatch cli.reduce.ptxas cli.run.early_access_in_a_library
  PROPERTIES LABELS slow)
add_test(NAME cli.runner COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/runner_test.sh")
