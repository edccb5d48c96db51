#include "rewrites/cuts/unused.h"

#include <map>

#include "rewrites/cuts/outline.h"
#include "support/text.h"

namespace twinptx::rewrites::cuts {
namespace {

bool mentions(const Item& item, std::string_view word) {
  return std::ranges::count(item.tokens, word, &source::Token::text) > 0;
}

bool is_scope(const Item& item) {
  return item.kind == ItemKind::scope_start || item.kind == ItemKind::scope_end;
}

class Selection {
 public:
  Selection(const std::vector<Item>& items, bool may_keep_main)
      : items_(items), may_keep_main_(may_keep_main), is_kept_(items.size()) {
    for (std::size_t at = 0; at < items.size(); ++at) {
      for (const auto name : items[at].names) {
        by_name_[name].push_back(at);
      }
    }
  }

  [[nodiscard]] bool is_kept(std::size_t at) const { return is_kept_[at]; }

  // With all that it needs.
  void keep(std::size_t first) {
    std::vector pending{first};
    while (!pending.empty()) {
      const auto at = pending.back();
      pending.pop_back();
      if (is_kept_[at] || (items_[at].names.contains("main") && !may_keep_main_)) {
        continue;
      }
      is_kept_[at] = true;
      for (const auto& token : is_include(items_[at].tokens) ? Tokens() : items_[at].tokens) {
        if (auto named = by_name_.extract(token.text)) {
          append(pending, named.mapped());
        }
      }
    }
  }

  void keep_named(std::string_view name) {
    if (auto named = by_name_.extract(name)) {
      for (const auto at : named.mapped()) {
        keep(at);
      }
    }
  }

  // A template, and a function that no other file can call, needs its own callers to be built.
  void keep_callers(std::string_view name) {
    if (!called_.insert(name).second) {
      return;
    }
    for (std::size_t at = 0; at < items_.size(); ++at) {
      const auto& item = items_[at];
      if (is_scope(item) || !mentions(item, name)) {
        continue;
      }
      keep(at);
      if (item.kind == ItemKind::macro_definition || mentions(item, "template") ||
          is_one_of(item.tokens[0].text, {"static", "inline"})) {
        std::ranges::for_each(item.names, [&](std::string_view own) { keep_callers(own); });
      }
    }
  }

  // Those that hold anything that is kept.
  void keep_scopes() {
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < items_.size(); ++at) {
      if (items_[at].kind == ItemKind::scope_start) {
        open.push_back(at);
      } else if (items_[at].kind == ItemKind::scope_end) {
        is_kept_[at] = open.empty() || is_kept_[open.back()];
        open.resize(open.empty() ? 0 : open.size() - 1);
      }
      if (is_kept_[at]) {
        std::ranges::for_each(open, [&](std::size_t scope) { is_kept_[scope] = true; });
      }
    }
  }

 private:
  const std::vector<Item>& items_;
  bool may_keep_main_;
  std::vector<bool> is_kept_;
  std::map<std::string_view, std::vector<std::size_t>> by_name_;  // of names not yet needed
  std::set<std::string_view> called_;
};

bool is_kept_unasked(const Item& item, Keep keep) {
  if (keep == Keep::all || item.kind == ItemKind::other_directive) {
    return true;
  }
  if (keep == Keep::named || is_scope(item) || item.tokens[0].text == "static_assert") {
    return false;
  }
  return item.kind == ItemKind::macro_use || item.names.empty() || mentions(item, "operator");
}

bool is_using_directive(const Item& item) {
  return item.tokens.size() > 2 && item.tokens[0].text == "using" &&
         item.tokens[1].text == "namespace";
}

}  // namespace

std::string without_unused(const std::string& text, const std::string& roots, Keep keep,
                           bool may_keep_main) {
  const auto tokens = source::lex(text);
  const auto items = outline_of(tokens);
  const auto root_words = words_of(roots);
  Selection selection(items, may_keep_main);
  for (const auto& word : root_words) {
    selection.keep_named(word);
    if (keep == Keep::callers) {
      selection.keep_callers(word);
    }
  }
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (is_kept_unasked(items[at], keep) ||
        (keep != Keep::named && is_using_directive(items[at]))) {
      selection.keep(at);
    }
  }
  selection.keep_scopes();
  std::string result;
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (selection.is_kept(at)) {
      result += fmt::format("{}\n", text_of(items[at].tokens, text));
    }
  }
  return result;
}

std::string with_comment_above(const std::string& text, std::string_view kernel,
                               std::string_view comment) {
  const auto tokens = source::lex(text);
  for (const auto& item : outline_of(tokens)) {
    if (item.names.contains(kernel) && mentions(item, "{")) {
      return std::string(text).insert(item.tokens[0].begin, comment);
    }
  }
  return text;
}

}  // namespace twinptx::rewrites::cuts
