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

// How often a compiler copies or merges a barrier is no difference, but whether it has one is.
bool operation_differs(const KernelFacts& a, const KernelFacts& b, Fact fact) {
  const auto left = fact_value(a, fact);
  const auto right = fact_value(b, fact);
  if (!left || !right) {
    return false;
  }
  if (fact_info(fact).worse == Worse::either) {
    return (*left == 0) != (*right == 0);
  }
  return left != right;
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
  return std::ranges::all_of(kernel.variants, [](const VariantFacts& own) {
    return own.facts.sass_accesses && !own.facts.ptx_accesses;
  });
}

const std::optional<AccessCounts>& shown_accesses(const KernelFacts& facts, bool in_sass) {
  return in_sass ? facts.sass_accesses : facts.ptx_accesses;
}

bool variants_differ(const KernelReport& kernel) {
  const bool in_sass = shows_sass(kernel);
  const auto differ = [&](const VariantFacts& a, const VariantFacts& b) {
    return facts_differ(a.facts, b.facts, in_sass);
  };
  return std::ranges::adjacent_find(kernel.variants, differ) != kernel.variants.end() ||
         !differing_operations(kernel).empty();
}

std::vector<Fact> differing_operations(const KernelReport& kernel) {
  auto facts = facts_of_operations();
  std::erase_if(facts, [&](Fact fact) {
    const auto differ = [&](const VariantFacts& a, const VariantFacts& b) {
      return operation_differs(a.facts, b.facts, fact);
    };
    return std::ranges::adjacent_find(kernel.variants, differ) == kernel.variants.end();
  });
  return facts;
}

std::string values_by_variant(const KernelReport& kernel, Fact fact) {
  Strings values;
  for (const auto& [variant, facts] : kernel.variants) {
    values.push_back(fmt::format("{} {}", variant, fact_text(facts, fact, "unknown")));
  }
  return fmt::format("{}: {}", name_of(fact), join(values, ", "));
}

}  // namespace twinptx::report
