// What the cuts share: a source with no comments, and its preprocessor lines with their places.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "source/lexer.h"

namespace twinptx::rewrites::cuts {

using Tokens = std::span<const source::Token>;

// With line feeds for its line endings, and no blank line.
std::string without_comments(const std::string& text);

bool starts_directive(const source::Token& token);
// From the `#` at the front of `tokens` to the end of its line.
Tokens directive_at(Tokens tokens);
// "if", "include". Empty for a `#` alone.
std::string_view directive_name(Tokens directive);
// These point into `tokens`.
std::vector<Tokens> directives_of(Tokens tokens);

bool is_include(Tokens tokens);
bool opens_conditional(Tokens directive);
bool opens_later_arm(Tokens directive);  // #else, and every kind of #elif

// The text from the first token to the last.
std::string_view text_of(Tokens tokens, const std::string& text);

std::set<std::string> words_of(const std::string& text);

}  // namespace twinptx::rewrites::cuts
