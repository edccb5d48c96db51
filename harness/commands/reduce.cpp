#include "commands/reduce.h"

#include <unistd.h>

#include "report/bug_report/bug_markdown.h"
#include "report/bug_report/check_script.h"
#include "support/suggest.h"

namespace twinptx::commands {
namespace {

constexpr const char* script_name = "check.sh";
constexpr const char* markdown_name = "report.md";

// An earlier report may be replaced, and nothing else.
void require_room(const fs::path& folder, const Strings& inputs) {
  const auto script = folder / script_name;
  const bool is_ours = is_file(script) && contains(read_file(script), report::check_script_mark);
  for (const auto* const name : {repro_name, repro_ptx_name, script_name, markdown_name}) {
    const auto is_this_file = [&](const std::string& input) {
      return real_path(input) == real_path(folder / name);
    };
    if (is_file(folder / name) && (!is_ours || std::ranges::any_of(inputs, is_this_file))) {
      throw Error("{} would be overwritten", folder / name).hint("give --into another folder");
    }
  }
  auto nearest = real_path(folder);
  while (!is_file(nearest) && !is_folder(nearest) && nearest.has_relative_path()) {
    nearest = nearest.parent_path();
  }
  if (!is_folder(nearest) || access(nearest.c_str(), W_OK) != 0) {
    throw Error("{} is no folder that can be written to", shown_path(nearest))
        .hint("give --into another folder");
  }
}

void write_files(const BugReport& bug, const fs::path& folder) {
  write_file(folder / script_name, report::check_script(bug));
  fs::permissions(folder / script_name, fs::perms::owner_exec, fs::perm_options::add);
  write_file(folder / repro_name, bug.source);
  write_file(folder / markdown_name, report::bug_markdown(bug));
  if (bug.needs_ptx_file()) {
    write_file(folder / repro_ptx_name, bug.bad_ptx);
  } else {
    fs::remove(folder / repro_ptx_name);
  }
}

}  // namespace

std::string reduce(ReduceRequest request, const workspace::Workspace& workspace) {
  const auto rule = parse_rule(request.rule);
  if (!rule) {
    throw Error("there is no rule `{}`", request.rule)
        .hint(suggest_choice(request.rule, rule_ids()));
  }
  request.options.rule = *rule;
  require_room(request.folder, workspace.request.inputs);
  const auto plan = make_plan(workspace.request.inputs, workspace);
  const auto bug = reduce_finding(plan, request.options, workspace);
  write_files(bug, request.folder);

  const auto lines = count_of(std::ranges::count(bug.source, '\n'), "line");
  auto text = fmt::format("{}: {}\n", request.folder / repro_name, lines);
  if (bug.needs_ptx_file()) {
    text += fmt::format("{}: its PTX\n", request.folder / repro_ptx_name);
  }
  text +=
      fmt::format("{}: shows the fault with the compilers alone\n", request.folder / script_name);
  text += fmt::format("{}: ready to paste; read it first, as it holds your code\n",
                      request.folder / markdown_name);
  for (const auto& limit : bug.not_checked) {
    text += fmt::format("not checked: {}\n", limit);
  }
  return text;
}

}  // namespace twinptx::commands
