// CUB's device-wide algorithms on fixed inputs. Prints a digest of each result; cub_algorithms.txt
// holds a GPU's. The sizes take the paths with several blocks: look-back and one-sweep.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int count = 40'003;
constexpr int bins = 100;

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    std::printf("%s\n", cudaGetErrorName(status));
    std::exit(1);
  }
}

unsigned* make(int size) {
  unsigned* pointer = nullptr;
  check(cudaMalloc(&pointer, size * sizeof(unsigned)));
  return pointer;
}

std::vector<unsigned> fetch(const unsigned* device, int size) {
  std::vector<unsigned> values(size);
  check(cudaMemcpy(values.data(), device, size * sizeof(unsigned), cudaMemcpyDeviceToHost));
  return values;
}

void show(const char* name, const unsigned* device, int size) {
  std::uint64_t digest = 0;
  for (const unsigned value : fetch(device, size)) {
    digest = (digest ^ value) * 0x100000001b3 + 1;
  }
  std::printf("%s %d %016llx\n", name, size, static_cast<unsigned long long>(digest));
}

template <class Algorithm>
void with_scratch(Algorithm algorithm) {
  std::size_t bytes = 0;
  void* scratch = nullptr;
  check(algorithm(scratch, bytes));
  check(cudaMalloc(&scratch, bytes));
  check(algorithm(scratch, bytes));
  check(cudaFree(scratch));
}

}  // namespace

struct IsThird {
  __device__ bool operator()(unsigned value) const { return value % 3 == 0; }
};

int main() {
  std::vector<unsigned> values(count);
  unsigned state = 1;
  for (auto& value : values) {
    value = (state = state * 1664525 + 1013904223) >> 4;
  }
  auto* const in = make(count);
  auto* const out = make(count);
  auto* const selected = make(1);
  check(cudaMemcpy(in, values.data(), count * sizeof(unsigned), cudaMemcpyHostToDevice));

  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, count);
  });
  show("sort", out, count);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, in, out, count);
  });
  show("scan", out, count);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, in, out, count);
  });
  show("reduce", out, 1);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, in, out, selected, count, IsThird{});
  });
  show("select", out, static_cast<int>(fetch(selected, 1)[0]));
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, in, out, bins + 1, 0U, 200'000'000U,
                                               count);
  });
  show("histogram", out, bins);
}
