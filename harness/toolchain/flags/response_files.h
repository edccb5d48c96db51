// Reads the files of further flags that one command line names, within limits on all of them.
#pragma once

#include <cstdint>
#include <string>

#include "support/files.h"

namespace twinptx::toolchain {

class ResponseFiles {
 public:
  explicit ResponseFiles(fs::path directory) : directory_(std::move(directory)) {}

  // `depth` counts the response files that led to this one.
  std::string read(const fs::path& file, int depth);

 private:
  fs::path directory_;
  int files_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace twinptx::toolchain
