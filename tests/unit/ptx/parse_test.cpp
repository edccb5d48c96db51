#include "ptx/instruction.h"
#include "unit/ptx/parsed.h"

namespace twinptx::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::int64_t value_of(std::string_view constant) {
  return Parsed(kernel_with(fmt::format("mov.b64 %rd1, {};", constant)))
      .at(0)
      .operands[1]
      .terms[0]
      .value;
}

TEST(PtxParser, BraceOfInlineAssemblyInColumnZeroDoesNotEndTheKernel) {
  EXPECT_THAT(listed(kernel_with("{\n.reg .pred p; // }\nsetp.eq.s32 p, %r1, 0; /* } */\n}\nret;")),
              ElementsAre("setp.eq.s32 p1, %r1, 0", "ret"));
}

TEST(PtxParser, KernelMayBeDeclaredBeforeAndAfterItsDefinition) {
  const Parsed parsed(file_with(".entry k();\n.entry k() { ret; }\n.entry k();"));
  EXPECT_EQ(parsed.module.functions.size(), 1U);
  EXPECT_EQ(parsed.at(0).opcode, "ret");
}

TEST(PtxParser, InnerScopesHaveTheirOwnRegistersAndLabels) {
  const std::string block = "{ .reg .pred p; WAIT: setp.eq.s32 p, %r1, 0; @p bra WAIT; }";
  EXPECT_THAT(listed(kernel_with(block + block)),
              ElementsAre("$L1:", "setp.eq.s32 p1, %r1, 0", "@p1 bra $L1",
                          "$L2:", "setp.eq.s32 p2, %r1, 0", "@p2 bra $L2"));
}

TEST(PtxParser, OffsetsMayBeNegativeOrComputed) {
  for (const auto& [address, offset] :
       {std::pair{"%rd4+-8", -8}, {"%rd4-8", -8}, {"%rd4 + 2*16 + 1", 33}}) {
    const Parsed parsed(kernel_with(fmt::format("ld.global.u32 %r1, [{}];", address)));
    EXPECT_EQ(address_operand(parsed.at(0))->offset, offset) << address;
  }
}

TEST(PtxParser, ReadsEveryFormOfLiteral) {
  EXPECT_EQ(value_of("0x1E"), 30);
  EXPECT_EQ(value_of("017"), 15);
  EXPECT_EQ(value_of("0b101U"), 5);
  EXPECT_EQ(value_of("-9223372036854775808"), INT64_MIN);
  EXPECT_EQ(value_of("0f3F800000"), 0x3F800000);
  EXPECT_EQ(value_of("-0f3F800000"), 0xBF800000);
  EXPECT_EQ(value_of("0d3FF0000000000000"), value_of("1.0"));
  EXPECT_EQ(value_of("25e-2"), value_of("(0.25)"));
}

// PTX ISA 4.5.5.
TEST(PtxParser, EvaluatesConstantExpressions) {
  EXPECT_EQ(value_of("(0xF0 & 0xCC) | 0xAA"), 0xEA);
  EXPECT_EQ(value_of("0x1e+1"), 31);
  EXPECT_EQ(value_of("1 << 2 + 1"), 8);
  EXPECT_EQ(value_of("7 - 2 - 1"), 4);
  EXPECT_EQ(value_of("-7 / 2"), -3);
  EXPECT_EQ(value_of("-8 >> 1"), -4);
  EXPECT_EQ(value_of("(.u64)-8 >> 63"), 1);
  EXPECT_EQ(value_of("-1 % 10"), 5);
  EXPECT_EQ(value_of("-1 < 0 && !(-1 < 0U) ? ~0 : 2"), -1);
  EXPECT_EQ(value_of("2 * WARP_SZ"), 64);
  EXPECT_THAT(error_of(kernel_with("mov.b32 %r1, 1 / 0;")), HasSubstr("divided by zero"));
}

TEST(PtxParser, ReadsEveryFormOfOperand) {
  const Strings lines{"shfl.sync.idx.b32 %r1|%p1, %r2, 0, 31, -1", "mov.b64 {%r3, _}, %rd1",
                      "@!%p1 vadd.s32.s32.s32 %r1, %r2.b0, -%r3.h1",
                      "ld.global.L2::128B.v2.u32 {%r1, %r2}, [table+8]", "mov.u32 %r1, %tid.x"};
  EXPECT_EQ(listed(kernel_with(join(lines, ";\n") + ";")), lines);
  EXPECT_THAT(listed(kernel_with("tex.1d.v4.s32.s32 {%r1,_,_,_}, [%rd1, {%r2}];")),
              ElementsAre("tex.1d.v4.s32.s32 {%r1, _, _, _}, [%rd1, %r2]"));
}

