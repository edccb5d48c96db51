// A commit's files, for --base. The user's working tree, index and refs are only read.
#pragma once

#include <optional>
#include <string>

#include "support/files.h"
#include "support/text.h"
#include "toolchain/runner.h"

namespace twinptx::workspace {

struct BaseTree {
  std::string revision;  // as the user wrote it
  fs::path work_tree;
  fs::path copy;  // in the cache folder, named after its contents, so that its compiles are cached
  // Their commits are not here, so the working tree's versions stand in.
  Strings missing_submodules;

  // The commit's version of a file or folder of the working tree, if it has one.
  [[nodiscard]] std::optional<fs::path> find(const fs::path& path) const;
};

// The repository is the one that holds `input`, or else the current folder.
BaseTree export_base_tree(const std::string& revision, const fs::path& input,
                          toolchain::Runner& runner);

}  // namespace twinptx::workspace
