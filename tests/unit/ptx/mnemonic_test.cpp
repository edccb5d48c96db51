#include "ptx/mnemonic.h"

#include "parsed.h"
#include "ptx/instruction.h"

namespace twinptx::ptx {
namespace {

TEST(Mnemonic, HasOpcodeSpaceWidthAndType) {
  const auto load = parse_mnemonic("ld.global.nc.v4.u32");
  EXPECT_EQ(load.opcode, Opcode::ld);
  EXPECT_EQ(load.space, StateSpace::global);
  EXPECT_EQ(load.vector_width, 4);
  EXPECT_EQ(load.last_type(), Type::u32);
  EXPECT_EQ(load.modifiers, (Modifiers{Modifier::global, Modifier::nc, Modifier::v4}));
}

TEST(Mnemonic, OrderMattersForTypesAndNotForModifiers) {
  EXPECT_EQ(parse_mnemonic("cvt.rn.f32.f64").types, (Types{Type::f32, Type::f64}));
  EXPECT_EQ(parse_mnemonic("atom.u32 .add\t.global").modifiers,
            parse_mnemonic("atom.global.add.u32").modifiers);
  EXPECT_EQ(parse_mnemonic("atom.u32.add").last_type(), Type::u32);
  EXPECT_EQ(parse_mnemonic("ret").last_type(), Type::none);
}

TEST(Mnemonic, SpaceIsTheFirstNamedWhateverItsQualifier) {
  EXPECT_EQ(parse_mnemonic("cp.async.ca.shared::cta.global").space, StateSpace::shared);
  EXPECT_EQ(parse_mnemonic("ld.param::entry.u32").space, StateSpace::param);
  EXPECT_EQ(parse_mnemonic("ld.u32").space, StateSpace::generic);
}

TEST(Mnemonic, CacheHintsShareARow) {
  EXPECT_EQ(parse_mnemonic("ld.L1::evict_last.L2::128B.L2::cache_hint.u8").modifiers,
            (Modifiers{Modifier::l1_hint, Modifier::l2_hint, Modifier::l2_cache_hint}));
}

TEST(Mnemonic, UnknownWordsKeepTheirSpelling) {
  const auto future = parse_mnemonic("frob.rn.lazily.f32");
  EXPECT_EQ(future.opcode, Opcode::unknown);
  EXPECT_EQ(opcode_spelling(future), "frob");
  EXPECT_EQ(first_modifier_outside(future, {}), ".rn");
  EXPECT_EQ(first_modifier_outside(future, {Modifier::rn}), ".lazily");
  EXPECT_EQ(first_modifier_outside(parse_mnemonic("add.rn.f32"), {Modifier::rn}), "");
  EXPECT_THAT(listed(kernel_with("frob.lazily.q7 %r5, %r3;")),
              testing::ElementsAre("frob.lazily.q7 %r1, %r2"));
}

TEST(Mnemonic, TypeTooManyIsAnUnknownModifier) {
  const auto crowded = parse_mnemonic("mma.f32.f16.f16.f32.u8");
  EXPECT_EQ(crowded.type_count, 4);
  EXPECT_EQ(first_modifier_outside(crowded, {}), ".u8");
}

TEST(Mnemonic, SpecialRegistersHaveAnAxis) {
  const Parsed parsed(kernel_with("mad.lo.u32 %r1, %ctaid.z, %laneid, %tid.q;"));
  const auto term = [&](std::size_t index) { return *single_term(parsed.at(0), index); };
  EXPECT_EQ(term(1).special, SpecialRegister::ctaid);
  EXPECT_EQ(term(1).axis, 2);
  EXPECT_TRUE(differs_by_lane(term(2).special));
  EXPECT_EQ(term(3).special, SpecialRegister::unknown);
}

TEST(Mnemonic, VideoOperandsHaveASignAndASelector) {
  const Parsed parsed(kernel_with("vmad.u32.u32.u32 %r1, -%r2.b31, %r3.h1, %r4.x;"));
  const auto term = [&](std::size_t index) { return *single_term(parsed.at(0), index); };
  EXPECT_THAT(selector_of(term(0))->elements, testing::IsEmpty());
  EXPECT_TRUE(term(1).minus);
  EXPECT_THAT(selector_of(term(1))->elements, testing::ElementsAre(3, 1));
  EXPECT_EQ(selector_of(term(2))->element_bits, 16U);
  EXPECT_FALSE(selector_of(term(3)).has_value());
}

TEST(Mnemonic, VariablesAndRegistersHaveTypes) {
  const Parsed parsed(kernel_with(".shared .v2 .f32 tile[4]; mov.u64 %rd1, tile;"));
  const auto& tile = parsed.function().variables.at(1);
  EXPECT_EQ(tile.space, StateSpace::shared);
  EXPECT_EQ(tile.type, Type::f32);
  EXPECT_EQ(tile.bytes, 32);
  EXPECT_EQ(parsed.function().registers.at(0).type, Type::b64);
}

}  // namespace
}  // namespace twinptx::ptx
