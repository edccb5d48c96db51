cmake_minimum_required(VERSION 3.25)
# CXX only: CUDA sources go through `twinptx cc`, so that one tree can use several CUDA compilers.
project(twinptx VERSION 0.1.0 LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  # Assertions stay on: a wrong verdict costs more than the check.
  set(CMAKE_CXX_FLAGS_RELEASE "-O2" CACHE STRING "Flags of the Release build type" FORCE)
endif()

option(TWINPTX_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TWINPTX_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)
include(cmake/TwinptxTests.cmake)
include(cmake/TwinptxCheck.cmake)

add_subdirectory(harness)

# The scripts set this variable while the tests' libraries are not installed. Unlike the option, it
# does not stay in the cache to hide the tests afterwards.
if(TWINPTX_TESTS AND NOT DEFINED ENV{TWINPTX_WITHOUT_TESTS})
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks/emulator)
endif()

add_subdirectory(kernels)
include(cmake/Install.cmake)
