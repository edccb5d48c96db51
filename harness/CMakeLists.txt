# One line per module, lowest first. docs/architecture.md says what each is for.

twinptx_module(support LINKS twinptx_dep::xxhash)
target_link_libraries(twinptx_support PUBLIC Threads::Threads)
target_include_directories(twinptx_support SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
set_source_files_properties(support/fmt_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

twinptx_module(model USES support LINKS twinptx_dep::demangle)

twinptx_module(ptx USES model)
twinptx_module(binary USES model LINKS twinptx_dep::zstd twinptx_dep::lz4)
twinptx_module(toolchain USES model)
target_compile_definitions(twinptx_toolchain PRIVATE
  TWINPTX_VERSION="${PROJECT_VERSION}" TWINPTX_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  TWINPTX_TOOLCHAINS="${TWINPTX_TOOLCHAINS}" TWINPTX_CUDA_ROOT="${TWINPTX_CUDA_ROOT}")

twinptx_module(sass USES model)
twinptx_module(emulator USES ptx)
