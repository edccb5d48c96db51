#include "ptx/lexer.h"
#include "ptx/module.h"
#include "ptx/parse_variable.h"
#include "ptx/positions.h"
#include "support/text.h"

namespace twinptx::ptx {
namespace {

// Both compilers write bytes beyond ASCII as octal escapes.
std::string unquote(std::string_view token) {
  std::string text;
  for (std::size_t at = 1; at + 1 < token.size(); ++at) {
    if (token[at] != '\\') {
      text += token[at];
    } else if (const auto code = parse_integer<int>(token.substr(at + 1, 3), 8)) {
      text += static_cast<char>(*code);
      at += 3;
    } else {
      text += token[++at];
    }
  }
  return text;
}

void parse_file(Lexer& lexer, Module& module) {
  const auto number = lexer.integer();
  auto& path = module.files[number];
  path = unquote(lexer.quoted());
  // With two strings, the first is a folder.
  if (lexer.peek().starts_with('"')) {
    const auto name = unquote(lexer.quoted());
    path = name.starts_with('/') ? name : path + "/" + name;
  }
  module.files_by_name.emplace(path.substr(path.rfind('/') + 1), number);
  while (lexer.accept(",")) {
    lexer.integer();
  }
}

std::vector<Variable> parse_parameters(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (lexer.accept("(") && !lexer.accept(")")) {
    for (bool more = true; more; more = lexer.accept(",")) {
      parameters.push_back(parse_declarator(lexer, parse_variable_type(lexer)));
    }
    lexer.expect(")");
  }
  return parameters;
}

std::vector<Directive> parse_directives(Lexer& lexer, std::string& pragmas) {
  std::vector<Directive> directives;
  while (lexer.peek().starts_with('.')) {
    if (lexer.accept(".pragma")) {
      pragmas += trim(lexer.statement());
      continue;
    }
    if (is_one_of(lexer.peek(), {".entry", ".func"})) {
      throw lexer.error("the declaration before this one is cut short");
    }
    directives.push_back({.name = lexer.next()});
    for (bool more = parse_number(lexer.peek()).has_value(); more; more = lexer.accept(",")) {
      directives.back().values.push_back(lexer.integer());
    }
  }
  return directives;
}

void parse_declaration(Lexer& lexer, Module& module, Linkage linkage) {
  Declaration function{.is_kernel = lexer.next() == ".entry", .linkage = linkage};
  if (lexer.accept(".attribute")) {
    parse_attributes(lexer);
  }
  function.results = parse_parameters(lexer);
  function.name = lexer.name();
  function.parameters = parse_parameters(lexer);
  function.directives = parse_directives(lexer, function.pragmas);
  if (lexer.peek() == "{") {
    function.body = lexer.braces();
  } else {
    lexer.expect(";");
  }
  // A function may be declared before it is defined.
  const auto [entry, added] = module.function_index.emplace(function.name, module.functions.size());
  if (added) {
    module.functions.push_back(std::move(function));
  } else if (!function.body.empty()) {
    if (!module.functions[entry->second].body.empty()) {
      throw Lexer(module.text, function.name).error("this function is defined twice");
    }
    module.functions[entry->second] = std::move(function);
  }
}

void parse_variables(Lexer& lexer, Module& module, Linkage linkage, bool is_extern) {
  auto type = parse_variable_type(lexer);
  type.linkage = linkage;
  type.is_extern = is_extern;
  for (bool more = true; more; more = lexer.accept(",")) {
    const auto variable = parse_declarator(lexer, type);
    if (const auto count = parse_name_count(lexer)) {
      add_numbered_variables(variable, *count, lexer, module.variables);
    } else {
      module.variables.push_back(variable);
    }
  }
  lexer.expect(";");
}

// ".alias a, b;" makes a another name of b.
void parse_alias(Lexer& lexer, Module& module) {
  const auto alias = lexer.name();
  lexer.expect(",");
  const auto target = module.function_index.find(lexer.peek());
  if (target == module.function_index.end()) {
    throw lexer.error("expected the name of a function");
  }
  module.function_index.insert_or_assign(alias, std::size_t{target->second});
  lexer.statement();
}

Linkage parse_linkage(Lexer& lexer) {
  if (lexer.accept(".weak") || lexer.accept(".common")) {
    return Linkage::weak;
  }
  if (lexer.accept(".visible")) {
    return Linkage::visible;
  }
  return Linkage::internal;
}

void parse_item(Lexer& lexer, Module& module) {
  const auto linkage = parse_linkage(lexer);
  const bool is_extern = lexer.accept(".extern");
  const auto token = lexer.peek();
  if (token == ".entry" || token == ".func") {
    parse_declaration(lexer, module, linkage);
  } else if (starts_variable(token)) {
    parse_variables(lexer, module, linkage, is_extern);
  } else if (lexer.accept(".file")) {
    parse_file(lexer, module);
  } else if (lexer.accept(".section")) {
    module.sections.push_back({lexer.next(), lexer.braces()});
  } else if (lexer.accept(".alias")) {
    parse_alias(lexer, module);
  } else if (lexer.accept(".pragma")) {
    module.pragmas += trim(lexer.statement());
  } else if (lexer.accept(".address_size")) {
    lexer.integer();
  } else if (lexer.accept(".loc")) {
    std::vector<Position> unused;
    PositionReader(module, unused).read(lexer.rest_of_line());
  } else if (!lexer.accept(";")) {
    throw lexer.error("expected a declaration");
  }
}

// A fatbin pads its PTX with zeros. Anywhere else they stand where text was lost.
std::string_view without_padding(std::string_view text) {
  const auto end = std::min(text.find('\0'), text.size());
  if (!std::ranges::all_of(text.substr(end), [](char c) { return c == '\0' || is_space(c); })) {
    throw Lexer(text, text.substr(end, 0)).error("the text holds a zero byte");
  }
  return text.substr(0, end);
}

}  // namespace

const Variable* find_variable(const Module& module, const Function& function, const Term& term) {
  if (term.kind == Term::Kind::variable) {
    return &function.variables[term.index];
  }
  if (term.kind != Term::Kind::symbol) {
    return nullptr;
  }
  const auto found = std::ranges::find(module.variables, term.text, &Variable::name);
  return found == module.variables.end() ? nullptr : &*found;
}

Module parse_module(std::string_view text) {
  Module module{.text = text};
  Lexer lexer(text, without_padding(text));
  lexer.expect(".version");
  module.version = lexer.next();
  lexer.expect(".target");
  module.target = lexer.name();
  while (lexer.accept(",")) {
    if (const auto option = lexer.next(); option.starts_with("sm_")) {
      module.target = option;
    } else if (option == "debug") {
      module.is_for_debugging = true;
    }
  }
  while (!lexer.peek().empty()) {
    parse_item(lexer, module);
  }
  return module;
}

}  // namespace twinptx::ptx
