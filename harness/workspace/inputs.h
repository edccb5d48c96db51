// From what the user named to translation units.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/report.h"
#include "workspace/unit.h"

namespace twinptx::workspace {

struct Inputs {
  std::vector<Unit> units;
  std::vector<fs::path> scopes;          // files and folders in which every source was looked at
  std::vector<Failure> failures;         // inputs that could not be read
  std::vector<fs::path> database_files;  // of all entries, chosen or not
  Limits not_checked;
  bool has_database = false;
};

// Takes sources, folders, compile databases, build folders and ready-made files. Beside a compile
// database, sources and folders select among its entries.
Inputs read_inputs(const Strings& names);

// Throws the first of their failures.
void require_readable(const Inputs& inputs);

// The compile database that `path` is or holds.
std::optional<fs::path> database_of(const fs::path& path);

// Resolves every link but a file's own: a compiler looks for headers beside the link.
fs::path absolute_input(const fs::path& name);

// The unit as a report calls it.
std::string unit_name(const Unit& unit);

}  // namespace twinptx::workspace
