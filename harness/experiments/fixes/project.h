// The user's sources and headers, as they were when first read. Nothing here writes to them.
#pragma once

#include <deque>
#include <set>

#include "pipeline/evaluate.h"
#include "rewrites/site.h"

namespace twinptx::experiments {

using rewrites::Texts;
using workspace::Plan;
using workspace::Workspace;

struct ProjectSource {
  workspace::Unit unit;
  Strings archs;
  bool is_input = false;
  bool is_read = false;  // the rest is known only then
  bool is_relocatable = false;
  std::set<fs::path> files;      // real paths: itself, and the headers that are not the system's
  std::set<fs::path> spellings;  // of those, as the compilers found them
};

using ProjectSources = std::vector<const ProjectSource*>;

// The files of both, with the text of `upper` where each has one.
Texts overlaid(const Texts& lower, Texts upper);

class Project {
 public:
  // Both must outlive this. The plan has no base.
  Project(const Plan& plan, const Workspace& workspace);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const Workspace& workspace() const { return workspace_; }
  // Of the sources that were asked for so far.
  [[nodiscard]] const Texts& texts() const { return texts_; }
  // With `edited` in the place of some.
  [[nodiscard]] Texts texts_with(const Texts& edited) const;

  // The input that a report calls so, with those that it is linked with. Empty for ready-made code.
  ProjectSources input_named(const std::string& name);
  // The inputs that read one of the files, and the project's other sources that do: those of the
  // config or of the compile database, or else those in the folders of the inputs.
  ProjectSources sources_reading(const Texts& files);

 private:
  void add_sources(const Plan& plan, bool are_inputs);
  void add_neighbours();
  void read(ProjectSource& source);
  bool may_include(const ProjectSource& source, const Texts& files);

  const Plan& plan_;
  const Workspace& workspace_;
  std::deque<ProjectSource> sources_;
  bool has_neighbours_ = false;
  Texts texts_;
};

}  // namespace twinptx::experiments
