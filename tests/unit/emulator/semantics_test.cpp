// What recordings cannot show. Results are checked against a GPU in tests/hardware.
#include <gmock/gmock.h>

#include "emulator/ptx/operation.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Every operand is the first row of the frame.
class OneRow : public Operands {
 public:
  Slot source(const ptx::Term& /*term*/, ptx::Type /*type*/) override { return 0; }
  Slot destination(const ptx::Term& /*term*/, ptx::Type /*type*/) override { return 0; }
  Slot constant(std::uint64_t /*bits*/, ptx::Type /*type*/) override { return 0; }
  Slot carry() override { return 0; }
  const Slot* keep(std::span<const Slot> slots) override {
    kept_.assign(slots.begin(), slots.end());
    return kept_.data();
  }

 private:
  std::vector<Slot> kept_;
};

struct ParsedBody {
  explicit ParsedBody(std::string_view body)
      : text(fmt::format(".version 8.5\n.target sm_90\n.entry k() {{ .reg .f32 a, b, c, p, q; .reg "
                         ".pred t; {} }}",
                         body)),
        module(ptx::parse_module(text)),
        function(ptx::parse_function(module, module.functions.at(0))) {}

  std::string text;
  ptx::Module module;
  ptx::Function function;
};

bool is_known(std::string_view instruction) {
  OneRow operands;
  return bind_operation(ParsedBody(instruction).function.instructions.at(0), operands).has_value();
}

std::vector<std::size_t> fused_in(std::string_view body) {
  ParsedBody parsed(body);
  return contract(parsed.function);
}

TEST(Semantics, ModifiersMayComeInAnyOrder) {
  EXPECT_TRUE(is_known("add.sat.ftz.rz.f32 a, b, c;"));
  EXPECT_TRUE(is_known("max.s16x2.relu a, b, c;"));
  EXPECT_TRUE(is_known("rcp .ftz .approx .f32 a, b;"));
}

TEST(Semantics, AnUnknownModifierIsNeverIgnored) {
  for (const std::string_view known : {
           "add@.s32 a, b, c;",
           "add.rz@.f32 a, b, c;",
           "addc@.u32 a, b, c;",
           "fma.rn@.f16x2 a, a, b, c;",
           "setp.lt@.f32 t, a, b;",
           "cvt.rn@.f16x2.f32 a, b, c;",
           "mov@.b32 a, {b, c};",
           "slct@.b32.s32 a, a, b, c;",
           "vadd4@.u32.u32.u32 a, a, b, c;",
           "lop3.or@.b32 a|t, a, b, c, 1, t;",
           "mma.sync.aligned.m8n8k16.row.col@.s32.s8.s8.s32 {a, a}, {b}, {b}, {c, c};",
       }) {
    EXPECT_TRUE(is_known(replace_all(known, "@", ""))) << known;
    EXPECT_FALSE(is_known(replace_all(known, "@", ".novel"))) << known;
  }
}

TEST(Semantics, FormsOfOtherArchitecturesAreNotKnown) {
  EXPECT_FALSE(is_known("min.f32x2 a, b, c;"));
  EXPECT_FALSE(is_known("cvt.rn.satfinite.e2m1x2.f32 a, b, c;"));
}

TEST(Semantics, MalformedOperandsAreRefused) {
  for (const auto* opcode :
       {"add.s32", "mul.f32", "mov.b64", "setp.eq.s32", "set.eq", "cvt", "cvt.pack.sat.u8.s32",
        "lop3.and.b32", "vadd.u32", "vset2.u32.u32.eq", "madc.lo.u32", "fma.rn.f16", "slct.b32",
        "mma.m16n8k8", "wmma.mma.m16n16k16.f32.f32", "movmatrix.b16"}) {
    for (const auto* operands :
         {"", "a", "{}, {}", "a|t, [b]", "{a, b, c}, b", "a, a, a, a, a, a, a"}) {
      const auto instruction = fmt::format("{} {};", opcode, operands);
      EXPECT_FALSE(is_known(instruction)) << instruction;
    }
  }
  EXPECT_FALSE(is_known("vadd.u32.u32.u32 a, b.b7, c;"));
  EXPECT_FALSE(is_known("vadd2.u32.u32.u32 a, b.h94, c, c;"));
}

TEST(Contraction, ReportsTheSumsThatWereFused) {
  EXPECT_THAT(fused_in("mul.f32 p, a, b; mul.rn.f32 q, a, c; sub.f32 a, c, p; add.f32 b, q, c;"),
              ElementsAre(2));
}

TEST(Contraction, LeavesAProductThatIsLiveInAnotherBlock) {
  EXPECT_THAT(
      fused_in("mov.f32 p, a; L: mov.f32 q, p; mul.f32 p, a, b; add.f32 c, p, c; @t bra L;"),
      IsEmpty());
}

TEST(Contraction, LeavesASumThatReadsTheProductOfAnEarlierTurn) {
  EXPECT_THAT(fused_in("L: mul.f32 p, a, b; add.f32 c, q, c; mov.f32 q, p; @t bra L;"), IsEmpty());
}

}  // namespace
}  // namespace twinptx::emulator
