// The one table of compiler options, and how nvcc's and clang's correspond.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace twinptx::toolchain {

enum class Takes : std::uint8_t {
  nothing,
  value,
  list,     // nvcc splits it at commas
  path,     // relative to the directory of the compile
  paths,    // both
  program,  // a path if it has a slash
};

enum class Role : std::uint8_t {
  translated,      // an empty counterpart means that the other compiler needs none
  untranslatable,  // reported when the other compiler builds
  unsupported,     // left out and reported for both: it makes no PTX, or needs a build's outputs
  ignored,         // about outputs, linking or diagnostics, which twinptx chooses itself
  architecture,
  host_options,
  ptxas_options,
  options_file,
};

struct FlagRow {
  std::string_view nvcc;  // long name, then short name, without dashes; empty if only clang has it
  Takes takes = Takes::nothing;
  Role role = Role::translated;
  std::string_view clang;  // words; {} stands for the value
  std::string_view only_value;
  std::string_view ptxas;  // what the driver would add to its ptxas command
  int since_clang = 0;
};

std::span<const FlagRow> flag_table();

// `name` has no dashes. Without `value`, the first row of that name.
const FlagRow* find_nvcc_flag(std::string_view name);
const FlagRow* find_nvcc_flag(std::string_view name, std::string_view value);

// What a flag in GCC's spelling does, whether nvcc hands it to the host compiler or clang reads it.
enum class HostEffect : std::uint8_t {
  none,       // diagnostics and debug information
  host_code,  // leaves device code alone
  language,   // changes how all code is read
  unknown,
};
HostEffect host_effect(std::string_view flag);
// Whether such a flag takes the next word as its value, as "-isystem" and "--param" do.
bool host_flag_takes_word(std::string_view flag);

// "--define-macro=A" as "-DA", and likewise GCC's other long names; any other word as it is.
std::string with_short_name(const std::string& word);

// Whether a flag of -Xcudafe is only about warnings.
bool is_front_end_diagnostic(std::string_view word);

// "-DA" or "--define-macro=A".
bool is_macro_option(std::string_view word);

}  // namespace twinptx::toolchain
