// The verdict on one test case that ran under every variant.
#pragma once

#include <cstdint>
#include <string>

namespace twinptx {

struct CaseResult {
  std::string name;
  std::string backend;  // what ran it: "gpu"
  std::string verdict;  // "equal", "within-tolerance", "mismatch" or "not-compared"
  std::int64_t outputs = 0;
  std::int64_t elements = 0;
};

}  // namespace twinptx
