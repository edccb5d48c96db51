// check.sh of a bug report, which shows the fault with the compilers alone.
#pragma once

#include "model/bug_report.h"

namespace twinptx::report {

// Every such script has this line.
inline constexpr std::string_view check_script_mark = "# Written by twinptx reduce.";

std::string check_script(const BugReport& report);

// "clang 22.1.8", with its own flags if it has any.
std::string compiler_title(const VariantInfo& variant);

// Quoted for a shell, and broken into lines. `indent` stands before each but the first.
std::string wrapped_command(const Strings& quoted_words, std::string_view indent);
Strings quoted_words(const Strings& words);

}  // namespace twinptx::report
