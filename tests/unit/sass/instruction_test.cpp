// The text is in the form that nvdisasm 13.0 prints.
#include "sass/instruction.h"

#include <gmock/gmock.h>

#include <limits>

#include "sass/section.h"

namespace twinptx::sass {
namespace {

using Kind = Operand::Kind;
using File = RegisterFile;

TEST(SassInstruction, HasAddressGuardOpcodeAndModifiers) {
  const auto load = parse_instruction("/*01a0*/  @!P2 LDG.E.128.CONSTANT R4, desc[UR4][R2.64] ;");
  EXPECT_EQ(load.address, 0x1a0U);
  EXPECT_EQ(load.guard->reg, (Register{File::predicate, 2}));
  EXPECT_TRUE(load.guard->inverted);
  EXPECT_EQ(load.opcode, Opcode::ldg);
  EXPECT_TRUE(load.has(Modifier::constant));
  EXPECT_FALSE(load.has(Modifier::strong));
  EXPECT_TRUE(load.operands.at(0).is_written);
  EXPECT_EQ(load.operands.at(0).register_count, 4);
  EXPECT_FALSE(load.operands.at(1).is_written);
}

TEST(SassInstruction, UnknownWordsKeepTheirSpelling) {
  const auto future = parse_instruction("/*0000*/ FROB.LAZILY R1, odd(R2) ;");
  EXPECT_EQ(future.opcode, Opcode::unknown);
  EXPECT_TRUE(future.has(Modifier::unknown));
  EXPECT_EQ(future.spelling, "FROB.LAZILY");
  EXPECT_EQ(future.operands.at(1).kind, Kind::other);
  EXPECT_EQ(future.operands.at(1).mentions.at(0).reg, (Register{File::general, 2}));
}

TEST(SassInstruction, IndirectBranchHasARegisterAnOffsetAndTargets) {
  const auto branch =
      parse_instruction(R"x(/*00c0*/ BRX R4 -0xd0 (*"BRANCH_TARGETS .L_x_1,.L_x_2"*);)x");
  EXPECT_EQ(branch.operands.at(0).kind, Kind::reg);
  EXPECT_EQ(branch.operands.at(1).integer, -0xd0);
  EXPECT_THAT(branch.branch_targets, testing::ElementsAre(".L_x_1", ".L_x_2"));
}

TEST(SassOperand, RegistersHaveAFileAndSigns) {
  EXPECT_EQ(parse_operand("UR12").reg, (Register{File::uniform, 12}));
  EXPECT_EQ(parse_operand("UPT").reg, (Register{File::uniform_predicate, Register::hardwired}));
  EXPECT_EQ(parse_operand("B1").reg, (Register{File::barrier, 1}));
  EXPECT_TRUE(parse_operand("~R3").inverted);
  const auto half = parse_operand("-|R2|.H0_H0");
  EXPECT_EQ(half.kind, Kind::reg);
  EXPECT_TRUE(half.negated && half.absolute);
  EXPECT_EQ(half.suffix, ".H0_H0");
}

TEST(SassOperand, ImmediatesAreIntegersOrReals) {
  EXPECT_EQ(parse_operand("0xffffffff").integer, 0xffffffff);
  EXPECT_EQ(parse_operand("-0.5").real, -0.5);
  EXPECT_EQ(parse_operand("2").kind, Kind::real);
  EXPECT_EQ(parse_operand("+INF").real, std::numeric_limits<double>::infinity());
  EXPECT_EQ(parse_operand("+QNAN").kind, Kind::other);
}

TEST(SassOperand, ConstantHasABankAndAnAddress) {
  const auto constant = parse_operand("-c[0x3][R2+0x210]");
  EXPECT_EQ(constant.kind, Kind::constant);
  EXPECT_TRUE(constant.negated);
  EXPECT_EQ(constant.bank, 3);
  EXPECT_EQ(constant.address.base, (Register{File::general, 2}));
  EXPECT_EQ(constant.address.offset, 0x210);
}

TEST(SassOperand, MemoryHasADescriptorABaseAndOffsets) {
  const auto global = parse_operand("desc[UR4][R2.64+-0x10]");
  EXPECT_EQ(global.kind, Kind::memory);
  EXPECT_EQ(global.reg, (Register{File::uniform, 4}));
  EXPECT_TRUE(global.address.is_wide);
  EXPECT_EQ(global.address.offset, -16);
  EXPECT_EQ(parse_operand("[R0+UR5+0x4]").address.uniform, (Register{File::uniform, 5}));
  EXPECT_EQ(parse_operand("[R0.X4+0x10]").address.scale, 4);
}

TEST(SassOperand, AddressIsNeverHalfUnderstood) {
  for (const auto* text : {"[R0.X3+0x10]", "[R0+R1]", "gdesc[UR4]", "[R0].T", "c[0x0]", "[R0"}) {
    EXPECT_EQ(parse_operand(text).kind, Kind::other_address) << text;
  }
}

TEST(SassSection, LabelsStandBeforeInstructions) {
  const auto section =
      parse_section("k,\"ax\"\n/*0000*/ NOP ;\n.L_x_0:\n/*0010*/ BRA `(.L_x_0);\n", {});
  EXPECT_EQ(section.symbol, "k");
  EXPECT_EQ(section.labels.at(0).instruction, 1U);
  const auto& target = section.instructions.at(1).operands.at(0);
  EXPECT_EQ(target.kind, Kind::target);
  EXPECT_EQ(target.mentions.at(0).target, section.labels.at(0).name);
}

}  // namespace
}  // namespace twinptx::sass
