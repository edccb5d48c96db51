#include "commands/runnable.h"

#include <algorithm>

#include "workspace/inputs.h"

namespace twinptx::commands {
namespace {

bool holds_sources_or_ptx(const std::string& input) {
  const auto units = workspace::read_inputs({input}).units;
  return !units.empty() && std::ranges::all_of(units, [](const workspace::Unit& unit) {
    return unit.is_source() || unit.path.extension() == ".ptx";
  });
}

}  // namespace

Runnable find_runnable(const Strings& inputs) {
  Runnable runnable;
  bool has_database = false;
  for (const auto& input : inputs) {
    const bool is_database = workspace::database_of(input).has_value();
    has_database = has_database || is_database;
    if (is_database || holds_sources_or_ptx(input)) {
      runnable.arguments.push_back(input);
    } else {
      runnable.notes.push_back(fmt::format(
          "Results NOT checked for {}: it is ready-made code. Try: twinptx crosscheck '{}'", input,
          replace_all(input, "'", "'\\''")));
    }
  }
  // A compile database does not say what to link.
  if (has_database) {
    append(runnable.arguments, {"--invent", "all"});
  }
  return runnable;
}

}  // namespace twinptx::commands
