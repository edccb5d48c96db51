// The launches that comments and the config state for the kernels of one source.
#pragma once

#include "launches/orders.h"
#include "pipeline/evaluate.h"
#include "source/directives.h"
#include "source/source_file.h"

namespace twinptx::pipeline {

class Statements {
 public:
  // `files` are those of the evaluation. A comment that is not understood adds a failure.
  Statements(const Evaluation& evaluation, const source::SourceFiles& files,
             const Workspace& workspace, std::vector<Failure>& failures);

  // `head` is where the kernel starts.
  std::vector<launches::Statement> about(const std::string& kernel, const Location& head);
  // Those in the source itself that were about none of the kernels.
  [[nodiscard]] Limits unmet_comments() const;

 private:
  struct Comment {
    std::string file;
    source::Directive directive;
    bool is_met = false;
  };

  const workspace::Config& config_;
  fs::path source_;
  std::vector<Comment> comments_;
};

// Whether the file may hold such a comment.
bool may_state_launch(const fs::path& file);

}  // namespace twinptx::pipeline
