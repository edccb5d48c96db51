# What find_package(twinptx) gives: twinptx::twinptx, twinptx::reverse, twinptx::kernels,
# twinptx_add_tests and twinptx_check.
if(CMAKE_VERSION VERSION_LESS 3.25)
  set(twinptx_FOUND FALSE)
  set(twinptx_NOT_FOUND_MESSAGE "twinptx needs CMake 3.25 or newer")
  return()
endif()
cmake_policy(VERSION 3.25)

include("${CMAKE_CURRENT_LIST_DIR}/twinptx-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/../../../share/cmake/twinptx-reverse/twinptx-reverse-config.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/TwinptxTests.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/TwinptxCheck.cmake")
