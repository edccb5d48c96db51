#include "workspace/database_command.h"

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

// The simple commands of a line, without their redirections.
std::vector<Strings> simple_commands(const Strings& words) {
  std::vector<Strings> commands(1);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const auto& word = words[at];
    if (is_one_of(word, {"&&", "||", ";", "|"})) {
      commands.emplace_back();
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

// nvcc takes further flags from its environment.
Strings with_variable_flags(const Strings& launch, Strings words) {
  for (const auto& word : launch) {
    const auto name = before(word, "=");
    if (is_one_of(name, {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"})) {
      const auto more = split_command(after(word, "="));
      words.insert(name == "NVCC_APPEND_FLAGS" ? words.end() : words.begin(), more.begin(),
                   more.end());
    }
  }
  return words;
}

DatabaseCommand without_launchers(const Strings& words, const fs::path& directory) {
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
    start = std::find_if(program, words.end(), is_flag);
  }
  command.words.assign(start, words.end());
  if (command.family != Family::clang) {
    command.words = with_variable_flags({words.begin(), start}, std::move(command.words));
  }
  return command;
}

}  // namespace

bool is_compiler_input(const std::string& word) {
  const bool has_extension =
      is_one_of(fs::path(word).extension().string(),
                {".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".o", ".a", ".so"});
  return !word.starts_with('-') && (has_extension || contains(word, ".so."));
}

DatabaseCommand find_compile(Strings words, fs::path directory, const fs::path& source) {
  if (words.size() == 3 && is_one_of(program_name(words), {"sh", "bash"}) && words[1] == "-c") {
    words = split_command(words[2]);
  }
  const auto is_source = [&](const fs::path& word) { return word.filename() == source.filename(); };
  DatabaseCommand best{.directory = directory};
  using Rank = std::tuple<bool, bool, bool>;
  std::optional<Rank> best_rank;
  for (const auto& simple : simple_commands(words)) {
    if (simple.size() == 2 && simple[0] == "cd") {
      directory /= simple[1];
      continue;
    }
    // A known compiler counts for most, then the source, then -c.
    auto command = without_launchers(simple, directory);
    const Rank rank{command.family.has_value(), std::ranges::any_of(simple, is_source),
                    is_in("-c", simple)};
    if (rank > best_rank) {
      best = std::move(command);
      best_rank = rank;
    }
  }
  return best;
}

}  // namespace twinptx::workspace
