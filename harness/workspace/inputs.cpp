#include "workspace/inputs.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "binary/container.h"
#include "support/descriptor.h"
#include "support/error.h"
#include "workspace/compile_database.h"
#include "workspace/member_labels.h"

namespace twinptx::workspace {
namespace {

constexpr const char* database_hint =
    "configure the project with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON";

bool is_source_file(const fs::path& path) {
  return is_one_of(path.extension().string(), {".cu", ".cuh", ".cpp", ".cc", ".cxx"});
}

bool is_build_folder(const fs::path& folder) {
  return is_file(folder / "CMakeCache.txt") || is_folder(folder / "meson-private");
}

// Hidden folders and build folders hold no source of the user's.
void find_sources(const fs::path& folder, std::set<fs::path>& visited, std::vector<Unit>& units) {
  if (!visited.insert(real_path(folder)).second) {
    return;
  }
  if (access(folder.c_str(), R_OK | X_OK) != 0) {
    throw Error("cannot read the folder {}: {}", shown_path(folder), errno_text());
  }
  for (const auto& entry : list_folder(folder)) {
    if (entry.filename().string().starts_with('.') || entry.filename() == "CMakeFiles") {
      continue;
    }
    if (is_folder(entry) && !is_build_folder(entry)) {
      find_sources(entry, visited, units);
    } else if (entry.extension() == ".cu") {
      units.push_back({.path = absolute_input(entry)});
    }
  }
}

std::vector<Unit> units_of_folder(const fs::path& folder) {
  std::set<fs::path> visited;
  std::vector<Unit> units;
  find_sources(folder, visited, units);
  if (units.empty()) {
    const bool is_of_cmake = is_file(folder / "CMakeCache.txt");
    throw Error("this folder holds no .cu file and no compile_commands.json")
        .hint(is_of_cmake ? database_hint : "");
  }
  return units;
}

std::vector<Unit> ready_made_units(const fs::path& path) {
  // The first is the file itself; the members of a thin archive follow.
  const auto files = std::make_shared<std::deque<MappedFile>>();
  const std::shared_ptr<const MappedFile> file(files, &files->emplace_back(path));
  const auto read_member = [&](std::string_view member) {
    return files->emplace_back(real_path(path).parent_path() / member).bytes();
  };
  auto embedded = binary::find_device_code(file->bytes(), read_member);
  const auto labels = label_members(embedded);
  std::vector<Unit> units;
  units.reserve(embedded.size());
  for (std::size_t at = 0; at < embedded.size(); ++at) {
    units.push_back({.path = path,
                     .label = labels[at].label,
                     .alias = labels[at].by_position,
                     .is_named = true,
                     .file = file,
                     .code = std::move(embedded[at].code)});
  }
  if (units.empty()) {
    throw Error("this file holds no CUDA device code");
  }
  return units;
}

Error unreadable_input(const fs::path& path) {
  const auto* hint = path.filename() == "compile_commands.json" ? database_hint : "";
  if (fs::exists(path)) {
    return Error("this is not a regular file").hint(hint);
  }
  return Error("no such file or folder").hint(hint);
}

std::vector<Unit> units_of(const fs::path& path, const std::vector<Unit>& entries) {
  if (!is_folder(path) && !is_file(path)) {
    throw unreadable_input(path);
  }
  std::vector<Unit> selected;
  std::ranges::copy_if(entries, std::back_inserter(selected), [&](const Unit& entry) {
    std::error_code absent;
    return path_within(entry.path, path) || fs::equivalent(entry.path, path, absent);
  });
  if (!selected.empty()) {
    return selected;
  }
  if (!is_folder(path) && !is_source_file(path)) {
    return ready_made_units(path);
  }
  if (!entries.empty()) {
    throw Error("the compile database has no CUDA entry for it");
  }
  if (is_folder(path)) {
    return units_of_folder(path);
  }
  return {Unit{.path = path, .is_named = true}};
}

CompileDatabase read_database(const fs::path& file) {
  auto database = parse_compile_database(read_text(file), file);
  if (database.units.empty()) {
    throw Error("{} has no entry that compiles CUDA", shown_path(file));
  }
  return database;
}

void report_unread_parts(Inputs& inputs) {
  for (const auto& unit : inputs.units) {
    if (unit.compiles_again) {
      add_unique(inputs.not_checked,
                 fmt::format("the second compile in the entry of {}: give each an entry of its own",
                             unit_name(unit)));
    }
    for (const auto& text : unit.unexpanded) {
      add_unique(inputs.not_checked,
                 fmt::format("the flags in `{}` of the compile database, since nothing is expanded",
                             text));
    }
  }
}

// The database may be stale, or have been made with an option that leaves them out.
void report_sources_without_entry(Inputs& inputs) {
  std::set<fs::path> visited;
  std::vector<Unit> found;
  for (const auto& scope : inputs.scopes) {
    try {
      if (is_folder(scope)) {
        find_sources(scope, visited, found);
      }
    } catch (const Error& error) {
      inputs.not_checked.emplace_back(
          fmt::format("whether the compile database lacks a source: {}", error.what()));
    }
  }
  std::set<fs::path> listed;
  std::ranges::transform(inputs.database_files, std::inserter(listed, listed.end()), real_path);
  std::erase_if(found, [&](const Unit& unit) { return listed.contains(real_path(unit.path)); });
  if (!found.empty()) {
    inputs.not_checked.emplace_back(fmt::format("{} that the compile database lacks, such as {}",
                                                count_of(std::ssize(found), "source"),
                                                unit_name(found.front())));
  }
}

void report_wrapped(std::vector<fs::path> files, bool selects, Inputs& inputs) {
  std::erase_if(files, [&](const fs::path& file) {
    const auto holds_it = [&](const fs::path& scope) {
      return path_within(file, scope).has_value();
    };
    const bool is_chosen = !selects || std::ranges::any_of(inputs.scopes, holds_it);
    return !is_chosen || is_in(file, inputs.database_files);
  });
  if (!files.empty()) {
    inputs.not_checked.emplace_back(
        fmt::format("{} that nvcc_wrapper compiles without -x cu, such as {}",
                    count_of(std::ssize(files), "file"), shown_path(files.front())));
  }
}

// A file that a project builds twice, with different flags, is "k.cu" and "k.cu#2".
void label_repeats(std::vector<Unit>& entries) {
  std::map<fs::path, int> counts;
  for (auto& entry : entries) {
    if (const int count = ++counts[entry.path]; count > 1) {
      entry.label = fmt::format("#{}", count);
    }
  }
}

void remove_repeats(std::vector<Unit>& units) {
  std::set<std::pair<fs::path, std::string>> seen;
  std::erase_if(units,
                [&](const Unit& unit) { return !seen.emplace(unit.path, unit.label).second; });
}

void set_aside_unusable(Inputs& inputs) {
  for (const auto& unit : inputs.units) {
    if (!unit.problem.empty()) {
      inputs.failures.push_back({unit_name(unit), "", unit.problem});
    }
  }
  std::erase_if(inputs.units, [](const Unit& unit) { return !unit.problem.empty(); });
}

}  // namespace

std::optional<fs::path> database_of(const fs::path& path) {
  // A link to the database at the top of a source tree makes that tree a build folder too.
  const auto file = is_folder(path) ? path / "compile_commands.json" : path;
  if (file.extension() != ".json" || !is_file(file)) {
    return std::nullopt;
  }
  return real_path(file);
}

fs::path absolute_input(const fs::path& name) {
  if (is_folder(name)) {
    return real_path(name);
  }
  return real_path(fs::absolute(name).parent_path()) / name.filename();
}

std::string unit_name(const Unit& unit) { return shown_path(unit.path) + unit.label; }

void require_readable(const Inputs& inputs) {
  if (!inputs.failures.empty()) {
    const auto& failure = inputs.failures.front();
    throw Error("{}: {}", failure.source, failure.message).hint(failure.hint);
  }
}

Inputs read_inputs(const Strings& names) {
  if (names.empty()) {
    throw Error("no input was given")
        .hint("name a .cu file, a folder or a build folder, or list `sources` in twinptx.toml");
  }
  Inputs inputs;
  std::vector<Unit> entries;
  std::vector<fs::path> wrapped;
  for (const auto& name : names) {
    if (const auto file = database_of(name)) {
      auto database = read_database(*file);
      append(entries, std::move(database.units));
      append(wrapped, database.wrapped);
    } else {
      inputs.scopes.push_back(absolute_input(name));
    }
  }
  inputs.has_database = !entries.empty();
  std::ranges::transform(entries, std::back_inserter(inputs.database_files), &Unit::path);
  label_repeats(entries);
  for (const auto& path : inputs.scopes) {
    try {
      append(inputs.units, units_of(path, entries));
    } catch (const Error& error) {
      inputs.failures.push_back({shown_path(path), "", error.what(), error.hint()});
    }
  }
  const bool selects = std::ranges::any_of(
      inputs.scopes, [](const fs::path& path) { return is_folder(path) || is_source_file(path); });
  if (!selects) {
    append(inputs.units, entries);
  }
  remove_repeats(inputs.units);
  set_aside_unusable(inputs);
  report_unread_parts(inputs);
  if (inputs.has_database) {
    report_sources_without_entry(inputs);
  }
  report_wrapped(std::move(wrapped), selects, inputs);
  return inputs;
}

}  // namespace twinptx::workspace
