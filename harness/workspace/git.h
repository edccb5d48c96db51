// Questions to git, and its refusals with what cures them. Its safeguards stay as the user set
// them.
#pragma once

#include <optional>
#include <string>

#include "support/files.h"
#include "toolchain/runner.h"

namespace twinptx::workspace {

bool has_git();

// The top of the working tree that holds `folder`, or nothing if it is in no repository. Throws if
// git refuses the repository, as it does one that belongs to another user.
std::optional<fs::path> find_work_tree(const fs::path& folder, toolchain::Runner& runner);

// The id of a revision's tree. Throws if the repository lacks it.
std::string find_tree_id(const std::string& revision, const fs::path& work_tree,
                         toolchain::Runner& runner);

// The commit that is checked out in the current folder; empty outside a repository, or without git.
// Throws like find_work_tree.
std::string current_commit(toolchain::Runner& runner);

}  // namespace twinptx::workspace
