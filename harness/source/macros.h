// What the use of a macro does to the nesting of brackets, and whether it ends a statement. Nothing
// is expanded: each definition is summed up once.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "source/source_file.h"

namespace twinptx::source {

// Of a run of tokens. `} else {` changes the depth by 0 and reaches -1 on the way.
struct BracketEffect {
  int depth_change = 0;
  int lowest_depth = 0;
  bool ends_statement = false;  // its last token is `;` or `}`

  auto operator<=>(const BracketEffect&) const = default;
};

// 1 for an opening parenthesis or brace, -1 for a closing one, and otherwise 0.
int depth_change(const Token& token);

struct MacroUse {
  std::size_t last_token = 0;  // the name, or the parenthesis that closes the arguments
  // Several if its definitions disagree, or if its arguments or an unseen definition decide.
  std::set<BracketEffect> effects;
};

class Macros {
 public:
  // The file must outlive this object. Every definition counts, wherever it stands.
  void add_definitions(const SourceFile& file);

  // The use that starts at tokens[at], unless that is no macro or one that has no effect.
  std::optional<MacroUse> use_at(Tokens tokens, std::size_t at);

 private:
  const std::set<BracketEffect>& effects_of_macro(std::string_view name);
  std::set<BracketEffect> effects_of_body(Tokens body);
  bool holds_statement(Tokens arguments);
  bool may_end_statement(Tokens tokens, std::size_t name, std::size_t last);

  std::map<std::string_view, std::vector<Tokens>> bodies_;
  std::map<std::string_view, std::set<BracketEffect>> effects_;
  int nesting_ = 0;  // of macros whose effects are being worked out
};

}  // namespace twinptx::source
