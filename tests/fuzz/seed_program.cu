// Leaves a little of everything in its journal and its trace, and copies them to $SEED_JOURNAL.
#include <cstdlib>
#include <filesystem>

__device__ float total;

__global__ void add(float* values, float** kept) {
  total += __sinf(values[threadIdx.x]);
  values[threadIdx.x] = total;
  *kept = values;
}

int main() {
  float* values = nullptr;
  float** kept = nullptr;
  cudaMalloc(&values, 5000);
  cudaMallocManaged(&kept, sizeof values);
  cudaMemset(values, 1, 5001);
  add<<<0, 1>>>(values, kept);
  cudaGetLastError();
  add<<<1, 64>>>(values, kept);
  cudaFree(static_cast<void*>(kept));
  std::filesystem::copy(
      std::getenv("TWINPTX_JOURNAL"), std::getenv("SEED_JOURNAL"),
      std::filesystem::copy_options::recursive | std::filesystem::copy_options::overwrite_existing);
}
