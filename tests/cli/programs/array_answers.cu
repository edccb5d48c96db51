// Prints what the CUDA runtime answers to right and wrong calls about arrays, textures and
// surfaces. array_answers.txt holds an H200's answers, which `tests/hardware/record textures`
// writes.
#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdio>
#include <initializer_list>

#define SHOW(...) std::printf("%s = %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

namespace {

using Kind = cudaChannelFormatKind;
constexpr auto in = cudaMemcpyHostToDevice;
constexpr auto out = cudaMemcpyDeviceToHost;
constexpr auto across = cudaMemcpyDeviceToDevice;
constexpr cudaChannelFormatDesc word{32, 0, 0, 0, cudaChannelFormatKindFloat};
constexpr cudaChannelFormatDesc byte{8, 0, 0, 0, cudaChannelFormatKindUnsigned};

unsigned char host[4096];
char* device;
cudaArray_t array;
cudaMipmappedArray_t mipmap;
cudaTextureObject_t texture;
cudaSurfaceObject_t surface;

cudaArray_t make(cudaExtent size, unsigned flags = 0, cudaChannelFormatDesc format = word) {
  cudaArray_t made = nullptr;
  cudaMalloc3DArray(&made, &format, size, flags);
  return made;
}

void describe(cudaArray_t which) {
  cudaChannelFormatDesc format{};
  cudaExtent size{};
  unsigned flags = 0;
  const int error = cudaArrayGetInfo(&format, &size, &flags, which);
  std::printf(" %d: %d %d %d %d kind %d, %zu %zu %zu, flags %u\n", error, format.x, format.y,
              format.z, format.w, format.f, size.width, size.height, size.depth, flags);
}

void limits() {
  cudaDeviceProp device_has{};
  cudaGetDeviceProperties(&device_has, 0);
  for (const int* limit = &device_has.maxTexture1D;
       limit <= &device_has.maxSurfaceCubemapLayered[1]; ++limit) {
    std::printf("%d ", *limit);
  }
  for (int attribute = 21; attribute < 78; ++attribute) {
    int value = 0;
    if ((attribute < 30 || attribute > 41) && attribute != 44 && attribute != 50 &&
        attribute != 75 && attribute != 76 &&
        cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(attribute), 0) == cudaSuccess) {
      std::printf("\nattribute %d = %d", attribute, value);
    }
  }
  for (const auto& format :
       {byte, word, cudaChannelFormatDesc{32, 32, 32, 32, word.f}, cudaChannelFormatDesc{}}) {
    size_t width = 0;
    const int error = cudaDeviceGetTexture1DLinearMaxWidth(&width, &format, 0);
    std::printf("\nlinear %d %zu", error, width);
  }
  std::puts("");
}

void formats() {
  const int shapes[][4] = {{0},          {8},      {8, 8},       {8, 8, 8},
                           {8, 8, 8, 8}, {16},     {16, 16},     {16, 16, 16, 16},
                           {32},         {32, 32}, {32, 32, 32}, {32, 32, 32, 32},
                           {64},         {8, 16},  {8, 0, 8},    {10, 10, 10, 2}};
  for (int kind : {0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 99}) {
    std::printf("kind %d:", kind);
    for (const auto& bits : shapes) {
      const auto format =
          cudaCreateChannelDesc(bits[0], bits[1], bits[2], bits[3], static_cast<Kind>(kind));
      std::printf(" %d", cudaMallocArray(&array, &format, 4, 4));
    }
    std::puts("");
  }
  describe(make({4, 4, 0}, 0, {16, 16, 0, 0, cudaChannelFormatKindFloat}));
  describe(make({4, 4, 0}, 0, {8, 8, 0, 0, cudaChannelFormatKindSignedNormalized8X2}));
}