TEST(PtxParser, WhiteSpaceAndLineEndsDoNotMatter) {
  const auto clean = kernel_with(".loc 1 2 3\nld.global.u32 %r1, [%rd1+4];\nret;");
  EXPECT_EQ(listed(replace_all(clean, "\n", "\r\n")), listed(clean));
  EXPECT_EQ(listed(kernel_with("ld .global.u32\n%r1,[ %rd1 + 4 ];;ret\n;")), listed(clean));
}

TEST(PtxParser, VariablesHaveSizeAndAlignment) {
  const auto text = file_with(R"(
    .global .attribute(.managed) .align 16 .v2 .f32 grid[3][2] = {{1, 2}, {3}}, other;
    .extern .shared.align 8 .b8 dynamic[];
    .const.u64 pointer = generic(grid)+8;)");
  const auto variables = parse_module(text).variables;
  ASSERT_EQ(variables.size(), 4U);
  EXPECT_EQ(std::tuple(variables[0].bytes, variables[0].alignment, variables[0].is_managed),
            std::tuple(48, 16, true));
  EXPECT_EQ(variables[0].initializer, "{{1, 2}, {3}}");
  EXPECT_EQ(variables[1].bytes, 8);
  EXPECT_EQ(std::tuple(variables[2].bytes, variables[2].alignment, variables[2].is_extern),
            std::tuple(0, 8, true));
  EXPECT_EQ(variables[3].initializer, "generic(grid)+8");
}

TEST(PtxParser, AlignmentOfAPointeeIsNotThatOfTheParameter) {
  const Parsed parsed(
      file_with(".entry k(.param .u64 .ptr.global.align 1 p) .maxntid 64, 2, 1 {}"));
  EXPECT_EQ(parsed.module.functions[0].parameters.at(0).alignment, 8);
  EXPECT_THAT(parsed.module.functions[0].directives.at(0).values, ElementsAre(64, 2, 1));
}

