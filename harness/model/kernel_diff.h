// How one kernel's code differs between two builds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/enum_names.h"
#include "model/location.h"

namespace twinptx {

enum class Level : std::uint8_t { lines, ptx, sass };
enum class Verdict : std::uint8_t { identical, renamed, rescheduled, changed };

inline std::span<const std::string_view> enum_names(Level /*unused*/) {
  static constexpr std::string_view names[] = {"lines", "ptx", "sass"};
  return names;
}

inline std::span<const std::string_view> enum_names(Verdict /*unused*/) {
  static constexpr std::string_view names[] = {"identical", "renamed", "rescheduled", "changed"};
  return names;
}

struct DiffLine {
  char mark = ' ';  // ' ' on both sides, '-' on the left only, '+' on the right only
  std::string left;
  std::string right;
};

struct Hunk {
  int left_start = 0;  // from 1
  int right_start = 0;
  std::vector<DiffLine> lines;
};

// One source line and the operations that each side made of it.
struct SourceRow {
  Location location;
  std::string text;
  int loop_depth = 0;
  std::string left;
  std::string right;
  // What it adds to the kernel's estimated time, where the faster side's whole time is 1.
  std::optional<double> left_time;
  std::optional<double> right_time;
};

struct KernelDiff {
  std::string kernel;
  std::string source;
  std::string arch;
  std::string left;  // the names of the two sides
  std::string right;
  Level level = Level::ptx;
  std::string code;  // what was compared, "PTX" or "SASS", which the lines level leaves open
  Verdict verdict = Verdict::identical;
  int added = 0;
  int removed = 0;
  std::vector<std::string> causes;
  std::vector<Hunk> hunks;      // at the ptx and sass levels
  std::vector<SourceRow> rows;  // at the lines level
};

}  // namespace twinptx
