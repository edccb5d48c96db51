#include "workspace/base_tree.h"

#include <random>

#include "support/error.h"
#include "support/hash.h"
#include "workspace/git.h"

namespace twinptx::workspace {
namespace {

fs::path work_tree_of(const fs::path& input, toolchain::Runner& runner) {
  if (!has_git()) {
    throw Error("--base needs git, which is not on PATH")
        .hint("install it; in CI, do so before the checkout, which otherwise leaves no repository");
  }
  const auto path = real_path(input);
  for (const auto& folder : {is_folder(path) ? path : path.parent_path(), fs::current_path()}) {
    if (const auto work_tree = find_work_tree(folder, runner)) {
      return *work_tree;
    }
  }
  throw Error("--base needs a git repository, and {} is in none", input);
}

// A copy is a folder with the files in `tree`, and git's record of them in `index`.
Command git_in(const fs::path& copy, const fs::path& work_tree, const Strings& arguments) {
  Command command{
      {"git", "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c",
       "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "--work-tree", copy / "tree"},
      work_tree,
      {{"GIT_INDEX_FILE", copy / "index"}}};
  append(command.arguments, arguments);
  return command;
}

struct Submodule {
  fs::path name;  // from the top of the working tree
  std::string commit;
  std::string objects;  // git's folder of them; empty if that lacks the commit
};

std::string objects_holding(const std::string& commit, const fs::path& folder,
                            toolchain::Runner& runner) {
  if (!fs::exists(folder / ".git") || !find_work_tree(folder, runner) ||
      runner.run({{"git", "cat-file", "-e", commit + "^{tree}"}, folder}).status != 0) {
    return "";
  }
  const auto path = runner.check({{"git", "rev-parse", "--git-path", "objects"}, folder}).out;
  return folder / before(path, "\n");
}

// Each comes before those within it.
void find_submodules(const std::string& id, const fs::path& work_tree, const fs::path& below,
                     toolchain::Runner& runner, std::vector<Submodule>& found) {
  const auto listing = runner.check({{"git", "ls-tree", "-r", "-z", id}, work_tree / below}).out;
  for (const auto entry : split(listing, '\0')) {
    if (entry.starts_with("160000 commit ")) {
      const auto name = below / after(entry, "\t");
      const std::string commit(before(after(entry, "commit "), "\t"));
      found.push_back({name, commit, objects_holding(commit, work_tree / name, runner)});
      if (!found.back().objects.empty()) {
        find_submodules(commit, work_tree, name, runner, found);
      }
    }
  }
}

// The submodules' files join the commit's own in one index.
void write_copy(const std::string& id, const std::vector<Submodule>& submodules,
                const fs::path& work_tree, const fs::path& copy, toolchain::Runner& runner) {
  Strings stores;
  const auto git = [&](const Strings& arguments) {
    auto command = git_in(copy, work_tree, arguments);
    command.environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = join(stores, ":");
    runner.check(command);
  };
  fs::create_directories(copy / "tree");
  git({"read-tree", id});
  for (const auto& [name, commit, objects] : submodules) {
    git({"update-index", "--force-remove", "--", name});
    if (!objects.empty()) {
      stores.push_back(
          fmt::format("\"{}\"", replace_all(replace_all(objects, "\\", "\\\\"), "\"", "\\\"")));
      git({"read-tree", fmt::format("--prefix={}/", name), commit});
    }
  }
  git({"checkout-index", "--all", "--force", "--index"});
  for (const auto& [name, commit, objects] : submodules) {
    if (objects.empty()) {
      fs::create_directories((copy / "tree" / name).parent_path());
      fs::create_directory_symlink(work_tree / name, copy / "tree" / name);
    }
  }
}

bool is_intact(const fs::path& copy, const fs::path& work_tree, toolchain::Runner& runner) {
  return is_file(copy / "index") &&
         runner.run(git_in(copy, work_tree, {"diff", "--quiet", "--no-ext-diff"})).status == 0;
}

// A run that is still using an old copy has touched it within the hour.
void remove_old_trees(const fs::path& folder) {
  const auto limit = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (const auto& tree : list_folder(folder)) {
    if (std::error_code gone; fs::last_write_time(tree, gone) < limit) {
      fs::remove_all(tree, gone);
    }
  }
}

}  // namespace

std::optional<fs::path> BaseTree::find(const fs::path& path) const {
  const auto inside = path_within(path, work_tree);
  if (!inside) {
    return std::nullopt;
  }
  auto twin = (copy / *inside).lexically_normal();
  if (!is_file(twin) && !is_folder(twin)) {
    return std::nullopt;
  }
  return twin;
}

BaseTree export_base_tree(const std::string& revision, const fs::path& input,
                          toolchain::Runner& runner) {
  BaseTree base{revision, work_tree_of(input, runner)};
  const auto id = find_tree_id(revision, base.work_tree, runner);
  const auto trees = real_path(runner.cache().folder() / "trees");
  std::vector<Submodule> submodules;
  find_submodules(id, base.work_tree, "", runner, submodules);
  auto key = fmt::format("{} of {}", id, base.work_tree);
  for (const auto& [name, commit, objects] : submodules) {
    key += fmt::format("\n{} from {}", name, objects);
    if (objects.empty() && !list_folder(base.work_tree / name).empty()) {
      base.missing_submodules.push_back(name);
    }
  }
  const auto copy = trees / digest(key);
  if (!is_intact(copy, base.work_tree, runner)) {
    const auto draft = fmt::format("{}.{:x}", copy, std::random_device()());
    write_copy(id, submodules, base.work_tree, draft, runner);
    // Another run may have made it in the meantime, and be using it.
    if (!is_intact(copy, base.work_tree, runner)) {
      fs::remove_all(copy);
    }
    std::error_code another_run_was_first;
    fs::rename(draft, copy, another_run_was_first);
    fs::remove_all(draft);
  }
  base.copy = copy / "tree";
  fs::last_write_time(copy, fs::file_time_type::clock::now());
  remove_old_trees(trees);
  return base;
}

}  // namespace twinptx::workspace
