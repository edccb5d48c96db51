// Small inputs that several tests use.
#pragma once

#include <string>
#include <string_view>

#include "support/text.h"

namespace twinptx::test {

inline constexpr std::string_view clean_source = R"(
__global__ void scale(float* v, float gain) {
  v[threadIdx.x] = v[threadIdx.x] * gain - 1.0f;
}
)";

// Both compilers keep `bins`, on line 3, in 256 bytes of local memory.
inline constexpr std::string_view indexed_source = R"(
__global__ void count(const int* in, int* out) {
  int bins[64] = {};
  for (int k = 0; k < in[0]; ++k) bins[in[k] & 63] += k;
  out[threadIdx.x] = bins[threadIdx.x & 63];
}
)";

// PTX needs only ptxas, which is far quicker than a compiler. The kernel stores 7 `operation` its
// id.
inline std::string ptx_source(std::string_view kernel, std::string_view operation = "add.s32") {
  return fmt::format(R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry {0}(.param .u64 out) {{
  .reg .b32 %r<3>;
  .reg .b64 %rd<2>;
  ld.param.u64 %rd1, [out];
  mov.u32 %r1, %tid.x;
  {1} %r2, %r1, 7;
  st.global.u32 [%rd1], %r2;
  ret;
}}
)",
                     kernel, operation);
}

}  // namespace twinptx::test
