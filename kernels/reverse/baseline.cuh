// The plain way to reverse an axis, to read beside the library and to time against it.
#pragma once

// One element a thread. The array has `size` elements, fewer than 2^32; the axis has `length`
// positions that lie `stride` elements apart.
template <class T>
__global__ void reverse_baseline(const T* in, T* out, unsigned size, unsigned length,
                                 unsigned stride) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) {
    const unsigned position = i / stride % length;
    out[i] = in[i + (length - 1 - 2 * position) * stride];
  }
}
