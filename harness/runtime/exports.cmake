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

# A type such as PFN_cuMemAlloc_v3020 names a form of a call, and the version of CUDA that brought
# it. The second form is exported as cuMemAlloc_v2, and so on. Not every toolkit has the library.
twinptx_exported_names(names libcuda.so)
file(READ "${TWINPTX_cuda_INCLUDE}/cudaTypedefs.h" typedefs)
string(REGEX MATCHALL "PFN_cu[A-Za-z0-9]+_v[0-9]+(_pt..)?\\)" forms "${typedefs}")
list(TRANSFORM forms REPLACE "^PFN_(.+)\\)$" "\\1")
list(REMOVE_DUPLICATES forms)
list(SORT forms COMPARE NATURAL)
foreach(form IN LISTS forms)
  if(form MATCHES "^(.+)_v[0-9]+(_pt..)$")
    set(twin_of_${CMAKE_MATCH_1} ${CMAKE_MATCH_2})
  endif()
endforeach()
set(rows "")
foreach(form IN LISTS forms)
  if(form MATCHES "^(.+)_v([0-9]+)$")
    set(call ${CMAKE_MATCH_1})
    set(version ${CMAKE_MATCH_2})
    math(EXPR forms_of_${call} "0${forms_of_${call}} + 1")
    string(REGEX REPLACE "_v1$" "" symbol ${call}_v${forms_of_${call}})
    list(APPEND names ${symbol} ${symbol}${twin_of_${call}})
    string(APPEND rows "{\"${call}\", ${version}, \"${symbol}\", \"${twin_of_${call}}\"},\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT generated/driver_forms.inc CONTENT "${rows}")
twinptx_write_exports(generated/driver_exports.inc PER_THREAD ${names} cuGetExportTable)

file(STRINGS "${TWINPTX_cuda_INCLUDE}/cuda.h" names REGEX "^ +CUDA_(SUCCESS|ERROR_[A-Z_0-9]+) += ")
list(TRANSFORM names REPLACE "^ +([A-Z_0-9]+).*" "\\1")
list(FILTER names INCLUDE REGEX "^CUDA_[A-Z_0-9]+$")
twinptx_write_exports(generated/result_names.inc ${names})

file(STRINGS "${TWINPTX_cuda_INCLUDE}/driver_types.h" names REGEX "^ +cuda(Success|Error[A-Za-z]+) += ")
list(TRANSFORM names REPLACE "^ +([A-Za-z]+).*" "\\1")
list(FILTER names INCLUDE REGEX "^cuda[A-Za-z]+$")
twinptx_write_exports(generated/error_names.inc ${names})