TEST(PtxParser, CalleesAreFollowedThroughAliasesAndRecursion) {
  const Parsed parsed(kernel_with("call.uni other, (); call (r), vprintf, (a, b);", R"(
    .extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
    .func unused() { ret; }
    .func .attribute(.unified(1, 2)) again() { call again; }
    .func other();
    .alias other, again;)"));
  ASSERT_EQ(parsed.kernel.bodies.size(), 2U);
  EXPECT_THAT(parsed.kernel.bodies[1].callees, ElementsAre(1));
  EXPECT_THAT(parsed.kernel.external_calls, ElementsAre("vprintf"));
}

TEST(PtxParser, CalleeInALinkedModuleCallsItsOwnStaticFunction) {
  const Parsed own(kernel_with("call far;", ".extern .func far();\n.func helper() { trap; }"));
  const auto text = file_with(".func helper() { ret; }\n.visible .func far() { call helper; }");
  const auto other = parse_module(text);
  const auto kernel = load_kernel(own.module, own.module.functions.back(), {}, {&other});
  EXPECT_THAT(kernel.external_calls, ElementsAre());
  EXPECT_EQ(kernel.bodies.at(2).function.instructions.at(0).opcode, "ret");
}

TEST(PtxParser, BranchTableLeadsToEachLabel) {
  const Parsed parsed(kernel_with("T: .branchtargets A, B; brx.idx %r1, T; A: ret; B: ret;"));
  EXPECT_THAT(parsed.kernel.bodies[0].flow.blocks.at(0).successors, ElementsAre(1, 2));
}

TEST(PtxInstruction, AccessHasSpaceDirectionAndWidth) {
  const Parsed parsed(kernel_with(R"(
    ld.global.nc.v4.f32 {%r1, %r2, %r3, %r4}, [%rd1];
    st.release.sys.shared::cta.b128 [%rd1], %rd2;
    ld.u8 %r1, [%rd1];
    atom.global.add.u32 %r1, [%rd1], 1;)"));
  EXPECT_EQ(memory_access(parsed.at(0)), (Access{Space::global, false, 128}));
  EXPECT_EQ(memory_access(parsed.at(1)), (Access{Space::shared, true, 128}));
  EXPECT_EQ(memory_access(parsed.at(2)), (Access{Space::generic, false, 8}));
  EXPECT_EQ(memory_access(parsed.at(3)), std::nullopt);
}

TEST(PtxInstruction, OnlyADestinationCountsAsWritten) {
  for (const auto& [line, writes] : {std::pair{"bar.sync %r1", false},
                                     {"bar.red.popc.u32 %r1, 0, %p1", true},
                                     {"red.add.u32 [%rd1], 1", false},
                                     {"nanosleep.u32 %r1", false},
                                     {"call (r), f", true},
                                     {"call f, (a)", false}}) {
    EXPECT_EQ(writes_first_operand(Parsed(kernel_with(fmt::format("{};", line))).at(0)), writes)
        << line;
  }
}

TEST(PtxParser, BadInputIsRefusedWithItsLine) {
  EXPECT_THAT(error_of(""), HasSubstr("line 1: expected '.version'"));
  EXPECT_THAT(error_of(file_with(".entry k() {\nret;")),
              HasSubstr("line 4: this '{' is never closed"));
  EXPECT_THAT(error_of(file_with(".entry k(.param .u32 n)")), HasSubstr("expected ';'"));
  EXPECT_THAT(error_of(kernel_with("mov.b32 %r1 %r2;")), HasSubstr("line 7: expected ';'"));
  EXPECT_THAT(error_of(kernel_with("bra NOWHERE;")), HasSubstr("unknown label NOWHERE"));
  EXPECT_THAT(error_of(kernel_with(".local .b8 a[99999999][99999999];")), HasSubstr("too large"));
  EXPECT_THAT(error_of(kernel_with(".local .b8 a<99999999>;")), HasSubstr("more than 65536"));
  EXPECT_THAT(error_of(kernel_with("mov.b32 %r1, %r2[1];")), HasSubstr("only an array"));
  EXPECT_THAT(error_of(kernel_with("mov.f32 %r1, 1.5 * 2;")), HasSubstr("expected an integer"));
}

TEST(PtxParser, DamageNeverPassesForFewerKernels) {
  const auto damaged = [](std::string_view item) { return error_of(kernel_with("ret;", item)); };
  EXPECT_THAT(damaged(".entry a() {} /* "), HasSubstr("line 4: this comment is never closed"));
  EXPECT_THAT(damaged(std::string("// .globl a\0\0\0", 14)),
              HasSubstr("line 4: the text holds a zero"));
  EXPECT_THAT(damaged(".entry k() {}"), HasSubstr("line 5: this function is defined twice"));
  EXPECT_THAT(damaged(".global .u32 n = 1 .entry a() {};"), HasSubstr("expected ';'"));
  EXPECT_THAT(damaged(".pragma \"x\" .entry a() {};"), HasSubstr("expected ';'"));
  EXPECT_THAT(damaged(".global .u32"), HasSubstr("cut short"));
  EXPECT_THAT(damaged(".entry a()"), HasSubstr("cut short"));
  EXPECT_THAT(damaged(".file 1 \"a.cu .entry a() {}"), HasSubstr("expected a string"));
  EXPECT_THAT(damaged(".loc 1 2 3 .entry a() {}"), HasSubstr("line to itself"));
  EXPECT_THAT(damaged(".func a(); .alias a, gone;"), HasSubstr("name of a function"));
  EXPECT_THAT(error_of(kernel_with("") + ".visible"), HasSubstr("expected a declaration"));
  EXPECT_EQ(error_of(kernel_with(".pragma \"a;b\"; /**/") + std::string(3, '\0')), "no error");
}

TEST(PtxParser, DamageNeverPassesForOtherCode) {
  for (const auto* body : {".loc 1 2 3 trap;", "mov.b32 %r1, 0f3F80;", "mov.b32 %r1, 08;",
                           "mov.b64 %rd1, 18446744073709551616;", "= %r1;"}) {
    EXPECT_THAT(error_of(kernel_with(body)), HasSubstr("PTX line 7")) << body;
  }
}

TEST(PtxParser, DeepNestingIsRefused) {
  const auto scopes = std::string(300, '{') + std::string(300, '}');
  EXPECT_THAT(error_of(kernel_with(scopes)), HasSubstr("more than 256 deep"));
  EXPECT_THAT(error_of(kernel_with("mov.b32 %r1, " + std::string(300, '('))),
              HasSubstr("more than 256 deep"));
}

}  // namespace
}  // namespace twinptx::ptx
