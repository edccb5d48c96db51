// Input past a limit is refused by name, within 1 GB of address space.
#include "cli/samples.h"
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

void expect_refusal(const Workspace& work, std::string_view arguments, const std::string& reason) {
  const auto run = work.shell(fmt::format("ulimit -v 1000000; $0 {}", arguments));
  EXPECT_THAT(run, EndsWithStatus(2)) << arguments;
  EXPECT_THAT(run.err, testing::HasSubstr(reason)) << arguments;
}

TEST(Limits, FileThatIsTooLargeIsRefusedUnread) {
  const Workspace work;
  work.write("k.ptx", ptx_source("k"));
  ASSERT_THAT(work.run({"check", "k.ptx", "--update"}), EndsWithStatus(0));
  const auto golden = "ptx-golden/" + work.read_all("ptx-golden").begin()->first;
  work.write("big.ptx", ptx_source("k"));
  work.tool({"truncate", "--size=2G", "big.ptx", "big.cu", "big.json", "big.toml", golden});
  for (const auto* arguments : {"report big.json", "compare big.cu", "compare big.json",
                                "compare k.ptx --config big.toml", "check k.ptx"}) {
    expect_refusal(work, arguments, "the limit is");
  }
  // Ready-made files are mapped, which takes address space but no memory.
  EXPECT_THAT(work.run({"compare", "big.ptx"}).err, testing::HasSubstr("limit"));
}

TEST(Limits, NestingThatIsTooDeepIsRefused) {
  const Workspace work;
  const std::string brackets(1'000'000, '[');
  work.write("k.ptx", replace_all(ptx_source("k"), "ret;",
                                  std::string(100'000, '{') + std::string(100'000, '}')));
  work.write("deep.json", brackets);
  work.write("deep.toml", "arch = " + brackets);
  work.write("keys.toml", replace_all(brackets, "[", "a.") + "b = 1");
  work.write("loop.rsp", "--options-file loop.rsp");
  work.write("k.cu", clean_source);
  expect_refusal(work, "diff k.ptx k.ptx", "deep");
  expect_refusal(work, "report deep.json", "deep");
  expect_refusal(work, "compare k.cu --config keys.toml", "deep");
  expect_refusal(work, "compare deep.json", "deep");
  expect_refusal(work, "compare k.cu --config deep.toml", "depth");
  expect_refusal(work, "compare k.cu --flags nvcc=--options-file=loop.rsp", "deep");
}

TEST(Limits, LargeJsonThatIsCutShortIsRefusedUnparsed) {
  const Workspace work;
  work.write("cut.json", R"([{"file": ")" + std::string(5'000'000, ']'));
  expect_refusal(work, "compare cut.json", "cut short");
  expect_refusal(work, "report cut.json", "cut short");
}

}  // namespace
}  // namespace twinptx::test
