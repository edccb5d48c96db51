# The header library alone. It needs nothing else from this repository, so it can be configured and
# installed from this folder, or added to another project with add_subdirectory.
cmake_minimum_required(VERSION 3.25)
project(twinptx-reverse LANGUAGES NONE)

add_library(twinptx_reverse INTERFACE)
add_library(twinptx::reverse ALIAS twinptx_reverse)
set_target_properties(twinptx_reverse PROPERTIES EXPORT_NAME reverse)
target_compile_features(twinptx_reverse INTERFACE cuda_std_17)
target_include_directories(twinptx_reverse INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" $<INSTALL_INTERFACE:include>)

install(DIRECTORY include/ DESTINATION include COMPONENT reverse)
install(TARGETS twinptx_reverse EXPORT twinptx-reverse)
install(EXPORT twinptx-reverse NAMESPACE twinptx:: FILE twinptx-reverse-config.cmake
        DESTINATION share/cmake/twinptx-reverse COMPONENT reverse)
