#include "toolchain/undefined_behaviour.h"

#include <array>

#include "toolchain/resources.h"

namespace twinptx::toolchain {
namespace {

struct SanitizerCheck {
  std::string_view name;
  bool can_go_on = true;
};

constexpr std::array<SanitizerCheck, 9> sanitizer_checks{{
    {"shift-exponent"},
    {"signed-integer-overflow"},
    {"array-bounds"},
    {"float-cast-overflow"},
    {"integer-divide-by-zero"},
    {"bool"},
    {"builtin"},
    {"return", false},
    {"unreachable", false},
}};

Strings for_device(const Strings& words) {
  Strings arguments;
  for (const auto& word : words) {
    append(arguments, {"-Xarch_device", word});
  }
  return arguments;
}

// clang 22's driver drops -fsanitize for device code, and -Xclang would reach the host's pass too.
// -Wp hands words to one pass unread.
Strings check_words(bool traps) {
  // Otherwise an array that ends a struct counts as one of open size.
  Strings words{"-fstrict-flex-arrays=1"};
  for (const auto& [name, can_go_on] : sanitizer_checks) {
    auto word = fmt::format("-Wp,-fsanitize={}", name);
    if (traps) {
      word += fmt::format(",-fsanitize-trap={}", name);
    } else if (can_go_on) {
      word += fmt::format(",-fsanitize-recover={}", name);
    }
    words.push_back(word);
  }
  return words;
}

}  // namespace

Strings trapping_check_arguments() { return for_device(check_words(true)); }

Strings reporting_check_arguments() {
  auto words = check_words(false);
  // With no folders in it, the code stays right when the checkout moves.
  words.emplace_back("-Wp,-fsanitize-undefined-strip-path-components=-1");
  // A check in std::array gets the line of the code before it, so it must not move to the end.
  words.emplace_back("-mllvm=-disable-block-placement");
  auto arguments = for_device(words);
  append(arguments, {"-include", compat_folder() / "check_handlers.cuh"});
  // Only the PTX runs, but a block of 1024 threads must not be refused for the checks' registers.
  append(arguments, {"-Xcuda-ptxas", "-O0", "-Xcuda-ptxas", "--maxrregcount=64"});
  return arguments;
}

Strings no_strict_aliasing_arguments() { return for_device({"-fno-strict-aliasing"}); }

Strings wrapping_overflow_arguments() { return for_device({"-fwrapv"}); }

Strings zeroed_locals_arguments() { return for_device({"-ftrivial-auto-var-init=zero"}); }

Strings patterned_locals_arguments() { return for_device({"-ftrivial-auto-var-init=pattern"}); }

Strings warning_arguments() {
  return {"-Wall", "-Wconditional-uninitialized", "-Wundefined-reinterpret-cast"};
}

}  // namespace twinptx::toolchain
