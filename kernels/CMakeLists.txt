add_subdirectory(reverse)

if(TWINPTX_TESTS AND CMAKE_TESTING_ENABLED)
  twinptx_add_tests(NAME kernels SOURCES
    hazards/staged_reverse.cu
    reverse/reverse.cu
    strided_copy/faulty.cu
    strided_copy/fixed.cu
    strided_copy/int128.cu)
endif()
