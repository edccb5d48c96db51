// Prints a digest of what each form of fetch gives under each kind of texture, and of what each
// form of access does to a surface. texture_results.txt holds an H200's output, which
// `tests/hardware/record textures` writes.
//
// An argument is the number of random textures for each form. With a second, each gets a line.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

constexpr int threads = 64;

struct Point {
  float x, y, z, level;
  float2 dx, dy;
  int i, j, k, layer, integer_level;
  int3 offset;
};

// The forms that CUDA C++ has a function for, and then those that only PTX has.
#define OF_TYPE(T, call) \
  const T value = call;  \
  memcpy(&result, &value, sizeof value)
#define IN_PTX(text)                                                                               \
  asm volatile(text                                                                                \
               : "+r"(result.x), "+r"(result.y), "+r"(result.z), "+r"(result.w)                    \
               : "l"(t), "f"(p.x), "f"(p.y), "f"(p.z), "f"(p.level), "r"(p.i), "r"(p.j), "r"(p.k), \
                 "r"(p.layer), "r"(p.integer_level), "r"(p.offset.x), "r"(p.offset.y),             \
                 "r"(p.offset.z), "f"(p.dx.x), "f"(p.dx.y), "f"(p.dy.x), "f"(p.dy.y)               \
               : "memory")
#define ALL "{%0, %1, %2, %3}, "
#define FETCHES(FORM)                                                                            \
  FORM(buffer, OF_TYPE(float4, tex1Dfetch<float4>(t, p.i)))                                      \
  FORM(buffer, OF_TYPE(int, tex1Dfetch<int>(t, p.i)))                                            \
  FORM(buffer, IN_PTX("tex.1d.v4.u32.s32 " ALL "[%4, {%9}], {%14};"))                            \
  FORM(line, OF_TYPE(float4, tex1D<float4>(t, p.x)))                                             \
  FORM(line, OF_TYPE(float2, tex1DLod<float2>(t, p.x, p.level)))                                 \
  FORM(line, IN_PTX("tex.1d.v4.f32.f32 " ALL "[%4, {%5}], {%14};"))                              \
  FORM(plane, OF_TYPE(float4, tex2D<float4>(t, p.x, p.y)))                                       \
  FORM(plane, OF_TYPE(float, tex2D<float4>(t, p.x, p.y).z))                                      \
  FORM(plane, OF_TYPE(uint4, tex2DLod<uint4>(t, p.x, p.y, p.level)))                             \
  FORM(plane, OF_TYPE(float4, tex2DGrad<float4>(t, p.x, p.y, p.dx, p.dy)))                       \
  FORM(plane, OF_TYPE(float4, tex2Dgather<float4>(t, p.x, p.y, 1)))                              \
  FORM(plane, IN_PTX("tld4.r.2d.v4.f32.f32 " ALL "[%4, {%5, %6}], {%14, %15};"))                 \
  FORM(plane, IN_PTX("tex.level.2d.v4.f32.f32 " ALL "[%4, {%5, %6}], %8, {%14, %15};"))          \
  FORM(plane, IN_PTX("tex.2d.v2.f16x2.f32 {%0, %1}, [%4, {%5, %6}];"))                           \
  FORM(plane, IN_PTX("tex.2d.v4.s32.s32 " ALL "[%4, {%9, %10}];"))                               \
  FORM(plane, IN_PTX("tex.level.2d.v4.s32.s32 " ALL "[%4, {%9, %10}], %13, {%14, %15};"))        \
  FORM(plane, IN_PTX("txq.width.b32 %0, [%4]; txq.level.height.b32 %1, [%4], %13;"))             \
  FORM(volume, OF_TYPE(float4, tex3D<float4>(t, p.x, p.y, p.z)))                                 \
  FORM(volume, OF_TYPE(float4, tex3DLod<float4>(t, p.x, p.y, p.z, p.level)))                     \
  FORM(volume, IN_PTX("tex.3d.v4.f32.f32 " ALL "[%4, {%5, %6, %7, %7}], {%14, %15, %16, %16};")) \
  FORM(volume, IN_PTX("tex.3d.v4.u32.s32 " ALL "[%4, {%9, %10, %11, %11}];"))                    \
  FORM(lines, OF_TYPE(float4, tex1DLayeredLod<float4>(t, p.x, p.layer, p.level)))                \
  FORM(lines, OF_TYPE(float4, tex1DLayeredGrad<float4>(t, p.x, p.layer, p.dx.x, 0)))             \
  FORM(planes, OF_TYPE(float4, tex2DLayered<float4>(t, p.x, p.y, p.layer)))                      \
  FORM(planes, IN_PTX("tex.a2d.v4.u32.s32 " ALL "[%4, {%12, %9, %10, %10}];"))                   \
  FORM(planes, IN_PTX("tld4.a.a2d.v4.f32.f32 " ALL "[%4, {%12, %5, %6, %6}];"))                  \
  FORM(planes, IN_PTX("tex.grad.a2d.v4.f32.f32 " ALL                                             \
                      "[%4, {%12, %5, %6, %6}], {%17, %18}, {%19, %20}, {%14, %15};"))           \
  FORM(cube, OF_TYPE(float4, texCubemap<float4>(t, p.x, p.y, p.z)))                              \
  FORM(cube, IN_PTX("tld4.r.cube.v4.f32.f32 " ALL "[%4, {%5, %6, %7, %7}];"))                    \
  FORM(cubes, OF_TYPE(float4, texCubemapLayeredLod<float4>(t, p.x, p.y, p.z, p.layer, p.level)))

