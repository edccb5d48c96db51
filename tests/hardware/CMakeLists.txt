add_library(hardware_probes STATIC expressions.cpp probe.cpp random_kernels.cpp recording.cpp
  sweep.cpp values.cpp)
target_include_directories(hardware_probes PUBLIC ..)
target_link_libraries(hardware_probes PUBLIC twinptx_support PRIVATE twinptx_dep::zstd)

add_executable(hardware_recorder recorder.cpp)
target_link_libraries(hardware_recorder PRIVATE hardware_probes twinptx_dep::cuda ${CMAKE_DL_LIBS})

add_executable(hardware_sweeper fit.cpp sweeper.cpp)
target_link_libraries(hardware_sweeper PRIVATE
  hardware_probes twinptx_emulator twinptx_dep::cuda ${CMAKE_DL_LIBS})

add_library(hardware_emulated STATIC emulated.cpp three_ways.cpp)
target_link_libraries(hardware_emulated PUBLIC hardware_probes twinptx_emulator twinptx_toolchain)
target_compile_definitions(hardware_emulated PUBLIC
  TWINPTX_HARDWARE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

add_executable(hardware_differ differ.cpp)
target_link_libraries(hardware_differ PRIVATE hardware_emulated twinptx_dep::cuda ${CMAKE_DL_LIBS})

add_executable(hardware_test replay_test.cpp sass_test.cpp sweep_test.cpp)
target_link_libraries(hardware_test PRIVATE hardware_emulated GTest::gtest_main)

foreach(target hardware_probes hardware_emulated hardware_differ hardware_recorder hardware_sweeper
               hardware_test)
  twinptx_target_defaults(${target})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endforeach()
# Optimising these takes longer than running them.
target_compile_options(hardware_differ PRIVATE -O0)
target_compile_options(hardware_recorder PRIVATE -O0)
target_compile_options(hardware_test PRIVATE -O0)

add_test(NAME hardware.replay COMMAND hardware_test --gtest_filter=-*Sass*)
add_test(NAME hardware.sass_probes COMMAND hardware_test --gtest_filter=*SassProbes*)
add_test(NAME hardware.sass_kernels COMMAND hardware_test --gtest_filter=*SassKernels*)
add_test(NAME hardware.replay_without_avx2 COMMAND hardware_test --gtest_filter=Recorded/*)
set_tests_properties(hardware.replay_without_avx2 PROPERTIES ENVIRONMENT TWINPTX_NO_AVX2=1)
