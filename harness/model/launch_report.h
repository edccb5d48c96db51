// A launch that twinptx made up, or completed from what the user stated, and what came of it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "model/enum_names.h"
#include "model/location.h"

namespace twinptx {

enum class LaunchOrigin : std::uint8_t { none, invented, stated };

inline std::span<const std::string_view> enum_names(LaunchOrigin /*unused*/) {
  static constexpr std::string_view names[] = {"", "invented", "stated"};
  return names;
}

// From the best to the worst.
enum class LaunchVerdict : std::uint8_t {
  none,
  counted,  // it ran for its cost, and its results were compared with no other variant's
  equal,
  within_tolerance,
  contraction,  // the results differ only by this, like the next two
  atomic_order,
  approximation,
  not_compared,  // it ran under one variant only, wrote nothing or read the clock
  mismatch,
  failed,  // it has a race or a fault
};

inline std::span<const std::string_view> enum_names(LaunchVerdict /*unused*/) {
  static constexpr std::string_view names[] = {"",
                                               "counted",
                                               "equal",
                                               "within-tolerance",
                                               "contraction",
                                               "atomic-order",
                                               "approximation",
                                               "not-compared",
                                               "mismatch",
                                               "failed"};
  return names;
}

using LaunchShape = std::array<std::uint32_t, 3>;

// Lines `first` to `last` of a file.
struct LineRange {
  Location first;
  int last = 0;
};

struct LaunchReport {
  std::string kernel;
  std::string source;
  std::string arch;  // only of a launch that was counted
  OpenEnum<LaunchOrigin> origin;
  LaunchShape grid{1, 1, 1};
  LaunchShape block{1, 1, 1};
  std::int64_t shared_bytes = 0;       // dynamic
  std::vector<std::string> arguments;  // as a stated launch has them: "n=700"
  std::string backend;
  OpenEnum<LaunchVerdict> verdict;
  // These two are of all the kernel's launches together.
  double coverage = 0;  // the share of its PTX instructions, under the variant where it is least
  std::vector<LineRange> unreached;
};

// As a comment would state it: "grid=3 block=32,4 n=700".
std::string launch_text(const LaunchReport& launch);

}  // namespace twinptx
