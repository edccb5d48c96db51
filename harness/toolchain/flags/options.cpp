#include "toolchain/flags/options.h"

#include "support/shell_words.h"
#include "toolchain/flags/nvcc_environment.h"

namespace twinptx::toolchain {
namespace {

std::string_view long_name_of(const Flag& flag) {
  return flag.row == nullptr ? "" : before(flag.row->nvcc, " ");
}

Strings fill(std::string_view pattern, std::string_view value) {
  auto words = split_command(pattern);
  for (auto& word : words) {
    word = replace_all(word, "{}", value);
  }
  return words;
}

// nvcc knows only the final names of standards, and always takes GCC's extensions.
std::string nvcc_standard(std::string name) {
  for (const auto& [from, to] : {std::pair{"gnu", "c"},
                                 {"0x", "11"},
                                 {"1y", "14"},
                                 {"1z", "17"},
                                 {"2a", "20"},
                                 {"2b", "23"}}) {
    name = replace_all(name, from, to);
  }
  return name;
}

void add_host_flag(const std::string& flag, Family spelling, Family target, Options& options) {
  const auto effect = host_effect(flag);
  if (effect == HostEffect::none) {
    return;
  }
  if (effect == HostEffect::unknown && spelling != target) {
    add_unique(options.untranslated, flag);
  } else if (target == Family::nvcc) {
    options.compiler.push_back("--compiler-options=" + flag);
  } else if (effect == HostEffect::language && spelling != target) {
    options.compiler.push_back(flag);
  } else if (!flag.starts_with("-O") || spelling == target) {
    append(options.compiler, {"-Xarch_host", flag});
  }
}

// A flag that the table lacks: its own compiler decides what it means.
void add_unlisted(const Flag& flag, Family target, Options& options) {
  const auto& word = flag.words[0];
  const bool is_hosts = host_effect(word) != HostEffect::unknown || word.starts_with("--W");
  // -Wno-... also turns off what clang counts as an error.
  const bool clang_needs_it = host_effect(word) != HostEffect::none || word.starts_with("-Wno-");
  const bool goes_to_compiler = target == Family::clang ? clang_needs_it : !is_hosts;
  if (flag.spelling == target && goes_to_compiler) {
    options.compiler.push_back(word);
  } else if (word.starts_with("--W")) {
    add_host_flag(word.substr(1), flag.spelling, target, options);
  } else {
    add_host_flag(word, flag.spelling, target, options);
  }
}

// "--name" or "--name=value". A row with several names keeps the one that was written.
std::string nvcc_spelling(const Flag& flag) {
  const auto& row = *flag.row;
  auto text = fmt::format("--{}", long_name_of(flag));
  if (contains(row.nvcc, "|")) {
    const auto* dashes = flag.words[0].starts_with("--") ? "--" : "-";
    text = dashes + flag.name;
  }
  if (row.takes != Takes::nothing) {
    text += '=';
  }
  if (flag.name == "std") {
    return text + nvcc_standard(flag.value);
  }
  return text + flag.value;
}

// Only the host compiler knows these, or knows them apart from -I and -isystem.
bool needs_host_compiler(const FlagRow& row) {
  return (row.nvcc.empty() && row.role == Role::untranslatable) ||
         is_one_of(before(row.clang, " "), {"-iquote", "-idirafter"});
}

// clang does not tell ptxas of -ffp-contract=off, so products of halves are still fused.
bool reaches_ptxas(const Flag& flag, Family target) {
  const bool is_clangs_own = flag.spelling == Family::clang && target == Family::clang;
  return !is_clangs_own || long_name_of(flag) != "fmad";
}

void add_translated(const Flag& flag, const Compiler& compiler, Options& options) {
  const auto& row = *flag.row;
  if (flag.is_forwarded && compiler.family == Family::nvcc && needs_host_compiler(row)) {
    for (const auto& word : fill(row.clang, flag.value)) {
      options.compiler.push_back("--compiler-options=" + word);
    }
    return;
  }
  if (flag.spelling != compiler.family &&
      (row.role == Role::untranslatable ||
       (compiler.family == Family::clang && compiler.version.major < row.since_clang))) {
    add_unique(options.untranslated, join(flag.words, " "));
    return;
  }
  if (compiler.family == Family::clang) {
    append(options.compiler, fill(row.clang, flag.value));
  } else {
    options.compiler.push_back(nvcc_spelling(flag));
  }
  if (reaches_ptxas(flag, compiler.family)) {
    append(options.ptxas, fill(row.ptxas, flag.value));
  }
}

void note_effects(const Flag& flag, Options& options) {
  const auto name = long_name_of(flag);
  if (name == "include-path") {
    options.include_folders.emplace_back(flag.value);
  } else if (name == "system-include") {
    options.system_folders.emplace_back(flag.value);
  } else if (name == "relocatable-device-code") {
    options.relocatable = flag.value == "true";
  }
}

void add_flag(const Flag& flag, const Compiler& compiler, Options& options) {
  if (flag.row == nullptr) {
    add_unlisted(flag, compiler.family, options);
  } else if (flag.row->role == Role::ptxas_options) {
    append(options.ptxas, split_command(flag.value));
    append(options.ptxas_given, split_command(flag.value));
  } else if (flag.row->role == Role::unsupported ||
             (flag.row->role == Role::architecture && contains(flag.value, "lto_"))) {
    add_unique(options.untranslated, join(flag.words, " "));
  } else if (flag.row->role == Role::host_options) {
    for (const auto& word : split_command(flag.value)) {
      add_host_flag(word, flag.spelling, compiler.family, options);
    }
  } else if (flag.row->role == Role::translated || flag.row->role == Role::untranslatable) {
    add_translated(flag, compiler, options);
    note_effects(flag, options);
  }
}

// The last -O that applies to device code, or nothing.
std::string clang_level(const Strings& arguments) {
  std::string level;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const auto& word = arguments[at];
    if (word.starts_with("-O") && (at == 0 || arguments[at - 1] != "-Xarch_host")) {
      level = word;
    }
  }
  return level;
}

// clang hands its own level to ptxas, and no level means -O0.
std::string clang_ptxas_level(const Strings& arguments) {
  const auto level = clang_level(arguments);
  if (is_one_of(level, {"", "-O0"})) {
    return "-O0";
  }
  if (is_one_of(level, {"-O3", "-O4", "-Ofast"})) {
    return "-O3";
  }
  return is_one_of(level, {"-O", "-O1"}) ? "-O1" : "-O2";
}

// clang's counterpart of -G: with both of these, it has ptxas assemble for a debugger.
bool asks_clang_for_device_debug(const Flags& flags) {
  bool has_debug_info = false;
  bool is_for_debugger = false;
  for (const auto& flag : flags) {
    const auto& word = flag.words[0] == "-Xarch_device" ? flag.value : flag.words[0];
    if (flag.spelling != Family::clang) {
      continue;
    }
    if (is_one_of(word, {"--cuda-noopt-device-debug", "--no-cuda-noopt-device-debug"})) {
      is_for_debugger = !word.starts_with("--no-");
    } else if (is_one_of(word, {"-g0", "-ggdb0", "-gline-directives-only"})) {
      has_debug_info = false;
    } else if (is_one_of(word, {"-g", "-g1", "-g2", "-g3", "-glldb", "-gline-tables-only"}) ||
               word.starts_with("-ggdb") || word.starts_with("-gdwarf")) {
      has_debug_info = true;
    }
  }
  return has_debug_info && is_for_debugger;
}

// The last of "-O1", "-O=1", "-O 1" and "--opt-level 1" gives "1"; none gives nothing.
std::string ptxas_level(const Strings& words) {
  std::string level;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const auto& word = words[at];
    if (is_one_of(word, {"-O", "--opt-level"}) && at + 1 < words.size()) {
      level = words[++at];
    } else if (is_one_of(before(word, "="), {"-O", "--opt-level"})) {
      level = after(word, "=");
    } else if (word.size() == 3 && word.starts_with("-O")) {
      level = word.substr(2);
    }
  }
  return level;
}

