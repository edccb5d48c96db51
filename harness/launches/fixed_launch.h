// One launch with all that it reads, byte for byte, so that a `main` can make it. It may come from
// the search or from a program's trace, and it stays the same while the kernel's source shrinks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/launch_report.h"

namespace twinptx::launches {

// As a launch's cluster, this leaves the size to the kernel's code.
inline constexpr LaunchShape single_block{1, 1, 1};

// Of one buffer. Zeros stand in the place of the rest.
inline constexpr std::uint64_t most_listed_bytes = 1 << 20;

// A word that leads into a buffer.
struct FixedPointer {
  std::size_t word = 0;
  std::size_t buffer = 0;
  std::uint64_t offset = 0;
};

struct FixedBytes {
  std::uint64_t size = 0;
  std::vector<std::uint64_t> words;    // zeros follow
  std::vector<FixedPointer> pointers;  // in the order of their words, which are 0
};

inline std::vector<std::uint64_t> words_of_bytes(std::string_view bytes) {
  std::vector<std::uint64_t> words((bytes.size() + 7) / 8);
  bytes.copy(reinterpret_cast<char*>(words.data()), bytes.size());
  return words;
}

struct FixedBuffer {
  std::string name;
  bool is_variable = false;  // with no words, it keeps its initialiser
  FixedBytes contents;
  std::vector<bool> padding;  // as in Region
};

struct FixedLaunch {
  LaunchShape grid{1, 1, 1};
  LaunchShape block{1, 1, 1};
  std::vector<FixedBytes> arguments;
  std::vector<FixedBuffer> buffers;
  LaunchShape cluster = single_block;
};

// The first value that a side left other than the first side did.
struct FixedDifference {
  std::string buffer;  // or a variable
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;  // 0 if there is no such value
  std::uint64_t expected_bits = 0;
  std::uint64_t bits = 0;
  std::string expected_text;  // these two as its type shows them
  std::string text;
};

struct ReplayedSide {
  bool has_finished = false;
  bool has_open_result = false;   // it divides by zero or reads the clock
  std::vector<Finding> findings;  // but for notes
  // These three are against the first side, if both have finished.
  OpenEnum<LaunchVerdict> verdict;
  OpenEnum<Cause> cause;
  FixedDifference difference;

  [[nodiscard]] bool is_clean() const {
    return has_finished && !has_open_result && findings.empty();
  }
};

// What came of a fixed launch under several variants.
struct Replayed {
  std::vector<ReplayedSide> sides;
  std::vector<std::uint64_t> used_bytes;  // by buffer: how far any side has touched it
  std::uint64_t steps = 0;                // of the side with the most
  std::uint32_t shared_bytes = 0;         // dynamic
  bool is_cooperative = false;
};

}  // namespace twinptx::launches
