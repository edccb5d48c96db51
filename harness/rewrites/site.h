// What a rewrite works on: the code that some kernels run, its text, and what their findings blame.
#pragma once

#include "model/finding.h"
#include "rewrites/edit.h"
#include "rewrites/syntax.h"

namespace twinptx::rewrites {

// By real path.
using Texts = std::map<fs::path, std::string>;

class Site {
 public:
  // The tree's files and the findings' have the paths that `texts` has. A file that it lacks has no
  // words. The tree must outlive this.
  Site(const source::CodeTree& tree, const Texts& texts, const std::vector<Finding>& findings,
       bool is_relocatable);

  [[nodiscard]] const std::deque<Function>& functions() const { return tree_.functions; }
  // Of all its functions.
  [[nodiscard]] Nodes nodes(NodeKind kind) const;
  [[nodiscard]] const Function& function_of(const Node& node) const;
  // Null if it is none of the user's.
  [[nodiscard]] const Function* callee_of(const Node& call) const;
  // The parameter, and the same in the function's prototype.
  [[nodiscard]] Nodes declarations_of(const Node& parameter) const;
  // The variable or parameter that a name stands for; null for one outside the functions.
  [[nodiscard]] const Node* declaration_of(const Node& name) const;
  // Other units may call its functions.
  [[nodiscard]] bool is_relocatable() const { return is_relocatable_; }

  // The variables that are in local memory, and the references, pointers and copies made of them.
  [[nodiscard]] const Declarations& suspects() const { return suspects_; }
  [[nodiscard]] bool is_suspect(const Node* name) const;
  // Whether a finding stands on one of its lines, or lists one.
  [[nodiscard]] bool is_blamed(const Node& node) const;
  [[nodiscard]] bool is_named(const std::string& name) const { return is_in(name, names_); }

  [[nodiscard]] const Word* word(source::Spot spot) const;
  // Of a name, a member, a subscript, a call or a dereference.
  [[nodiscard]] Span operand_span(const Node& operand) const;
  [[nodiscard]] Span statement_span(const Node& statement) const;
  // Behind the = of a variable, or of an assignment of a struct.
  [[nodiscard]] Span value_span(const Node& node) const;
  // All that stands before a function's name.
  [[nodiscard]] Span head_span(const Node& function) const;
  // Where the declaration starts before which a function has to stand, if they are to call it.
  [[nodiscard]] const Word* first_user(const Nodes& users) const;
  // In any of its files.
  [[nodiscard]] const Word* macro_named(std::string_view name) const;

  // `wanted`, with a number if the function around `node` uses that name. It is added to `taken`.
  std::string fresh_name(const Node& node, const std::string& wanted, Strings& taken) const;
  // The name of its type, or `auto` in a template.
  [[nodiscard]] std::string type_name(const Node& node) const;

 private:
  void find_suspects(const std::vector<Finding>& findings);
  bool add_aliases();

  const source::CodeTree& tree_;
  std::map<int, WordFile> files_;
  std::map<DeclarationId, const Node*> declarations_;
  std::set<Location> lines_;
  Strings names_;
  Declarations suspects_;
  bool is_relocatable_;
};

}  // namespace twinptx::rewrites
