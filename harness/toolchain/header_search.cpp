#include "toolchain/header_search.h"

#include <set>

namespace twinptx::toolchain {
namespace {

struct SoughtHeader {
  std::string_view name;
  bool is_quoted = false;
  bool is_probe = false;
};

// What follows "include", less the rest of "include_next".
std::string_view without_next(std::string_view rest) {
  return rest.starts_with("_next") ? after(rest, "_next") : rest;
}

// "#include <a>", "#include_next <a>", "__has_include(<a>)" and macros such as "HAS_INCLUDE(<a>)".
// One in a comment or a skipped branch only adds a place to watch.
std::vector<SoughtHeader> sought_headers(std::string_view text) {
  std::vector<SoughtHeader> headers;
  for (const auto* word : {"include", "INCLUDE"}) {
    for (auto rest = after(text, word); !rest.empty(); rest = after(rest, word)) {
      const auto line = without_next(rest).substr(0, 256);
      const auto open = line.find_first_not_of(" \t(");
      if (open == std::string_view::npos || (line[open] != '<' && line[open] != '"')) {
        continue;
      }
      const auto name = line.substr(open + 1);
      headers.push_back({name.substr(0, name.find_first_of(">\"\n")), line[open] == '"',
                         contains(line.substr(0, open), "(")});
    }
  }
  return headers;
}

bool names_clock(std::string_view text) {
  return contains(text, "__DATE__") || contains(text, "__TIME__") ||
         contains(text, "__TIMESTAMP__");
}

// In a #define the operand is a parameter, and sought_headers() finds that macro's uses.
bool probes_through_macro(std::string_view text) {
  return contains(text, "__has_include") &&
         std::ranges::any_of(split_lines(text), [](std::string_view line) {
           const bool defines = contains(before(line, "__has_include"), "define ");
           for (auto rest = after(line, "__has_include"); !defines && !rest.empty();
                rest = after(rest, "__has_include")) {
             const auto call = trim(without_next(rest));
             const auto operand = trim(after(call, "("));
             if (call.starts_with('(') && !operand.starts_with('<') && !operand.starts_with('"')) {
               return true;
             }
           }
           return false;
         });
}

// The paths at which a new file or folder could change what the compiler reads.
class WatchedPaths {
 public:
  void add(fs::path folder, const fs::path& name) {
    for (auto part = name.begin(); part != name.end() && has_folder(folder); ++part) {
      folder /= *part;
    }
    places_.insert(folder);
  }

  void add(const std::vector<fs::path>& folders, const std::set<std::string>& names) {
    for (const fs::path name : names) {
      for (const auto& folder : folders) {
        add(folder, name);
      }
    }
  }

  [[nodiscard]] std::vector<fs::path> list() const { return {places_.begin(), places_.end()}; }

 private:
  bool has_folder(const std::string& path) {
    const auto [known, is_new] = folders_.try_emplace(path);
    if (is_new) {
      known->second = is_folder(path);
    }
    return known->second;
  }

  std::set<std::string> places_;
  std::map<std::string, bool> folders_;
};

}  // namespace

std::vector<fs::path> early_folders(const Job& job) {
  auto folders = job.options.include_folders;
  append(folders, job.options.system_folders);
  for (const auto* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    if (const auto value = environment_value(variable); !value.empty()) {
      std::ranges::transform(split(value, ':'), std::back_inserter(folders), real_path);
    }
  }
  return folders;
}

HeaderSearch retrace_header_search(const std::vector<fs::path>& files, const Job& job) {
  const auto folders = early_folders(job);
  const auto system = system_folders(job);
  bool is_open_ended = std::ranges::any_of(job.options.compiler, names_clock);
  WatchedPaths places;
  std::set<std::string> names;
  std::set<std::string> probes;
  for (const auto& file : files) {
    const auto text = read_file(file);
    const auto holds_file = [&](const std::string& folder) {
      return path_within(file.lexically_normal(), folder).has_value();
    };
    is_open_ended = is_open_ended || (std::ranges::none_of(system, holds_file) &&
                                      (names_clock(text) || probes_through_macro(text)));
    places.add(file, "");
    for (const auto& [name, is_quoted, is_probe] : sought_headers(text)) {
      auto& sought = is_probe ? probes : names;
      sought.emplace(name);
      if (is_quoted) {
        places.add(file.parent_path(), name);
      }
    }
    // A macro may have named it.
    for (const auto& folder : folders) {
      if (const auto name = path_within(file, folder)) {
        names.insert(*name);
        places.add(job.source.parent_path(), *name);
      }
    }
  }
  places.add(folders, names);
  places.add(folders, probes);
  const auto toolkit = job.compiler.toolkit.root / "include";
  places.add({toolkit, toolkit / "cccl", "/usr/local/include", "/usr/include",
              "/usr/include/x86_64-linux-gnu"},
             probes);
  return {places.list(), is_open_ended};
}

}  // namespace twinptx::toolchain
