// The code of faulty.cu with one define, which makes the transfer type __int128.

#define STRIDED_COPY_INT128
#define WALKING_COPY strided_copy_int128

#include "copy_case.cuh"
#include "walking_copy.cuh"

TWINPTX_CASE(strided_copy_int128, c) { check_strided_copy(c, strided_copy_int128); }

TWINPTX_BENCHMARK(strided_copy_int128_1_gib, c) { time_strided_copy(c, strided_copy_int128); }