void shapes() {
  const cudaExtent sizes[] = {
      {0, 0, 0},      {0, 4, 0},     {4, 0, 0},     {4, 4, 0},      {4, 0, 3},      {4, 4, 3},
      {4, 4, 6},      {4, 5, 6},     {4, 4, 12},    {131072, 0, 0}, {131073, 0, 0}, {131072, 1, 0},
      {131073, 1, 0}, {1, 65536, 0}, {1, 65537, 0}, {32768, 1, 0},  {32769, 1, 0},  {1, 32769, 0},
      {32769, 0, 0},  {16384, 1, 1}, {16385, 1, 1}, {1, 16385, 1},  {1, 1, 16384},  {1, 1, 16385},
      {1, 1, 32768},  {1, 1, 32769}, {32768, 1, 1}, {32769, 1, 1},  {32768, 0, 1},  {32769, 0, 1},
      {1, 1, 2048},   {1, 1, 2049},  {1, 1, 2046},  {1, 1, 2052}};
  for (const auto& size : sizes) {
    std::printf("%zu %zu %zu:", size.width, size.height, size.depth);
    for (unsigned flags : {0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 256}) {
      array = nullptr;
      mipmap = nullptr;
      std::printf(" %d", cudaMalloc3DArray(&array, &byte, size, flags));
      std::printf("/%d", cudaMallocMipmappedArray(&mipmap, &byte, size, 2, flags));
      cudaFreeArray(array);
      cudaFreeMipmappedArray(mipmap);
    }
    std::puts("");
  }
  for (unsigned flags : {0, 1, 2, 4, 8}) {
    std::printf("flags %u: %d", flags, cudaMallocArray(&array, &word, 4, 4, flags));
    std::printf(" %d", cudaMallocArray(&array, &word, 4, 0, flags));
    std::printf(" %d\n", cudaMallocArray(&array, &word, 0, 0, flags));
  }
  SHOW(cudaMallocArray(nullptr, &word, 4));
  SHOW(cudaMallocArray(&array, nullptr, 4));
  SHOW(cudaMalloc3DArray(&array, &word, {16384, 16384, 16384}));
  SHOW(cudaFreeArray(nullptr));
  SHOW(cudaFreeMipmappedArray(nullptr));
  describe(make({5, 0, 0}));
  describe(make({5, 0, 3}, 3));
  describe(make({5, 5, 6}, 4));
  describe(nullptr);
  cudaChannelFormatDesc format{};
  SHOW(cudaGetChannelDesc(&format, nullptr));
  SHOW(cudaGetChannelDesc(nullptr, make({4})));
  SHOW(cudaArrayGetInfo(nullptr, nullptr, nullptr, make({4})));
}

void levels() {
  for (unsigned flags : {0, 1}) {
    for (unsigned count : {0, 2, 99}) {
      std::printf("%u levels: %d\n", count,
                  cudaMallocMipmappedArray(&mipmap, &word, {5, 2, 9}, count, flags));
      for (unsigned level = 0; level < 5; ++level) {
        array = nullptr;
        std::printf("%d", cudaGetMipmappedArrayLevel(&array, mipmap, level));
        describe(array);
      }
    }
  }
  cudaArray_t again = nullptr;
  cudaGetMipmappedArrayLevel(&array, mipmap, 1);
  cudaGetMipmappedArrayLevel(&again, mipmap, 1);
  SHOW(array == again);
  SHOW(cudaFreeArray(array));
  SHOW(cudaGetMipmappedArrayLevel(&array, nullptr, 0));
  SHOW(cudaGetMipmappedArrayLevel(nullptr, mipmap, 0));
}

// Of an array with 8 by 4 words.
void show_contents() {
  unsigned char seen[128];
  cudaMemcpy2DFromArray(seen, 32, array, 0, 0, 32, 4, out);
  unsigned digest = 0;
  for (const auto each : seen) {
    digest = digest * 31 + each;
  }
  std::printf("contents %08x\n", digest);
}

