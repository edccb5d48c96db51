#include "model/limit.h"

#include <fmt/format.h>

namespace twinptx {
namespace {

// Stored reports are recognised by these openings, so they are permanent.
constexpr std::string_view facts_only_opening = "the rules";
constexpr std::string_view other_shards_opening = "all but shard ";
constexpr std::string_view case_opening = "case ";

// The longest name that fits, since a name may hold a space.
const CaseResult* case_named_by(std::string_view text, const std::vector<CaseResult>& cases) {
  if (!text.starts_with(case_opening)) {
    return nullptr;
  }
  text.remove_prefix(case_opening.size());
  const CaseResult* named = nullptr;
  for (const auto& result : cases) {
    const bool fits = text.starts_with(result.name + " ");
    if (fits && (named == nullptr || result.name.size() > named->name.size())) {
      named = &result;
    }
  }
  return named;
}

}  // namespace

Limit Limit::facts_only() {
  return {Kind::facts_only, fmt::format("{} (--facts-only)", facts_only_opening)};
}

Limit Limit::other_shards(int index, int count) {
  return {Kind::other_shards, fmt::format("{}{} of {}: `twinptx report` merges the shards",
                                          other_shards_opening, index, count)};
}

Limit Limit::of_case(const std::string& name, std::string_view what) {
  Limit limit(Kind::of_case, fmt::format("{}{} {}", case_opening, name, what));
  limit.case_name_ = name;
  return limit;
}

Limit Limit::from_stored(std::string text, const std::vector<CaseResult>& cases) {
  Limit limit(std::move(text));
  if (limit.text().starts_with(facts_only_opening)) {
    limit.kind_ = Kind::facts_only;
  } else if (limit.text().starts_with(other_shards_opening)) {
    limit.kind_ = Kind::other_shards;
  } else if (const auto* result = case_named_by(limit.text(), cases)) {
    limit.kind_ = Kind::of_case;
    limit.case_name_ = result->name;
  }
  return limit;
}

}  // namespace twinptx