// Loads go anywhere. Each thread stores to a place of its own, which may be out of range.
#define ACCESSES(FORM)                                                                         \
  FORM(line, OF_TYPE(uchar2, surf1Dread<uchar2>(t, 2 * p.i, cudaBoundaryModeClamp)))           \
  FORM(plane, OF_TYPE(float, surf2Dread<float>(t, 4 * p.i, p.j, cudaBoundaryModeZero)))        \
  FORM(volume, OF_TYPE(int4, surf3Dread<int4>(t, 16 * p.i, p.j, p.k, cudaBoundaryModeClamp)))  \
  FORM(lines, OF_TYPE(char, surf1DLayeredread<char>(t, p.i, p.layer, cudaBoundaryModeZero)))   \
  FORM(cubes, OF_TYPE(short4, surfCubemapLayeredread<short4>(t, 8 * p.i, p.j, p.layer,         \
                                                             cudaBoundaryModeZero)))           \
  FORM(plane, surf2Dwrite(p.x, t, 4 * (id % 8 - 1), id / 8, cudaBoundaryModeZero))             \
  FORM(planes, surf2DLayeredwrite(make_uchar2(p.i, p.j), t, id % 4 * 2, id / 4 % 4, id / 16,   \
                                  cudaBoundaryModeZero))                                       \
  FORM(volume, surf3Dwrite(make_longlong2(p.i, p.j), t, id % 4 * 16, id / 4 % 4, id / 16,      \
                           cudaBoundaryModeZero))                                              \
  FORM(plane, p.i = id % 8; p.j = id / 8;                                                      \
       IN_PTX("sust.p.2d.v4.b32.zero [%4, {%9, %10}], {%5, %6, %11, %8};"))                    \
  FORM(plane, p.i *= 4; IN_PTX("sured.b.add.2d.u32.clamp [%4, {%9, %10}], %14;"))              \
  FORM(line, p.i *= 8;                                                                         \
       IN_PTX("{.reg .b64 v; mov.b64 v, {%14, %15}; sured.b.min.1d.s64.zero [%4, {%9}], v;}")) \
  FORM(volume, IN_PTX("suq.width.b32 %0, [%4]; suq.depth.b32 %1, [%4];"))

enum Shape { buffer, line, plane, volume, lines, planes, cube, cubes };

#define SHAPE_OF(shape, ...) shape,
#define TEXT_OF(shape, ...) #__VA_ARGS__,
#define RUN(shape, ...) \
  if (form-- == 0) {    \
    __VA_ARGS__;        \
  }
constexpr Shape shapes[] = {FETCHES(SHAPE_OF) ACCESSES(SHAPE_OF)};
constexpr const char* texts[] = {FETCHES(TEXT_OF) ACCESSES(TEXT_OF)};
constexpr Shape fetch_shapes[] = {FETCHES(SHAPE_OF)};

}  // namespace

__global__ void use_one(int form, cudaTextureObject_t t, const Point* points, uint4* results) {
  const int id = threadIdx.x;
  Point p = points[id];
  uint4 result{};
  FETCHES(RUN)
  ACCESSES(RUN)
  results[id] = result;
}

// ptxas calls a function of the driver for this one.
__global__ void use_driver(cudaTextureObject_t t, const Point* points, uint4* results) {
  const Point p = points[threadIdx.x];
  results[threadIdx.x] = tex3DGrad<uint4>(t, p.x, p.y, p.z, {p.dx.x}, {0, p.dy.y});
}

// The lanes of a warp have different handles.
__global__ void use_several(const cudaTextureObject_t* handles, const Point* points,
                            uint4* results) {
  const Point p = points[threadIdx.x];
  results[threadIdx.x] = tex2D<uint4>(handles[threadIdx.x % 3], p.x, p.y);
}

namespace {

std::uint64_t state = 1;
std::uint32_t digest = 0;
Point* points;
uint4* results;

int below(int limit) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return static_cast<int>((state >> 33) % limit);
}

float between(int low, int high) { return low + (high - low) * (below(1 << 24) / 16777216.0F); }

