// What a kernel can store where, from its PTX and its arguments. It stands in for the marks of the
// emulator when the kernel ran on a GPU.
//
// Each address is followed as a congruence: an offset into a region, plus any multiple of a stride.
// A byte has a type if all the stores that can reach it agree.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "crosscheck/traces/traced_memory.h"
#include "crosscheck/traces/word_masks.h"
#include "ptx/kernel.h"
#include "ptx/stored_types.h"

namespace twinptx {

struct StorePattern {
  std::int64_t offset = 0;
  std::int64_t stride = 0;  // 0 for that one offset
  std::int64_t bytes = 0;
  ptx::StoredBytes types{};

  bool operator==(const StorePattern&) const = default;
};
using StorePatterns = std::vector<StorePattern>;

// Of the word at `offset`.
WordMarks marks_at(const StorePatterns& patterns, std::uint64_t offset);

// The stores of the kernel that can reach `region` in this launch.
StorePatterns store_patterns(const ptx::Kernel& kernel, std::size_t region, const TracedMemory& run,
                             const Step& step);

// The same, with the PTX that an executable embeds. It is read when it is first needed.
class ProgramStores {
 public:
  explicit ProgramStores(fs::path executable) : executable_(std::move(executable)) {}

  // None if the kernel has no PTX there.
  StorePatterns into(std::size_t region, const TracedMemory& run, const Step& step);

 private:
  void read_modules();
  const std::vector<ptx::Kernel>& kernels_named(const std::string& symbol);

  fs::path executable_;
  bool is_read_ = false;
  std::deque<std::string> texts_;
  std::deque<ptx::Module> modules_;
  std::map<std::string, std::vector<ptx::Kernel>> kernels_;  // one for each architecture
};

}  // namespace twinptx
