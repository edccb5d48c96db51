#include "launches/launcher.h"

#include <gmock/gmock.h>

#include "support/files.h"

namespace twinptx::launches {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

// In the body, %i is the thread's index in the grid, and %from and %to lead to its word of `in` and
// of `out`.
std::string module_with(std::string_view body) {
  return fmt::format(R"(.version 8.5 .target sm_90 .address_size 64
    .entry k(.param .u64 in, .param .u64 out, .param .u32 n, .param .f32 a) {{
      .reg .pred %p; .reg .b32 %i, %n, %r<4>; .reg .f32 %f<4>; .reg .b64 %in, %out, %from, %to;
      ld.param.u64 %in, [in]; ld.param.u64 %out, [out]; ld.param.u32 %n, [n];
      mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x;
      mad.lo.u32 %i, %r0, %r1, %r2;
      cvta.to.global.u64 %in, %in; cvta.to.global.u64 %out, %out;
      mad.wide.u32 %from, %i, 4, %in; mad.wide.u32 %to, %i, 4, %out;
      {}
      ret;
    }})",
                     body);
}

struct Choices {
  std::string statement;
  bool first_is_base = false;
};

// Each body is that of a variant: `a`, `b` and so on.
KernelOutcome launch(const Strings& bodies, const Choices& choices = {}) {
  const TempFolder folder;
  LaunchOrders orders{.kernels = {{.name = "k"}}};
  for (const auto& body : bodies) {
    const std::string variant(1, static_cast<char>('a' + orders.sides.size()));
    write_file(folder / variant, module_with(body));
    orders.sides.push_back({variant, {folder / variant}});
    orders.kernels[0].sides.push_back({"k", {"in", "out", "n", "a"}});
  }
  if (choices.first_is_base) {
    orders.sides[0].is_base = true;
    orders.sides[1].base_side = 0;
  }
  if (!choices.statement.empty()) {
    orders.kernels[0].statements.push_back({choices.statement});
  }
  return parse_outcomes(outcomes_text(carry_out(parse_orders(orders_text(orders))))).at(0);
}

// "warning data-race"
Strings alarms(const KernelOutcome& outcome) {
  Strings alarms;
  for (const auto& finding : outcome.findings) {
    add_unique(alarms, fmt::format("{} {}", name_of(finding.severity), name_of(finding.rule)));
  }
  return alarms;
}

auto has_verdict(LaunchVerdict verdict) {
  return AllOf(testing::Not(IsEmpty()), Each(Field(&LaunchReport::verdict, verdict)));
}

constexpr const char* copy = R"(setp.ge.u32 %p, %i, %n; @%p ret;
  ld.global.u32 %r0, [%from]; st.global.u32 [%to], %r0;)";

TEST(Launcher, MemoryIsTheSameHoweverWideTheLoadsAre) {
  const auto outcome = launch({"ld.global.u32 %r0, [%from]; st.global.u32 [%to], %r0;",
                               R"(ld.global.u16 %r0, [%from]; ld.global.u16 %r1, [%from+2];
                                  st.global.u16 [%to], %r0; st.global.u16 [%to+2], %r1;)"});
  EXPECT_THAT(outcome.launches, has_verdict(LaunchVerdict::equal));
  EXPECT_TRUE(outcome.has_open_regions);
}

TEST(Launcher, GuardBothPassesAndFails) {
  const auto outcome = launch({copy, replace_all(copy, "setp.ge", "setp.gt")});
  EXPECT_THAT(alarms(outcome), ElementsAre("warning result-mismatch"));
}

TEST(Launcher, GuardOnTheWarpsIndexFailsToo) {
  const std::string by_warp = R"(shr.u32 %r0, %i, 5; setp.ge.u32 %p, %r0, %n; @%p ret;
    st.global.u32 [%to], %i;)";
  const auto outcome = launch({by_warp, replace_all(by_warp, "setp.ge", "setp.gt")});
  EXPECT_THAT(alarms(outcome), ElementsAre("warning result-mismatch"));
}