void add_to_digest(const std::vector<unsigned char>& bytes) {
  for (const auto byte : bytes) {
    digest = (digest ^ byte) * 16777619;
  }
}

void add_results() {
  std::vector<unsigned char> bytes(threads * sizeof(uint4));
  cudaMemcpy(bytes.data(), results, bytes.size(), cudaMemcpyDeviceToHost);
  add_to_digest(bytes);
}

// Floats are of like size in most textures, and any bits in the others.
std::vector<unsigned char> random_bytes(size_t count, const cudaChannelFormatDesc& format) {
  const bool are_alike = format.f == cudaChannelFormatKindFloat && below(4) != 0;
  std::vector<unsigned char> bytes(count);
  for (size_t at = 0; at < count; ++at) {
    bytes[at] = below(256);
    if (are_alike && (at + 1) % (format.x / 8) == 0) {
      bytes[at] = (bytes[at] & 0x87) | 0x38;
    }
  }
  return bytes;
}

struct Image {
  cudaChannelFormatDesc format;
  cudaExtent size;
  cudaResourceDesc resource;
  cudaArray_t first_level;
};

size_t texel_bytes(const cudaChannelFormatDesc& format) {
  return (format.x + format.y + format.z + format.w) / 8;
}

// To the array, or else from it.
std::vector<unsigned char> copy_array(cudaArray_t array, bool fills) {
  cudaChannelFormatDesc format;
  cudaMemcpy3DParms job{};
  auto& size = job.extent;
  cudaArrayGetInfo(&format, &size, nullptr, array);
  size = {size.width, std::max<size_t>(size.height, 1), std::max<size_t>(size.depth, 1)};
  const auto pitch = size.width * texel_bytes(format);
  auto bytes = random_bytes(pitch * size.height * size.depth, format);
  (fills ? job.srcPtr : job.dstPtr) = {bytes.data(), pitch, size.width, size.height};
  (fills ? job.dstArray : job.srcArray) = array;
  job.kind = cudaMemcpyDefault;
  cudaMemcpy3D(&job);
  return bytes;
}

void put_in_memory(Image& image, Shape shape) {
  const size_t pitch = (image.size.width * texel_bytes(image.format) + 63) / 32 * 32;
  const auto bytes = random_bytes(pitch * std::max<size_t>(image.size.height, 1), image.format);
  void* start = nullptr;
  cudaMalloc(&start, bytes.size());
  cudaMemcpy(start, bytes.data(), bytes.size(), cudaMemcpyHostToDevice);
  if (shape == buffer) {
    image.resource.resType = cudaResourceTypeLinear;
    image.resource.res.linear = {start, image.format, image.size.width * texel_bytes(image.format)};
  } else {
    image.resource.resType = cudaResourceTypePitch2D;
    image.resource.res.pitch2D = {start, image.format, image.size.width, image.size.height, pitch};
  }
}

Image random_image(Shape shape, bool is_surface, bool may_have_levels) {
  Image image{};
  const auto kind = static_cast<cudaChannelFormatKind>(below(3));
  const int bits = kind == cudaChannelFormatKindFloat ? 16 << below(2) : 8 << below(3);
  const int channels = 1 << below(3);
  image.format = {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 2 ? bits : 0,
                  kind};
  const size_t width = 1 + below(below(4) == 0 && shape < volume ? 300 : 12);
  const size_t height = shape >= cube ? width : 1 + below(9);
  const size_t depth = shape == cube ? 6 : (1 + below(4)) * (shape == cubes ? 6 : 1);
  image.size = {width, shape <= line || shape == lines ? 0 : height, shape <= plane ? 0 : depth};
  const unsigned flags = (shape > volume && shape != cube ? cudaArrayLayered : 0) |
                         (shape >= cube ? cudaArrayCubemap : 0) |
                         (is_surface ? cudaArraySurfaceLoadStore : 0);
  if (shape == buffer || (shape == plane && !is_surface && below(4) == 0)) {
    put_in_memory(image, shape);
  } else if (may_have_levels && below(2) == 0) {
    auto& mipmap = image.resource.res.mipmap.mipmap;
    image.resource.resType = cudaResourceTypeMipmappedArray;
    cudaMallocMipmappedArray(&mipmap, &image.format, image.size, 4, flags);
    cudaArray_t array = nullptr;
    for (unsigned level = 0; cudaGetMipmappedArrayLevel(&array, mipmap, level) == cudaSuccess;
         ++level) {
      copy_array(array, true);
    }
  } else {
    cudaMalloc3DArray(&image.first_level, &image.format, image.size, flags);
    image.resource.res.array.array = image.first_level;
    copy_array(image.first_level, true);
  }
  return image;
}