// On the host compiler's command line, nvcc puts what it forwards first.
Flags in_order_of_nvcc(Flags flags) {
  std::ranges::stable_partition(
      flags, [](const Flag& flag) { return flag.is_forwarded && !flag.is_for_preprocessor; });
  return flags;
}

// The last value of each option that chooses between a few, by its long name.
using Choices = std::map<std::string_view, std::string_view>;

Choices last_choices(const Flags& flags) {
  Choices choices;
  for (const auto& flag : flags) {
    if (const auto* row = find_nvcc_flag(long_name_of(flag));
        row != nullptr && !row->only_value.empty()) {
      choices[long_name_of(flag)] = flag.value;
    }
  }
  return choices;
}

// For nvcc, -ftz=false and -prec-div=true overrule --use_fast_math wherever they stand.
void overrule_fast_math(Choices choices, Strings& arguments) {
  if (const std::string keep = "-fno-gpu-flush-denormals-to-zero"; is_in(keep, arguments)) {
    arguments.push_back(keep);
  }
  if (choices["prec-div"] == "true") {
    append(arguments, {"-mllvm", "-nvptx-prec-divf32=2"});
  }
}

void add_flags(const Flags& flags, const Compiler& compiler, Options& options) {
  const auto choices = last_choices(flags);
  std::string register_cap;
  for (const auto& flag : flags) {
    const auto name = long_name_of(flag);
    if (!choices.contains(name) || choices.at(name) == flag.value) {
      add_flag(flag, compiler, options);
    }
    if (name == "use_fast_math" && compiler.family == Family::clang) {
      overrule_fast_math(choices, options.compiler);
    }
    if (name == "maxrregcount") {
      register_cap = "--maxrregcount=" + flag.value;
    }
  }
  auto given = options.ptxas_given;
  if (compiler.family == Family::nvcc) {
    for (const auto& more : {compiler.own_ptxas_flags, environment_ptxas_flags()}) {
      append(options.ptxas, more);
      append(given, more);
    }
  }
  // nvcc puts its own cap after all of those, and ptxas takes the last.
  if (!register_cap.empty() && contains(join(given, " "), "maxrregcount")) {
    options.ptxas.push_back(register_cap);
  }
}

