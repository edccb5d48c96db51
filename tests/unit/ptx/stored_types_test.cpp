#include "ptx/stored_types.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace twinptx::ptx {
namespace {

// A letter for each byte that the last instruction stores: untyped, copied, integer, half, bfloat,
// float or double.
std::string stored_by(std::string_view body, std::size_t bytes) {
  const auto text = fmt::format(
      ".version 8.0\n.target sm_90\n.entry k() {{ .reg .b16 %h<4>; .reg .b32 %r<6>; "
      ".reg .b64 %d<4>; .reg .pred %p; {} }}",
      body);
  const auto module = parse_module(text);
  const auto function = parse_function(module, module.functions.at(0));
  const auto stored = StoredTypes(function).of(function.instructions.back());
  std::string letters;
  for (std::size_t at = 0; at < bytes; ++at) {
    letters += std::string_view("--ucihbfd").at(static_cast<std::size_t>(stored.at(at)));
  }
  return letters;
}

TEST(StoredTypes, FollowTheValueAndNotTheStore) {
  EXPECT_EQ(stored_by("mul.f32 %r1, %r2, %r2; st.b32 [%d0], %r1;", 4), "ffff");
  EXPECT_EQ(stored_by("add.s32 %r1, %r2, 1; st.f32 [%d0], %r1;", 4), "iiii");
  EXPECT_EQ(stored_by("cvt.rzi.s32.f32 %r1, %r2; st.b32 [%d0], %r1;", 4), "iiii");
  EXPECT_EQ(stored_by("add.f16x2 %r1, %r2, %r2; st.f32 [%d0], %r1;", 4), "hhhh");
  EXPECT_EQ(stored_by("add.f64 %d1, %d2, %d2; mov.b64 %d3, %d1; st.b64 [%d0], %d3;", 8),
            "dddddddd");
}

TEST(StoredTypes, AreKeptApartInVectorsAndPackedRegisters) {
  const std::string values = "mul.f32 %r1, %r3, %r3; add.s32 %r2, %r3, 1;";
  EXPECT_EQ(stored_by(values + "st.v2.b32 [%d0], {%r1, %r2};", 8), "ffffiiii");
  EXPECT_EQ(stored_by(values + "mov.b64 %d1, {%r2, %r1}; st.b64 [%d0], %d1;", 8), "iiiiffff");
  EXPECT_EQ(stored_by("cvt.rn.bf16.f32 %h1, %r1; cvt.rn.f16.f32 %h2, %r1; mov.b32 %r2, {%h1, %h2};"
                      "mov.b32 {_, %h3}, %r2; st.b16 [%d0], %h3;",
                      2),
            "hh");
}

TEST(StoredTypes, OfConstantsLoadsAndMixturesAreNoFloats) {
  EXPECT_EQ(stored_by("st.b32 [%d0], 1065353216;", 4), "uuuu");
  EXPECT_EQ(stored_by("ld.b32 %r1, [%d1]; st.b32 [%d0], %r1;", 4), "cccc");
  EXPECT_EQ(stored_by("mul.f32 %r1, %r2, %r2; selp.b32 %r3, %r1, 7, %p; st.b32 [%d0], %r3;", 4),
            "uuuu");
  EXPECT_EQ(stored_by("mul.f32 %r1, %r2, %r2; shr.u32 %r3, %r1, 23; st.b32 [%d0], %r3;", 4),
            "uuuu");
}

TEST(StoredTypes, OfVectorsThatAreOnlyMovedAreNoFloats) {
  const std::string load = "ld.v2.f32 {%r1, %r2}, [%d1];";
  EXPECT_EQ(stored_by(load + "st.v2.f32 [%d0], {%r2, %r1};", 8), "cccccccc");
  EXPECT_EQ(stored_by(load + "max.s32 %r3, %r1, %r2; st.f32 [%d0], %r3;", 4), "iiii");
}

TEST(StoredTypes, OfASumThatStartsFromALoadIsAFloat) {
  EXPECT_EQ(stored_by("ld.b32 %r1, [%d1]; @%p add.f32 %r1, %r1, %r1; st.b32 [%d0], %r1;", 4),
            "ffff");
}

TEST(StoredTypes, OfIntegersLastThroughAVariableThatHoldsNothingElse) {
  const auto after = [](const std::string& other) {
    return stored_by(
        ".shared .b32 a[8], b[8]; add.s32 %r1, %r2, 1; st.shared.f32 [a+4], %r1;"
        "mul.f32 %r3, %r2, %r2;" +
            other + "mov.u32 %r4, a; ld.shared.f32 %r5, [%r4]; st.global.f32 [%d0], %r5;",
        4);
  };
  EXPECT_EQ(after(""), "iiii");
  EXPECT_EQ(after("st.shared.f32 [b], %r3;"), "iiii");
  EXPECT_EQ(after("st.shared.f32 [a], %r3;"), "ffff");
  EXPECT_EQ(after("st.f32 [%d1], %r3;"), "ffff");
}

TEST(StoredTypes, OfAtomicsAreThoseOfTheirResults) {
  EXPECT_EQ(stored_by("red.add.f32 [%d0], %r1;", 4), "ffff");
  EXPECT_EQ(stored_by("atom.add.u32 %r2, [%d0], 5;", 4), "iiii");
  EXPECT_EQ(stored_by("max.f32 %r1, %r2, %r3; atom.cas.b32 %r4, [%d0], %r2, %r1;", 4), "ffff");
}

}  // namespace
}  // namespace twinptx::ptx
