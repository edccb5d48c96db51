# Built only with clang and the sanitizers: by tests/fuzz/run, and by scripts/sanitize to keep it
# linking.
add_executable(twinptx_fuzz EXCLUDE_FROM_ALL targets.cpp)
target_link_libraries(twinptx_fuzz PRIVATE twinptx_emulator twinptx_pipeline twinptx_report)
target_link_options(twinptx_fuzz PRIVATE -fsanitize=fuzzer)
twinptx_target_defaults(twinptx_fuzz)
