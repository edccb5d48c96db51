// Forms that no compiler writes. The values are those of an H200 with ptxas 13.0.

#include "unit/emulator/kernel_run.h"

namespace twinptx::emulator {
namespace {

// `p` leads to the words 3, 4, 5 and 6, of which `a` and `b` hold the first two.
struct HandWritten {
  std::string body;
  std::uint32_t o = 0;       // what the body leaves in that register
  std::string declarations;  // at file scope
};

void expect_results(const std::vector<HandWritten>& forms) {
  const std::string start =
      ".reg .b32 a, b, o; .reg .b64 p, q; .reg .f32 f; .reg .pred t; mov.u64 p, %data;"
      "st.v4.u32 [p], {3, 4, 5, 6}; ld.v2.u32 {a, b}, [p];";
  for (const auto& [body, o, declarations] : forms) {
    SCOPED_TRACE(body);
    EXPECT_NO_THROW({
      KernelRun run(fmt::format("{} {{ {} }} st.u32 [p+16], o;", start, body),
                    {.threads = 1, .declarations = declarations});
      EXPECT_EQ(run.words(5).back(), o);
      EXPECT_THAT(run.findings(), testing::IsEmpty());
    });
  }
}

TEST(HandWritten, VectorRegistersAndTheirMembers) {
  expect_results({
      {".reg .v2 .u32 v; ld.v2.u32 v, [p]; add.u32 o, v.x, v.y;", 7},
      {".reg .v4 .u32 v; ld.v4.u32 v, [p]; mad.lo.u32 o, v.r, v.g, v.b; add.u32 o, o, v.a;", 23},
      {".reg .v4 .u32 v, w; ld.v4.u32 v, [p]; mov.v4.u32 w, v; mov.u32 o, w.w;", 6},
      {".reg .v2 .u32 v; mov.v2.u32 v, {a, b}; mov.v2.u32 v, {v.y, v.x}; mad.lo.u32 o, v.x, 10, "
       "v.y;",
       43},
      {"mov.v2.u32 {a, b}, {b, a}; mad.lo.u32 o, a, 10, b;", 43},
      {".reg .v2 .u32 v; mov.v2.u32 v, {5, 6}; mov.v2.u32 {_, o}, v;", 6},
      {".reg .v2 .b32 v; ld.b64 q, [p]; mov.b64 v, q; mov.u32 o, v.y;", 4},
      {".reg .v2 .b32 v; ld.v2.b32 v, [p]; mov.b64 q, v; shr.b64 q, q, 32; cvt.u32.u64 o, q;", 4},
      {".reg .v2 .b16 v; mov.b32 v, 0x10002; cvt.u32.u16 o, v.y;", 1},
      {".reg .v4 .b8 v; ld.v4.b8 v, [p]; mov.b32 o, v;", 3},
      {".reg .v2 .u32 v<3>; ld.v2.u32 v2, [p]; mov.u32 o, v2.y;", 4},
      {".reg .v2 .u32 v; mov.u32 v.x, 8; mov.u32 v.y, 9; st.v2.u32 [p], v; ld.u32 o, [p+4];", 9},
      {".reg .v2 .u32 v; ld.v2.u32 v, [p]; mov.u32 o, v .y;", 4},
      {".reg .v4 .u32 v; mov.v4.u32 v, %ntid; mad.lo.u32 o, v.x, 10, v.w;", 10},
      {"mov.v4.u32 {o, _, _, _}, %ntid;", 1},
      {"mov.u32 o, %ntid.w;", 0},
      {"mov.u32 o, %ntid.r;", 1},
      {"ld.u32 {o}, [p];", 3},
      {"mov.b32 {o}, a;", 3},
  });
}

TEST(HandWritten, RegisterPlusConstant) {
  expect_results({
      {"mov.u32 o, a + 4;", 7},
      {"add.u32 o, a + 4, b + -1;", 10},
      {"add.u32 o, a + 2*3, 0;", 9},
      {"add.u32 o, a + 1 << 2, 0;", 7},
      {"add.u32 o, a + WARP_SZ, 0;", 35},
      {"add.u64 q, p + 4, 0; ld.u32 o, [q];", 4},
      {"mov.b32 o, 0x3f800000; add.f32 f, o + 1, 0.0; mov.b32 o, f;", 0x3f800001},
      {"mov.u32 a, -1; cvt.u64.u32 q, a + 2; shr.u64 q, q, 32; cvt.u32.u64 o, q;", 0},
      {".reg .u16 h; mov.u16 h, 0xffff; cvt.u32.u16 o, h + 2;", 1},
      {"setp.eq.u32 t, a + 1, b; selp.u32 o, 1, 2, t;", 1},
      {"atom.add.u32 o, [p], a + 1; ld.u32 o, [p];", 7},
  });
}

TEST(HandWritten, ConstantExpressions) {
  expect_results({
      {"mov.u32 o, WARP_SZ * 2;", 64},
      {"mov.u32 o, WARP_SZ - 1;", 31},
      {"mov.u32 o, -WARP_SZ;", 0xffffffe0},
      {"ld.u32 o, [p + WARP_SZ/8];", 4},
      {"mov.f32 f, 1.5 * 2.0 + 1.0; mov.b32 o, f;", 0x40800000},
      {"mov.f32 f, 1.0 / 3.0; mov.b32 o, f;", 0x3eaaaaab},
      {"mov.f32 f, (0f3f800000) + 1.0; mov.b32 o, f;", 0x3f800000},
      {"mov.f32 f, 0d3ff0000000000000 - 0.25; mov.b32 o, f;", 0x3f400000},
      {"mov.u32 o, 1.0 < 2.0;", 1},
      {"mov.u32 o, 1.0 == 1.0 ? 5 : 6;", 5},
      {"mov.f32 f, .5; mov.b32 o, f;", 0x3f000000},
      {"mov.f32 f, 5.; mov.b32 o, f;", 0x40a00000},
      {"mov.pred t, 2; selp.u32 o, 1, 2, t;", 1},
      {"selp.u32 o, 1, 2, 1;", 1},
  });
}

TEST(HandWritten, VariablesInsideAFunction) {
  expect_results({
      {".global .u32 g[2] = {6, 7}; ld.global.u32 o, [g+4];", 7},
      {".const .u32 g[] = {6, 7}; ld.const.u32 o, [g+4];", 7},
      {".global .u32 g[][2] = {{1, 2}, {6, 7}}; ld.global.u32 o, [g+12];", 7},
      {".global .u32 g = 5; .global .u64 h = g; ld.global.u64 q, [h]; ld.global.u32 o, [q];", 5},
      {".global .u32 g = 5; .global .u64 h = generic(g); ld.global.u64 q, [h]; ld.u32 o, [q];", 5},
      {".global .u32 g = 5; ld.u32 o, [g];", 5},
      {".reg .align 4 .u32 r; mov.u32 r, 9; mov.u32 o, r;", 9},
      {".align 8 .local .u32 s; st.local.u32 [s], 9; ld.local.u32 o, [s];", 9},
      {".global .attribute(.managed) .u32 g = 5; ld.global.u32 o, [g];", 5},
      {".reg .b8 c; ld.b8 c, [p]; cvt.u32.u8 o, c;", 3},
  });
}

TEST(HandWritten, ElementsOfArrays) {
  expect_results({
      {".global .u32 g[3] = {6, 7, 8}; ld.global.u32 o, g[1];", 7},
      {".global .u32 g[3] = {6, 7, 8}; ld.global.u32 o, g[3-1];", 8},
      {".global .u32 g[5] = {6, 7, 8, 9, 10}; ld.global.u32 o, g[a];", 9},
      {".global .u32 g[5] = {6, 7, 8, 9, 10}; ld.global.u32 o, g[a+1];", 10},
      {".global .u32 g[5] = {6, 7, 8, 9, 10}; mov.u64 q, 2; ld.global.u32 o, g[q];", 8},
      {".global .u32 g[3] = {6, 7, 8}; mov.u64 q, g[2]; ld.global.u32 o, [q];", 8},
      {".global .u32 g[5] = {6, 7, 8, 9, 10}; mov.u64 q, g[a]; ld.global.u32 o, [q];", 9},
      {".global .u32 g[3] = {6, 7, 8}; cvta.global.u64 q, g[1]; ld.u32 o, [q];", 7},
      {".global .u32 g[2][2] = {{1, 2}, {6, 7}}; ld.global.u32 o, g[1];", 2},
      {".global .v2 .u32 g[2] = {{1, 2}, {6, 7}}; ld.global.u32 o, g[1];", 2},
      {".global .u16 g[4] = {1, 2, 3, 4}; ld.global.u32 o, g[2];", 0x40003},
      {".shared .u32 s[8]; st.shared.u32 s[a], 9; ld.shared.u32 o, [s+12];", 9},
      {".local .u32 s[8]; st.local.u32 s[a+1], 9; ld.local.u32 o, s[4];", 9},
  });
}

TEST(HandWritten, NumberedNames) {
  expect_results({
      {".local .u32 s<3>; st.local.u32 [s2], 9; ld.local.u32 o, [s2];", 9},
      {".shared .u32 s<3>; st.shared.u32 [s2], 9; st.shared.u32 [s1], 8; ld.shared.u32 o, [s2];",
       9},
      {"st.global.u32 [g2], 9; ld.global.u32 o, [g2];", 9, ".global .u32 g<3>;"},
      {".reg .u32 r<3>; mov.u32 r02, 9; mov.u32 o, r2;", 9},
      {"T: .branchtargets L<2>; mov.u32 a, 1; brx.idx a, T; L0: mov.u32 o, 5; bra E; L1: mov.u32 "
       "o, 6; E:",
       6},
  });
}

TEST(HandWritten, RegistersAsArgumentsAndParameters) {
  expect_results({
      {"call (o), fn, (a, b);", 34,
       ".func (.reg .u32 r) fn(.reg .u32 x, .reg .u32 y) { mad.lo.u32 r, x, 10, y; ret; }"},
      {"call (o), fn, (a, 7);", 37,
       ".func (.reg .u32 r) fn(.reg .u32 x, .reg .u32 y) { mad.lo.u32 r, x, 10, y; ret; }"},
      {"call (o), fn, (a);", 4,
       ".func (.param .u32 r) fn(.param .u32 x) { .reg .u32 z; ld.param.u32 z, [x]; add.u32 z, z, "
       "1; st.param.u32 [r], z; ret; }"},
      {"call (o), fn, (8);", 9,
       ".func (.param .u32 r) fn(.param .u32 x) { .reg .u32 z; ld.param.u32 z, [x]; add.u32 z, z, "
       "1; st.param.u32 [r], z; ret; }"},
      {".param .u32 x, r; st.param.u32 [x], a; call (r), fn, (x); ld.param.u32 o, [r];", 4,
       ".func (.reg .u32 r) fn(.reg .u32 x) { add.u32 r, x, 1; }"},
      {"call (a, o), fn, (a);", 5,
       ".func (.reg .u32 r, .reg .u32 s) fn(.reg .u32 x) { add.u32 r, x, 1; add.u32 s, x, 2; }"},
      {".reg .v2 .u32 v; ld.v2.u32 v, [p]; call (o), fn, (v);", 7,
       ".func (.reg .u32 r) fn(.reg .v2 .u32 x) { add.u32 r, x.x, x.y; }"},
      {"call (f), fn, (1.5); mov.b32 o, f;", 0x40400000,
       ".func (.reg .f32 r) fn(.reg .f32 x) { add.f32 r, x, x; }"},
  });
}

TEST(HandWritten, RewrittenInstructionsKeepTheirGuardsAndLabels) {
  KernelRun run(R"(
    .reg .v2 .u32 v; .shared .u32 s[32]; st.u32 s[%t], %t+10; mov.v2.u32 v, {0, 1};
    setp.eq.u32 %p0, %t, 1; @%p0 mov.v2.u32 v, {v.y, v.x};
    call (%r1), sum_to, (%t); ld.shared.u32 %r2, s[%t]; mad.lo.u32 %r1, %r1, 100, %r2;
    mad.lo.u32 %out, v.x, 1000, %r1; DONE)",
                {.threads = 4, .declarations = R"(
    .func (.reg .u32 sum) sum_to(.reg .u32 n) {
      .reg .pred done; mov.u32 sum, 0;
      again: setp.eq.u32 done, n, 0; @done ret; add.u32 sum, sum, n; mov.u32 n, n+-1; bra again;
    })"});
  EXPECT_THAT(run.words(4), testing::ElementsAre(10, 1111, 312, 613));
}

TEST(HandWritten, VariableInsideAFunctionOutlivesTheLaunch) {
  KernelRun run(".global .u32 count = 5; atom.global.add.u32 %out, [count], 1; DONE",
                {.threads = 1});
  run.launch(0);
  EXPECT_THAT(run.words(1), testing::ElementsAre(6));
}

}  // namespace
}  // namespace twinptx::emulator
