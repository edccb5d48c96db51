# Third-party code. Everything is header-only or static, so that the programs run on a machine
# that has only a CUDA toolkit.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(GTest REQUIRED)

# Defines the imported target twinptx_dep::<name> from a header and, optionally, a library. NEEDS
# names the static libraries beside it that it calls, in link order.
function(twinptx_dependency name)
  cmake_parse_arguments(arg "" "HEADER;LIBRARY;PACKAGE" "NEEDS;PREFIXES" ${ARGN})
  find_path(TWINPTX_${name}_INCLUDE "${arg_HEADER}" HINTS ${arg_PREFIXES} PATH_SUFFIXES include)
  set(library "")
  if(arg_LIBRARY)
    find_library(TWINPTX_${name}_LIBRARY NAMES "lib${arg_LIBRARY}.a" "${arg_LIBRARY}"
                 HINTS ${arg_PREFIXES} PATH_SUFFIXES lib)
    set(library "${TWINPTX_${name}_LIBRARY}")
  endif()
  if(NOT TWINPTX_${name}_INCLUDE OR (arg_LIBRARY AND NOT library))
    message(FATAL_ERROR "${arg_HEADER} or its library is missing (${arg_PACKAGE}). Run scripts/setup.")
  endif()
  add_library(twinptx_dep::${name} INTERFACE IMPORTED)
  target_include_directories(twinptx_dep::${name} INTERFACE "${TWINPTX_${name}_INCLUDE}")
  cmake_path(GET library PARENT_PATH folder)
  list(TRANSFORM arg_NEEDS REPLACE ".+" "${folder}/lib\\0.a")
  target_link_libraries(twinptx_dep::${name} INTERFACE ${library} ${arg_NEEDS})
endfunction()

set(TWINPTX_TOOLCHAINS "${PROJECT_SOURCE_DIR}/.toolchains" CACHE PATH
    "Folder of the conda prefixes that scripts/setup made")
file(GLOB toolchain_bins "${TWINPTX_TOOLCHAINS}/*/bin")
find_program(TWINPTX_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin
             PATHS /usr/local/cuda "${TWINPTX_TOOLCHAINS}/cuda-13.0" ${toolchain_bins})
if(NOT TWINPTX_NVCC)
  message(FATAL_ERROR "No CUDA toolkit was found. Run scripts/setup.")
endif()
file(REAL_PATH "${TWINPTX_NVCC}" nvcc)
cmake_path(GET nvcc PARENT_PATH cuda_bin)
cmake_path(GET cuda_bin PARENT_PATH TWINPTX_CUDA_ROOT)
file(GLOB cuda_prefixes "${TWINPTX_CUDA_ROOT}/targets/*")
list(APPEND cuda_prefixes "${TWINPTX_CUDA_ROOT}")

file(GLOB llvm_prefixes /usr/lib/llvm-*)
list(SORT llvm_prefixes COMPARE NATURAL ORDER DESCENDING)

twinptx_dependency(cuda HEADER cuda_occupancy.h PREFIXES ${cuda_prefixes} PACKAGE "the CUDA toolkit")
twinptx_dependency(demangle HEADER llvm/Demangle/Demangle.h LIBRARY LLVMDemangle
                   PREFIXES ${llvm_prefixes} PACKAGE llvm-22-dev)
# The lexer is linked. Of libclang only the C header is used: the library is loaded at run time.
twinptx_dependency(clang HEADER clang/Lex/Lexer.h LIBRARY clangLex
                   NEEDS clangBasic LLVMTargetParser LLVMSupport LLVMDemangle
                   PREFIXES ${llvm_prefixes} PACKAGE libclang-22-dev)
# The lexer's object files refer to the whole preprocessor, which a raw lexer never calls.
target_link_options(twinptx_dep::clang INTERFACE LINKER:--gc-sections)
twinptx_dependency(cli11 HEADER CLI/CLI.hpp PACKAGE libcli11-dev)
twinptx_dependency(toml HEADER toml++/toml.h PACKAGE libtomlplusplus-dev)
twinptx_dependency(myers HEADER llvm/Transforms/Utils/LongestCommonSequence.h
                   PREFIXES ${llvm_prefixes} PACKAGE llvm-22-dev)
# Only that header is used, so there is no libLLVMSupport for its ABI check to refer to.
target_compile_definitions(twinptx_dep::myers INTERFACE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)
twinptx_dependency(xxhash HEADER xxhash.h LIBRARY xxhash PACKAGE libxxhash-dev)
twinptx_dependency(zstd HEADER zstd.h LIBRARY zstd PACKAGE libzstd-dev)
twinptx_dependency(lz4 HEADER lz4.h LIBRARY lz4 PACKAGE liblz4-dev)
