// The CUDA runtime as kernels call it: launches from the device, their streams and events, and
// cudaGraphSetConditional. NVIDIA's libcudadevrt is closed, so its functions are known by their
// names in cuda_device_runtime_api.h, and its code is never read.
//
// The answers are those of an H200 under CUDA 13.0: see tests/cli/programs/device_launches.cu.
#pragma once

#include <span>
#include <string_view>

#include "emulator/core/code.h"

namespace twinptx::emulator::semantics {

inline constexpr std::size_t runtime_call_count = 24;

std::optional<std::size_t> find_runtime_call(std::string_view name);
// Whether a symbol of a linked cubin comes from libcudadevrt.
bool is_of_device_runtime(std::string_view symbol);

// A letter an argument: `l` has 64 bits and `i` has 32. A dim3 is three of those.
std::string_view runtime_signature(std::size_t number);

// Of a call's own accesses to memory, a byte at a time.
struct RuntimeSites {
  const Site* reading = nullptr;
  const Site* writing = nullptr;
};
RuntimeSites runtime_sites(Site& reading, Site& writing);

// For one lane. `words` holds the arguments with no padding.
std::uint64_t run_runtime_call(std::size_t number, Warp& warp, const RuntimeSites& sites,
                               unsigned lane, std::span<const Word> words);

}  // namespace twinptx::emulator::semantics
