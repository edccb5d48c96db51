#include "toolchain/cache/header_search.h"

#include <set>

#include "toolchain/cache/header_names.h"

namespace twinptx::toolchain {
namespace {

// The paths at which a new file or folder could change what the compiler reads.
class WatchedPaths {
 public:
  void add(fs::path folder, const fs::path& name = {}) {
    for (auto part = name.begin(); part != name.end() && has_folder(folder); ++part) {
      folder /= *part;
    }
    places_.insert(folder);
  }

  void add_each(const std::vector<fs::path>& folders, const std::set<std::string>& names) {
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

// As the compiler would have joined them, so the name may begin with "..". Empty if it is not
// there.
std::string_view name_within(const fs::path& file, const fs::path& folder) {
  const auto prefix = folder / "";
  const std::string_view path = file.native();
  if (folder.empty() || !path.starts_with(prefix.native())) {
    return "";
  }
  return path.substr(prefix.native().size());
}

bool is_in_any(const fs::path& file, const std::vector<fs::path>& folders) {
  const auto normal = file.lexically_normal();
  return std::ranges::any_of(folders, [&](const fs::path& folder) {
    return !name_within(normal, folder.lexically_normal()).empty();
  });
}

std::string with_lines_joined(std::string_view text) {
  return replace_all(replace_all(text, "\\\r\n", ""), "\\\n", "");
}

// Of "-DA=1" or "--define-macro=A=1".
std::string definition_made_by(std::string_view option) {
  const auto macro = option.starts_with("-D") ? after(option, "-D") : after(option, "=");
  return fmt::format("#define {} {}", before(macro, "="), after(macro, "="));
}

std::vector<fs::path> links_below(const fs::path& folder) {
  std::vector<fs::path> links;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         error);
  for (; !error && entry != fs::end(entry); entry.increment(error)) {
    if (std::error_code gone; entry->is_symlink(gone)) {
      links.push_back(entry->path());
    }
  }
  return links;
}

class HeaderSearch {
 public:
  HeaderSearch(const SearchList& list, const Job& job, const Roots& roots)
      : roots_(roots), early_(early_folders(job)), searched_(list.folders) {
    std::ranges::copy(system_folders(job), std::back_inserter(system_));
    // GCC shortens the paths of system headers.
    std::ranges::transform(searched_, std::back_inserter(searched_real_), real_path);
    if (searched_.empty()) {
      const auto toolkit = job.compiler.toolkit.root / "include";
      searched_ = searched_real_ = {toolkit, toolkit / "cccl", "/usr/local/include",
                                    "/usr/include/x86_64-linux-gnu", "/usr/include"};
    }
    for (std::size_t at = 0; at < searched_.size(); ++at) {
      if (!roots.appear_in(searched_[at].native())) {
        append(staying_, {searched_[at], searched_real_[at]});
      }
    }
    for (const auto& folder : list.missing) {
      places_.add(folder);
    }
    for (const auto* folders : {&list.folders, &list.missing}) {
      is_movable_ = is_movable_ && std::ranges::all_of(*folders, &fs::path::is_absolute);
    }
    for (const auto& option : job.options.compiler) {
      if (is_macro_option(option)) {
        const auto definition = definition_made_by(option);
        has_probe_macro_ = has_probe_macro_ || defines_probe(definition);
        read_users_text(definition);
      }
    }
  }

  void add_file(const fs::path& file) {
    const auto text = with_lines_joined(read_file(file));
    places_.add(file);
    for (const auto& [name, is_quoted, is_probe] : sought_headers(text)) {
      auto& sought = is_probe ? probes_ : names_;
      sought.emplace(name);
      if (is_quoted) {
        places_.add(file.parent_path(), name);
      }
    }
    add_hiding_places(file);
    const bool is_system = is_in_any(file, system_);
    if (!is_system || is_in_any(file, early_)) {
      read_library_text(file, text);
    }
    if (!is_system) {
      read_users_text(text);
    }
    // A library's macro may embed the user's file.
    is_open_ended_ = is_open_ended_ || reads_unlisted_file(text);
    // A file that the compiler named by another path than ours would not move with its root.
    const bool is_accounted_for =
        roots_.appear_in(file.native()) || is_system || is_in_any(file, staying_);
    is_movable_ = is_movable_ && is_accounted_for;
  }

  // GCC names a system header by its real path if that is shorter. Where a macro makes the name
  // that was sought, it may thus have been any that leads to the file.
  void add_linked_names(const std::set<fs::path>& files, const Job& job) {
    if (including_by_macro_.empty() || job.compiler.family != Family::nvcc) {
      return;
    }
    for (const auto& folder : early_) {
      if (!is_in(folder, job.options.include_folders)) {
        std::ranges::for_each(links_below(folder),
                              [&](const fs::path& link) { add_link(link, files); });
      }
    }
  }

