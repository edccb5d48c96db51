# Built only with clang and the sanitizers: by tests/fuzz/run, and by scripts/sanitize to keep it
# linking. Of `workspace` and `policy` it takes only the parsers, which saves building all below them.
set(workspace "${PROJECT_SOURCE_DIR}/harness/workspace")
add_executable(twinptx_fuzz EXCLUDE_FROM_ALL targets.cpp
  "${workspace}/compile_database.cpp" "${workspace}/database_command.cpp"
  "${PROJECT_SOURCE_DIR}/harness/policy/goldens/format.cpp")
target_link_libraries(twinptx_fuzz PRIVATE twinptx_binary twinptx_ptx twinptx_results
  twinptx_sass twinptx_source twinptx_toolchain nlohmann_json::nlohmann_json)
target_link_options(twinptx_fuzz PRIVATE -fsanitize=fuzzer)
twinptx_target_defaults(twinptx_fuzz)
