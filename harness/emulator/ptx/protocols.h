// What the code around an instruction says of its part in a lock or a flag.
#pragma once

#include <set>

#include "emulator/ptx/flow_analysis.h"
#include "ptx/instruction.h"
#include "ptx/kernel.h"

namespace twinptx::emulator {

class Protocols {
 public:
  // Both must outlive this.
  Protocols(const ptx::Body& body, const std::vector<RegisterUse>& uses);

  // All take the index of an instruction.
  // Whether it reads what a loop waits for. A compiler may move the first round out of the loop.
  [[nodiscard]] bool polls(std::size_t at) const;
  // Whether it is an exchange or a compare-and-swap whose values are all constants.
  [[nodiscard]] bool swaps_constants(std::size_t at) const;
  // Whether what it reads is compared with the result of an atomic count, as in a ticket lock.
  [[nodiscard]] bool awaits_ticket(std::size_t at) const;
  // Whether a fence and then a volatile poll follow it: a store at the entry to Peterson's lock, or
  // a load that a sequence lock repeats until it was right.
  [[nodiscard]] bool precedes_wait(std::size_t at) const;
  // clang 22 makes atomicCAS sequentially consistent, which neither CUDA nor nvcc does. True for
  // such a swap, and for the fences around it.
  [[nodiscard]] bool is_clangs_ordering(std::size_t at) const;

 private:
  // Where it stands in the user's source, and how it is spelled.
  using Identity = std::tuple<std::string_view, int, int, std::string_view>;

  [[nodiscard]] Identity identity_of(std::size_t at) const;
  [[nodiscard]] bool is_in_poll_loop(std::size_t at) const;
  [[nodiscard]] bool is_constant(const ptx::Term& term) const;
  [[nodiscard]] bool is_spelled_as_clangs_swap(std::size_t fence) const;

  const ptx::Body& body_;
  const std::vector<ptx::Instruction>& instructions_;
  const std::vector<RegisterUse>& uses_;
  ptx::Writers writers_;
  std::set<Identity> polls_;
};

}  // namespace twinptx::emulator
