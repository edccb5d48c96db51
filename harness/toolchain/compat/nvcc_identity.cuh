// Defines __NVCC__ for a source that builds in no other way.
#pragma once

// libcu++, CUB and Thrust must go on taking clang for clang. These headers decide that, once.
#include <nv/target>
#if __has_include(<cuda/std/__cccl/compiler.h>)
#include <cuda/std/__cccl/compiler.h>
#else
#include <cuda/std/version>
#endif

#define __NVCC__ 1
