#include "workspace/database_command.h"

#include <map>
#include <tuple>

#include "support/shell_words.h"

namespace twinptx::workspace {
namespace {

using toolchain::Family;

// "/usr/bin/clang++-22" and "x86_64-conda-linux-gnu-clang++" are both clang.
std::optional<Family> family_of_program(const std::string& word) {
  const auto name = fs::path(word).filename().string();
  if (word.starts_with('-') || contains(before(word, "/"), "=") || is_compiler_input(word)) {
    return std::nullopt;
  }
  if (contains(name, "nvcc")) {
    return Family::nvcc;
  }
  if (contains(name, "clang")) {
    return Family::clang;
  }
  return std::nullopt;
}

std::string program_name(const Strings& words) {
  return words.empty() ? "" : fs::path(words[0]).filename().string();
}

bool is_assignment(const std::string& word) {
  return !word.starts_with('-') && contains(before(word, "/"), "=");
}

bool may_be_program(const std::string& word) {
  return !word.starts_with('-') && !word.starts_with('@') && word != "\n" &&
         !is_compiler_input(word);
}

// The simple commands of a line, without their redirections.
std::vector<Strings> simple_commands(const Strings& words) {
  std::vector<Strings> commands(1);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const auto& word = words[at];
    if (is_one_of(word, {"&&", "||", ";", "|"})) {
      commands.emplace_back();
    } else if (word == "\n") {
      // Commands written by hand often go on after a line break with no backslash.
      if (at + 1 < words.size() && may_be_program(words[at + 1])) {
        commands.emplace_back();
      }
    } else if (word.starts_with('>') || is_one_of(word.substr(0, 2), {"1>", "2>", "&>"})) {
      if (word.ends_with('>')) {
        ++at;  // the file's name is the next word
      }
    } else if (word.ends_with(';') && !word.starts_with('-') && !contains(word, "=")) {
      commands.back().push_back(word.substr(0, word.size() - 1));
      commands.emplace_back();
    } else {
      commands.back().push_back(word);
    }
  }
  return commands;
}

// Of "bash -e -lc SCRIPT", also behind env or assignments.
std::optional<std::string> script_of_shell(const Strings& words) {
  const auto is_shell = [](const fs::path& word) {
    return is_one_of(word.filename().string(), {"sh", "bash", "dash", "ksh", "zsh"});
  };
  const auto shell = std::ranges::find_if(words, is_shell);
  if (!std::all_of(words.begin(), shell, is_assignment) && program_name(words) != "env") {
    return std::nullopt;
  }
  const auto option = std::find_if(shell, words.end(), [](const std::string& word) {
    return word.starts_with('-') && contains(word, "c") &&
           std::ranges::all_of(word.substr(1), is_word);
  });
  const auto script = std::find_if(option, words.end(),
                                   [](const std::string& word) { return !word.starts_with('-'); });
  if (script == words.end()) {
    return std::nullopt;
  }
  return *script;
}

// Those of a script that is given to a shell take that shell's place.
std::vector<Strings> commands_run_by(const Strings& words) {
  std::vector<Strings> commands;
  for (auto& simple : simple_commands(words)) {
    if (const auto script = script_of_shell(simple)) {
      auto& exported = commands.emplace_back(Strings{"export"});
      std::copy_if(simple.begin(), std::ranges::find(simple, *script), std::back_inserter(exported),
                   is_assignment);
      append(commands, commands_run_by(split_script(*script)));
    } else {
      commands.push_back(std::move(simple));
    }
  }
  return commands;
}

bool needs_expansion(const std::string& word) {
  return word.find_first_of("$`") != std::string::npos && !is_compiler_input(word);
}

using Environment = std::map<std::string_view, std::string_view>;

Environment environment_of(const Strings& assignments) {
  Environment values;
  for (const auto& word : assignments) {
    if (contains(word, "=")) {
      values[before(word, "=")] = after(word, "=");
    }
  }
  return values;
}

// The preprocessor searches these after the folders that flags name.
void add_variable_folders(Environment values, DatabaseCommand& command) {
  for (const auto& [name, flag] : {std::pair("CPATH", "-I"), {"CPLUS_INCLUDE_PATH", "-isystem"}}) {
    for (const auto folder : split(values[name], ':')) {
      if (needs_expansion(std::string(folder))) {
        command.unexpanded.emplace_back(folder);
      } else if (!folder.empty()) {
        append(command.words, {flag, std::string(folder)});
      }
    }
  }
}

// nvcc takes further flags from its environment, for itself and for ptxas.
void add_variable_flags(Environment values, DatabaseCommand& command) {
  const auto flags_in = [&](std::string_view name) {
    auto flags = split_command(values[name]);
    if (std::ranges::any_of(flags, needs_expansion)) {
      command.unexpanded.emplace_back(values[name]);
      flags.clear();
    }
    return flags;
  };
  auto words = flags_in("NVCC_PREPEND_FLAGS");
  append(words, command.words);
  append(words, flags_in("NVCC_APPEND_FLAGS"));
  for (const auto* name : {"OCG_FLAGS", "PTXAS_FLAGS"}) {
    for (const auto& flag : flags_in(name)) {
      words.push_back("-Xptxas=" + flag);
    }
  }
  command.words = std::move(words);
}

DatabaseCommand without_launchers(const Strings& words, const fs::path& directory,
                                  Strings exported) {
  const auto is_flag = [](const std::string& word) {
    return word.starts_with('-') || word.starts_with('@');
  };
  const auto first_flag = std::ranges::find_if(words, is_flag);
  // These have options of their own.
  const bool is_launched =
      is_one_of(program_name(words), {"env", "cmake", "nice", "time", "timeout"});
  const auto last = is_launched ? words.end() : first_flag;
  const auto program = std::find_if(words.begin(), last, family_of_program);
  DatabaseCommand command{.directory = directory};
  auto start = first_flag;
  if (program != last) {
    command.family = family_of_program(*program);
    command.program = *program;
    start = std::find_if(program, words.end(), is_flag);
    if (const auto variable = std::find_if(program + 1, start, needs_expansion);
        variable != start) {
      command.unexpanded.push_back(join(Strings(variable, start), " "));
    }
  }
  command.words.assign(start, words.end());
  exported.insert(exported.end(), words.begin(), start);
  if (command.family != Family::clang) {
    add_variable_flags(environment_of(exported), command);
  }
  add_variable_folders(environment_of(exported), command);
  return command;
}

}  // namespace

