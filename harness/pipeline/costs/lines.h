// Gives counted instructions their source lines. That takes a second run of ptxas and of nvdisasm,
// and so is done only where it is wanted.
#pragma once

#include "cost/profile.h"
#include "pipeline/targets.h"

namespace twinptx::pipeline {

struct NamedProfile {
  std::string kernel;
  cost::Profile* profile = nullptr;
};

// Those that have lines keep them. One whose SASS cannot be had with lines stays without.
void add_source_lines(const std::vector<NamedProfile>& profiles, const EvaluatedTarget& target,
                      const Workspace& workspace);

// The text of source lines, by the names that a report gives their files.
class SourceLines {
 public:
  explicit SourceLines(const std::vector<Variant>& variants) : variants_(variants) {}

  // Empty if there is none.
  std::string text_at(const Location& location);

 private:
  const std::vector<Variant>& variants_;
  std::map<std::string, Strings> files_;
};

}  // namespace twinptx::pipeline
