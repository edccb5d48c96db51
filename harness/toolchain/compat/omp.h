// nvcc finds GCC's omp.h, and clang has none unless libomp is installed. twinptx names GCC's here
// because the other headers of that folder would break clang.
#pragma once

#include TWINPTX_GCC_OMP_H
