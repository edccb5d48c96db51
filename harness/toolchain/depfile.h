// Make rules as compilers write them: "target: first second\ name \<newline> third".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace twinptx::toolchain {

// The prerequisites of the first rule.
Strings parse_depfile(std::string_view text);
std::string format_depfile(const fs::path& target, const std::vector<fs::path>& prerequisites);

}  // namespace twinptx::toolchain
