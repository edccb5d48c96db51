// A sweep runs one approximate instruction over more inputs than could be stored.
//
// Its kernel makes each input from a 32-bit index, and each thread folds its results into a 64-bit
// digest, which any one wrong result changes. The digest of a single result is that result.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace twinptx::hardware {

// How an index becomes operands.
enum class Inputs : std::uint8_t {
  half,         // it is the operand
  half_pair,    // it is the low half, and a multiple of it the high one
  single,       // it is the operand
  upper_word,   // it is the upper word of an f64, above random bits
  two_singles,  // it seeds random values, half of which lie at an edge
  one_double,   // likewise
};

struct Form {
  std::string opcode;
  Inputs inputs = Inputs::single;

  std::uint64_t indices() const {
    return std::uint64_t{1} << (inputs <= Inputs::half_pair ? 16 : 32);
  }
};

// Every approximate instruction.
std::vector<Form> approximate_forms();

inline constexpr unsigned sweep_block_threads = 256;
inline constexpr const char* sweep_kernel = "sweep";

// Thread t takes the indices first + (t * per_thread + i) * stride, which may wrap around.
struct Sweep {
  std::uint32_t first = 0;
  std::uint32_t stride = 1;
  std::uint32_t per_thread = 1;
  std::uint32_t threads = sweep_block_threads;  // a multiple of that
};

struct SweepParameters {
  std::uint64_t digests = 0;  // the address of one for each thread
  Sweep sweep;
};

using Digests = std::vector<std::uint64_t>;

// The kernel takes SweepParameters.
std::string sweep_ptx(const Form& form);

// The sweeps that are replayed without a GPU.
std::vector<Sweep> recorded_sweeps(const Form& form);
// The name of a sweep's entry in a Recording, which changes with the kernel, and its contents.
std::string sweep_entry(const Form& form, const Sweep& sweep);
std::string summary_of(const Digests& digests);

}  // namespace twinptx::hardware
