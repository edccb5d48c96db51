// A little of everything, and short, since a fuzzer's speed falls with the size of its seeds.
__device__ __noinline__ int pick(const int* bins, int at) { return bins[at]; }

__global__ void __launch_bounds__(64) seed(int* out) {
  __shared__ int total;
  int bins[4] = {};
#pragma unroll 1
  for (int at = 0; at < *out; ++at) {
    bins[at & 3] += atomicAdd(&total, 1);
  }
  *out = pick(bins, *out);
}
