#include "workspace/git.h"

#include "support/error.h"

namespace twinptx::workspace {
namespace {

// git has one status for all that is fatal, so only its words, in the C locale, tell which it was.
Error git_refusal(const Command& command, const Outcome& outcome) {
  for (const auto line : split_lines(outcome.err)) {
    if (contains(line, "--add safe.directory")) {
      return Error("git refuses a repository that belongs to another user: {}",
                   before(outcome.err, "\n"))
          .hint(fmt::format("if you trust it, run `{}`", trim(line)));
    }
  }
  return process_error(command, outcome);
}

std::optional<std::string> resolve_revision(const std::string& name, const fs::path& work_tree,
                                            toolchain::Runner& runner) {
  const Command command{{"git", "rev-parse", "--verify", "--quiet", "--end-of-options", name},
                        work_tree};
  const auto outcome = runner.run(command);
  if (outcome.status == 0) {
    return std::string(trim(outcome.out));
  }
  if (outcome.status != 1) {
    throw git_refusal(command, outcome);
  }
  return std::nullopt;
}

std::string missing_revision_hint(const std::string& revision, const fs::path& work_tree,
                                  toolchain::Runner& runner) {
  if (resolve_revision("origin/" + revision, work_tree, runner)) {
    return fmt::format("did you mean `origin/{}`?", revision);
  }
  const auto shallow = runner.check({{"git", "rev-parse", "--is-shallow-repository"}, work_tree});
  if (trim(shallow.out) == "true") {
    return "this clone is shallow: run `git fetch --unshallow origin "
           "'+refs/heads/*:refs/remotes/origin/*'`, or give actions/checkout `fetch-depth: 0`";
  }
  return "check the spelling, or get it with `git fetch`";
}

}  // namespace

bool has_git() { return find_program("git", path_folders()).has_value(); }

std::optional<fs::path> find_work_tree(const fs::path& folder, toolchain::Runner& runner) {
  const Command command{{"git", "rev-parse", "--show-toplevel"}, folder};
  const auto outcome = runner.run(command);
  if (outcome.status == 0) {
    return real_path(before(outcome.out, "\n"));
  }
  if (!contains(outcome.err, "not a git repository (or any")) {
    throw git_refusal(command, outcome);
  }
  return std::nullopt;
}

std::string find_tree_id(const std::string& revision, const fs::path& work_tree,
                         toolchain::Runner& runner) {
  // In two steps, since ":/text" would take a suffix for more of its text.
  auto id = resolve_revision(revision, work_tree, runner);
  if (id) {
    id = resolve_revision(*id + "^{tree}", work_tree, runner);
  }
  if (!id) {
    throw Error("git knows no revision `{}` in {}", revision, work_tree)
        .hint(missing_revision_hint(revision, work_tree, runner));
  }
  return *id;
}

std::string current_commit(toolchain::Runner& runner) {
  if (!has_git()) {
    return "";
  }
  const auto work_tree = find_work_tree(fs::current_path(), runner);
  if (!work_tree) {
    return "";
  }
  return resolve_revision("HEAD", *work_tree, runner).value_or("");
}

}  // namespace twinptx::workspace
