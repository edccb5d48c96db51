// The folders that may lie elsewhere in the next run: those of a checkout, and those of the tools.
// The cache stores a path within one as that folder's number and the rest.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace twinptx::toolchain {

class Roots {
 public:
  Roots() = default;
  // Leaves out a folder that lies within another, that is not plain, or that holds the system's
  // headers. Paths in the last two are stored as they are.
  explicit Roots(const std::vector<fs::path>& folders);

  // `text` with a placeholder wherever a path begins with a root, and the inverse.
  [[nodiscard]] std::string hide(std::string_view text) const;
  [[nodiscard]] std::string restore(std::string_view text) const;

  [[nodiscard]] bool appear_in(std::string_view text) const { return hide(text) != text; }
  [[nodiscard]] const Strings& folders() const { return folders_; }
  // Differs between two runs unless their roots and their working folders are the same.
  [[nodiscard]] std::string location() const;

 private:
  Strings folders_;
};

// Whether every tool writes `path` as it is, and takes it in a prefix map.
bool is_plain_path(std::string_view path);

}  // namespace twinptx::toolchain
