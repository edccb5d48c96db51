#include "toolchain/flags/nvcc_environment.h"

#include "support/shell_words.h"
#include "toolchain/flags/nvcc_words.h"

namespace twinptx::toolchain {
namespace {

constexpr auto* prepend_variable = "NVCC_PREPEND_FLAGS";
constexpr auto* append_variable = "NVCC_APPEND_FLAGS";
constexpr std::array ptxas_variables{"OCG_FLAGS", "PTXAS_FLAGS"};

// nvcc would hand it to a shell, and twinptx expands nothing.
void refuse_shell_commands(const char* variable) {
  const auto value = environment_value(variable);
  if (value.find_first_of("`;&|") != std::string::npos || contains(value, "$(") ||
      contains(value, "<(") || contains(value, ">(")) {
    throw Error("{} holds shell syntax, which nvcc would hand to a shell",
                quote_command({fmt::format("{}={}", variable, value)}));
  }
}

Flags flags_in(const char* variable, Family compiler) {
  if (compiler == Family::nvcc) {
    refuse_shell_commands(variable);
  }
  Flags flags;
  try {
    flags = parse_flags(split_nvcc_variable(environment_value(variable)), Family::nvcc,
                        fs::current_path());
  } catch (const Error& error) {
    throw Error("in {}: {}", variable, error.what());
  }
  if (compiler != Family::nvcc) {
    std::erase_if(flags, [](const Flag& flag) {
      return flag.row == nullptr || flag.row->role != Role::architecture;
    });
  }
  return flags;
}

Flags joined(Flags earlier, Flags later) {
  const auto is_arch = [](const Flag& flag) {
    return flag.spelling == Family::nvcc && is_one_of(flag.name, {"arch", "gpu-architecture"});
  };
  if (std::ranges::any_of(later, is_arch)) {
    std::erase_if(earlier, is_arch);
  }
  append(earlier, std::move(later));
  return earlier;
}

// "-ccbin g++-12" as it stands in the variables, or nothing.
std::string host_compiler_flag() {
  const auto words = split_nvcc_variable(environment_value(prepend_variable) + " " +
                                         environment_value(append_variable));
  std::string flag;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!is_one_of(before(words[at], "="), {"-ccbin", "--compiler-bindir"})) {
      continue;
    }
    auto program = after(words[at], "=");
    if (program.empty() && at + 1 < words.size()) {
      program = words[at + 1];
    }
    flag = fmt::format("-ccbin \"{}\"", program);
  }
  return flag;
}

}  // namespace

Flags with_environment_flags(Flags flags, Family compiler) {
  auto line = joined(flags_in(prepend_variable, compiler), std::move(flags));
  return joined(std::move(line), flags_in(append_variable, compiler));
}

Strings environment_ptxas_flags() {
  Strings flags;
  for (const auto* variable : ptxas_variables) {
    append(flags, split_command(environment_value(variable)));
  }
  return flags;
}

std::map<std::string, std::string> environment_without_flags() {
  return {{prepend_variable, ""}, {append_variable, ""}};
}

std::map<std::string, std::string> host_compiler_environment() {
  auto environment = environment_without_flags();
  for (const auto* variable : ptxas_variables) {
    environment[variable] = "";
  }
  auto flag = host_compiler_flag();
  if (flag.find_first_of("`;&|$<>") == std::string::npos) {
    environment[prepend_variable] = std::move(flag);
  }
  return environment;
}

}  // namespace twinptx::toolchain
