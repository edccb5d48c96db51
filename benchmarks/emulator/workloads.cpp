#include "workloads.h"

#include <array>

namespace twinptx {
namespace {

using Size = std::size_t;

void product(const float* a, const float* b, float* c, Size n) {
  for (Size row = 0; row < n; ++row) {
    for (Size column = 0; column < n; ++column) {
      float sum = 0;
      for (Size k = 0; k < n; ++k) {
        sum += a[row * n + k] * b[k * n + column];
      }
      c[row * n + column] = sum;
    }
  }
}

void transpose(const float* a, const float* /*b*/, float* c, Size n) {
  for (Size row = 0; row < n; ++row) {
    for (Size column = 0; column < n; ++column) {
      c[column * n + row] = a[row * n + column];
    }
  }
}

void saxpy(const float* x, const float* /*b*/, float* y, Size n) {
  for (Size i = 0; i < n; ++i) {
    y[i] += 2 * x[i];
  }
}

void stencil(const float* a, const float* /*b*/, float* c, Size n) {
  for (Size i = 1; i + 1 < n; ++i) {
    c[i] = a[i - 1] + a[i] + a[i + 1];
  }
}

void reduction(const float* a, const float* /*b*/, float* c, Size n) {
  float sum = 0;
  for (Size i = 0; i < n; ++i) {
    sum += a[i];
  }
  *c += sum;
}

void histogram(const float* a, const float* /*b*/, float* c, Size n) {
  for (Size i = 0; i < n; ++i) {
    c[(i * 7 + static_cast<unsigned>(a[i])) % 256] += 1;
  }
}

void collatz(const float* /*a*/, const float* /*b*/, float* c, Size n) {
  for (unsigned i = 0; i < n; ++i) {
    unsigned steps = 0;
    for (unsigned value = i + 1; value != 1; ++steps) {
      value = value % 2 == 0 ? value / 2 : 3 * value + 1;
    }
    c[i] = static_cast<float>(steps);
  }
}

void bytes_in_place(const float* /*a*/, const float* /*b*/, float* c, Size n) {
  for (auto& byte : std::as_writable_bytes(std::span(c, n))) {
    byte ^= std::byte{1};
  }
}

void half_pairs(const float* a, const float* b, float* c, Size n) {
  for (Size i = 0; i < n; ++i) {
    float x = a[i];
    float y = b[i];
    for (int step = 0; step < 64; ++step) {
      x += a[i] * a[i];
      y += b[i] * b[i];
    }
    c[i] = x + y;
  }
}

}  // namespace

std::span<const Workload> workloads() {
  // The sides are no powers of two, at which the host's loop would suffer from cache conflicts.
  static constexpr std::array all{
      Workload{"tiled_product", 400, true, 3, product},
      Workload{"plain_product", 400, true, 3, product},
      Workload{"transpose", 2000, true, 2, transpose},
      Workload{"saxpy", 4'000'000, false, 2, saxpy},
      Workload{"stencil", 4'000'000, false, 2, stencil},
      Workload{"reduction", 2'000'000, false, 1, reduction},
      Workload{"histogram", 2'000'000, false, 1, histogram},
      Workload{"collatz", 100'000, false, 1, collatz},
      Workload{"bytes_in_place", 2'000'000, false, 1, bytes_in_place, 4},
      Workload{"half_pairs", 100'000, false, 3, half_pairs},
      Workload{"tensor_product", 400, true, 3, product},
      Workload{"byte_stencil", 1'000'000, false, 1, nullptr, 4, "bytes_in_place"},
      Workload{"fenced_flags", 100'000, false, 2},
  };
  return all;
}

}  // namespace twinptx
