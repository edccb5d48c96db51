// Hints for a mistyped name.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/text.h"

namespace twinptx {

// The choice that is most like `word`, if any is close.
std::optional<std::string> closest_choice(std::string_view word, const Strings& choices);

// "did you mean `x`?" if one choice is close, and else the list of choices.
std::string suggest_choice(std::string_view word, const Strings& choices);

}  // namespace twinptx
