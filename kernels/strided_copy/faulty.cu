// SPECIMEN: right, but slow under clang 22, which keeps twelve uint4 temporaries in local memory.
// fixed.cu and int128.cu are the two ways out.

#define WALKING_COPY strided_copy_faulty

#include "copy_case.cuh"
#include "walking_copy.cuh"

TWINPTX_CASE(strided_copy_faulty, c) { check_strided_copy(c, strided_copy_faulty); }

TWINPTX_BENCHMARK(strided_copy_faulty_1_gib, c) { time_strided_copy(c, strided_copy_faulty); }