cudaTextureDesc random_sampler(const Image& image, Shape shape) {
  cudaTextureDesc sampler{};
  const bool is_float = image.format.f == cudaChannelFormatKindFloat;
  const bool normalizes = !is_float && image.format.x < 32 && below(4) != 0;
  const auto filter = [&] {
    return static_cast<cudaTextureFilterMode>((is_float || normalizes) && below(3) != 0);
  };
  for (auto& mode : sampler.addressMode) {
    mode = static_cast<cudaTextureAddressMode>(below(4));
  }
  for (auto& channel : sampler.borderColor) {
    channel = between(-1, 2);
  }
  sampler.readMode = static_cast<cudaTextureReadMode>(normalizes);
  sampler.filterMode = filter();
  sampler.mipmapFilterMode = filter();
  sampler.sRGB = below(3) == 0;
  sampler.normalizedCoords =
      image.resource.resType == cudaResourceTypeMipmappedArray || below(2) == 0;
  sampler.mipmapLevelBias = below(2) == 0 ? 0 : between(-1, 1);
  sampler.minMipmapLevelClamp = below(2) == 0 ? 0 : between(0, 1);
  sampler.maxMipmapLevelClamp = between(1, 5);
  sampler.seamlessCubemap = shape >= cube && below(2) == 0;
  return sampler;
}

void make_points(const Image& image, Shape shape, bool are_normalized) {
  const int sizes[] = {static_cast<int>(image.size.width),
                       std::max(static_cast<int>(image.size.height), 1),
                       std::max(static_cast<int>(image.size.depth), 1)};
  const auto real = [&](int size) {
    const float texels =
        below(4) == 0 ? below(2 * size + 1) / 2.0F : between(-size / 2 - 1, size + size / 2 + 1);
    if (shape >= cube) {
      return between(-3, 3);
    }
    return are_normalized ? texels / size : texels;
  };
  const auto integer = [](int size) { return below(size + 3) - 1; };
  const auto step = [] { return below(64) / 64.0F; };
  std::vector<Point> made;
  for (int thread = 0; thread < threads; ++thread) {
    made.push_back({real(sizes[0]),
                    real(sizes[1]),
                    real(sizes[2]),
                    between(-1, 4),
                    {step(), step()},
                    {step(), step()},
                    integer(sizes[0]),
                    integer(sizes[1]),
                    integer(sizes[2]),
                    below(sizes[2] + 1),
                    below(3),
                    {below(16) - 8, below(16) - 8, below(16) - 8}});
  }
  cudaMemcpy(points, made.data(), threads * sizeof(Point), cudaMemcpyHostToDevice);
}

cudaTextureObject_t random_texture(Shape shape, bool may_have_levels) {
  const auto image = random_image(shape, false, may_have_levels);
  const auto sampler = random_sampler(image, shape);
  cudaTextureObject_t texture = 0;
  digest += cudaCreateTextureObject(&texture, &image.resource, &sampler, nullptr);
  make_points(image, shape, sampler.normalizedCoords);
  return texture;
}

// The level that gradients choose is not exact, so those forms get one level.
void try_fetch(int form) {
  const bool has_gradients = std::strstr(texts[form], "Grad") || std::strstr(texts[form], "grad");
  use_one<<<1, threads>>>(form, random_texture(shapes[form], !has_gradients), points, results);
  add_results();
}

void try_access(int form) {
  const auto image = random_image(shapes[form], true, false);
  cudaSurfaceObject_t surface = 0;
  cudaCreateSurfaceObject(&surface, &image.resource);
  make_points(image, shapes[form], true);
  use_one<<<1, threads>>>(form, surface, points, results);
  add_results();
  add_to_digest(copy_array(image.first_level, false));
}

void try_several() {
  cudaTextureObject_t* handles = nullptr;
  cudaMallocManaged(&handles, 3 * sizeof *handles);
  std::generate_n(handles, 3, [] { return random_texture(plane, true); });
  use_several<<<1, threads>>>(handles, points, results);
  add_results();
  use_driver<<<1, threads>>>(random_texture(volume, false), points, results);
  add_results();
}

}  // namespace

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? std::atoi(argv[1]) : 24;
  cudaMalloc(&points, threads * sizeof(Point));
  cudaMalloc(&results, threads * sizeof(uint4));
  for (int form = 0; form < static_cast<int>(std::size(shapes)); ++form) {
    state = form;
    for (int round = 0; round < rounds; ++round) {
      digest = round == 0 || argc > 2 ? 0 : digest;
      (form < static_cast<int>(std::size(fetch_shapes)) ? try_fetch : try_access)(form);
      if (argc > 2) {
        std::printf("%d.%d %08x\n", form, round, digest);
      }
    }
    std::printf("%08x %s\n", digest, texts[form]);
  }
  try_several();
  std::printf("%08x several handles and gradients in 3D, with the status %d\n", digest,
              cudaDeviceSynchronize());
}
