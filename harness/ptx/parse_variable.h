// The declaration of a variable, which is the same in and outside of functions (PTX ISA 5.4).
#pragma once

#include <string_view>
#include <vector>

#include "ptx/lexer.h"

namespace twinptx::ptx {

// Whether `token` starts a declaration.
bool is_state_space(std::string_view token);
// The tokens in the parentheses after ".attribute".
std::vector<std::string_view> parse_attributes(Lexer& lexer);
// The words before a variable's name, from its state space on.
Variable parse_variable_type(Lexer& lexer);
// A name, its array bounds and its initializer.
Variable parse_declarator(Lexer& lexer, Variable type);

}  // namespace twinptx::ptx
