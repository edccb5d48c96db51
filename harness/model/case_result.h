// The verdict on one test case, or one whole program, that ran under every variant.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace twinptx {

struct CaseResult {
  std::string name;
  std::string backend;  // what ran it: "gpu" or "cpu"
  // "equal", "within-tolerance", "mismatch", "failed" (by itself, under some variant),
  // "needs-gpu" or "not-compared". Of `twinptx run`: "finished", "faulted" or "stopped".
  std::string verdict;
  std::int64_t outputs = 0;   // of a whole program: its launches
  std::int64_t elements = 0;  // of a whole program: the bytes of the pages that they changed
  std::vector<std::string> approximations;  // opcodes that ran on the emulator only approximately
};

}  // namespace twinptx