  Product finish() && {
    places_.add_each(early_, names_);
    places_.add_each(including_by_macro_, found_names_);
    // GCC's depfile lacks a header that #pragma once kept out for being the twin of another.
    if (!including_by_macro_.empty()) {
      places_.add_each(including_by_macro_, possible_probes_);
      places_.add_each(early_, possible_probes_);
    }
    if (has_probe_macro_) {
      probes_.insert(possible_probes_.begin(), possible_probes_.end());
      places_.add_each(probing_by_macro_, possible_probes_);
    }
    places_.add_each(early_, probes_);
    places_.add_each(searched_, probes_);
    return {.dependencies = places_.list(), .reusable = !is_open_ended_, .movable = is_movable_};
  }

 private:
  void add_link(const fs::path& link, const std::set<fs::path>& files) {
    std::error_code dangles;
    const auto target = fs::canonical(link, dangles);
    if (files.contains(target)) {
      places_.add(link);
    }
    for (auto file = files.upper_bound(target); file != files.end(); ++file) {
      const auto name = name_within(*file, target);
      if (name.empty()) {
        break;
      }
      places_.add(link, name);
    }
  }

  // In each folder before the one that has the file.
  void add_hiding_places(const fs::path& file) {
    for (std::size_t at = 0; at < searched_.size(); ++at) {
      for (const auto& folder : {searched_[at], searched_real_[at]}) {
        const auto name = name_within(file, folder);
        for (std::size_t earlier = 0; earlier < at && !name.empty(); ++earlier) {
          places_.add(searched_[earlier], name);
        }
        add_found_name(name);
      }
    }
    for (const auto& folder : early_) {
      if (const auto name = name_within(file, folder); !name.empty()) {
        names_.emplace(name);
        add_found_name(name);
      }
    }
  }

  void add_found_name(std::string_view name) {
    if (!name.empty()) {
      found_names_.emplace(name);
    }
  }

  // For all but the compiler's own headers.
  void read_library_text(const fs::path& file, std::string_view text) {
    has_probe_macro_ = has_probe_macro_ || defines_probe(text);
    if (has_computed_include(text)) {
      add_unique(including_by_macro_, file.parent_path());
    }
    if (add_possible_probes(text) || contains(text, "__has_include")) {
      add_unique(probing_by_macro_, file.parent_path());
    }
  }

  void read_users_text(std::string_view text) {
    add_possible_probes(text);
    is_open_ended_ = is_open_ended_ || names_clock(text) || probes_through_macro(text);
    is_movable_ = is_movable_ && !roots_.appear_in(text);
  }

  bool add_possible_probes(std::string_view text) {
    const auto headers = possible_probes(text);
    for (const auto& header : headers) {
      possible_probes_.emplace(header.name);
    }
    return !headers.empty();
  }

  const Roots& roots_;
  std::vector<fs::path> early_;
  std::vector<fs::path> searched_;
  std::vector<fs::path> searched_real_;
  std::vector<fs::path> staying_;  // those of the last two that lie in no root
  std::vector<fs::path> system_;
  // The folders of files that do so, where a quoted name is sought first.
  std::vector<fs::path> including_by_macro_;
  std::vector<fs::path> probing_by_macro_;
  std::set<std::string> names_;
  std::set<std::string> found_names_;
  std::set<std::string> probes_;
  std::set<std::string> possible_probes_;
  WatchedPaths places_;
  bool has_probe_macro_ = false;
  bool is_open_ended_ = false;  // the result depends on the clock, or on a name that is not known
  bool is_movable_ = true;
};

}  // namespace

SearchList take_search_list(std::string& messages) {
  SearchList list;
  std::string rest;
  bool is_in_list = false;
  for (const auto line : split_lines(messages)) {
    if (line.ends_with("search starts here:") || line == "End of search list.") {
      is_in_list = line.ends_with(':');
    } else if (is_in_list && line.starts_with(' ')) {
      add_unique(list.folders, fs::path(line.substr(1)));
    } else if (line.starts_with("ignoring nonexistent directory \"")) {
      add_unique(list.missing, fs::path(after(line.substr(0, line.size() - 1), "\"")));
    } else if (!line.starts_with("ignoring duplicate directory") &&
               !line.starts_with("  as it is a non-system directory") &&
               !line.starts_with("clang -cc1 version")) {
      rest.append(line).push_back('\n');
    }
  }
  messages = std::move(rest);
  return list;
}

std::vector<fs::path> folders_in_variable(const char* variable) {
  std::vector<fs::path> folders;
  if (const auto value = environment_value(variable); !value.empty()) {
    for (const auto folder : split(value, ':')) {
      folders.emplace_back(folder.empty() ? "." : folder);
    }
  }
  return folders;
}

std::vector<fs::path> early_folders(const Job& job) {
  auto folders = job.options.include_folders;
  append(folders, job.options.system_folders);
  for (const auto* variable : include_path_variables) {
    append(folders, folders_in_variable(variable));
  }
  return folders;
}

Product retrace_header_search(const std::vector<fs::path>& files, const SearchList& list,
                              const Job& job, const Roots& roots) {
  HeaderSearch search(list, job, roots);
  const std::set distinct(files.begin(), files.end());
  for (const auto& file : distinct) {
    search.add_file(file);
  }
  search.add_linked_names(distinct, job);
  return std::move(search).finish();
}

}  // namespace twinptx::toolchain