void flat_copies() {
  array = make({8, 4, 0});
  const auto other = make({16, 8, 0}, 0, byte);
  const auto line = make({8, 0, 0});
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 40, 32, 4, in));
  SHOW(cudaMemcpy2DToArray(array, 4, 1, host, 8, 8, 2, cudaMemcpyDefault));
  show_contents();
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 32, 36, 1, in));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 64, 36, 1, in));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 16, 32, 1, in));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 16, 32, 2, in));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 0, 32, 1, in));
  SHOW(cudaMemcpy2DToArray(array, 4, 0, host, 32, 32, 1, in));
  SHOW(cudaMemcpy2DToArray(array, 0, 1, host, 32, 32, 4, in));
  SHOW(cudaMemcpy2DToArray(array, 1, 0, host, 32, 4, 1, in));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host + 9, 32, 3, 1, in));
  show_contents();
  SHOW(cudaMemcpy2DToArray(array, 99, 99, host, 32, 0, 1, in));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 32, 32, 0, in));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 32, 32, 1, out));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 32, 32, 1, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 32, 32, 1, across));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, nullptr, 32, 32, 1, in));
  SHOW(cudaMemcpy2DToArray(nullptr, 0, 0, host, 32, 32, 1, in));
  SHOW(cudaMemcpy2DToArray(line, 0, 0, host, 32, 32, 1, in));
  SHOW(cudaMemcpy2DToArray(line, 0, 0, host, 32, 32, 2, in));
  SHOW(cudaMemcpy2DToArray(make({8, 4, 2}), 0, 0, host, 32, 32, 4, in));
  SHOW(cudaMemcpy2DToArray(make({8, 4, 2}, 1), 0, 0, host, 32, 32, 4, in));
  SHOW(cudaMemcpy2DToArrayAsync(array, 0, 0, device, 32, 32, 1, across));
  SHOW(cudaMemcpy2DFromArray(device, 32, array, 0, 0, 32, 4, in));
  SHOW(cudaMemcpy2DFromArray(device, 16, array, 0, 0, 32, 4, across));
  SHOW(cudaMemcpy2DFromArrayAsync(device, 32, array, 0, 0, 32, 4, across));
  SHOW(cudaMemcpyToArray(other, 0, 0, host + 50, 128, in));
  SHOW(cudaMemcpy2DArrayToArray(array, 4, 0, other, 4, 2, 8, 3));
  SHOW(cudaMemcpy2DArrayToArray(array, 4, 0, other, 4, 2, 8, 3, in));
  SHOW(cudaMemcpy2DArrayToArray(array, 4, 0, other, 4, 2, 16, 3));
  show_contents();
  SHOW(cudaMemcpyToArray(array, 8, 0, host + 7, 100, in));
  show_contents();
  SHOW(cudaMemcpyToArray(array, 0, 0, host, 128, out));
  SHOW(cudaMemcpyToArray(array, 0, 0, host, 0, in));
  SHOW(cudaMemcpyToArray(nullptr, 0, 0, host, 4, in));
  SHOW(cudaMemcpyToArrayAsync(array, 0, 1, device, 64, across));
  SHOW(cudaMemcpyFromArray(device, array, 4, 1, 40, across));
  SHOW(cudaMemcpyFromArrayAsync(device, array, 4, 1, 96, across));
  SHOW(cudaMemcpyArrayToArray(array, 4, 1, other, 8, 1, 60));
  show_contents();
  SHOW(cudaMemcpyToArray(array, 0, 0, host, 132, in));
  SHOW(cudaMemcpyToArray(array, 36, 0, host, 4, in));
  SHOW(cudaMemcpyToArray(array, 2, 0, host, 4, in));
  SHOW(cudaMemcpyToArray(array, 0, 0, host, 6, in));
  SHOW(cudaMemcpyToArray(make({8, 4, 2}), 0, 0, host, 256, in));
}

template <class Change>
int copy_box(cudaArray_t to, Change change) {
  cudaMemcpy3DParms job{};
  job.srcPtr = {host, 32, 8, 4};
  job.dstArray = to;
  job.extent = {8, 4, 2};
  job.kind = in;
  change(job);
  return cudaMemcpy3D(&job);
}
#define SHOW_BOX(to, ...)                         \
  std::printf("%s: %s = %d\n", #to, #__VA_ARGS__, \
              copy_box(to, [&](cudaMemcpy3DParms& job) { __VA_ARGS__; }))

