// Puts what the launcher says of one target's kernels into the terms of the report: their launches,
// the findings of those, and why a kernel was not run.
#pragma once

#include "pipeline/costs/appraisal.h"
#include "pipeline/costs/lines.h"

namespace twinptx::pipeline {

class RunReporter {
 public:
  RunReporter(const AppraisalContext& context, Appraisal& result);

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] const std::string& arch() const { return arch_; }
  [[nodiscard]] bool is_base(const std::string& variant) const;
  std::string text_at(const Location& location) { return source_lines_.text_at(location); }

  // Gives its file the name that the report has for it.
  void shorten(Location& location);
  // With its kernel, source and line, and accepted if it is of the base.
  Finding placed(Finding finding, const launches::KernelOutcome& outcome);
  // Moves the outcome's launches and findings into the result.
  void report_run(launches::KernelOutcome& outcome);

 private:
  const AppraisalContext& context_;
  Appraisal& result_;
  std::string source_;
  std::string arch_;
  SourceLines source_lines_;
  std::map<std::string, std::string> shown_files_;
};

}  // namespace twinptx::pipeline
