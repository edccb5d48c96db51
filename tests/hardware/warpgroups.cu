// What the probes cannot show of warpgroups. Build it for sm_90a.
//
//   warpgroups         runs products of each kind, for Nsight Compute's counts
//   warpgroups PLAN    says whether a block gets the registers that it asks for with setmaxnreg
//
// A plan has a letter for each warp, which `pool` explains. Each warp starts with 128 registers.
#include <cstdio>
#include <cstring>

namespace {

struct Plan {
  char warps[17];
};

// A warp that waits for registers waits for ever, so another ends the kernel.
__device__ void watch(int* waiting) {
  for (int polls = 0; atomicAdd(waiting, 0) != 0; ++polls) {
    if (polls == 1000) {
      __trap();
    }
  }
}

}  // namespace

#define SET(direction, count) asm volatile("setmaxnreg." #direction ".sync.aligned.u32 " #count ";")

// Capitals ask for more, and small letters give back. 'x' and 'e' then exit, and '-' only watches.
__global__ void __launch_bounds__(512, 1) pool(const Plan* plan, int* waiting) {
  const char role = plan->warps[threadIdx.x / 32];
  // NOLINTBEGIN(bugprone-branch-clone): it does not compare asm statements
  if (role == 'a' || role == 'e' || role == 'U') {
    SET(dec, 40);
  } else if (role == 'b') {
    SET(dec, 24);
  } else if (role == 'A') {
    SET(inc, 152);
  } else if (role == 'B' || role == 'D') {
    SET(inc, 216);
  } else if (role == 'C') {
    SET(inc, 224);
  }
  if (plan->warps[threadIdx.x / 32 + plan->warps[16]] == 'U') {
    SET(dec, 64);
  } else if (plan->warps[threadIdx.x / 32 + plan->warps[16]] == 'D') {
    SET(inc, 160);
  }
  // NOLINTEND(bugprone-branch-clone)
  if (role >= 'A' && role <= 'Z') {
    atomicSub(waiting, 1);
  } else if (role != 'x' && role != 'e') {
    watch(waiting);
  }
}

// In the instruction, %1 is a descriptor, and a to d and m are registers.
#define PRODUCT(name, swizzle, instruction)                                                 \
  __global__ void name(unsigned* out) {                                                     \
    __shared__ alignas(1024) uint4 tile[1024];                                              \
    for (unsigned at = threadIdx.x; at < 1024; at += 128) {                                 \
      tile[at] = {};                                                                        \
    }                                                                                       \
    asm volatile("fence.proxy.async;" ::: "memory");                                        \
    __syncthreads();                                                                        \
    asm volatile(                                                                           \
        "{ .reg .b32 d<16>, a, m; mov.b32 a, %2; mov.b32 m, 0x44444444;"                    \
        "wgmma.fence.sync.aligned; wgmma.mma_async." instruction                            \
        "; wgmma.commit_group.sync.aligned; wgmma.commit_group.sync.aligned;"               \
        "wgmma.wait_group.sync.aligned 0; mov.b32 %0, d0; }"                                \
        : "=r"(out[threadIdx.x])                                                            \
        : "l"(__cvta_generic_to_shared(tile) >> 4 | 0x40'0008'0000 | (swizzle##ULL << 62)), \
          "r"(threadIdx.x)                                                                  \
        : "memory");                                                                        \
  }

#define FOUR " {d0, d1, d2, d3}, "
#define SIXTEEN " {d0, d1, d2, d3, d4, d5, d6, d7, d8, d9, d10, d11, d12, d13, d14, d15}, "
#define DENSE "sync.aligned.m64"
#define SPARSE "sp.sync.aligned.m64"

#define PRODUCTS(X)                                                                     \
  X(narrow, 0, DENSE "n8k16.f32.f16.f16" FOUR "%1, %1, 0, 1, 1, 0, 0")                  \
  X(swizzled, 1, DENSE "n32k16.f32.f16.f16" SIXTEEN "%1, %1, 0, 1, 1, 0, 0")            \
  X(transposed, 2, DENSE "n64k16.f16.f16.f16" SIXTEEN "%1, %1, 0, 1, 1, 1, 1")          \
  X(from_registers, 3, DENSE "n32k8.f32.tf32.tf32" SIXTEEN "{a, a, a, a}, %1, 0, 1, 1") \
  X(bytes, 1, DENSE "n32k32.s32.s8.s8" SIXTEEN "%1, %1, 0")                             \
  X(sparse, 1, SPARSE "n32k64.f32.e4m3.e4m3" SIXTEEN "%1, %1, m, 0, 0, 1, 1")

PRODUCTS(PRODUCT)  // NOLINT(readability-non-const-parameter): the asm statement writes it

int main(int count, char** arguments) {
  unsigned* out = nullptr;
  cudaMalloc(&out, 128 * sizeof(unsigned));
  if (count == 1) {
#define LAUNCH(name, ...) name<<<1, 128>>>(out);
    PRODUCTS(LAUNCH)
    return cudaDeviceSynchronize();
  }
  struct {
    Plan plan;
    int waiting;
  } start{};
  std::strncpy(start.plan.warps, arguments[1], 16);
  for (const char role : start.plan.warps) {
    start.waiting += role >= 'A' && role <= 'Z' ? 32 : 0;
  }
  auto* const copy = reinterpret_cast<decltype(start)*>(out);
  cudaMemcpy(copy, &start, sizeof start, cudaMemcpyHostToDevice);
  pool<<<1, 32 * std::strlen(start.plan.warps)>>>(&copy->plan, &copy->waiting);
  std::printf("%s %s\n", arguments[1], cudaGetErrorName(cudaDeviceSynchronize()));
}
