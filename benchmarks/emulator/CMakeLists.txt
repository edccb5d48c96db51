# cmake --build build --target bench-emulator
add_executable(emulator_benchmark main.cpp workloads.cpp)
target_link_libraries(emulator_benchmark PRIVATE twinptx_emulator twinptx_toolchain)
# The baseline is a scalar loop.
target_compile_options(emulator_benchmark PRIVATE -fno-tree-vectorize)
twinptx_target_defaults(emulator_benchmark)

add_custom_command(OUTPUT kernels.ptx DEPENDS kernels.cu
  COMMAND "${TWINPTX_NVCC}" -arch=sm_90 -ptx "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu" -o kernels.ptx)
add_custom_target(bench-emulator COMMAND emulator_benchmark kernels.ptx
                  DEPENDS kernels.ptx USES_TERMINAL)
