// The verdict on one test case that ran under every variant.
#pragma once

#include <cstdint>
#include <string>

namespace twinptx {

struct CaseResult {
  std::string name;
  std::string backend;  // what ran it: "gpu"
  // "equal", "within-tolerance", "mismatch", "failed" (by itself, under some variant) or
  // "not-compared"
  std::string verdict;
  std::int64_t outputs = 0;
  std::int64_t elements = 0;
};

}  // namespace twinptx