TEST(Launcher, SearchFindsTheValueThatABranchWaitsFor) {
  const auto outcome = launch({R"(setp.ne.u32 %p, %n, 4711; @%p bra end;
    ld.global.u32 %r0, [%from]; st.global.u32 [%to], %r0; end:)"});
  ASSERT_FALSE(outcome.launches.empty());
  EXPECT_EQ(outcome.launches[0].coverage, 1);
  EXPECT_THAT(outcome.launches[0].arguments, testing::Contains("n=4711"));
}

TEST(Launcher, TrapIsAvoidedAndIsNoFinding) {
  const auto outcome = launch({R"(and.b32 %r0, %n, 31; setp.eq.u32 %p, %r0, 0; @%p bra good; trap;
    good: st.global.u32 [%to], %n;)"});
  EXPECT_THAT(alarms(outcome), IsEmpty());
  EXPECT_THAT(outcome.launches, has_verdict(LaunchVerdict::not_compared));
}

TEST(Launcher, RaceIsAnErrorOnlyIfStatedOrNew) {
  const std::string racy = std::string(copy) + "st.global.u32 [%from+4], %i;";
  EXPECT_THAT(alarms(launch({racy})), ElementsAre("warning data-race"));
  EXPECT_THAT(alarms(launch({racy}, {.statement = "block=64 n=64"})),
              ElementsAre("error data-race"));
  EXPECT_THAT(alarms(launch({copy, racy}, {.first_is_base = true})),
              ElementsAre("error data-race"));
  EXPECT_THAT(alarms(launch({racy, racy}, {.first_is_base = true})),
              ElementsAre("warning data-race"));
}

TEST(Launcher, BoundsAreCheckedOnceALengthIsStated) {
  const auto fits = launch({copy}, {.statement = "n=40 in[n*4] out[n*4]"});
  EXPECT_THAT(alarms(fits), IsEmpty());
  EXPECT_FALSE(fits.has_open_regions);
  EXPECT_THAT(alarms(launch({copy}, {.statement = "n=40 in[n*4] out[156]"})),
              ElementsAre("error out-of-bounds"));
}

TEST(Launcher, ContractionIsToldFromAnotherResult) {
  const auto with = [](std::string_view arithmetic) {
    return fmt::format(
        "ld.global.f32 %f0, [%from]; ld.global.f32 %f1, [%from+4]; {} st.global.f32 [%to], %f2;",
        arithmetic);
  };
  const auto apart = with("mul.rn.f32 %f2, %f0, %f1; add.rn.f32 %f2, %f2, %f0;");
  EXPECT_THAT(launch({apart, with("fma.rn.f32 %f2, %f0, %f1, %f0;")}).launches,
              has_verdict(LaunchVerdict::contraction));
  EXPECT_THAT(launch({apart, with("fma.rn.f32 %f2, %f0, %f1, %f1;")}).launches,
              has_verdict(LaunchVerdict::mismatch));
}

TEST(Launcher, KernelThatSpinsIsNotRun) {
  const auto outcome = launch({R"(top: ld.volatile.global.u32 %r0, [%in];
    setp.ne.u32 %p, %r0, -77; @%p bra top;)"});
  EXPECT_THAT(outcome.launches, IsEmpty());
  EXPECT_THAT(outcome.not_run, HasSubstr("spins"));
}

TEST(Launcher, StatedFloatMayBePastEveryInteger) {
  const auto outcome =
      launch({"ld.param.f32 %f0, [a]; st.global.f32 [%to], %f0;"}, {.statement = "a=1e25"});
  ASSERT_FALSE(outcome.launches.empty());
  EXPECT_THAT(outcome.launches[0].arguments, testing::Contains("a=1e+25"));
}

TEST(Launcher, StatementThatDoesNotFitNamesTheCause) {
  EXPECT_THAT(launch({copy}, {.statement = "m=3"}).failures,
              ElementsAre(Field(&StatementFailure::message, HasSubstr("no argument `m`"))));
}

}  // namespace
}  // namespace twinptx::launches
