// Kernels whose builds store different values into memory of many types; the argument picks one.
// `__clang__` stands in for a compiler that rounds differently, or that changes the code's meaning.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <new>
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

// Small integers, which as floats would be within any absolute tolerance.
union Number {
  float real;
  int whole;
};
__device__ int seeds[4] = {1, 2, 3, 4};
__device__ int* indices;
__global__ void shifted(float* out) { *out = __int_as_float(seeds[2] << DIFFERS(1, 2)); }
__global__ void tagged(Number* out, float x, bool is_real) {
  *out = {is_real ? x * x : __int_as_float(seeds[DIFFERS(0, 1)])};
}
__global__ void copied(float* out) { *out = __int_as_float(seeds[DIFFERS(0, 1)]); }
__global__ void referred(float* out) { reinterpret_cast<int&>(out[1]) = INTEGER; }

// Data that lies where another type would have its padding, or the low half of a double.
__device__ int* payload_of(Padded* header) { return reinterpret_cast<int*>(header + 1); }
__global__ void behind(Padded* header) { *payload_of(header) = DIFFERS(0x100, 0x200); }
__global__ void arena(Padded* header) {
  header->value = 1;
  *indices = DIFFERS(0x100, 0x200);
}
struct Shape {
  char tag;
  __device__ virtual void grow() {}
};
struct Square : Shape {
  int side;
  __device__ void grow() override { side = DIFFERS(1, 2); }
};
__global__ void build(Shape* out, bool slips) {
  if (DIFFERS(true, !slips)) {
    new (out) Square;
  } else {
    new (out) Shape;
  }
}
__global__ void grow(Shape* shape) { shape->grow(); }
__global__ void narrower(double* out, float x) {
  asm("st.f32 [%0], %1;" ::"l"(out), "f"(x * DIFFERS(3, 100)));
}

// Pointers to what the host cannot name, and integers that look like such pointers.
static __device__ int table[8];
__device__ int first() { return table[0]; }
__device__ int last() { return table[7]; }
struct Pointers {
  int (*function)();
  const char* text;
  int* element;
};
__global__ void point(Pointers* out, char slip) {
  *out = {DIFFERS(true, slip != 'f') ? first : last, DIFFERS(true, slip != 's') ? "yes" : "no",
          &table[DIFFERS(1, slip == 'e' ? 2 : 1)]};
}
__global__ void word(const char** out) { *out = DIFFERS("yes", "no"); }
__global__ void lookalike(int2* out) { *out = {DIFFERS(1, 2), 0x1100}; }

__global__ void clear(int* out) { out[DIFFERS(1, 2)] = 0; }
__global__ void count(int* out, int slot) {
  volatile int counts[8];
  if (DIFFERS(true, false)) {
    counts[slot] = 0;
  }
  *out = counts[slot];
}
struct Sorted {
  struct {
  } order;
  const char* source;
};
__global__ void keep(Sorted* out, const char* source) {
  if (DIFFERS(false, true)) {
    memset(out, 0, sizeof *out);
  }
  out->source = source;
}
__global__ void tally(int* out) {
  static int calls;
  *out = ++calls;
}
__global__ void both(int* low, int* high) {
  *low = 1;
  *high = 2;
}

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

void store_in_disguise(std::string_view scene) {
  auto* const header = make<Padded>();
  cudaMemset(header, 0, 256);
  auto* const floats = reinterpret_cast<float*>(header);
  auto* const shape = reinterpret_cast<Shape*>(header);
  if (scene == "shifted") {
    shifted<<<1, 1>>>(floats);
  } else if (scene == "tagged") {
    tagged<<<1, 1>>>(reinterpret_cast<Number*>(header), 2, false);
  } else if (scene == "copied") {
    copied<<<1, 1>>>(floats);
  } else if (scene == "referred") {
    referred<<<1, 1>>>(floats);
  } else if (scene == "behind") {
    behind<<<1, 1>>>(header);
  } else if (scene == "arena") {
    auto* const rest = header + 4;
    cudaMemcpyToSymbol(indices, &rest, sizeof(void*));
    arena<<<1, 1>>>(header);
  } else if (scene == "derived" || scene == "class") {
    build<<<1, 1>>>(shape, scene == "class");
    grow<<<1, 1>>>(shape);
  } else if (scene == "narrower") {
    narrower<<<1, 1>>>(reinterpret_cast<double*>(header), 2);
  } else if (scene == "local") {
    count<<<1, 1>>>(reinterpret_cast<int*>(header), 3);
  } else if (scene == "host") {
    auto* const source = static_cast<char*>(malloc(64 << 20));
    keep<<<1, 1>>>(make<Sorted>(), source);
    free(source);
  } else if (scene == "word") {
    word<<<1, 1>>>(reinterpret_cast<const char**>(header));
  } else if (scene == "lookalike") {
    lookalike<<<1, 1>>>(reinterpret_cast<int2*>(header));
  } else {
    point<<<1, 1>>>(reinterpret_cast<Pointers*>(header), scene[0]);
  }
}

// nvcc's host compiler evaluates arguments from the right, and clang from the left.
__noinline__ void allocate_in_arguments() { both<<<1, 1>>>(make<int>(), make<int>()); }

__noinline__ void swap_allocations() {
  auto* const one = make<int>();
  auto* const other = make<int>();
  both<<<1, 1>>>(DIFFERS(one, other), DIFFERS(other, one) + 1);
}

void store_out_of_sight(bool loses_files) {
  auto* const seen = make<int>();
  tally<<<1, 1>>>(seen);
  for (int file = 3; loses_files && file < 20; ++file) {
    close(file);
    open("/dev/null", O_WRONLY);
  }
  auto* const runtime = dlopen("libcudart.so.13", RTLD_NOW);
  int* unseen = nullptr;
  reinterpret_cast<cudaError_t (*)(int**, size_t)>(dlsym(runtime, "cudaMalloc"))(&unseen, 4);
  both<<<1, 1>>>(seen, unseen);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scene = argv[1];
  if (argc > 2) {
    store_in_disguise(argv[2]);
  } else if (scene == "arguments") {
    allocate_in_arguments();
  } else if (scene == "swapped") {
    swap_allocations();
  } else if (scene == "unseen" || scene == "unrecorded") {
    store_out_of_sight(scene == "unrecorded");
  } else if (scene == "zeros") {
    int* pinned = nullptr;
    cudaMallocHost(&pinned, 256);
    clear<<<1, 1>>>(pinned);
  } else if (scene == "shade") {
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
