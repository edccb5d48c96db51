#include "cli/mock_gpu.h"

namespace twinptx::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::SizeIs;

constexpr std::string_view two_cases_source = R"(#include <twinptx/case.cuh>
TWINPTX_CASE(agrees, c) { c.output("x", c.random<float>(100)); }
#ifdef __clang__
TWINPTX_CASE(differs, c) { c.output("y", std::vector{1, 2, 4}); }
#else
TWINPTX_CASE(differs, c) { c.output("y", std::vector{1, 2, 3}); }
#endif
TWINPTX_BENCHMARK(never_runs, c) { c.require(false, "only bench runs this"); }
)";

using CrosscheckCommand = MockGpu;

TEST_F(CrosscheckCommand, BuildsTheSourcesOfAFolderThatHaveCases) {
  work.write("src/k.cu", two_cases_source);
  work.write("src/other.cu", "this does not compile");
  const auto run = work.report({"crosscheck", "src"});
  ASSERT_THAT(run, EndsWithStatus(1));
  EXPECT_THAT(run.report["cases"], SizeIs(2));
  EXPECT_THAT(
      run.findings({{"rule", "result-mismatch"}, {"kernel", "differs"}, {"file", "src/k.cu"}}),
      SizeIs(1));
  EXPECT_THAT(run.out, AllOf(HasSubstr("1 equal, 1 mismatch"),
                             HasSubstr("src/other.cu, which has no case")));

  work.write("twinptx.toml",
             "sources = ['src']\n[[expect]]\nkernel = 'differs'\nrule = 'result-mismatch'\n");
  EXPECT_THAT(work.run({"crosscheck"}), EndsWithStatus(0));
}

TEST_F(CrosscheckCommand, TakesBinariesAndResultsFolders) {
  work.write("k.cu", two_cases_source);
  build("k.cu", "nvcc");
  build("k.cu", "clang");
  const auto both = [&](Strings options) {
    options.insert(options.begin(), {"crosscheck", "nvcc_test", "clang_test"});
    return work.run(options);
  };
  EXPECT_THAT(both({}), EndsWithStatus(1));
  EXPECT_THAT(both({"--kernel", "agr*"}), EndsWithStatus(0));
  EXPECT_THAT(both({"--arg", "--gtest_filter=*agrees"}), EndsWithStatus(0));
  EXPECT_THAT(both({"--kernel", "none"}), EndsWithStatus(2));
  EXPECT_THAT(both({"--kernel", "agrees", "--kernel", "none"}).err,
              HasSubstr("no case matches none"));
  EXPECT_THAT(both({"--no-races"}).out,
              AllOf(HasSubstr("not checked: races"),
                    HasSubstr("agrees, which is an input recorded before any launch")));

  work.tool({"env", "TWINPTX_RESULTS=a", "./nvcc_test"});
  work.tool({"env", "TWINPTX_RESULTS=b", "./clang_test"});
  EXPECT_THAT(work.run({"crosscheck", "a", "clang_test"}), EndsWithStatus(1));
  work.environment["HOST_DEVICE_ABSENT"] = "1";
  EXPECT_THAT(work.run({"crosscheck", "a", "b"}).out, HasSubstr("differs between nvcc and clang"));
  EXPECT_THAT(both({"--on", "gpu"}), EndsWithStatus(2));
  EXPECT_THAT(work.run({"crosscheck", "a", "./a/"}).err, HasSubstr("given twice"));
  fs::remove(work.path() / "b/run.json");
  EXPECT_THAT(work.run({"crosscheck", "a", "b"}).err, HasSubstr("recorded nothing"));
}

TEST_F(CrosscheckCommand, RefusesWhatItCannotCompare) {
  work.write("k.cu", two_cases_source);
  work.write("broken.cu", "int f() { return nowhere; }");
  work.write("plain/k.cu", "__global__ void k() {}");
  for (const auto& [inputs, message] : std::vector<std::pair<Strings, std::string>>{
           {{}, "no input was given"},
           {{"gone.cu"}, "gone.cu: no such file"},
           {{"broken.cu"}, "nowhere"},
           {{"k.cu", "--flags", "clang=-Dc=1"}, "error"},
           {{"plain", "--invent", "none"}, "no source has a test case"},
           {{"plain"}, "cuDevicePrimaryCtxRetain"},
           {{"k.cu", "--with", "nvcc"}, "two variants or more"},
           {{"k.cu", TWINPTX_PROGRAM}, "cannot be mixed"},
           {{TWINPTX_PROGRAM}, "each of two variants"}}) {
    Strings arguments{"crosscheck"};
    append(arguments, inputs);
    const auto run = work.run(arguments);
    EXPECT_THAT(run, EndsWithStatus(2));
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace twinptx::test
