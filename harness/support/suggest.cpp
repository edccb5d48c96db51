#include "support/suggest.h"

#include <algorithm>

namespace twinptx {
namespace {

// Pairs of neighbouring characters, sorted. Two words are alike if they share most of these.
Strings character_pairs(std::string_view word) {
  const auto padded = fmt::format(" {} ", word);
  Strings pairs;
  for (std::size_t at = 1; at < padded.size(); ++at) {
    pairs.push_back(padded.substr(at - 1, 2));
  }
  std::ranges::sort(pairs);
  return pairs;
}

double likeness(std::string_view a, std::string_view b) {
  Strings shared;
  std::ranges::set_intersection(character_pairs(a), character_pairs(b), std::back_inserter(shared));
  return 2.0 * static_cast<double>(shared.size()) / static_cast<double>(a.size() + b.size() + 2);
}

}  // namespace

std::optional<std::string> closest_choice(std::string_view word, const Strings& choices) {
  const auto score = [&](const std::string& choice) { return likeness(word, choice); };
  const auto best = std::ranges::max_element(choices, {}, score);
  if (best == choices.end() || score(*best) < 0.5) {
    return std::nullopt;
  }
  return *best;
}

std::string suggest_choice(std::string_view word, const Strings& choices) {
  if (const auto closest = closest_choice(word, choices)) {
    return fmt::format("did you mean `{}`?", *closest);
  }
  Strings distinct;
  for (const auto& choice : choices) {
    add_unique(distinct, choice);
  }
  return "the choices are " + prose_list(distinct);
}

}  // namespace twinptx
