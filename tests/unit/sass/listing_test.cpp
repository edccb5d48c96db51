// The text is in the form that nvdisasm 13.0 prints.
#include "sass/listing.h"

#include <gmock/gmock.h>

#include "sass/mnemonic.h"
#include "support/error.h"
#include "support/text.h"

namespace twinptx::sass {
namespace {

using testing::ElementsAre;

// A line that ends in ';' gets an address.
std::string section(std::string_view symbol, const Strings& lines) {
  auto text = fmt::format("\t.section\t.text.{0},\"ax\",@progbits\n{0}:\n.text.{0}:\n", symbol);
  for (const auto& line : lines) {
    text += (line.ends_with(';') ? "        /*0010*/    " : "") + line + "\n";
  }
  return text;
}

Listing parse(const Strings& lines) {
  return parse_disassembly(section("k", lines), {"/src/k.cu"}).at("k");
}

std::optional<Access> memory_access(std::string_view spelling) {
  return sass::memory_access(parse_mnemonic(spelling));
}

template <class T>
std::vector<T> column(const Listing& listing, T ListingLine::* member) {
  std::vector<T> values;
  values.reserve(listing.lines.size());
  for (const auto& line : listing.lines) {
    values.push_back(line.*member);
  }
  return values;
}

// One letter for each register that the instruction names: w if it is written, r if it is read.
std::string uses(const std::string& instruction) {
  std::string letters;
  const auto listing = parse({instruction + " ;"});
  for (const auto& name : listing.lines.at(0).names) {
    letters += name.written ? 'w' : 'r';
  }
  return letters;
}

TEST(SassListing, ForwardBranchAndLoopKeepTheirOwnLabels) {
  const auto listing =
      parse({"@P0 BRA `(.L_x_0) ;", ".L_x_1:", "@!P0 BRA `(.L_x_1) ;", ".L_x_0:", "EXIT ;"});
  EXPECT_THAT(column(listing, &ListingLine::text),
              ElementsAre("@P0 BRA .L0", ".L1:", "@!P0 BRA .L1", ".L0:", "EXIT"));
  EXPECT_THAT(column(listing, &ListingLine::loop_depth), ElementsAre(0, 1, 1, 0, 0));
}

TEST(SassListing, DropsPaddingReuseFlagsAndLabelNumbers) {
  const auto listing = parse({".L_x_41:", "IADD3 R4, R2.reuse, 0x1, RZ ;", "@!P0 BRA `(.L_x_41) ;",
                              "EXIT ;", ".L_x_42:", "BRA `(.L_x_42);", "NOP;", "NOP;", ".L_x_50:"});
  EXPECT_THAT(column(listing, &ListingLine::text),
              ElementsAre(".L0:", "IADD3 R4, R2, 0x1, RZ", "@!P0 BRA .L0", "EXIT"));
  EXPECT_THAT(column(listing, &ListingLine::loop_depth), ElementsAre(1, 1, 1, 0));
  EXPECT_EQ(listing.lines[1].shape, "IADD3 R, R, 0x1, RZ");
}

TEST(SassListing, ByteSelectorIsNoRegister) {
  const auto listing = parse({"I2F.S8 R0, R2.B1 ;", "BSYNC B1 ;"});
  EXPECT_THAT(column(listing, &ListingLine::shape), ElementsAre("I2F.S8 R, R.B1", "BSYNC B"));
}

TEST(SassListing, ForwardBranchesKeepTheirOwnLabels) {
  const auto listing = parse({"@P0 BRA `(.L_x_7) ;", "@P1 BRA `(.L_x_8) ;",
                              ".L_x_8:", "MOV R0, RZ ;", ".L_x_7:", "EXIT ;"});
  EXPECT_THAT(column(listing, &ListingLine::text),
              ElementsAre("@P0 BRA .L0", "@P1 BRA .L1", ".L1:", "MOV R0, RZ", ".L0:", "EXIT"));
}

TEST(SassListing, EachSectionIsAKernel) {
  const auto listings =
      parse_disassembly(section("a", {"EXIT ;"}) + section("b", {"NOP ;", "EXIT ;"}), {});
  EXPECT_EQ(listings.at("a").lines.size(), 1U);
  EXPECT_EQ(listings.at("b").lines.size(), 2U);
}

TEST(SassListing, FileNumberIsLookedUp) {
  const auto listing = parse({"//## File \"/tmp/x/0\", line 12", "NOP ;",
                              R"(//## File "/other.cu", line 3 inlined at "0", line 9)", "EXIT ;"});
  EXPECT_EQ(listing.location_of(listing.lines.at(0)), (Location{"/src/k.cu", 12}));
  EXPECT_EQ(listing.location_of(listing.lines.at(1)), (Location{"/other.cu", 3}));
}

TEST(SassListing, CalleeHasAPlainNameAndItsOwnLoops) {
  const auto listing =
      parse({"CALL.REL.NOINC `($k$_Z6helperPi) ;", "EXIT ;",
             "$k$_Z6helperPi:", ".L_x_1:", "@P0 BRA `(.L_x_1) ;", "RET.REL.NODEC R2 `(k) ;"});
  EXPECT_THAT(column(listing, &ListingLine::text),
              ElementsAre("CALL.REL.NOINC helper", "EXIT", ".func helper", ".L0:", "@P0 BRA .L0",
                          "RET.REL.NODEC R2 kernel"));
  EXPECT_THAT(column(listing, &ListingLine::loop_depth), ElementsAre(0, 0, 0, 1, 1, 0));
}

TEST(SassListing, BranchTableClosesALoop) {
  const auto listing = parse(
      {".L_x_1:", R"x(BRX R4 -0xd0   (*"BRANCH_TARGETS .L_x_1,.L_x_2"*);)x", ".L_x_2:", "EXIT ;"});
  EXPECT_EQ(listing.lines.at(1).text, "BRX R4 -0xd0 .L0 .L1");
  EXPECT_THAT(column(listing, &ListingLine::loop_depth), ElementsAre(1, 1, 0, 0));
}

TEST(SassListing, WideOperandsNameEachOfTheirRegisters) {
  EXPECT_EQ(uses("LDG.E.128 R4, desc[UR4][R2.64+0x10]"), "wwwwrrr");
  EXPECT_EQ(uses("STL.64 [R1], R6"), "rrr");
  EXPECT_EQ(uses("DADD R2, R4, R6"), "wwrrrr");
  EXPECT_EQ(uses("IMAD.WIDE R2, R5, 0x4, R8"), "wwrrr");
  EXPECT_EQ(uses("IADD3 R2, P0, R4, R6, RZ"), "wwrr");
  EXPECT_EQ(uses("ISETP.GE.AND P0, PT, R4, R6, P1"), "wrrr");
}

TEST(SassListing, AccessesHaveSpaceAndWidth) {
  EXPECT_EQ(memory_access("LDG.E.U8.CONSTANT"), (Access{Space::global, false, 8}));
  EXPECT_EQ(memory_access("LDG.E.LTC128B"), (Access{Space::global, false, 32}));
  EXPECT_EQ(memory_access("STL.128"), (Access{Space::local, true, 128}));
  EXPECT_EQ(memory_access("ST.E.64"), (Access{Space::generic, true, 64}));
  EXPECT_EQ(memory_access("LDC.64"), std::nullopt);
  EXPECT_TRUE(count_accesses(parse({"@!PT LDS RZ, [RZ] ;"})).empty());
}

TEST(SassListing, SectionWithoutInstructionsIsNotUnderstood) {
  EXPECT_THROW(parse({"0010: EXIT"}), Error);
}

}  // namespace
}  // namespace twinptx::sass
