#include "commands/runnable.h"

#include <algorithm>

#include "toolchain/resources.h"
#include "workspace/executables.h"
#include "workspace/inputs.h"

namespace twinptx::commands {
namespace {

// The sources of one input, by what they hold.
struct InputSources {
  Strings with_entry;  // a main, or tests
  Strings others;
  std::vector<workspace::Entry> entries;
};

// The source in the user's own spelling of the input, unless a link leads out of that.
fs::path name_through(const fs::path& input, const fs::path& source) {
  if (!is_folder(input)) {
    return input;
  }
  if (const auto inside = path_within(source, real_path(input))) {
    return input / *inside;
  }
  return source;
}

InputSources sources_of(const std::string& input) {
  InputSources sources;
  for (const auto& unit : workspace::read_inputs({input}).units) {
    if (!unit.is_source() || unit.path.extension() != ".cu") {
      continue;
    }
    const auto entry = sources.entries.emplace_back(workspace::entry_of(unit));
    auto& list = entry == workspace::Entry::none ? sources.others : sources.with_entry;
    list.push_back(name_through(input, unit.path));
  }
  return sources;
}

std::string unchecked_note(const std::string& input) {
  if (workspace::database_of(input)) {
    return fmt::format(
        "Results NOT checked for {}: a compile database does not say what to link and run. If it "
        "is one program, or has cases, try: twinptx crosscheck '{}'",
        input, replace_all(input, "'", "'\\''"));
  }
  return fmt::format(
      "Results NOT checked for {}: it has no main and no case to run. Add a TWINPTX_CASE, about "
      "five lines: see {}",
      input, shown_path(toolchain::docs_folder() / "cases.md"));
}

}  // namespace

Runnable find_runnable(const Strings& inputs) {
  std::vector<InputSources> all;
  for (const auto& input : inputs) {
    all.push_back(workspace::database_of(input) ? InputSources{} : sources_of(input));
  }
  const bool has_program = std::ranges::any_of(all, [](const InputSources& sources) {
    return is_in(workspace::Entry::main, sources.entries);
  });

  Runnable runnable;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const auto& input = inputs[at];
    const auto& sources = all[at];
    // A file that was named beside a program is a part of it.
    const bool are_helpers =
        is_folder(input) ? workspace::are_one_program(sources.entries) : has_program;
    const auto count_before = runnable.sources.size();
    append(runnable.sources, sources.with_entry);
    if (are_helpers) {
      append(runnable.sources, sources.others);
    }
    if (runnable.sources.size() == count_before) {
      runnable.notes.push_back(unchecked_note(input));
    }
  }
  return runnable;
}

}  // namespace twinptx::commands
