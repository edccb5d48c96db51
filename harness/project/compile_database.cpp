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

// "/usr/bin/clang++-22" and "x86_64-conda-linux-gnu-clang++" are both clang.
std::optional<Family> family_of_program(const std::string& word) {
  const auto name = fs::path(word).filename().string();
  if (word.starts_with('-') || contains(word, "=")) {
    return std::nullopt;
  }
  if (contains(name, "nvcc")) {
    return Family::nvcc;
  }
  return contains(name, "clang") ? std::optional(Family::clang) : std::nullopt;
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

std::optional<Unit> read_entry(const nlohmann::json& entry, const fs::path& database) {
  const auto directory = database.parent_path() / entry.at("directory").get<std::string>();
  const auto source = directory / entry.at("file").get<std::string>();
  auto words = entry.contains("arguments") ? entry.at("arguments").get<Strings>()
                                           : split_command(entry.at("command").get<std::string>());
  if (!compiles_cuda(words, source)) {
    return std::nullopt;
  }
  // Launchers such as ccache come first. A compiler under another name is told by its flags.
  const auto first_flag = std::ranges::find_if(words, [](const std::string& word) {
    return word.starts_with('-') || word.starts_with('@');
  });
  const auto program = std::find_if(words.begin(), first_flag, [&](const std::string& word) {
    return family_of_program(word) && directory / word != source;
  });
  const bool has_clang_flag = std::ranges::any_of(words, [](const std::string& word) {
    return word.starts_with("--cuda-") || word.starts_with("--offload-arch");
  });
  if (program == first_flag && !has_clang_flag && is_in("-E", words)) {
    return std::nullopt;  // nvcc's own preprocessing, as bear sees it
  }
  const auto family = (program == first_flag ? std::nullopt : family_of_program(*program))
                          .value_or(has_clang_flag ? Family::clang : Family::nvcc);
  words.erase(words.begin(), first_flag);
  auto flags = toolchain::parse_flags(words, family, directory);
  std::erase_if(flags, [&](const toolchain::Flag& flag) {
    return flag.row == nullptr ? real_path(directory / flag.words[0]) == real_path(source)
                               : flag.row->role == toolchain::Role::ignored;
  });
  return Unit{.path = real_path(source.parent_path()) / source.filename(),
              .flags = std::move(flags),
              .written_for = family};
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
