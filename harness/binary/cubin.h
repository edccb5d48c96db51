// The resource figures in a cubin.
//
// .nv.info, and .nv.info.<kernel> for each kernel, hold records of {u8 format, u8 attribute,
// u16 value}. In format 4 the value is the size of a payload that follows. The layout is not
// documented; it was checked against `ptxas -v` of CUDA 12.6 to 13.2. Other assemblers, as
// of some kernels in cuBLAS and cuDNN, leave records out, and those figures are unknown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/facts.h"
#include "support/byte_reader.h"

namespace twinptx::binary {

struct CubinKernel {
  std::string_view symbol;
  std::size_t symbol_index = 0;
  std::string_view code;
  KernelFacts facts;  // spill sizes are not in a cubin
  std::int64_t spill_sites = 0;
  std::vector<std::string_view> external_calls;
};

// Views into the bytes that it was parsed from.
struct Cubin {
  std::string arch;
  std::optional<int> ptx_arch;  // 80 if it was made from PTX for sm_80
  bool relocatable = false;
  bool is_unoptimized = false;    // ptxas had -g or -O0; before CUDA 13, only -g leaves a mark
  bool has_trigonometry = false;  // libdevice's argument reduction, which needs a stack frame
  std::vector<CubinKernel> kernels;
};

struct RawRecord {
  std::uint8_t attribute = 0;
  std::uint16_t value = 0;
  std::string_view payload;
};

RawRecord read_raw_record(ByteReader& reader);

bool is_cubin(std::string_view bytes);
Cubin parse_cubin(std::string_view bytes);

}  // namespace twinptx::binary