void boxes() {
  const auto box = make({8, 4, 2});
  const auto bytes = make({32, 4, 2}, 0, byte);
  const auto lines = make({8, 0, 2}, cudaArrayLayered);
  SHOW_BOX(box, job.kind = cudaMemcpyDefault);
  SHOW_BOX(box, job.kind = out);
  SHOW_BOX(box, job.kind = cudaMemcpyHostToHost);
  SHOW_BOX(box, job.kind = across);
  SHOW_BOX(box, job.dstPtr = job.srcPtr);
  SHOW_BOX(box, job.srcPtr.ptr = nullptr);
  SHOW_BOX(box, job.srcPtr.pitch = 16);
  SHOW_BOX(box, job.srcPtr.pitch = 0, job.extent = {8, 1, 1});
  SHOW_BOX(box, job.srcPtr.ysize = 3);
  SHOW_BOX(box, job.srcPtr.ysize = 0);
  SHOW_BOX(box, job.srcPtr.ysize = 0, job.extent.depth = 1);
  SHOW_BOX(box, job.srcPtr.ysize = 3, job.extent.depth = 1);
  SHOW_BOX(box, job.srcPos.x = 4);
  SHOW_BOX(box, job.dstPos.x = 1);
  SHOW_BOX(box, job.dstPos.z = 1);
  SHOW_BOX(box, job.extent.depth = 0);
  SHOW_BOX(box, job.srcPtr = {}, job.srcArray = bytes, job.kind = across);
  SHOW_BOX(box, job.srcPtr = {}, job.srcArray = make({8, 4, 2}, 1), job.kind = across);
  SHOW_BOX(box, job.srcPtr = {}, job.srcArray = make({8, 4, 2}, 1));
  SHOW_BOX(box, job.kind = in);
  SHOW_BOX(lines, job.extent.height = 1);
  SHOW_BOX(lines, job.extent.height = 2);
  SHOW_BOX(box, job.srcPos = {3, 1, 1}, job.dstPos = {2, 1, 0}, job.extent = {5, 2, 2});
  SHOW_BOX(array, job.srcPtr = {}, job.srcArray = box, job.srcPos.z = 1, job.extent.depth = 1,
           job.kind = across);
  show_contents();
}

cudaResourceDesc of_array(cudaArray_t which) {
  cudaResourceDesc resource{};
  resource.res.array.array = which;
  return resource;
}

cudaResourceDesc of_line(void* start, size_t bytes, cudaChannelFormatDesc format = word) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {start, format, bytes};
  return resource;
}

cudaResourceDesc of_rows(void* start, size_t width, size_t height, size_t pitch) {
  cudaResourceDesc resource{cudaResourceTypePitch2D};
  resource.res.pitch2D = {start, word, width, height, pitch};
  return resource;
}

cudaResourceDesc of_levels(unsigned flags = 0) {
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &word, {8, 8, flags & 1 ? 3U : 0U}, 3,
                           flags);
  return resource;
}

int create(const cudaResourceDesc& resource, const cudaTextureDesc& sampler = {},
           const cudaResourceViewDesc* view = nullptr) {
  return cudaCreateTextureObject(&texture, &resource, &sampler, view);
}

int create_surface(const cudaResourceDesc& resource) {
  return cudaCreateSurfaceObject(&surface, &resource);
}

