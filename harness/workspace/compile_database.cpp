#include "workspace/compile_database.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "support/error.h"
#include "support/json_shape.h"
#include "support/shell_words.h"
#include "workspace/database_command.h"

namespace twinptx::workspace {
namespace {

using toolchain::Family;

// CMake and bear write a path's bytes as they are, and the parser takes only UTF-8. So each byte
// above 0x7F passes through it as a private-use character, from U+10FF80.
std::string with_bytes_hidden(std::string_view text) {
  std::string hidden;
  hidden.reserve(text.size());
  for (const char c : text) {
    if ((c & 0x80) == 0) {
      hidden += c;
    } else {
      const char third = (c & 0x40) == 0 ? '\xBE' : '\xBF';
      const auto fourth = static_cast<char>(c & ~0x40);
      hidden += {'\xF4', '\x8F', third, fourth};
    }
  }
  return hidden;
}

std::string with_bytes_shown(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_byte = at + 3 < text.size() && text.substr(at, 2) == "\xF4\x8F";
    if (is_byte) {
      shown += static_cast<char>(text[at + 3] | (text[at + 2] & 1) << 6);
      at += 3;
    } else {
      shown += text[at];
    }
  }
  return shown;
}

std::string text_of(const nlohmann::json& value) {
  return with_bytes_shown(value.get<std::string>());
}

// CMake 3.25's Ninja generators end a command with "-o my dir/CMakeFiles/k.dir/k.cu.o", unquoted.
std::string without_cmake_object(const std::string& command) {
  const auto at = std::min(command.rfind(" -o "), command.size());
  const auto output = std::string_view(command).substr(at);
  const bool is_cmakes = contains(after(output, "/CMakeFiles/"), ".dir/") &&
                         (output.ends_with(".o") || output.ends_with(".ptx"));
  return is_cmakes ? command.substr(0, at) : command;
}

Strings words_of(const nlohmann::json& entry) {
  if (!entry.contains("arguments")) {
    return split_script(without_cmake_object(text_of(entry.at("command"))));
  }
  auto words = entry.at("arguments").get<Strings>();
  std::ranges::transform(words, words.begin(), with_bytes_shown);
  return words;
}

// clang's -x holds for the inputs behind it, up to the next one.
bool compiles_cuda(const Strings& words, const fs::path& source, std::optional<Family> family) {
  const bool is_positional = family == Family::clang;
  std::string language = source.extension() == ".cu" ? "cu" : "";
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (is_one_of(words[at], {"-x", "--x", "--language"}) && at + 1 < words.size()) {
      language = words[at + 1];
    } else if (is_one_of(words[at], {"-xcuda", "-x=cu", "--x=cu", "--language=cuda"})) {
      language = "cu";
    } else if (!language.empty() && is_positional &&
               fs::path(words[at]).filename() == source.filename()) {
      break;
    }
  }
  // bear also records the stages that a driver starts.
  return is_one_of(language, {"cu", "cuda"}) && !is_in("-cc1", words);
}

// Without those about outputs, and without the inputs: one command may name several.
toolchain::Flags code_flags(toolchain::Flags flags, const Unit& unit, const fs::path& directory) {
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

// A compiler under another name is told by its flags.
std::optional<Family> family_of(const DatabaseCommand& command) {
  const bool has_clang_flag = std::ranges::any_of(command.words, [](const std::string& word) {
    return word.starts_with("--cuda-") || word.starts_with("--offload-arch");
  });
  if (!command.family && has_clang_flag) {
    return Family::clang;
  }
  return command.family;
}

bool has_response_file(const Strings& words) {
  return std::ranges::any_of(words, [](const std::string& word) {
    return word.starts_with('@') || is_one_of(before(word, "="), {"-optf", "--options-file"});
  });
}

// Kokkos's nvcc_wrapper has C++ files compiled as CUDA unasked.
bool may_hide_cuda(const DatabaseCommand& command, const fs::path& source) {
  return command.program.filename() == "nvcc_wrapper" && !is_in("--host-only", command.words) &&
         is_one_of(source.extension().string(), {".cpp", ".cc", ".cxx"});
}

std::optional<Unit> read_entry(const nlohmann::json& entry, const fs::path& database,
                               std::vector<fs::path>& wrapped) {
  const auto start = database.parent_path() / text_of(entry.at("directory"));
  const auto source = start / text_of(entry.at("file"));
  const auto words = words_of(entry);
  if (words.empty() && source.extension() == ".cu") {
    throw Error("its command is empty");
  }
  const auto command = find_compile(words, start, source);
  const auto family = family_of(command);
  const bool is_cuda = compiles_cuda(command.words, source, family);
  if (!is_cuda && may_hide_cuda(command, source)) {
    wrapped.push_back(real_path(source.parent_path()) / source.filename());
  }
  // -x cu may stand in a response file. With -E, it is nvcc's own preprocessing as bear sees it.
  if (!(is_cuda || (family && has_response_file(command.words))) ||
      (!family && is_in("-E", command.words))) {
    return std::nullopt;
  }
  Unit unit{.path = real_path(source.parent_path()) / source.filename(),
            .written_for = family.value_or(Family::nvcc),
            .unexpanded = command.unexpanded,
            .compiles_again = command.compiles_again};
  const auto names_source = [&](const std::string& word) {
    return contains(word, source.filename().string());
  };
  try {
    if (!family && !has_response_file(command.words) && std::ranges::none_of(words, names_source)) {
      throw Error("its command names neither a compiler nor the file, so the flags are unknown");
    }
    auto flags = toolchain::parse_flags(command.words, unit.written_for, command.directory);
    if (!is_cuda && !compiles_cuda(toolchain::flag_words(flags), source, family)) {
      return std::nullopt;
    }
    unit.flags = code_flags(std::move(flags), unit, command.directory);
  } catch (const Error& error) {
    // For C++ modules, CMake names response files that only the build writes.
    if (!is_cuda && family == Family::clang) {
      return std::nullopt;
    }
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

CompileDatabase parse_compile_database(std::string_view text, const fs::path& file) {
  CompileDatabase database;
  std::set<Strings> seen;
  std::size_t number = 0;
  const auto problem = [&](std::string_view what) {
    return Error("{} is not a usable compile database{}: {}", shown_path(file),
                 number == 0 ? "" : fmt::format(", at entry {}", number), what);
  };
  try {
    check_json_shape(text);
    const auto entries = nlohmann::json::parse(with_bytes_hidden(text));
    for (const auto& entry : entries.get_ref<const nlohmann::json::array_t&>()) {
      ++number;
      auto unit = read_entry(entry, file, database.wrapped);
      if (unit && seen.insert(identity_of(*unit)).second) {
        database.units.push_back(std::move(*unit));
      }
    }
  } catch (const nlohmann::json::exception& error) {
    const bool is_type_error = error.id / 100 == 3;
    if (number == 0 && is_type_error) {
      throw problem("it is not a list");
    }
    throw problem(before(after(error.what(), "] "), "; last read"));
  } catch (const Error& error) {
    throw problem(error.what());
  }
  return database;
}

}  // namespace twinptx::workspace
