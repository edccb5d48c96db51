// What must hold of every row of rules.def, causes.def and facts.def.

#include <gmock/gmock.h>

#include <set>

#include "model/facts.h"
#include "model/finding.h"
#include "support/text.h"

namespace twinptx {
namespace {

using testing::IsSupersetOf;
using testing::MatchesRegex;
using testing::Not;

template <class Enum>
void expect_distinct_names(const std::string& pattern) {
  std::set<std::string_view> seen;
  for (const auto name : enum_names(Enum{})) {
    EXPECT_THAT(std::string(name), MatchesRegex(pattern));
    EXPECT_TRUE(seen.insert(name).second) << name;
  }
}

TEST(Tables, NamesAreDistinctAndWellFormed) {
  expect_distinct_names<Rule>("[a-z0-9-]*");
  expect_distinct_names<Cause>("[a-z0-9-]*");
  expect_distinct_names<Fact>("[a-z0-9_]+");
}

TEST(Tables, EveryRuleIsFoundByItsId) {
  for (const auto& info : rule_table()) {
    EXPECT_EQ(parse_rule(name_of(info.rule)), info.rule);
    EXPECT_EQ(&rule_info(info.rule), &info);
  }
  EXPECT_EQ(parse_rule(""), std::nullopt);
  EXPECT_EQ(parse_rule("local-memry"), std::nullopt);
}

TEST(Tables, EveryPlaceholderOfARuleIsKnown) {
  for (const auto& info : rule_table()) {
    if (!info.message.empty()) {
      const auto finding = make_finding({.rule = info.rule, .variables = {"x"}, .bytes = 2});
      EXPECT_THAT(finding.message + finding.hint, Not(testing::HasSubstr("{")));
    }
  }
}

TEST(Tables, FactThatGatesHasADirectionAndOnlyABudgetExcuses) {
  for (const auto& info : fact_table()) {
    EXPECT_TRUE(info.gates == FactGates::none || info.worse != Worse::neither)
        << name_of(info.fact);
    EXPECT_TRUE(std::empty(info.excuses) || is_in(info.fact, facts_in_budgets()))
        << name_of(info.fact);
  }
}

// A fact that joined a group later would make every stored golden look damaged.
TEST(Tables, GroupsHoldOnlyTheFactsOfGoldenFormatOne) {
  const auto is_grouped = [](const FactInfo& info) {
    return info.group != FactGroup::none && info.group != FactGroup::operations;
  };
  EXPECT_EQ(std::ranges::count_if(fact_table(), is_grouped), 18);
}

TEST(Tables, WhatGatesCanBeAsserted) {
  EXPECT_THAT(facts_in_assertions(), IsSupersetOf(facts_in_goldens()));
  EXPECT_THAT(facts_in_assertions(), IsSupersetOf(facts_in_budgets()));
}

TEST(Facts, NothingIsKnownOfAKernelThatWasNotMeasured) {
  for (const auto& info : fact_table()) {
    EXPECT_EQ(fact_value({}, info.fact), std::nullopt) << name_of(info.fact);
  }
}

TEST(Facts, FiguresTraitsAndDerivedFactsAreReadAlike) {
  const KernelFacts facts{.registers = 33,
                          .ptx_accesses = AccessCounts{{{Space::global, false, 32}, 1},
                                                       {{Space::global, false, 128}, 1},
                                                       {{Space::shared, true, 8}, 1}},
                          .traits = Traits{.wide_division = true}};
  EXPECT_EQ(fact_value(facts, Fact::registers), 33);
  EXPECT_EQ(fact_value(facts, Fact::registers_at_most), 40);
  EXPECT_EQ(fact_value(facts, Fact::narrowest_load_bits), 32);
  EXPECT_EQ(fact_value(facts, Fact::widest_load_bits), 128);
  EXPECT_EQ(fact_value(facts, Fact::widest_store_bits), std::nullopt);
  EXPECT_EQ(fact_value(facts, Fact::widest_load_bits_with_generic), std::nullopt);
  EXPECT_EQ(fact_value(facts, Fact::has_64_bit_division), 1);
  EXPECT_EQ(fact_value(facts, Fact::has_fp64), 0);
}

TEST(Facts, ALimitIsACeilingOrAFloor) {
  EXPECT_TRUE(is_past(Fact::registers, 65, 64));
  EXPECT_FALSE(is_past(Fact::registers, 64, 64));
  EXPECT_TRUE(is_past(Fact::occupancy_percent, 49, 50));
  EXPECT_FALSE(is_past(Fact::occupancy_percent, 75, 50));
}

}  // namespace
}  // namespace twinptx