void resources() {
  void* managed = nullptr;
  void* pinned = nullptr;
  cudaMallocManaged(&managed, 4096);
  cudaMallocHost(&pinned, 4096);
  SHOW(create(of_array(nullptr)));
  SHOW(create(of_line(device, 4096)));
  SHOW(create(of_line(device, 4100)));
  SHOW(create(of_line(device, 1 << 24)));
  SHOW(create(of_line(device, size_t{1} << 33)));
  SHOW(create(of_line(device, 0)));
  SHOW(create(of_line(device, 2)));
  SHOW(create(of_line(device, 6)));
  for (int offset : {4, 16, 32, 128, 256, 512}) {
    std::printf("offset %d: %d", offset, create(of_line(device + offset, 64)));
    std::printf(" %d\n", create(of_rows(device + offset, 4, 4, 32)));
  }
  SHOW(create(of_line(nullptr, 64)));
  SHOW(create(of_line(nullptr, 0)));
  SHOW(create(of_line(reinterpret_cast<void*>(reinterpret_cast<size_t>(host + 512) & -512), 64)));
  SHOW(create(of_line(managed, 64)));
  SHOW(create(of_line(pinned, 64)));
  SHOW(create(of_line(device, 96, {32, 32, 32, 0, word.f})));
  SHOW(create(of_line(device, 96, {8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1})));
  SHOW(create(of_rows(device, 8, 128, 32)));
  SHOW(create(of_rows(device, 8, 129, 32)));
  SHOW(create(of_rows(device, 9, 4, 32)));
  SHOW(create(of_rows(device, 4, 4, 16)));
  SHOW(create(of_rows(device, 4, 1, 0)));
  SHOW(create(of_rows(device, 0, 4, 32)));
  SHOW(create(of_rows(device, 4, 0, 32)));
  SHOW(create(of_rows(nullptr, 4, 4, 32)));
  SHOW(create(of_rows(device, 4, 65001, 32)));
  SHOW(create(of_rows(device, 4, 1, 1 << 21)));
  SHOW(create({static_cast<cudaResourceType>(9)}));
  SHOW(create(of_levels()));
  cudaResourceDesc integers{cudaResourceTypeMipmappedArray};
  cudaMallocMipmappedArray(&integers.res.mipmap.mipmap, &byte, {8, 8, 0}, 2);
  cudaTextureDesc between_levels{};
  between_levels.mipmapFilterMode = cudaFilterModeLinear;
  SHOW(create(integers, between_levels));
  const auto plain = of_array(make({4, 4, 0}));
  const cudaTextureDesc sampler{};
  SHOW(cudaCreateTextureObject(nullptr, &plain, &sampler, nullptr));
  SHOW(cudaCreateTextureObject(&texture, nullptr, &sampler, nullptr));
  SHOW(cudaCreateTextureObject(&texture, &plain, nullptr, nullptr));
  SHOW(create_surface(plain));
  SHOW(create_surface(of_array(make({4, 4, 0}, 2))));
  SHOW(create_surface(of_array(nullptr)));
  SHOW(create_surface(of_line(device, 64)));
  SHOW(create_surface(of_rows(device, 4, 4, 32)));
  SHOW(create_surface(of_levels(2)));
  SHOW(cudaCreateSurfaceObject(nullptr, &plain));
  SHOW(cudaCreateSurfaceObject(&surface, nullptr));
}

void show_sampler() {
  cudaTextureDesc has{};
  const int error = cudaGetTextureObjectTextureDesc(&has, texture);
  std::printf(
      "%d: modes %d %d %d filter %d %d read %d flags %d %d %d %d anisotropy %u levels %g %g %g\n",
      error, has.addressMode[0], has.addressMode[1], has.addressMode[2], has.filterMode,
      has.mipmapFilterMode, has.readMode, has.sRGB, has.normalizedCoords,
      has.disableTrilinearOptimization, has.seamlessCubemap, has.maxAnisotropy, has.mipmapLevelBias,
      has.minMipmapLevelClamp, has.maxMipmapLevelClamp);
}

void samplers() {
  const cudaChannelFormatDesc all[] = {byte,
                                       {8, 8, 8, 8, byte.f},
                                       {16, 0, 0, 0, Kind{}},
                                       {32, 0, 0, 0, Kind{}},
                                       {16, 0, 0, 0, word.f},
                                       word,
                                       {8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1}};
  for (const auto& format : all) {
    std::printf("%d %d kind %d:", format.x, format.y, format.f);
    for (int bits = 0; bits < 16; ++bits) {
      cudaTextureDesc sampler{};
      sampler.filterMode = static_cast<cudaTextureFilterMode>(bits & 1);
      sampler.readMode = static_cast<cudaTextureReadMode>(bits >> 1 & 1);
      sampler.sRGB = bits >> 2 & 1;
      sampler.mipmapFilterMode = static_cast<cudaTextureFilterMode>(bits >> 3);
      std::printf(" %d", create(of_array(make({4, 4, 0}, 0, format)), sampler));
      std::printf("/%d", create(of_line(device, 64, format), sampler));
    }
    std::puts("");
    create(of_array(make({4, 4, 0}, 0, format)));
    show_sampler();
  }
  cudaTextureDesc sampler{{cudaAddressModeMirror, cudaAddressModeBorder},
                          cudaFilterModeLinear,
                          cudaReadModeElementType,
                          0,
                          {1, 2, 3, 4},
                          0,
                          99,
                          cudaFilterModeLinear,
                          0.3F,
                          0.7F,
                          99,
                          1};
  for (const auto& resource : {of_array(make({4, 4, 0})), of_line(device, 64), of_levels()}) {
    SHOW(create(resource, sampler));
    show_sampler();
  }
  sampler.seamlessCubemap = 1;
  SHOW(create(of_array(make({4, 4, 0})), sampler));
  SHOW(create(of_array(make({4, 4, 6}, 4)), sampler));
  SHOW(create(of_array(make({4, 4, 0})), {{static_cast<cudaTextureAddressMode>(4)}}));
  SHOW(create(of_array(make({4, 4, 0})), {{}, static_cast<cudaTextureFilterMode>(2)}));
}

