#include "pipeline/launches/statements.h"

#include "policy/selection.h"

namespace twinptx::pipeline {

bool may_state_launch(const fs::path& file) {
  if (!is_file(file)) {
    return false;
  }
  const auto text = read_text(file);
  return std::ranges::any_of(split_lines(text), [](std::string_view line) {
    return trim(after(line, "twinptx:")).starts_with("launch");
  });
}

Statements::Statements(const Evaluation& evaluation, const source::SourceFiles& files,
                       const Workspace& workspace, std::vector<Failure>& failures)
    : config_(workspace.config), source_(evaluation.job.source.lexically_normal()) {
  const source::BuildContext context{.headers = user_headers(evaluation)};
  for (const auto& [path, file] : files) {
    try {
      const auto text = may_state_launch(path) ? read_text(path) : "";
      for (auto& directive : source::parse_directives(text, shown_path(path), context)) {
        if (directive.launch) {
          comments_.push_back({path, std::move(directive)});
        }
      }
    } catch (const Error& error) {
      failures.push_back({.message = error.what(), .hint = error.hint()});
    }
  }
}

std::vector<launches::Statement> Statements::about(const std::string& kernel,
                                                   const Location& head) {
  std::vector<launches::Statement> statements;
  for (auto& [file, directive, is_met] : comments_) {
    if (file == head.file && head.line >= directive.first_line &&
        head.line <= directive.last_line) {
      is_met = true;
      statements.push_back({directive.launch.value_or(""), {file, directive.line}});
    }
  }
  for (const auto& entry : config_.launches) {
    const auto& selector = entry.selector;
    const auto is_in_source = [&](const std::string& file) {
      return selector.sources.empty() || policy::path_matches(selector.sources, file, config_.file);
    };
    if (kernel_matches(selector.kernels, kernel) &&
        (is_in_source(source_) || is_in_source(head.file))) {
      statements.push_back({entry.text, {config_.file, selector.line}});
    }
  }
  return statements;
}

Limits Statements::unmet_comments() const {
  Limits limits;
  for (const auto& [file, directive, is_met] : comments_) {
    if (!is_met && file == source_) {
      limits.emplace_back(fmt::format(
          "the launch at {}:{}, which stands above the definition of no kernel that was built",
          shown_path(file), directive.line));
    }
  }
  return limits;
}

}  // namespace twinptx::pipeline
