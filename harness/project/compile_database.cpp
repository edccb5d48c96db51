#include "project/compile_database.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "project/shown_path.h"
#include "support/error.h"
#include "support/shell_words.h"

namespace twinptx::project {
namespace {

using toolchain::Family;

constexpr int deepest_json = 64;

// nlohmann's parser has no such limit, and takes far more memory for a bracket than for text.
bool nests_too_deep(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size() && depth <= deepest_json; ++at) {
    const char c = text[at];
    in_string = in_string != (c == '"');
    if (in_string) {
      at += c == '\\' ? 1 : 0;
    } else {
      depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
    }
  }
  return depth > deepest_json;
}

bool is_compiler_input(const std::string& word) {
  const bool has_extension =
      is_one_of(fs::path(word).extension().string(),
                {".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".o", ".a", ".so"});
  return !word.starts_with('-') && (has_extension || contains(word, ".so."));
}

// "/usr/bin/clang++-22" and "x86_64-conda-linux-gnu-clang++" are both clang.
std::optional<Family> family_of_program(const std::string& word) {
  const auto name = fs::path(word).filename().string();
  if (word.starts_with('-') || contains(before(word, "/"), "=") || is_compiler_input(word)) {
    return std::nullopt;
  }
  if (contains(name, "nvcc")) {
    return Family::nvcc;
  }
  return contains(name, "clang") ? std::optional(Family::clang) : std::nullopt;
}

// Of "cd sub && nvcc -c k.cu > log", keeps the compile and follows the cd.
void reduce_to_compile(Strings& words, fs::path& directory) {
  if (words.size() > 3 && words[0] == "cd" && is_one_of(words[2], {"&&", ";"})) {
    directory /= words[1];
    words.erase(words.begin(), words.begin() + 3);
  }
  const auto is_operator = [](const std::string& word) {
    return is_one_of(word, {"&&", "||", ";", "|"}) || word.starts_with('>') ||
           word.starts_with("2>");
  };
  words.erase(std::ranges::find_if(words, is_operator), words.end());
}

// Removes the compiler and the launchers before it. Nothing if its name does not give it away.
std::optional<Family> take_compiler(Strings& words) {
  const auto is_flag = [](const std::string& word) {
    return word.starts_with('-') || word.starts_with('@');
  };
  const auto first_flag = std::ranges::find_if(words, is_flag);
  // These have options of their own.
  const bool is_launched = !words.empty() && is_one_of(fs::path(words[0]).filename().string(),
                                                       {"env", "cmake", "nice", "time", "timeout"});
  const auto last = is_launched ? words.end() : first_flag;
  const auto program = std::find_if(words.begin(), last, family_of_program);
  const auto family = program == last ? std::nullopt : family_of_program(*program);
  words.erase(words.begin(), family ? std::find_if(program, words.end(), is_flag) : first_flag);
  return family;
}

bool compiles_cuda(const Strings& words, const fs::path& source) {
  std::string language = source.extension() == ".cu" ? "cu" : "";
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (is_one_of(words[at], {"-x", "--x"}) && at + 1 < words.size()) {
      language = words[at + 1];
    } else if (is_one_of(words[at], {"-xcuda", "-x=cu", "--x=cu"})) {
      language = "cu";
    }
  }
  // bear also records the stages that a driver starts.
  return is_one_of(language, {"cu", "cuda"}) && !is_in("-cc1", words);
}

// Without those about outputs, and without the inputs: one command may name several.
toolchain::Flags flags_of(const Strings& words, const Unit& unit, const fs::path& directory) {
  auto flags = toolchain::parse_flags(words, unit.written_for, directory);
  std::erase_if(flags, [&](const toolchain::Flag& flag) {
    if (flag.row != nullptr) {
      return flag.row->role == toolchain::Role::ignored;
    }
    const auto& word = flag.words[0];
    return word == "--" || is_compiler_input(word) ||
           (!word.starts_with('-') && real_path(directory / word) == real_path(unit.path));
  });
  return flags;
}

std::optional<Unit> read_entry(const nlohmann::json& entry, const fs::path& database) {
  auto directory = database.parent_path() / entry.at("directory").get<std::string>();
  const auto source = directory / entry.at("file").get<std::string>();
  auto words = entry.contains("arguments") ? entry.at("arguments").get<Strings>()
                                           : split_command(entry.at("command").get<std::string>());
  reduce_to_compile(words, directory);
  if (!compiles_cuda(words, source)) {
    return std::nullopt;
  }
  const auto family = take_compiler(words);
  // A compiler under another name is told by its flags.
  const bool has_clang_flag = std::ranges::any_of(words, [](const std::string& word) {
    return word.starts_with("--cuda-") || word.starts_with("--offload-arch");
  });
  if (!family && !has_clang_flag && is_in("-E", words)) {
    return std::nullopt;  // nvcc's own preprocessing, as bear sees it
  }
  Unit unit{.path = real_path(source.parent_path()) / source.filename(),
            .written_for = family.value_or(has_clang_flag ? Family::clang : Family::nvcc)};
  try {
    unit.flags = flags_of(words, unit, directory);
  } catch (const Error& error) {
    unit.problem =
        fmt::format("its entry in the compile database cannot be used: {}", error.what());
  }
  return unit;
}

Strings identity_of(const Unit& unit) {
  Strings identity{unit.path};
  for (const auto& flag : unit.flags) {
    append(identity, flag.words);
    identity.push_back(flag.value);
  }
  return identity;
}

}  // namespace

std::vector<Unit> parse_compile_database(std::string_view text, const fs::path& file) {
  std::vector<Unit> units;
  std::set<Strings> seen;
  std::size_t number = 0;
  const auto problem = [&](std::string_view what) {
    return Error("{} is not a usable compile database{}: {}", shown_path(file),
                 number == 0 ? "" : fmt::format(", at entry {}", number), what);
  };
  if (nests_too_deep(text)) {
    throw problem(fmt::format("it nests more than {} deep", deepest_json));
  }
  try {
    const auto entries = nlohmann::json::parse(text);
    for (const auto& entry : entries.get_ref<const nlohmann::json::array_t&>()) {
      ++number;
      if (auto unit = read_entry(entry, file); unit && seen.insert(identity_of(*unit)).second) {
        units.push_back(std::move(*unit));
      }
    }
  } catch (const nlohmann::json::exception& error) {
    throw problem(number == 0 && error.id / 100 == 3 ? "it is not a list"
                                                     : after(error.what(), "] "));
  } catch (const Error& error) {
    throw problem(error.what());
  }
  return units;
}

}  // namespace twinptx::project
