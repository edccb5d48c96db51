# Lists of names for the stand-in libraries, taken from the toolkit that the build found.

# Sets `out` to the functions that a shared library exports, or to none if it is missing.
function(twinptx_exported_names out library)
  # find_library does not search if its variable is set, be it by a parent directory.
  unset(path)
  find_library(path NAMES ${library} HINTS ${cuda_prefixes} PATH_SUFFIXES lib lib64 lib/stubs
               lib64/stubs NO_DEFAULT_PATH NO_CACHE)
  set(names "")
  if(path)
    execute_process(COMMAND "${CMAKE_NM}" -D --defined-only "${path}" OUTPUT_VARIABLE symbols)
    string(REGEX MATCHALL " T _*cu[A-Za-z0-9_]+" names "${symbols}")
    list(TRANSFORM names REPLACE " T " "")
  endif()
  set(${out} ${names} PARENT_SCOPE)
endfunction()

# Writes a macro call for each name. The twins for per-thread streams come after their originals.
function(twinptx_write_exports file)
  cmake_parse_arguments(arg "PER_THREAD" "" "" ${ARGN})
  set(names ${arg_UNPARSED_ARGUMENTS})
  list(REMOVE_DUPLICATES names)
  set(twins "")
  if(arg_PER_THREAD)
    set(twins ${names})
    list(FILTER twins INCLUDE REGEX "_pt(sz|ds)$")
    list(TRANSFORM twins REPLACE "(.+)(_pt..)$" "TWINPTX_EXPORT_PER_THREAD(\\1, \\2)")
    list(TRANSFORM names REPLACE "_pt(sz|ds)$" "")
    list(REMOVE_DUPLICATES names)
  endif()
  list(TRANSFORM names REPLACE ".+" "TWINPTX_EXPORT(\\0)")
  string(JOIN "\n" text ${names} ${twins} "")
  file(CONFIGURE OUTPUT "${file}" CONTENT "${text}")
endfunction()

twinptx_exported_names(names libcudart.so)
# Only CUDA 12 has these.
list(APPEND names
  cudaGetDeviceProperties_v2 cudaGraphAddDependencies_v2 cudaGraphAddNode_v2 cudaGraphGetEdges_v2
  cudaGraphNodeGetDependencies_v2 cudaGraphNodeGetDependentNodes_v2 cudaGraphRemoveDependencies_v2
  cudaLaunchCooperativeKernelMultiDevice cudaMemPrefetchAsync_v2_ptsz cudaSetDoubleForDevice
  cudaSetDoubleForHost cudaSignalExternalSemaphoresAsync_v2_ptsz cudaStreamGetCaptureInfo_v2_ptsz
  cudaStreamGetCaptureInfo_v3_ptsz cudaStreamUpdateCaptureDependencies_v2_ptsz
  cudaThreadGetCacheConfig cudaThreadGetLimit cudaThreadSetCacheConfig cudaThreadSetLimit
  cudaWaitExternalSemaphoresAsync_v2_ptsz)
twinptx_write_exports(generated/runtime_exports.inc PER_THREAD ${names})

twinptx_exported_names(names libcuda.so)
twinptx_write_exports(generated/driver_exports.inc ${names}
  cuInit cuDriverGetVersion cuGetExportTable cuGetProcAddress cuGetProcAddress_v2)

file(STRINGS "${TWINPTX_cuda_INCLUDE}/driver_types.h" names REGEX "^ +cuda(Success|Error[A-Za-z]+) += ")
list(TRANSFORM names REPLACE "^ +([A-Za-z]+).*" "\\1")
list(FILTER names INCLUDE REGEX "^cuda[A-Za-z]+$")
twinptx_write_exports(generated/error_names.inc ${names})
