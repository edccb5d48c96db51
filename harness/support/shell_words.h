// Between argument lists and command lines. wordexp(3) is no help: it expands what it reads.
#pragma once

#include <string>
#include <string_view>

#include "support/text.h"

namespace twinptx {

// A command line that can be pasted into a POSIX shell.
std::string quote_command(const Strings& arguments);
// The words of a line under POSIX shell quoting. Nothing is expanded.
Strings split_command(std::string_view line);
// Likewise, and ";", "&&", "||", "|" and a line break are words of their own. Within a word that
// starts with a dash only the last is, as flags such as -DLIST=a;b are often left unquoted.
Strings split_script(std::string_view script);

}  // namespace twinptx
