#include "ptx/line_info.h"

#include "unit/ptx/parsed.h"

namespace twinptx::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view three_files =
    ".file 1 \"/src/caf\\303\\251.cu\"\n.file 2 \"/usr/bin/../include/math.h\"\n.file 3 \"/src\" "
    "\"h.cuh\"";

Strings places(std::string_view body) {
  const Parsed parsed(kernel_with(body, three_files));
  Strings found;
  for (std::size_t at = 0; at < parsed.function().instructions.size(); ++at) {
    const auto [file, line] = parsed.kernel.bodies[0].location(at);
    found.push_back(fmt::format("{}:{}", file, line));
  }
  return found;
}

TEST(LineChains, NvccCodeOfASystemHeaderLandsOnTheInnermostUserLine) {
  EXPECT_THAT(places(R"(
    .loc 1 5 1
    .loc 3 9 2, function_name $L__info_string0, inlined_at 1 5 1
    .loc 2 300 4, function_name $L__info_string1, inlined_at 3 9 2
    .loc 2 17 4, function_name $L__info_string2, inlined_at 2 300 4
    ret;)"),
              ElementsAre("/src/h.cuh:9"));
}

TEST(LineChains, ClangChainIsReadFromTheComment) {
  EXPECT_THAT(places(R"(
    .loc 2 17 4 // math.h:17:4 @[ h.cuh:9:3 @[ /src/café.cu:5:1 ] ]
    ret;
    .loc 2 17 4 // math.h:17:4 @[ /src/café.cu:6 ]
    ret;)"),
              ElementsAre("/src/h.cuh:9", "/src/café.cu:6"));
}

TEST(LineChains, CodeWithoutAUserLineTakesItsNeighbours) {
  EXPECT_THAT(places("ret;\n.loc 1 5 1\nret;\n.loc 1 0 0\nret;\n.loc 2 7 1\nret;"),
              testing::Each("/src/café.cu:5"));
  EXPECT_THAT(places("ret;"), ElementsAre(":0"));
}

TEST(LineInfo, RemovalLeavesOnlyTheCode) {
  EXPECT_EQ(
      without_line_info("\t.loc\t1 2 3\n$L__func_begin0:\n$L__tmp1:\n.local .b8 a;\n$L__BB0_1:\n"
                        "\t.file\t1 \"a\"\n.section .debug_str\n{\n.b8 0\n}\n.section .debug_loc { "
                        "} // none\nret;"),
      ".local .b8 a;\n$L__BB0_1:\nret;\n");
}

TEST(LineInfo, UserLinesNameFilesByNumber) {
  const auto text = kernel_with(".loc 2 17 4 // m.h:17:4 @[ /src/café.cu:6:1 ]\nret;", three_files);
  const auto lines = with_user_lines(parse_module(text), {"/usr"});
  EXPECT_THAT(lines.files, ElementsAre("/src/café.cu"));
  EXPECT_THAT(lines.text, HasSubstr(".loc 1 6 0\nret;"));
  EXPECT_THAT(lines.text, Not(HasSubstr("caf")));
}

TEST(LineInfo, DebugBuildKeepsWhatPtxasInsistsOn) {
  const auto text = replace_all(kernel_with(".loc 1 2 3\nret;", ".section .debug_info { .b8 1 }"),
                                "sm_90", "sm_90, debug");
  EXPECT_EQ(without_line_info(text), text);
  EXPECT_EQ(with_user_lines(parse_module(text), {}).text, text);
}

TEST(LineInfo, DwarfBecomesAssemblyWithoutAddresses) {
  const auto text = file_with(
      ".section .debug_info {\n.b8 1, 2 // two\n.b64 $L__func_begin0\n}\n.section .debug_loc "
      "{\n.b8 3\n}");
  EXPECT_EQ(debug_assembly(parse_module(text)), ".section .debug_info\n.byte 1,2\n.quad 0\n");
}

}  // namespace
}  // namespace twinptx::ptx