bool ptxas_debugs(const Strings& ptxas) {
  return is_in("--device-debug", ptxas) || is_in("-g", ptxas);
}

}  // namespace

Options make_options(const Flags& flags, Family written_for, const Compiler& compiler) {
  Options options{.ptx_archs = ptx_architectures(flags),
                  .virtual_archs = virtual_architectures(flags),
                  .written_for = written_for};
  if (written_for == Family::nvcc && compiler.family == Family::clang) {
    options.compiler = {"-O3"};
  } else if (written_for == Family::clang && compiler.family == Family::nvcc) {
    options.compiler = {"--extended-lambda", "--expt-relaxed-constexpr"};
  }
  add_flags(in_order_of_nvcc(flags), compiler, options);
  if (is_in("-dopt=on", options.compiler) || is_in("--dopt=on", options.compiler)) {
    for (const auto& word : split_command(find_nvcc_flag("G")->ptxas)) {
      std::erase(options.ptxas, word);
    }
  }
  if (compiler.family == Family::clang && asks_clang_for_device_debug(flags)) {
    append(options.ptxas, split_command(find_nvcc_flag("G")->ptxas));
    options.ptxas.emplace_back("-O0");  // ptxas refuses to debug at clang's level
  }
  // twinptx asks for the figures itself, and reports them instead of failing on them.
  for (auto* words : {&options.ptxas, &options.ptxas_given}) {
    std::erase_if(*words, [](const std::string& word) {
      return is_one_of(word, {"-v", "--verbose", "-Werror", "--warning-as-error"});
    });
  }
  const bool has_level = !ptxas_level(options.ptxas).empty();
  if (const auto level = clang_ptxas_level(options.compiler);
      compiler.family == Family::clang && !has_level && level != "-O3") {
    options.ptxas.push_back(level);
  }
  return options;
}

bool ptxas_contracts(const Options& options) {
  const auto words = join(options.ptxas, " ");
  const bool is_forbidden = contains(words, "-fmad=false") || contains(words, "-fmad false");
  return !is_forbidden && !ptxas_debugs(options.ptxas) && ptxas_level(options.ptxas) != "0";
}

std::optional<findings::NoOptimization> missing_optimization(const Options& options,
                                                             Family family) {
  using enum findings::NoOptimization;
  if (family == Family::clang) {
    const auto level = clang_level(options.compiler);
    if (level.empty()) {
      return no_level;
    }
    if (level == "-O0") {
      return level_zero;
    }
    if (is_in("--device-debug", options.ptxas) && !is_in("--device-debug", options.ptxas_given)) {
      return clang_device_debug;
    }
  }
  if (ptxas_debugs(options.ptxas)) {
    return device_debug;
  }
  if (ptxas_level(options.ptxas) == "0") {
    return ptxas_level_zero;
  }
  return std::nullopt;
}

}  // namespace twinptx::toolchain
