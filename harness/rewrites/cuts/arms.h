// Takes out the conditionals that all variants decide alike. The compilers' own preprocessors say
// how they do: each arm gets a marker, and those that are left after preprocessing were entered.
// All texts are without comments.
#pragma once

#include "support/text.h"

namespace twinptx::rewrites::cuts {

std::string with_arms_marked(const std::string& text);

// `preprocessed` has the marked text after each variant's preprocessor. A conditional that tests
// one of the `open_macros` stays.
std::string with_arms_chosen(const std::string& text, const Strings& preprocessed,
                             const Strings& open_macros);

}  // namespace twinptx::rewrites::cuts
