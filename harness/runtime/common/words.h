// Passes on a call of CUDA's without knowing its parameters.
//
// No supported function takes a floating-point argument or more than sixteen words. In the System V
// and Arm calling conventions, passing on that many words therefore passes on any call.
#pragma once

#include <cstdint>

namespace twinptx::runtime {

using Word = std::uintptr_t;

}  // namespace twinptx::runtime

#define TWINPTX_WORDS(T) \
  T a, T b, T c, T d, T e, T f, T g, T h, T i, T j, T k, T l, T m, T n, T o, T p
