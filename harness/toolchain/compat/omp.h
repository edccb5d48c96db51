// nvcc finds GCC's omp.h, and clang has none unless libomp is installed. twinptx names GCC's here
// because the other headers of that folder would break clang.
#pragma once

// clang 19 rejects GCC's __malloc__(deallocator).
#pragma push_macro("__malloc__")
#define __malloc__(deallocator) __malloc__
#include TWINPTX_GCC_OMP_H
#pragma pop_macro("__malloc__")
