// Some sources with their headers, edited, in a temporary folder. Each file lies at its own whole
// path below that, so that includes find one another as they do in the user's tree.
#pragma once

#include "experiments/fixes/project.h"

namespace twinptx::experiments {

// The name of the variant that builds the files as they were before an edit.
std::string twin_of(const std::string& variant);

// Of all its locations that have a file.
void change_paths(Finding& finding, const std::function<std::string(const fs::path&)>& change);

class TreeCopy {
 public:
  // The project must outlive this.
  TreeCopy(const Project& project, ProjectSources sources, const Texts& edited);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  // Each variant follows its twin, which builds `before`.
  [[nodiscard]] Plan plan_against(const TreeCopy& before) const;
  // For all kernels if none is named.
  [[nodiscard]] Workspace workspace_for(const Plan& plan, Strings kernels) const;

  // The real path in the user's tree, of a file as a report of the copy shows it.
  [[nodiscard]] fs::path original_of(const std::string& file) const;
  // Gives a finding those paths, and the name of the user's source.
  void restore(Finding& finding) const;
  // Of a compiler's message.
  [[nodiscard]] std::string without_root(const std::string& text) const;

 private:
  [[nodiscard]] fs::path place_of(const fs::path& file) const {
    return root_ / file.relative_path();
  }
  void write_files(const Texts& edited);

  const Project& project_;
  ProjectSources sources_;
  TempFolder folder_;
  fs::path root_;
  Plan plan_;
};

}  // namespace twinptx::experiments