bool is_compiler_input(const std::string& word) {
  const bool has_extension =
      is_one_of(fs::path(word).extension().string(),
                {".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".o", ".a", ".so"});
  return !word.starts_with('-') && (has_extension || contains(word, ".so."));
}

DatabaseCommand find_compile(const Strings& words, fs::path directory, const fs::path& source) {
  const auto is_source = [&](const fs::path& word) { return word.filename() == source.filename(); };
  DatabaseCommand best{.directory = directory};
  using Rank = std::tuple<bool, bool, bool>;
  std::optional<Rank> best_rank;
  Strings exported;
  for (const auto& simple : commands_run_by(words)) {
    if (program_name(simple) == "export") {
      append(exported, simple);
      continue;
    }
    if (simple.size() == 2 && simple[0] == "cd") {
      directory /= simple[1];
      continue;
    }
    // A known compiler counts for most, then the source, then -c.
    auto command = without_launchers(simple, directory, exported);
    const Rank rank{command.family.has_value(), std::ranges::any_of(simple, is_source),
                    is_in("-c", simple)};
    if (rank > best_rank) {
      best = std::move(command);
      best_rank = rank;
    } else if (rank == best_rank && command.family && std::ranges::any_of(simple, is_source)) {
      best.compiles_again = true;
    }
  }
  return best;
}

}  // namespace twinptx::workspace
