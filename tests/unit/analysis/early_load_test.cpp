#include "sass/listing.h"
#include "unit/analysis/subject_from.h"

namespace twinptx::analysis {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const std::string the_wait = ".loc 1 4 0\ngriddepcontrol.wait;\n";
const std::string moved_sass = "LDG.E.CONSTANT R0, desc[UR4][R2.64] ;";

std::string load_on(int line) {
  return fmt::format(".loc 1 {} 0\nld.global.nc.u32 %r1, [%in];\n", line);
}

// Each line of the SASS is a label, an instruction, or the number of a line of the source.
Listing listing_of(const Strings& lines) {
  std::string text = ".section\t.text.k,\"ax\"\n";
  for (const auto& line : lines) {
    if (is_digit(line[0])) {
      text += fmt::format("//## File \"/src/k.cu\", line {}\n", line);
    } else {
      text += (line.ends_with(':') ? "" : "/*0000*/ ") + line + "\n";
    }
  }
  return sass::parse_disassembly(text, {}).at("k");
}

std::vector<int> early_lines(const std::string& ptx, const Strings& sass = {"EXIT ;"}) {
  const auto listing = listing_of(sass);
  return ask_subject({{ptx}}, "", [&](Subject& subject) {
    subject.builds[0].sass = &listing;
    std::vector<int> lines;
    for (const auto& finding : run_rule(Rule::early_load, subject.builds[0], subject)) {
      lines.push_back(finding.location.line);
    }
    return lines;
  });
}

TEST(EarlyLoad, HoldsThePtxToTheOrderOfTheSource) {
  EXPECT_THAT(early_lines(load_on(5) + the_wait), ElementsAre(5));
  EXPECT_THAT(early_lines(load_on(3) + the_wait), IsEmpty());
  EXPECT_THAT(early_lines(the_wait + load_on(5)), IsEmpty());
}

TEST(EarlyLoad, FirstTurnOfALoopMayPrecedeTheWaitOfTheSecond) {
  EXPECT_THAT(early_lines(load_on(5) + the_wait + load_on(5)), IsEmpty());
}

TEST(EarlyLoad, HoldsTheSassToThePtx) {
  const Strings early{"5", moved_sass, "4", "ACQBULK ;", "EXIT ;"};
  EXPECT_THAT(early_lines(the_wait + load_on(5), early), ElementsAre(5));
  EXPECT_THAT(early_lines(the_wait + load_on(5), {"4", "ACQBULK ;", "5", moved_sass, "EXIT ;"}),
              IsEmpty());
}

TEST(EarlyLoad, CountsTheLoadsOfAHelperThatIsUsedOnBothSides) {
  const auto ptx = load_on(2) + the_wait + load_on(2);
  EXPECT_THAT(early_lines(ptx, {"2", moved_sass, "ACQBULK ;", moved_sass, "EXIT ;"}), IsEmpty());
  EXPECT_THAT(early_lines(ptx, {"2", moved_sass, moved_sass, "ACQBULK ;", "EXIT ;"}),
              ElementsAre(2));
}

TEST(EarlyLoad, SassWithNoLinesBlamesTheFirstLoadBehindTheWait) {
  const auto ptx = load_on(3) + the_wait + load_on(5) + load_on(6);
  EXPECT_THAT(early_lines(ptx, {moved_sass, "ACQBULK ;", moved_sass, "EXIT ;"}), IsEmpty());
  EXPECT_THAT(early_lines(ptx, {moved_sass, moved_sass, "ACQBULK ;", "EXIT ;"}), ElementsAre(5));
}

TEST(EarlyLoad, WaitInTheOtherArmIsNotPassed) {
  const auto ptx = the_wait + load_on(5);
  EXPECT_THAT(early_lines(ptx, {"5", "@P0 BRA `(.L_x_1) ;", moved_sass, "EXIT ;",
                                ".L_x_1:", "ACQBULK ;", "EXIT ;"}),
              IsEmpty());
  EXPECT_THAT(early_lines(ptx, {"5", "@P0 ACQBULK ;", "@!P0 " + moved_sass, "@!P0 ACQBULK ;"}),
              ElementsAre(5));
}

}  // namespace
}  // namespace twinptx::analysis
