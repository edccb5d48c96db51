// The values that the integer registers of a kernel can hold in one launch, each as a congruence.
// This is Granger's analysis, with no regard to the order of instructions.
#pragma once

#include <optional>
#include <vector>

#include "crosscheck/traces/traced_memory.h"
#include "ptx/module.h"

namespace twinptx {

// The start of a region, plus `offset`, plus any multiple of `stride`. The default is any number.
struct Congruence {
  static constexpr std::size_t no_region = 0;
  static constexpr std::size_t any_region = -1;
  static constexpr std::size_t off_trace = -2;  // local and shared memory

  std::size_t region = no_region;
  std::int64_t offset = 0;
  std::int64_t stride = 1;

  bool operator==(const Congruence&) const = default;
};

class Congruences {
 public:
  // The parameters of a function that is no kernel may hold anything.
  Congruences(const ptx::Function& function, const TracedMemory& run, const Step& step);

  // `operand` is in brackets.
  [[nodiscard]] Congruence address(const ptx::Operand& operand) const;

 private:
  // In these, nothing stands for a value that is not assigned yet.
  [[nodiscard]] std::optional<Congruence> value_of(const ptx::Operand& operand) const;
  [[nodiscard]] std::optional<Congruence> result_of(const ptx::Instruction& instruction) const;
  [[nodiscard]] Congruence argument_in(const ptx::Instruction& load) const;
  [[nodiscard]] Congruence variable_named(std::string_view symbol) const;

  const ptx::Function& function_;
  const TracedMemory& run_;
  const Step& step_;
  std::vector<std::optional<Congruence>> registers_;
};

}  // namespace twinptx
