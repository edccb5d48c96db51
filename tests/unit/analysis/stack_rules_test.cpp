#include "unit/analysis/subject_from.h"

namespace twinptx::analysis {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

// %rd1 points to a stack object of 64 bytes.
Sample with_depot(const std::string& body, std::int64_t frame_bytes = 64, std::string before = "") {
  return {
      ".local .align 16 .b8 __local_depot0[64];\nmov.u64 %SPL, __local_depot0;\n"
      "cvta.local.u64 %SP, %SPL;\nadd.u64 %rd1, %SPL, 0;\n" +
          body,
      {.registers = 32, .frame_bytes = frame_bytes, .shared_bytes = 0},
      std::move(before)};
}

const std::string indexed_by_thread = "add.s64 %rd2, %rd1, %step; st.local.u32 [%rd2], 7;";

std::string call_with_stack_address(const std::string& callee) {
  return "add.u64 %rd3, %SP, 0; st.local.u32 [%rd1], 7;\n"
         "{ .param .b64 param0; st.param.b64 [param0], %rd3; call.uni " +
         callee + ", (param0); }";
}

TEST(LocalMemory, IsToldApartByCause) {
  EXPECT_THAT(alarms({with_depot(indexed_by_thread)}), ElementsAre("a local-memory runtime-index"));
  EXPECT_THAT(alarms({with_depot("st.local.u32 [%rd1+4], 7; ld.local.u32 %r1, [%rd1+4];")}),
              ElementsAre("a local-memory aggregate-copy"));
  EXPECT_THAT(alarms({with_depot(R"(
    mov.u64 %rd2, 0;
  again:
    add.s64 %rd3, %rd1, %rd2; st.local.u32 [%rd3], 7;
    add.s64 %rd2, %rd2, 4; setp.ne.s64 %p1, %rd2, 64;
    @%p1 bra again;)")}),
              ElementsAre("a local-memory rolled-loop"));
  EXPECT_THAT(
      alarms({with_depot(call_with_stack_address("f"), 64, ".func f(.param .b64 p) { ret; }")}),
      Contains("a local-memory escaping-address"));
}

TEST(LocalMemory, RecursionIsFoundBehindAFrameOfZero) {
  EXPECT_THAT(alarms({{.body = "call.uni f, ();", .before = ".func f() { call.uni f, (); ret; }"}}),
              ElementsAre("a local-memory recursion"));
}

TEST(LocalMemory, DepotThatPtxasRemovedIsOnlyANote) {
  EXPECT_THAT(findings_of({with_depot(indexed_by_thread, 0)}),
              ElementsAre(AllOf(Field(&Finding::severity, Severity::note),
                                Field(&Finding::cause, "removed-depot"))));
}

TEST(LocalMemory, BufferOfPrintfIsANoteThatNamesIt) {
  const auto sample =
      with_depot(call_with_stack_address("vprintf"), 64, ".extern .func vprintf(.param .b64 p);");
  EXPECT_THAT(alarms({sample}), IsEmpty());
  EXPECT_THAT(findings_of({sample}), Contains(AllOf(Field(&Finding::rule, "local-memory"),
                                                    Field(&Finding::library, "printf"))));
}

TEST(LocalMemory, BytesWithNoVariableAreShownAsUnexplained) {
  EXPECT_THAT(findings_of({with_depot(indexed_by_thread, 128)}),
              Contains(AllOf(Field(&Finding::cause, "unexplained"), Field(&Finding::bytes, 64))));
}

TEST(LocalMemory, OfALibrarysOwnKernelIsANoteWithNoLineInItsHeader) {
  auto sample = with_depot(indexed_by_thread);
  sample.system_folders = {"/src"};
  EXPECT_THAT(findings_of({sample}), ElementsAre(AllOf(Field(&Finding::severity, Severity::note),
                                                       Field(&Finding::location, Location{}))));
}

TEST(LocalMemory, SaysWhichVariantsAvoidIt) {
  EXPECT_THAT(findings_of({{}, with_depot(indexed_by_thread)}),
              ElementsAre(Field(&Finding::avoided_by, ElementsAre("a"))));
  EXPECT_THAT(findings_of({with_depot(indexed_by_thread), with_depot(indexed_by_thread)}),
              AllOf(testing::SizeIs(2), testing::Each(Field(&Finding::avoided_by, IsEmpty()))));
}

TEST(ParamCopy, NeedsMostOfTheObjectToComeFromTheParameter) {
  std::string copy;
  for (int offset = 0; offset < 64; offset += 4) {
    copy += fmt::format("ld.param.u32 %r{0}, [config+{1}]; st.local.u32 [%rd1+{1}], %r{0};\n",
                        offset / 4, offset);
  }
  EXPECT_THAT(alarms({with_depot(copy + indexed_by_thread)}),
              ElementsAre("a param-copy runtime-index"));
  EXPECT_THAT(alarms({with_depot(std::string(before(copy, "\n")) + indexed_by_thread)}),
              ElementsAre("a local-memory runtime-index"));
}

TEST(RegisterSpill, NamesTheLimitThatForcedIt) {
  Sample sample{
      .facts = {.registers = 32, .frame_bytes = 40, .shared_bytes = 0, .register_cap = 32},
      .spill_bytes = 40};
  EXPECT_THAT(alarms({sample}), ElementsAre("a register-spill register-cap"));
  sample.facts.launch_bound_threads = 256;
  EXPECT_THAT(findings_of({sample}),
              ElementsAre(Field(&Finding::message,
                                HasSubstr("__launch_bounds__(256) allows 32 registers"))));
}

TEST(RegisterSpill, CapThatIsMetIsNoFinding) {
  EXPECT_THAT(
      alarms(
          {{.facts = {.registers = 32, .frame_bytes = 0, .shared_bytes = 0, .register_cap = 32}}}),
      IsEmpty());
}

}  // namespace
}  // namespace twinptx::analysis
