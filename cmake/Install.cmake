# What `cmake --install` and CPack lay out. The program finds the rest from its own place, in
# toolchain/resources.cpp, so the whole may be moved.
#
#   bin/twinptx
#   include/twinptx/      the kernels and the header for cases
#   lib/twinptx/          the stand-in runtime, the testkit, and the headers that the program passes on
#   lib/cmake/twinptx/, share/cmake/twinptx-reverse/

add_executable(twinptx::twinptx ALIAS twinptx)

# The headers of twinptx::reverse, for C++17 where that asks for CUDA 17.
add_library(twinptx_kernels INTERFACE)
add_library(twinptx::kernels ALIAS twinptx_kernels)
set_target_properties(twinptx_kernels PROPERTIES EXPORT_NAME kernels)
target_compile_features(twinptx_kernels INTERFACE cxx_std_17)
get_target_property(headers twinptx_reverse INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(twinptx_kernels INTERFACE ${headers})

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

install(TARGETS twinptx twinptx_kernels EXPORT twinptx RUNTIME DESTINATION bin)
set(case_headers harness/testkit/include/twinptx/case.cuh harness/results/include/twinptx/values.h)
install(FILES ${case_headers} DESTINATION include/twinptx)
# The program keeps copies of its own: with the prefix /usr, -isystem /usr/include would break the
# standard library's #include_next.
install(FILES ${case_headers} DESTINATION lib/twinptx/testkit/twinptx)
install(DIRECTORY kernels/reverse/include/ DESTINATION lib/twinptx/kernels)
install(DIRECTORY harness/toolchain/compat/ DESTINATION lib/twinptx/compat)
install(DIRECTORY "${PROJECT_BINARY_DIR}/lib/twinptx/" DESTINATION lib/twinptx USE_SOURCE_PERMISSIONS)
install(FILES ${TWINPTX_TESTKIT_LIBRARIES} DESTINATION lib/twinptx/testkit)
install(FILES README.md LICENSE DESTINATION share/doc/twinptx)
install(DIRECTORY docs DESTINATION share/doc/twinptx)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(twinptx-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(EXPORT twinptx NAMESPACE twinptx:: FILE twinptx-targets.cmake DESTINATION lib/cmake/twinptx)
install(FILES cmake/twinptx-config.cmake cmake/TwinptxTests.cmake cmake/TwinptxCheck.cmake
              cmake/TwinptxSources.cmake cmake/TwinptxRunCheck.cmake
              "${PROJECT_BINARY_DIR}/twinptx-config-version.cmake" DESTINATION lib/cmake/twinptx)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Compares what nvcc and clang make of the same CUDA code")
set(CPACK_PACKAGE_DESCRIPTION "Builds the same sources with nvcc and clang, diffs their PTX and SASS,
cross-checks their results, and gates CI on goldens. It needs a CUDA toolkit.")
set(CPACK_PACKAGE_CONTACT "twinptx" CACHE STRING "The package's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.36), libstdc++6 (>= 12), g++, binutils")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-22, libclang1-22, git, libgtest-dev, cvise")
include(CPack)
