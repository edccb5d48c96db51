#include "model/finding.h"

#include <gmock/gmock.h>

#include "model/failure.h"
#include "model/findings/programs.h"
#include "model/limit.h"

namespace twinptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Finding, WithNoValuesItHasTheWordsOfItsRule) {
  const auto finding = make_finding({.rule = Rule::slow_division, .bytes = 1});
  EXPECT_EQ(finding.severity, Severity::warning);
  EXPECT_EQ(finding.message, "64-bit integer division by a run-time value on 1 line");
  EXPECT_THAT(finding.hint, HasSubstr("divide 32-bit values"));
}

TEST(Finding, ItsWordsFollowItsValuesAndACopyHasItsOwn) {
  const auto first =
      make_finding({.rule = Rule::result_mismatch, .values = findings::AbsentCase{"add", "nvcc"}});
  auto second = first;
  second.values.get_if<findings::AbsentCase>()->variant = "clang";
  write_sentences(second);
  EXPECT_EQ(first.values.get_if<findings::AbsentCase>()->variant, "nvcc");
  EXPECT_EQ(first.values.get_if<findings::FailedCase>(), nullptr);
  EXPECT_EQ(first.message, "nvcc has no case add");
  EXPECT_EQ(second.message, "clang has no case add");
}

TEST(Finding, UnequalMemoryNamesItsLikelyCauseOnlyIfThereIsEvidence) {
  findings::UnequalMemory memory{.launch = 2,
                                 .variants = {"a", "b"},
                                 .region = "allocation 1",
                                 .values = {"1", "2"},
                                 .count = 1,
                                 .type = "int32",
                                 .evidence = {.variant = "b", .seed = 3}};
  const auto details = [&](Cause cause) {
    return make_finding({.rule = Rule::result_mismatch, .cause = cause, .values = memory}).details;
  };
  EXPECT_THAT(details(Cause::schedule),
              ElementsAre("a: 1", "b: 2", "1 int32 element differs",
                          "likely cause: schedule; with --seed 3, b itself gives another result"));
  memory.evidence = {.needs_emulator = true};
  EXPECT_THAT(details(Cause::values_differ),
              ElementsAre("a: 1", "b: 2", "1 int32 element differs"));
}

TEST(Finding, TiesAreOrderedByTheIdOfTheRuleAndNotByItsRow) {
  EXPECT_TRUE(is_worse({.rule = Rule::call}, {.rule = Rule::fp64}));
  EXPECT_FALSE(is_worse({.rule = Rule::fp64}, {.rule = Rule::call}));
}

TEST(OpenEnum, NameOfALaterVersionIsKeptAndEqualsNoKnownValue) {
  const auto later = OpenEnum<Rule>::from_name("from-the-future");
  EXPECT_EQ(name_of(later), "from-the-future");
  EXPECT_FALSE(later == Rule::none);
  EXPECT_FALSE(later == OpenEnum<Rule>::from_name("another"));
  EXPECT_EQ(rule_info(later).origin, RuleOrigin::elsewhere);
  EXPECT_TRUE(OpenEnum<Rule>::from_name("fp64") == Rule::fp64);
}

TEST(StoredWords, GiveBackWhatAcceptedAFinding) {
  for (const auto by : {AcceptedBy::other, AcceptedBy::waiver, AcceptedBy::expectation,
                        AcceptedBy::golden, AcceptedBy::base_commit}) {
    Finding finding{.severity = Severity::error};
    accept(finding, by, "it is meant");
    EXPECT_EQ(stored_accepted_by(finding.accepted), by) << finding.accepted;
  }
}

TEST(StoredWords, GiveBackTheKindOfALimitAndOfAFailure) {
  const std::vector<CaseResult> cases{{.name = "add"}, {.name = "add twice"}};
  for (const auto& limit : {Limit::facts_only(), Limit::other_shards(1, 2),
                            Limit::of_case("add twice", "did not run"), Limit("case of nothing")}) {
    const auto stored = Limit::from_stored(limit.text(), cases);
    EXPECT_EQ(stored.kind(), limit.kind()) << limit.text();
    EXPECT_EQ(stored.is_of_case("add twice"), limit.is_of_case("add twice"));
    EXPECT_FALSE(stored.is_of_case("add"));
  }
  EXPECT_EQ(stored_failure_kind(make_failure(NoGoldens{}).message), FailureKind::no_goldens);
  EXPECT_EQ(stored_failure_kind("it does not compile"), FailureKind::other);
}

TEST(StoredWords, GiveBackTheDeclarationsOfARelatedLine) {
  Related related;
  add_declaration(related, "tile");
  EXPECT_THAT(uses_of(related), IsEmpty());
  add_use(related, "written");
  add_use(related, "written");
  EXPECT_EQ(related.label, "`tile` declared; written");
  EXPECT_THAT(uses_of(related), ElementsAre("written"));
  EXPECT_EQ(stored_declarations(related.label), related.declarations);
}

}  // namespace
}  // namespace twinptx
