// What can be proved about the addresses of a PTX function: which are neighbours (by
// value numbering of affine expressions), and how well they are aligned (by known bits).
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/dataflow.h"

namespace twinptx::analysis {

// A value as an unknown part plus a constant. Sums of the same unknowns with the same factors have
// the same `unknown`, which is their sum over hashes. Overflow is ignored.
struct LinearValue {
  std::uint64_t unknown = 0;
  std::uint64_t constant = 0;
};

class Addresses {
 public:
  explicit Addresses(const Dataflow& flow);

  [[nodiscard]] LinearValue value(const ptx::Operand& address) const;
  // Up to 16. A kernel's pointer parameters count as aligned, since cudaMalloc's results are.
  [[nodiscard]] int alignment_bytes(const ptx::Operand& address) const;

 private:
  [[nodiscard]] LinearValue value(const ptx::Term* term) const;
  [[nodiscard]] std::optional<LinearValue> result_value(const ptx::Instruction& instruction) const;
  [[nodiscard]] int zero_bits(const ptx::Term* term) const;
  [[nodiscard]] int result_zero_bits(const ptx::Instruction& instruction) const;

  const Dataflow& flow_;
  std::vector<int> zero_bits_;  // by register, the low bits that are always 0
  std::vector<LinearValue> values_;
};

}  // namespace twinptx::analysis
