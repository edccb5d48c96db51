#include "model/findings/loads_and_stores.h"
#include "unit/analysis/subject_from.h"

namespace twinptx::analysis {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

const Sample wide_load{"ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [%in];"};

TEST(NarrowAccess, FiresWhereARivalMovesTheSameBytesAtOnce) {
  EXPECT_THAT(alarms({wide_load, {"ld.global.u64 %rd1, [%in]; ld.global.u64 %rd2, [%in+8];"}}),
              ElementsAre("b narrow-access narrower-than-rival"));
}

TEST(NarrowAccess, HoldsBothWidthsAsValues) {
  const auto found =
      findings_of({wide_load, {"ld.global.u64 %rd1, [%in]; ld.global.u64 %rd2, [%in+8];"}});
  const auto* values = found.at(0).values.get_if<findings::NarrowAccesses>();
  ASSERT_NE(values, nullptr);
  EXPECT_EQ(values->kinds.at(0).access, (Access{Space::global, false, 64}));
  EXPECT_EQ(values->kinds.at(0).possible_bits, 128);
  EXPECT_EQ(found[0].message, "64-bit global loads where a has 128-bit ones");
}

TEST(NarrowAccess, LeavingOutAnUnusedLaneIsLessWork) {
  EXPECT_THAT(alarms({wide_load, {"ld.global.u64 %rd1, [%in]; ld.global.u32 %r1, [%in+8];"}}),
              IsEmpty());
}

TEST(NarrowAccess, AdjacentPiecesCountOnlyIfTheWholeIsAligned) {
  EXPECT_THAT(alarms({{"ld.global.u32 %r1, [%in]; ld.global.u32 %r2, [%in+4];"}}),
              ElementsAre("a narrow-access adjacent-pieces"));
  EXPECT_THAT(alarms({{"ld.global.u32 %r1, [%in+4]; ld.global.u32 %r2, [%in+8];"}}), IsEmpty());
  EXPECT_THAT(alarms({{"ld.volatile.global.u32 %r1, [%in]; ld.volatile.global.u32 %r2, [%in+4];"}}),
              IsEmpty());
}

TEST(NarrowAccess, FourPiecesOnFourLinesAreOneFinding) {
  std::string loads;
  for (int piece = 0; piece < 4; ++piece) {
    loads += fmt::format(".loc 1 {} 0\nld.global.u32 %r1, [%in+{}];\n", 3 + piece, 4 * piece);
  }
  EXPECT_THAT(alarms({{loads}}), ElementsAre("a narrow-access adjacent-pieces"));
}

TEST(GenericAddress, BlamesTheDeclarationOfThePointer) {
  const auto findings =
      findings_of({{".loc 1 3 0\nld.u32 %r1, [%in];"}},
                  "__global__ void k() {\n  int* row = rows[0];\n  x = row[1];\n}");
  ASSERT_THAT(findings, ElementsAre(Field(&Finding::rule, "generic-address")));
  EXPECT_EQ(findings[0].location.line, 2);
  EXPECT_THAT(findings[0].variables, ElementsAre("row"));
  EXPECT_THAT(alarms({{"ld.global.u32 %r1, [%in];"}}), IsEmpty());
}

TEST(LostReadonly, NeedsARivalThatHasIt) {
  const Sample plain{"ld.global.u32 %r1, [%in];"};
  EXPECT_THAT(alarms({{"ld.global.nc.u32 %r1, [%in];"}, plain}), ElementsAre("b lost-readonly"));
  EXPECT_THAT(alarms({plain, plain}), IsEmpty());
}

const std::string widened_product =
    "ld.global.f32 %f1, [%in]; cvt.f64.f32 %fd1, %f1; mul.f64 %fd2, %fd1, 0d3FB999999999999A;";

TEST(Fp64, FiresOnAFloatThatIsWidenedAndNarrowedAgain) {
  const Sample sample{widened_product + "cvt.rn.f32.f64 %f2, %fd2; st.global.f32 [%out], %f2;"};
  EXPECT_THAT(alarms({sample}), ElementsAre("a fp64"));
  EXPECT_THAT(alarms({sample}, "\nout[i] = (double)in[i] * 0.1;"), IsEmpty());
  EXPECT_THAT(alarms({sample}, "__global__ void k() { double sum = 0;\nout[i] = in[i] / sum;"),
              IsEmpty());
}

TEST(Fp64, IntegerCountsOnlyIfAFloatIsMadeOfIt) {
  const std::string product =
      "ld.global.u32 %r1, [%in]; cvt.rn.f64.s32 %fd1, %r1; mul.f64 %fd2, %fd1, 0d3FB999999999999A;";
  const std::string store = "st.global.f32 [%out], %f2;";
  EXPECT_THAT(alarms({{product + "cvt.rn.f32.f64 %f2, %fd2;" + store}}), ElementsAre("a fp64"));
  EXPECT_THAT(alarms({{product + "cvt.rzi.s32.f64 %r2, %fd2; cvt.rn.f32.s32 %f2, %r2;" + store}}),
              IsEmpty());
}

TEST(Fp64, KernelThatWritesDoublesMeansThem) {
  EXPECT_THAT(alarms({{widened_product + "st.global.f64 [%out], %fd2;"}}), IsEmpty());
}

TEST(Call, OutlinedFunctionIsAWarningUnlessItAsksForIt) {
  const Sample sample{.body = "call.uni f, ();", .before = ".func f() {\n.loc 1 3 0\nret; }"};
  EXPECT_THAT(alarms({sample}), ElementsAre("a call outlined"));
  EXPECT_THAT(alarms({sample}, "\n\n__device__ __noinline__ void f() {}"), IsEmpty());
}

TEST(Call, IeeeDivisionIsANoteThatNamesIt) {
  EXPECT_THAT(findings_of({{"div.rn.f32 %f1, %f2, %f3;"}}),
              ElementsAre(AllOf(Field(&Finding::severity, Severity::note),
                                Field(&Finding::library, "IEEE division"))));
}

TEST(SlowDivision, NeedsSixtyFourBitsAndARunTimeDivisor) {
  EXPECT_THAT(alarms({{"rem.u64 %rd1, %in, %out;"}}), ElementsAre("a slow-division"));
  EXPECT_THAT(alarms({{"div.u64 %rd1, %in, 7; div.u32 %r1, %t, %t;"}}), IsEmpty());
}

TEST(SlowDivision, DivisionWithNoLineIsFoundInTheSource) {
  const auto findings = findings_of(
      {{".loc 1 0 0\ndiv.u64 %rd1, %in, %out;\n.loc 1 4 0\nst.global.u64 [%out], %rd1;"}},
      "\nflat = i * n;\nrow = flat / width;\nout[0] = row;");
  ASSERT_THAT(findings, ElementsAre(Field(&Finding::variables, ElementsAre("row"))));
  EXPECT_EQ(findings[0].location.line, 3);
}

TEST(SlowDivision, TripCountOfALoopIsNotTheUsersDivision) {
  EXPECT_THAT(alarms({{"div.u64 %rd1, %in, %out;"}}, "\nfor (i = first; i < n; i += step) {"),
              IsEmpty());
}

TEST(Precision, ContractionCountsNeitherInsideAMathFunctionNorUnderFastMath) {
  const std::string fused = "fma.rn.f32 %f1, %f2, %f3, %f4;";
  const std::string separate = "mul.rn.f32 %f5, %f2, %f3; add.rn.f32 %f1, %f5, %f4;";
  EXPECT_THAT(alarms({{separate}, {fused}}, "\ny = a * b + c;"),
              ElementsAre("b precision contraction"));
  EXPECT_THAT(alarms({{separate}, {fused}}, "\ny = log1pf(x);"), IsEmpty());
  EXPECT_THAT(alarms({{replace_all(separate, ".f32", ".ftz.f32")},
                      {replace_all(fused, ".f32", ".ftz.f32")}}),
              IsEmpty());
}

TEST(Precision, GoesToTheVariantThatStraysFromIeee) {
  const Sample approximate{"sqrt.approx.f32 %f1, %f2;"};
  EXPECT_THAT(alarms({{"sqrt.rn.f32 %f1, %f2;"}, approximate}),
              ElementsAre("b precision approximation"));
  EXPECT_THAT(alarms({approximate, approximate}), IsEmpty());
  EXPECT_THAT(alarms({{"add.ftz.f32 %f1, %f2, %f3;"}, {"add.f32 %f1, %f2, %f3;"}}),
              ElementsAre("a precision flush-to-zero"));
}

TEST(Precision, ProductThatPtxasWillFuseIsNoDifference) {
  const Sample fused{"fma.rn.f32 %f1, %f2, %f3, %f4;"};
  const std::string separate = "mul.f32 %f5, %f2, %f3; sub.f32 %f1, %f5, %f4;";
  EXPECT_THAT(alarms({{separate}, fused}), IsEmpty());
  EXPECT_THAT(alarms({{separate + "st.global.f32 [%out], %f5;"}, fused}),
              ElementsAre("b precision contraction"));
}

Sample with_registers(std::int64_t registers) {
  return {.facts = {.registers = registers,
                    .frame_bytes = 0,
                    .shared_bytes = 0,
                    .launch_bound_threads = 256}};
}

TEST(Occupancy, FiresOnlyWhenAStepIsCrossed) {
  EXPECT_THAT(alarms({with_registers(64), with_registers(65)}),
              ElementsAre("b occupancy registers"));
  EXPECT_THAT(alarms({with_registers(65), with_registers(80)}), IsEmpty());
}

TEST(Occupancy, NamesBarriersOnlyWhereTheyAreWhatRunsOut) {
  auto one = with_registers(32);
  one.facts.named_barriers = 1;
  auto many = one;
  many.facts.named_barriers = 16;
  EXPECT_THAT(alarms({one, many}), ElementsAre("b occupancy named-barriers"));
  many.facts.registers = 128;
  EXPECT_THAT(alarms({one, many}), ElementsAre("b occupancy registers"));
}

TEST(Occupancy, IsBlamedOnTheKernelsHead) {
  const auto findings =
      findings_of({with_registers(64), with_registers(65)}, "__global__ void k()\n{");
  EXPECT_THAT(findings, ElementsAre(Field(&Finding::source_line, "__global__ void k()")));
}

TEST(Occupancy, OneBlockOfSixIsANote) {
  EXPECT_THAT(findings_of({with_registers(40), with_registers(44)}),
              ElementsAre(Field(&Finding::severity, Severity::note)));
}

TEST(Occupancy, RivalThatPaysInLocalMemoryIsNoModel) {
  auto rival = with_registers(40);
  rival.facts.frame_bytes = 192;
  EXPECT_THAT(alarms({with_registers(72), rival}), testing::Not(Contains("a occupancy registers")));
}

}  // namespace
}  // namespace twinptx::analysis
