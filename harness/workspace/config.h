// twinptx.toml. docs/config.md describes every key.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/code_tools.h"
#include "model/cost.h"
#include "model/policy.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx::workspace {

// Which kernels get an invented launch.
enum class Invention : std::uint8_t {
  rest,  // those that no case or program launches
  all,   // and no case or program is used
  none,
};

inline std::span<const std::string_view> enum_names(Invention /*unused*/) {
  static constexpr std::string_view names[] = {"rest", "all", "none"};
  return names;
}

struct LaunchEntry {
  Selector selector;  // by kernel and source
  std::string text;   // as parse_stated_launch takes it
};

struct Config {
  fs::path file;  // empty if there is none
  std::vector<fs::path> sources;
  Strings with;
  Strings archs;
  Strings checked_elsewhere;  // architectures and compilers whose goldens other jobs check
  Strings kernels;
  Strings flags;
  std::map<std::string, Strings> variant_flags;
  std::vector<std::pair<std::string, fs::path>> outputs;  // format and path
  fs::path golden;
  fs::path nvdisasm;
  int jobs = 0;
  std::string tolerance;         // as --tolerance takes it
  std::uint64_t loop_limit = 0;  // 0 for the emulator's own
  Invention invention = Invention::rest;
  std::optional<ExecutedCode> code;
  std::optional<bool> sanitize;
  double max_slowdown = usual_slowdown_limit;
  std::vector<LaunchEntry> launches;
  Policy policy;

  [[nodiscard]] fs::path folder() const { return file.parent_path(); }
};

// `file` is absolute. Throws "file:line: ..." for anything that is wrong or unknown.
Config parse_config(std::string_view text, const fs::path& file);

// The twinptx.toml in `start` or the nearest folder above it.
std::optional<fs::path> find_config(const fs::path& start);

}  // namespace twinptx::workspace
