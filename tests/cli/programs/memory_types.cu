// Kernels whose builds store different values into memory of many types; the argument picks one.
// `__clang__` stands in for a compiler that rounds differently, or that changes the code's meaning.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <string_view>

#ifdef __clang__
#define DIFFERS(nvcc, clang) (clang)
#else
#define DIFFERS(nvcc, clang) (nvcc)
#endif

// As floats, the two integers would be within any usual tolerance of each other too.
#define INTEGER DIFFERS(1065353216, 1065353217)
#define FLOAT DIFFERS(1.0f, 1.0000001f)

struct Base {
  double mass;
};
struct Mixed : Base {
  float weight;
  int count;
};
struct Views {
  int size;
  float* values;
  int* counts;
};
struct Pixel {
  unsigned char r, g, b, a;
};
struct Padded {
  char tag;
  int value;
};

__device__ Mixed totals[2];
__device__ float* elsewhere;

extern "C" __global__ void unmangled(float* values, int* counts, bool slips) {
  *values = FLOAT;
  *counts = slips ? INTEGER : 0;
}
template <class T>
__global__ void mix(T* out, bool slips) {
  out[threadIdx.x] = {{DIFFERS(1.0, 1.0000000000000002)}, FLOAT, slips ? INTEGER : 0};
}
__global__ void view(Views views, bool slips) {
  *views.values = FLOAT;
  *views.counts = slips ? INTEGER : 0;
}
__global__ void total() { totals[1] = {{0}, FLOAT, 0}; }
__global__ void reach(float** rows) { *rows[0] = *elsewhere = FLOAT; }
__global__ void narrow(__half2* halves, __nv_bfloat16* brains, short2* shorts, bool slips) {
  *halves = __half2_raw{0, DIFFERS(0x3c00, 0x3c01)};
  *brains = __nv_bfloat16_raw{DIFFERS(0x3f80, 0x3f81)};
  *shorts = {0, static_cast<short>(slips ? DIFFERS(0x3c00, 0x3c01) : 0)};
}
__global__ void cast(void* values) { *static_cast<float*>(values) = FLOAT; }
// Only the stores tell what is where.
__global__ void carve(char* pool, int floats, float scale, bool slips) {
  reinterpret_cast<float*>(pool)[threadIdx.x] = scale * DIFFERS(3.0f, 3.0000002f);
  reinterpret_cast<int*>(pool)[floats + threadIdx.x] = slips ? INTEGER : 0;
}
__global__ void pun(float* values) { *reinterpret_cast<int*>(values + 1) = INTEGER; }

__global__ void shade(Pixel* out) { *out = {1, 2, 3, DIFFERS(251, 7)}; }
__global__ void skip(Pixel* out, unsigned char alpha) {
  out->r = out->g = out->b = 1;
  if (DIFFERS(true, false)) {
    out->a = alpha;
  }
}
__global__ void pad(Padded* out, int garbage) {
  memset(out, DIFFERS(0xfb, garbage), sizeof *out);
  __threadfence();
  out->tag = 1;
  out->value = 2;
}
__global__ void store(int* out, int value) { *out = value; }
__global__ void settle(int* out) { *out = DIFFERS(0, -1); }

namespace {

template <class T>
T* make() {
  T* pointer = nullptr;
  cudaMalloc(&pointer, 256);
  return pointer;
}

void store_through_pointers() {
  auto* const row = make<float>();
  auto* const rows = make<float*>();
  cudaMemcpy(rows, &row, sizeof(void*), cudaMemcpyHostToDevice);
  auto* const other = make<float>();
  cudaMemcpyToSymbol(elsewhere, &other, sizeof(void*));
  reach<<<1, 1>>>(rows);
}

// Each kernel stores floats that differ in their last bit. The one that is named also stores
// integers that differ.
void store_numbers(std::string_view scene) {
  auto* const values = make<float>();
  auto* const counts = make<int>();
  unmangled<<<1, 1>>>(values, counts, scene == "unmangled");
  mix<<<1, 4>>>(make<Mixed>(), scene == "mix");
  view<<<1, 1>>>({1, values + 1, counts + 1}, scene == "view");
  total<<<1, 1>>>();
  store_through_pointers();
  auto* const small = make<short2>();
  narrow<<<1, 1>>>(reinterpret_cast<__half2*>(small), reinterpret_cast<__nv_bfloat16*>(small + 1),
                   small + 2, scene == "narrow");
  cast<<<1, 1>>>(values + 2);
  carve<<<1, 4>>>(make<char>(), 4, 1.0f, scene == "carve");
  if (scene == "pun") {
    pun<<<1, 1>>>(values + 4);
  }
}

}  // namespace

int main(int, char** argv) {
  const std::string_view scene = argv[1];
  if (scene == "shade") {
    shade<<<1, 1>>>(make<Pixel>());
  } else if (scene == "skip251") {
    skip<<<1, 1>>>(make<Pixel>(), 251);
  } else if (scene == "pad") {
    pad<<<1, 1>>>(make<Padded>(), 9);
  } else if (scene == "fill") {
    store<<<1, 1>>>(make<int>(), static_cast<int>(0xfbfbfbfb));
  } else if (scene == "unchanged") {
    auto* const out = make<int>();
    cudaMemset(out, DIFFERS(0, 0xff), sizeof(int));
    settle<<<1, 1>>>(out);
  } else {
    store_numbers(scene);
  }
  return cudaDeviceSynchronize();
}
