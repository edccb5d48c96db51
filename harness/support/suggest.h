// Hints for a mistyped name.
#pragma once

#include <string>
#include <string_view>

#include "support/text.h"

namespace twinptx {

// "did you mean `x`?" if one choice is close, and else the list of choices.
std::string suggest_choice(std::string_view word, const Strings& choices);

}  // namespace twinptx
