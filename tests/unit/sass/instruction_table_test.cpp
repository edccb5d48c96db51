#include "sass/instruction_table.h"

#include <gmock/gmock.h>

namespace twinptx::sass {
namespace {

using testing::HasSubstr;

// Each letter stands for the 16 bytes of one instruction.
std::string code_of(std::string_view letters) {
  std::string code;
  for (const char letter : letters) {
    code.append(16, letter);
  }
  return code;
}

TEST(InstructionTable, ABranchKeepsItsDistanceInAnotherPlace) {
  const auto first = code_of("ab");
  const auto second = code_of("aaab");
  InstructionTable table;
  table.add(first);
  table.add(second);
  EXPECT_EQ(table.distinct_code(), first);
  table.read("/*0000*/ NOP ;\n/*0010*/ @P0 BRA 0x0 ;\n");
  EXPECT_THAT(table.section_text("k", second).value_or(""),
              HasSubstr(".L_x_32:\n/*0020*/ NOP ;\n/*0030*/ @P0 BRA `(.L_x_32) ;\n"));
}

TEST(InstructionTable, GivesNoTextForAJumpThroughATable) {
  const auto code = code_of("a");
  InstructionTable table;
  table.add(code);
  table.read("/*0000*/ BRX R2 -0x10 ;\n");
  EXPECT_EQ(table.section_text("k", code), std::nullopt);
}

}  // namespace
}  // namespace twinptx::sass
