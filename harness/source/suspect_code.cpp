#include "source/suspect_code.h"

#include "source/conditionals.h"

namespace twinptx::source {
namespace {

const CodeType* scalar_of(const CodeType* type) {
  while (type->kind == TypeKind::array || type->kind == TypeKind::reference) {
    type = type->element;
  }
  return type;
}

bool may_alias_anything(const CodeType& type) {
  return type.kind == TypeKind::none || (type.kind == TypeKind::integer && type.bytes == 1);
}

bool are_same_but_for_sign(const CodeType& one, const CodeType& other) {
  return replace_all(one.name, "unsigned ", "") == replace_all(other.name, "unsigned ", "");
}

enum class Pun : std::uint8_t { none, direct, through_bytes };

// libclang gives it the type of its value. A converted value is neither assigned to nor has an
// address, and reinterpret_cast converts none but pointers.
bool is_cast_to_reference(const Node& cast) {
  const auto* const parent = cast.parent;
  const bool is_changed =
      parent != nullptr && &parent->children.front() == &cast &&
      (parent->kind == NodeKind::assignment || parent->kind == NodeKind::address);
  const bool is_bound =
      parent != nullptr && parent->kind == NodeKind::variable && parent->is_reference;
  return is_changed || is_bound ||
         (cast.name == "reinterpret_cast" && cast.type->kind != TypeKind::pointer &&
          cast.children.back().type->kind != TypeKind::pointer);
}

Pun pun_of(const Node& cast) {
  if (cast.kind != NodeKind::cast || cast.children.empty()) {
    return Pun::none;
  }
  const auto* to = cast.type;
  const auto* from = cast.children.back().type;
  const bool takes_address = from->kind == TypeKind::pointer || from->kind == TypeKind::array;
  if (to->kind == TypeKind::pointer && takes_address) {
    to = to->element;
    from = from->element;
  } else if (!is_cast_to_reference(cast)) {
    return Pun::none;
  }
  to = scalar_of(to);
  from = scalar_of(from);
  if (may_alias_anything(*to) || are_same_but_for_sign(*to, *from)) {
    return Pun::none;
  }
  return may_alias_anything(*from) ? Pun::through_bytes : Pun::direct;
}

// A struct with no constructor has a call of its implicit one for an initialiser.
bool is_unset_local(const Node& node) {
  if (node.kind != NodeKind::variable || node.storage != Storage::automatic) {
    return false;
  }
  if (node.children.empty()) {
    return true;
  }
  const auto& initialiser = node.children.back();
  return initialiser.kind == NodeKind::call && initialiser.children.empty() &&
         initialiser.first.offset == node.at.offset && !scalar_of(node.type)->members.empty();
}

std::vector<SuspectCode> code_where(const CodeTree& tree, const Functions& functions,
                                    const std::function<bool(const Node&)>& is_suspect) {
  std::vector<SuspectCode> found;
  for (const auto* function : functions) {
    for_each_node(function->definition, [&](const Node& node) {
      if (is_suspect(node)) {
        found.push_back({location_of(tree, node), node.kind == NodeKind::cast ? "" : node.name});
      }
    });
  }
  return found;
}

// From the `struct` at `start`: whether its body has a subscript, as an array's declaration does.
bool has_member_array(Tokens tokens, std::size_t start) {
  int depth = 0;
  for (const auto& token : tokens.subspan(start)) {
    if (token.text == "{") {
      ++depth;
    } else if (token.text == "}") {
      --depth;
    }
    if (depth > 0 && token.text == "[") {
      return true;
    }
    if (depth <= 0 && is_one_of(token.text, {"}", ";", ",", ">", "="})) {
      break;
    }
  }
  return false;
}

// The words of its head, and the name that a typedef gives it.
Strings names_of_struct(Tokens tokens, std::size_t start) {
  Strings names;
  int depth = 0;
  for (const auto& token : tokens.subspan(start + 1)) {
    depth += static_cast<int>(token.text == "{") - static_cast<int>(token.text == "}");
    if (depth <= 0 && token.text == ";") {
      break;
    }
    if (depth == 0 && token.kind == TokenKind::word && !token.text.starts_with("__align") &&
        token.text != "alignas") {
      names.emplace_back(token.text);
    }
  }
  return names;
}

// The words of the declarations that have __shared__ in them.
Strings words_of_shared_declarations(Tokens tokens) {
  Strings words;
  bool is_inside = false;
  for (const auto& token : tokens) {
    is_inside = token.text == "__shared__" || (is_inside && token.text != ";");
    if (is_inside && token.kind == TokenKind::word) {
      words.emplace_back(token.text);
    }
  }
  return words;
}

}  // namespace

std::vector<SuspectCode> type_punning_casts(const CodeTree& tree, const Functions& functions) {
  std::vector<SuspectCode> casts;
  for (const auto kind : {Pun::direct, Pun::through_bytes}) {
    append(casts,
           code_where(tree, functions, [&](const Node& node) { return pun_of(node) == kind; }));
  }
  return casts;
}

std::vector<SuspectCode> unset_locals(const CodeTree& tree, const Functions& functions) {
  return code_where(tree, functions, is_unset_local);
}

std::vector<SuspectCode> restricted_pointers(const CodeTree& tree, const Functions& functions) {
  return code_where(tree, functions, [](const Node& node) {
    return (node.kind == NodeKind::parameter || node.kind == NodeKind::variable) &&
           node.type->is_restrict;
  });
}

bool shares_struct_with_array(const SourceFiles& files) {
  Strings shared_words;
  Strings structs;
  for (const auto& [path, file] : files) {
    const auto tokens = file.tokens();
    append(shared_words, words_of_shared_declarations(tokens));
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (!is_one_of(tokens[at].text, {"struct", "class", "union"}) ||
          !has_member_array(tokens, at)) {
        continue;
      }
      if (at > 0 && tokens[at - 1].text == "__shared__") {
        return true;
      }
      append(structs, names_of_struct(tokens, at));
    }
  }
  return std::ranges::find_first_of(structs, shared_words) != structs.end();
}

std::vector<int> compiler_tests(const SourceFile& file) {
  const auto names_compiler = [](const Token& token) {
    return token.text.starts_with("__clang") || token.text.starts_with("__CUDACC_VER") ||
           is_one_of(token.text, {"__NVCC__", "__CUDA__", "__llvm__"});
  };
  std::vector<int> lines;
  for (const auto& line : file.preprocessor_lines()) {
    if (is_conditional(line) && std::ranges::any_of(line.arguments, names_compiler)) {
      lines.push_back(line.first_line);
    }
  }
  return lines;
}

}  // namespace twinptx::source