void views() {
  const auto layers = of_levels(cudaArrayLayered);
  const auto plain = of_array(make({8, 8, 0}));
  for (const cudaResourceViewDesc& view : std::initializer_list<cudaResourceViewDesc>{
           {cudaResViewFormatFloat1, 8, 8},
           {cudaResViewFormatNone, 8, 8},
           {cudaResViewFormatUnsignedChar4, 8, 8},
           {cudaResViewFormatUnsignedChar1, 8, 8},
           {cudaResViewFormatFloat1, 4, 8},
           {cudaResViewFormatFloat1},
           {cudaResViewFormatFloat1, 8, 8, 3},
           {cudaResViewFormatFloat1, 8, 8, 3, 1, 2, 1, 2},
           {cudaResViewFormatFloat1, 8, 8, 3, 1, 3},
           {cudaResViewFormatFloat1, 8, 8, 3, 2, 1},
           {cudaResViewFormatFloat1, 8, 8, 3, 0, 0, 1, 3},
           {cudaResViewFormatFloat1, 8, 8, 0, 0, 1},
           {cudaResViewFormatFloat1, 8, 8, 0, 0, 0, 0, 1}}) {
    std::printf("view: %d", create(plain, {}, &view));
    std::printf(" %d", create(layers, {}, &view));
    std::printf(" %d\n", create(of_line(device, 64), {}, &view));
  }
  cudaResourceViewDesc view{cudaResViewFormatSignedInt1, 8, 8};
  cudaResourceDesc resource{};
  create(plain, {}, &view);
  SHOW(cudaGetTextureObjectResourceViewDesc(&view, texture));
  SHOW(view.format);
  create(of_rows(device, 5, 4, 64));
  SHOW(cudaGetTextureObjectResourceViewDesc(&view, texture));
  SHOW(cudaGetTextureObjectResourceDesc(&resource, texture));
  SHOW(resource.res.pitch2D.pitchInBytes + resource.res.pitch2D.desc.x);
  SHOW(cudaGetTextureObjectResourceDesc(nullptr, texture));
  SHOW(cudaGetSurfaceObjectResourceDesc(&resource, surface));
  SHOW(cudaDestroyTextureObject(texture));
  SHOW(cudaDestroyTextureObject(texture));
  SHOW(cudaGetTextureObjectResourceDesc(&resource, texture));
  SHOW(cudaDestroyTextureObject(0));
  SHOW(cudaDestroyTextureObject(999999));
  SHOW(cudaGetTextureObjectResourceDesc(&resource, 0));
  SHOW(cudaDestroySurfaceObject(surface));
  SHOW(cudaDestroySurfaceObject(surface));
  SHOW(cudaDestroySurfaceObject(0));
  SHOW(cudaGetSurfaceObjectResourceDesc(&resource, 0));
  for (int code : {20, 26, 27}) {
    std::printf("%d: %s\n", code, cudaGetErrorString(static_cast<cudaError_t>(code)));
  }
  SHOW(cudaFreeArray(plain.res.array.array));
}

