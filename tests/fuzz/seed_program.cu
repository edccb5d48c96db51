// Leaves a little of everything in its journal and its trace, and copies them to $SEED_JOURNAL.
#include <cstdlib>

__device__ float total;

__global__ void add(float* values, float** kept) {
  total += __sinf(values[threadIdx.x]);
  values[threadIdx.x] = total;
  *kept = values;
}

int main() {
  float *values, **kept;
  cudaMalloc(&values, 5000);
  cudaMallocManaged(&kept, sizeof values);
  cudaMemset(values, 1, 5001);
  add<<<0, 1>>>(values, kept);
  cudaGetLastError();
  add<<<1, 64>>>(values, kept);
  cudaFree(kept);
  return std::system("cp -rT \"$TWINPTX_JOURNAL\" \"$SEED_JOURNAL\"");
}
