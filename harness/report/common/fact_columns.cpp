#include "report/common/fact_columns.h"

#include <cassert>
#include <cctype>

#include "support/text.h"

namespace twinptx::report {
namespace {

std::vector<Access> access_kinds(const std::optional<AccessCounts>& counts) {
  std::vector<Access> kinds;
  if (counts) {
    for (const auto& [access, count] : *counts) {
      kinds.push_back(access);
    }
  }
  return kinds;
}

bool facts_differ(const KernelFacts& a, const KernelFacts& b, bool in_sass) {
  for (const auto fact : facts_in_views()) {
    if (fact_value(a, fact) != fact_value(b, fact)) {
      return true;
    }
  }
  return access_kinds(shown_accesses(a, in_sass)) != access_kinds(shown_accesses(b, in_sass));
}

}  // namespace

std::string fact_title(Fact fact) {
  std::string title(fact_info(fact).label);
  assert(!title.empty());
  title[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(title[0])));
  return title;
}

std::string fact_text(const KernelFacts& facts, Fact fact, std::string_view unknown) {
  const auto value = fact_value(facts, fact);
  if (!value) {
    return std::string(unknown);
  }
  if (*value == 0) {
    return "0";
  }
  return fmt::format("{}{}", *value, fact_info(fact).unit);
}

bool shows_sass(const KernelReport& kernel) {
  return std::ranges::all_of(
      kernel.variants, [](const VariantFacts& own) { return own.facts.sass_accesses.has_value(); });
}

const std::optional<AccessCounts>& shown_accesses(const KernelFacts& facts, bool in_sass) {
  return in_sass ? facts.sass_accesses : facts.ptx_accesses;
}

bool variants_differ(const KernelReport& kernel) {
  const bool in_sass = shows_sass(kernel);
  const auto differ = [&](const VariantFacts& a, const VariantFacts& b) {
    return facts_differ(a.facts, b.facts, in_sass);
  };
  return std::ranges::adjacent_find(kernel.variants, differ) != kernel.variants.end();
}

}  // namespace twinptx::report
