#include "rewrites/cuts/includes.h"

#include <map>

#include "rewrites/cuts/plain_text.h"

namespace twinptx::rewrites::cuts {
namespace {

bool is_pragma_once(Tokens directive) {
  return directive_name(directive) == "pragma" && directive.size() == 3 &&
         directive[2].text == "once";
}

// Whether #ifndef X and #define X open the file, and their #endif ends it.
bool has_include_guard(Tokens tokens, const std::vector<Tokens>& directives) {
  if (directives.size() < 3 || directives[0].data() != tokens.data()) {
    return false;
  }
  const auto test = directives[0];
  const auto definition = directives[1];
  if (directive_name(test) != "ifndef" || directive_name(definition) != "define" ||
      test.size() < 3 || definition.size() < 3 || test[2].text != definition[2].text) {
    return false;
  }
  int depth = 0;
  for (const auto directive : directives) {
    depth += opens_conditional(directive) ? 1 : 0;
    if (directive_name(directive) == "endif" && --depth == 0) {
      return &directive.back() == &tokens.back();
    }
  }
  return false;
}

class Inliner {
 public:
  explicit Inliner(const FindHeader& find) : find_(find) {}

  std::string run(const Header& source) && {
    add_file(source);
    return std::move(result_);
  }

 private:
  // The arms of conditionals that are open, by number. Include guards are none.
  using Arms = std::vector<int>;

  // An earlier copy may stand in an arm that is not entered, and only then is another one needed.
  [[nodiscard]] bool is_surely_included(const fs::path& path) const {
    const auto [first, last] = guarded_copies_.equal_range(path);
    return std::any_of(first, last, [&](const auto& copy) {
      const auto& arms = copy.second;
      return arms.size() <= arms_.size() && std::equal(arms.begin(), arms.end(), arms_.begin());
    });
  }

  void add_file(const Header& file) {
    if (is_surely_included(file.path) || is_in(file.path, open_files_)) {
      return;
    }
    const auto text = without_comments(file.text);
    const auto tokens = source::lex(text);
    const auto directives = directives_of(tokens);
    const bool has_guard = has_include_guard(tokens, directives);
    const bool has_pragma = std::ranges::any_of(directives, is_pragma_once);
    if (has_guard || has_pragma) {
      guarded_copies_.emplace(file.path, arms_);
    }
    if (has_pragma) {
      const auto number = once_numbers_.try_emplace(file.path, once_numbers_.size()).first->second;
      result_ += fmt::format("#ifndef INCLUDED_{0}\n#define INCLUDED_{0}\n", number);
    }
    open_files_.push_back(file.path);
    add_text(text, directives, has_guard);
    open_files_.pop_back();
    result_ += has_pragma ? "#endif\n" : "";
  }

  void add_text(const std::string& text, const std::vector<Tokens>& directives, bool has_guard) {
    std::size_t copied = 0;
    for (const auto& directive : directives) {
      const bool is_of_guard =
          has_guard && (&directive == &directives.front() || &directive == &directives.back());
      if (!is_of_guard) {
        follow_conditional(directive);
      }
      std::optional<Header> header;
      if (is_include(directive)) {
        header = find_(text_of(directive.subspan(2), text), open_files_.back());
      }
      if (header || is_pragma_once(directive)) {
        result_ += text.substr(copied, directive.front().begin - copied);
        copied = directive.back().end;
      }
      if (header) {
        add_file(*header);
      }
    }
    result_ += text.substr(copied);
  }

  void follow_conditional(Tokens directive) {
    const bool is_later_arm = opens_later_arm(directive);
    if ((is_later_arm || directive_name(directive) == "endif") && !arms_.empty()) {
      arms_.pop_back();
    }
    if (is_later_arm || opens_conditional(directive)) {
      arms_.push_back(arm_count_++);
    }
  }

  const FindHeader& find_;
  std::string result_;
  Arms arms_;
  int arm_count_ = 0;
  std::vector<fs::path> open_files_;
  std::multimap<fs::path, Arms> guarded_copies_;
  std::map<fs::path, std::size_t> once_numbers_;
};

}  // namespace

std::string with_headers_inlined(const Header& source, const FindHeader& find) {
  return without_comments(Inliner(find).run(source));
}

Strings include_lines(const std::string& text) {
  const auto tokens = source::lex(text);
  Strings lines;
  for (const auto directive : directives_of(tokens)) {
    if (is_include(directive)) {
      add_unique(lines, text_of(directive, text));
    }
  }
  return lines;
}

std::string without_includes(const std::string& text, const Strings& lines) {
  const auto tokens = source::lex(text);
  std::string result;
  std::size_t copied = 0;
  for (const auto directive : directives_of(tokens)) {
    if (is_in(text_of(directive, text), lines)) {
      result += text.substr(copied, directive.front().begin - copied);
      copied = directive.back().end;
    }
  }
  return without_comments(result + text.substr(copied));
}

}  // namespace twinptx::rewrites::cuts
