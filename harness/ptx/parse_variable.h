// The declaration of a variable, which is the same in and outside of functions (PTX ISA 5.4).
#pragma once

#include <string_view>
#include <vector>

#include "ptx/lexer.h"

namespace twinptx::ptx {

// Whether `token` starts a declaration.
bool starts_variable(std::string_view token);
// The tokens in the parentheses after ".attribute".
std::vector<std::string_view> parse_attributes(Lexer& lexer);
// The words before a variable's name, from its state space on.
Variable parse_variable_type(Lexer& lexer);
// A name, its array bounds and its initializer.
Variable parse_declarator(Lexer& lexer, Variable type);
// The 3 of "v<3>", if that follows a declarator. It declares v0, v1 and v2.
std::optional<std::int64_t> parse_name_count(Lexer& lexer);
void add_numbered_variables(const Variable& prefix, std::int64_t count, const Lexer& lexer,
                            std::vector<Variable>& variables);

}  // namespace twinptx::ptx
