// The verdict on one test case, or one whole program, that ran under every variant.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/enum_names.h"

namespace twinptx {

enum class CaseVerdict : std::uint8_t {
  none,
  equal,
  within_tolerance,
  mismatch,
  failed,  // by itself, under some variant
  needs_gpu,
  not_compared,
  // Of `twinptx run`, which has one variant.
  finished,
  faulted,
  stopped,
};

inline std::span<const std::string_view> enum_names(CaseVerdict /*unused*/) {
  static constexpr std::string_view names[] = {
      "",          "equal",        "within-tolerance", "mismatch", "failed",
      "needs-gpu", "not-compared", "finished",         "faulted",  "stopped"};
  return names;
}

struct CaseResult {
  std::string name;
  std::string backend;  // what ran it, to be shown: "gpu", "cpu", or both for saved results
  OpenEnum<CaseVerdict> verdict;
  std::int64_t outputs = 0;   // of a whole program: its launches
  std::int64_t elements = 0;  // of a whole program: the bytes of the pages that they changed
  std::vector<std::string> approximations;  // opcodes that ran on the emulator only approximately
};

}  // namespace twinptx
