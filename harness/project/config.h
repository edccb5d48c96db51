// twinptx.toml. docs/config.md describes every key.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx::project {

// Which kernels and variants an entry is about. Each is a list of globs; an empty one takes all.
struct Selector {
  Strings kernels;
  Strings sources;  // relative to the config's folder
  Strings variants;
  Strings compilers;  // "clang", "clang-22", "clang-22.1"
  Strings archs;
  int line = 0;  // in the config
};

struct Waiver {
  Selector selector;
  std::string rule;
  std::string reason;
};

struct Expectation {
  Selector selector;
  std::string rule;
  std::string reason;
  Strings against;  // compilers, one of which must be in the run for the finding to show
};

struct Budget {
  Selector selector;
  std::map<std::string, std::int64_t> limits;  // by the name of a fact
};

struct Config {
  fs::path file;  // empty if there is none
  std::vector<fs::path> sources;
  Strings with;
  Strings archs;
  Strings kernels;
  Strings flags;
  std::map<std::string, Strings> variant_flags;
  std::vector<std::pair<std::string, fs::path>> outputs;  // format and path
  fs::path golden;
  fs::path nvdisasm;
  int jobs = 0;
  std::string tolerance;                                      // as --tolerance takes it
  std::uint64_t loop_limit = 0;                               // 0 for the emulator's own
  std::map<std::string, std::optional<Severity>> severities;  // nothing turns a rule off
  std::vector<Waiver> waivers;
  std::vector<Expectation> expectations;
  std::vector<Budget> budgets;

  [[nodiscard]] fs::path folder() const { return file.parent_path(); }
};

// `file` is absolute. Throws "file:line: ..." for anything that is wrong or unknown.
Config parse_config(std::string_view text, const fs::path& file);

// The twinptx.toml in `start` or the nearest folder above it.
std::optional<fs::path> find_config(const fs::path& start);

}  // namespace twinptx::project