void driver_arrays() {
  CUarray line = nullptr;
  CUarray box = nullptr;
  CUmipmappedArray levels = nullptr;
  CUDA_ARRAY_DESCRIPTOR flat{8, 0, CU_AD_FORMAT_FLOAT, 3};
  CUDA_ARRAY3D_DESCRIPTOR deep{8, 4, 2, CU_AD_FORMAT_UNORM_INT8X4, 4, CUDA_ARRAY3D_SURFACE_LDST};
  const auto address = reinterpret_cast<CUdeviceptr>(device);
  SHOW(cuArrayCreate(&line, &flat));
  flat.NumChannels = 1;
  SHOW(cuArrayCreate(nullptr, &flat));
  SHOW(cuArrayCreate(&line, &flat));
  SHOW(cuArray3DCreate(&box, &deep));
  SHOW(cuMipmappedArrayCreate(&levels, &deep, 2));
  SHOW(cuArrayGetDescriptor(&flat, box));
  SHOW(cuArray3DGetDescriptor(&deep, nullptr));
  SHOW(cuMipmappedArrayGetLevel(&box, levels, 2));
  SHOW(cuMipmappedArrayGetLevel(&box, levels, 1));
  SHOW(cuArray3DGetDescriptor(&deep, box));
  SHOW(deep.Width + 10 * deep.Depth + 100 * deep.Flags + 1000 * deep.Format);
  SHOW(cuMemcpyHtoA(line, 0, host, 32));
  SHOW(cuMemcpyHtoA(line, 4, host, 32));
  SHOW(cuMemcpyHtoA(nullptr, 0, host, 4));
  SHOW(cuMemcpyDtoA(line, 8, address + 64, 8));
  SHOW(cuMemcpyAtoD(address, line, 4, 8));
  array = make({8, 4, 0});
  const auto plane = reinterpret_cast<CUarray>(array);
  CUDA_MEMCPY2D job{0,  0, CU_MEMORYTYPE_HOST,  host,    0, nullptr, 40,
                    0,  0, CU_MEMORYTYPE_ARRAY, nullptr, 0, plane,   0,
                    32, 4};
  SHOW(cuMemcpy2D(&job));
  job.dstY = 1;
  SHOW(cuMemcpy2D(&job));
  SHOW(cuMemcpyAtoA(plane, 4, line, 4, 16));
  SHOW(cuMemcpyHtoA(plane, 0, host, 64));
  SHOW(cuArrayDestroy(nullptr));
  SHOW(cuArrayDestroy(line));
  SHOW(cuMipmappedArrayDestroy(levels));
}

void driver_objects() {
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
  CUDA_TEXTURE_DESC sampler{{}, CU_TR_FILTER_MODE_LINEAR};
  SHOW(cuTexObjectCreate(&texture, &resource, &sampler, nullptr));
  resource.res.array.hArray = reinterpret_cast<CUarray>(make({4, 4, 0}, 0, byte));
  SHOW(cuTexObjectCreate(&texture, &resource, nullptr, nullptr));
  SHOW(cuTexObjectCreate(&texture, &resource, &sampler, nullptr));
  show_sampler();
  sampler.flags = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES;
  SHOW(cuTexObjectCreate(&texture, &resource, &sampler, nullptr));
  SHOW(cuSurfObjectCreate(&surface, &resource));
  SHOW(cuSurfObjectGetResourceDesc(&resource, surface));
  resource = {CU_RESOURCE_TYPE_LINEAR};
  resource.res.linear = {reinterpret_cast<CUdeviceptr>(device), CU_AD_FORMAT_HALF, 2, 64};
  sampler.flags = 0;
  SHOW(cuTexObjectCreate(&texture, &resource, &sampler, nullptr));
  show_sampler();
  SHOW(cuTexObjectGetTextureDesc(&sampler, texture));
  SHOW(sampler.flags);
  SHOW(cuTexObjectGetResourceDesc(&resource, texture));
  SHOW(resource.res.linear.format + resource.res.linear.sizeInBytes);
  SHOW(cuTexObjectDestroy(texture));
  SHOW(cuSurfObjectDestroy(surface));
}

}  // namespace

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (unsigned at = 0; at < sizeof host; ++at) {
    host[at] = static_cast<unsigned char>(at * 7 + at / 256);
  }
  cudaMalloc(reinterpret_cast<void**>(&device), sizeof host);
  cudaMemcpy(device, host, sizeof host, in);
  for (auto part : {limits, formats, shapes, flat_copies, boxes, resources, samplers, views, levels,
                    driver_arrays, driver_objects}) {
    part();
  }
}
