// The assembler-mismatch finding, and why SASS was left unchecked.
#pragma once

#include "model/findings/emulation.h"
#include "model/stored_as.h"

namespace twinptx::findings {

// The first store whose value in the SASS is not that in the PTX.
struct DifferingStore {
  GpuThread thread;
  GpuBuffer buffer;
  std::uint64_t offset = 0;
  unsigned bytes = 4;
  StoredAs type = StoredAs::untyped;
  std::optional<std::uint64_t> ptx_bits;  // empty if that form stores nothing there
  std::optional<std::uint64_t> sass_bits;
  std::int64_t words = 0;  // of 4 bytes, that differ in all
};

struct AssemblerMismatch {
  std::string arch;
  bool is_measured = false;  // the emulator's SASS for it was held to a GPU
  std::optional<DifferingStore> store;
  std::string sass_fault;  // or else the message of the fault that only the SASS has
  std::vector<std::string> ptx_lines;
  std::vector<std::string> sass_lines;

  // What came of assembling the PTX again.
  std::string assembler;                      // empty if that could not be done
  std::vector<int> right_levels;              // of that ptxas, whose SASS agrees with the PTX
  std::vector<std::string> right_assemblers;  // other versions, at their usual level
  std::vector<std::string> wrong_assemblers;

  [[nodiscard]] bool has_evidence() const {
    return !right_levels.empty() || !right_assemblers.empty();
  }
};

Sentences describe(const AssemblerMismatch& mismatch);

// Why a difference between the SASS and the PTX says nothing about ptxas.
enum class OpenResult : std::uint8_t {
  schedule,     // another order of threads changes it
  finding,      // a race or the like
  unspecified,  // the clock, the active mask, a division by zero
  unwritten,
  fusing,  // which could not be ruled out
  paused,
};

// Reads on from "the SASS of k: ".
std::string phrase(OpenResult reason);

// These two read on from "not checked: ".
std::string unchecked_sass_text(std::string_view kernels, std::string_view variant,
                                std::string_view reason);
std::string unmeasured_gpu_text(int capability);

}  // namespace twinptx::findings
