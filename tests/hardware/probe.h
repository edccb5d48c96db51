// A probe is a small kernel with fixed inputs, whose outputs on a GPU are recorded.
//
// Every probe has the parameters (in, out, scratch, float, double) and runs in blocks of one warp,
// or of one warpgroup.
// Thread t reads column c at in[t * columns + c], a 64-bit cell, and writes `out` likewise.
#pragma once

#include "hardware/values.h"
#include "support/files.h"

namespace twinptx::hardware {

inline constexpr unsigned block_threads = 32;
inline constexpr unsigned warpgroup_threads = 128;
inline constexpr std::size_t scratch_bytes_per_thread = 64;

struct Parameters {
  std::uint64_t in = 0;
  std::uint64_t out = 0;
  std::uint64_t scratch = 0;
  float single = 1.2345678F;
  double twice = -0.87654321987654321;
};

struct Probe {
  std::string text;  // what it computes, for people
  std::string kernel;
  std::vector<Column> inputs;
  std::vector<Column> outputs;
  std::size_t threads = block_threads;
  unsigned block = block_threads;
  std::uint64_t seed = 0;
  std::string sass;          // what nvdisasm has to print in its code for sm_90
  bool approximate = false;  // the emulator has to say so
  bool is_folded = false;    // its one output is a hash of those that its text names

  std::vector<std::uint64_t> input_values() const { return make_inputs(inputs, threads, seed); }
};

// Probes, and the PTX that holds their kernels.
struct Batch {
  std::string ptx;
  std::vector<Probe> probes;
};

// The probes of one file of probes/. `depth` multiplies the number of samples.
std::vector<Batch> instruction_probes(std::string_view text, unsigned depth,
                                      std::size_t probes_per_batch = 50);

}  // namespace twinptx::hardware
