#include "rewrites/cuts/arms.h"

#include <optional>

#include "rewrites/cuts/plain_text.h"

namespace twinptx::rewrites::cuts {
namespace {

// With the index of a directive behind it. That of #endif shows that the conditional was met.
constexpr std::string_view arm_marker = "twinptx_marks_arm_";

using Markers = std::set<std::size_t>;

bool is_marked(Tokens directive) {
  return opens_conditional(directive) || opens_later_arm(directive) ||
         directive_name(directive) == "endif";
}

Markers markers_in(std::string_view preprocessed) {
  Markers markers;
  for (auto rest = after(preprocessed, arm_marker); !rest.empty(); rest = after(rest, arm_marker)) {
    markers.insert(leading_integer<std::size_t>(rest).value_or(0));
  }
  return markers;
}

// The indices of its directives. The last is the #endif.
using Conditional = std::vector<std::size_t>;

std::vector<Conditional> conditionals_of(const std::vector<Tokens>& directives) {
  std::vector<Conditional> closed;
  std::vector<Conditional> open;
  for (std::size_t at = 0; at < directives.size(); ++at) {
    if (opens_conditional(directives[at])) {
      open.emplace_back();
    }
    if (open.empty() || !is_marked(directives[at])) {
      continue;
    }
    open.back().push_back(at);
    if (directive_name(directives[at]) == "endif") {
      closed.push_back(std::move(open.back()));
      open.pop_back();
    }
  }
  return closed;
}

// The directive behind which all variants go on that meet the conditional.
std::optional<std::size_t> common_choice(const Conditional& conditional,
                                         const std::vector<Markers>& variants) {
  Markers choices;
  for (const auto& markers : variants) {
    const auto entered =
        std::ranges::find_if(conditional, [&](std::size_t at) { return markers.contains(at); });
    if (entered != conditional.end()) {
      choices.insert(*entered);
    }
  }
  if (choices.size() != 1) {
    return std::nullopt;
  }
  return *choices.begin();
}

bool tests_any(const Conditional& conditional, const std::vector<Tokens>& directives,
               const Strings& macros) {
  return std::ranges::any_of(conditional, [&](std::size_t at) {
    return std::ranges::any_of(directives[at],
                               [&](const auto& token) { return is_in(token.text, macros); });
  });
}

}  // namespace

std::string with_arms_marked(const std::string& text) {
  const auto tokens = source::lex(text);
  const auto directives = directives_of(tokens);
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < directives.size(); ++at) {
    if (is_marked(directives[at])) {
      const auto end = directives[at].back().end;
      result += fmt::format("{}\n{}{}", text.substr(copied, end - copied), arm_marker, at);
      copied = end;
    }
  }
  return result + text.substr(copied);
}

std::string with_arms_chosen(const std::string& text, const Strings& preprocessed,
                             const Strings& open_macros) {
  const auto tokens = source::lex(text);
  const auto directives = directives_of(tokens);
  std::vector<Markers> variants;
  std::ranges::transform(preprocessed, std::back_inserter(variants), markers_in);
  auto result = text;
  const auto blank = [&](std::size_t begin, std::size_t end) {
    result.replace(begin, end - begin, end - begin, ' ');
  };
  for (const auto& conditional : conditionals_of(directives)) {
    const auto choice = common_choice(conditional, variants);
    if (!choice || tests_any(conditional, directives, open_macros)) {
      continue;
    }
    blank(directives[conditional.front()].front().begin, directives[*choice].back().end);
    if (const auto next = std::ranges::upper_bound(conditional, *choice);
        next != conditional.end()) {
      blank(directives[*next].front().begin, directives[conditional.back()].back().end);
    }
  }
  return without_comments(result);
}

}  // namespace twinptx::rewrites::cuts
