# A project that uses twinptx. README.md says how to run it.
cmake_minimum_required(VERSION 3.25)
project(saxpy LANGUAGES CXX)

if(TWINPTX_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(twinptx GIT_REPOSITORY "${TWINPTX_GIT_URL}" GIT_TAG HEAD)
  FetchContent_MakeAvailable(twinptx)
else()
  find_package(twinptx REQUIRED)
endif()

enable_testing()
twinptx_add_tests(NAME saxpy SOURCES saxpy.cu)  # one binary for each compiler, and their cross-check
twinptx_check(saxpy)                            # the rules, and the goldens in ptx-golden/
