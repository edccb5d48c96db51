#include "cli/samples.h"
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

TEST(Compare, NamesTheTwelveVariablesOfTheFaultyCopy) {
  const Workspace work;
  work.write("empty.toml", "");
  const auto run = work.report(
      {"compare", project_root / "kernels/strided_copy/faulty.cu", "--config", "empty.toml"});
  ASSERT_THAT(run, EndsWithStatus(1));
  EXPECT_EQ(run.facts("strided_copy_faulty", "nvcc")["frame_bytes"], 0);
  EXPECT_EQ(run.facts("strided_copy_faulty", "clang")["frame_bytes"], 192);
  EXPECT_EQ(run.facts("strided_copy_faulty", "clang")["spill_store_bytes"], 0);
  const auto errors = run.findings({{"severity", "error"}});
  ASSERT_THAT(errors, SizeIs(1));
  EXPECT_EQ(errors[0]["rule"], "local-memory");
  EXPECT_EQ(errors[0]["inferred"], false);
  EXPECT_THAT(errors[0]["variables"], AllOf(SizeIs(12), Contains("word_0"), Contains("word_11")));
  EXPECT_THAT(run.out, AllOf(HasSubstr("nvcc does not do this"),
                             HasSubstr("fix copy member by member"), Not(HasSubstr("\x1b"))));
}

TEST(Compare, HazardThatBothShareIsReportedAndNvccsNameIsInferred) {
  const Workspace work;
  work.write("k.cu", indexed_source);
  const auto run = work.report({"compare", "k.cu"});
  ASSERT_THAT(run, EndsWithStatus(1));
  for (const auto* variant : {"nvcc", "clang"}) {
    EXPECT_THAT(run.findings({{"rule", "local-memory"},
                              {"variant", variant},
                              {"file", "k.cu"},
                              {"line", 3},
                              {"variables", {"bins"}},
                              {"cause", "runtime-index"},
                              {"bytes", 256},
                              {"inferred", variant == std::string_view("nvcc")},
                              {"avoided_by", Json::array()}}),
                SizeIs(1));
  }
}

TEST(Compare, NamesEachOfSeveralVariablesWithItsOwnSizeAndLines) {
  const Workspace work;
  work.write("k.cu", R"(
__device__ __noinline__ void fetch(unsigned* to, const unsigned* from) { *to = *from; }
__global__ void walk(const unsigned* next, unsigned* out, unsigned long long index) {
  int first[25], second[25];
  unsigned node;
  for (int i = 0; i < 25; ++i) first[i] = next[i * 64], second[i] = next[i * 77];
  fetch(&node, &next[index]);
  unsigned sum = 0;
  do {
    sum += first[node % 25];
    sum ^= second[sum % 25];
    if (next[node] > 9) out[node] = 0;
  } while ((node = next[node]) != 0);
  out[threadIdx.x] = sum;
})");
  const auto run = work.report({"compare", "k.cu"});
  for (const auto& [name, bytes, line] :
       {std::tuple("first", 100, 10), {"second", 100, 11}, {"node", 4, 7}}) {
    const auto findings =
        run.findings({{"rule", "local-memory"}, {"variables", {name}}, {"bytes", bytes}});
    ASSERT_THAT(findings, SizeIs(2)) << name << run.out;
    for (const auto& finding : findings) {
      EXPECT_THAT(finding["message"], testing::EndsWith(fmt::format("on line {}", line)));
    }
  }
}

TEST(Compare, FileThatDoesNotCompileShowsTheCommandAndDoesNotStopTheRest) {
  const Workspace work;
  work.write("src/bad.cu", "__global__ void k() { undeclared = 1; }");
  work.write("src/good.cu", clean_source);
  const auto run =
      work.report({"compare", "--with", "nvcc", "src", "--arch", "sm_80", "--arch", "sm_90"});
  ASSERT_THAT(run, EndsWithStatus(2));
  EXPECT_THAT(run.report["kernels"], SizeIs(2));
  EXPECT_THAT(run.report["failures"], SizeIs(1));
  EXPECT_THAT(run.err, AllOf(HasSubstr("src/bad.cu"), HasSubstr("--ptx"),
                             HasSubstr("\"undeclared\" is undefined")));
  EXPECT_THAT(run.out, AllOf(HasSubstr("INCOMPLETE"), Not(HasSubstr("PASSED"))));
}

TEST(Compare, BadInputEndsWithOneMessage) {
  const Workspace work;
  work.write("k.ptx", ptx_source("k"));
  work.write("empty.cu", "__device__ int f() { return 1; }");
  work.write("broken/twinptx.toml", "arch = 'sm_90'\n\nwith = [1]\n");
  work.write("broken/k.cu", clean_source);
  work.write("lost.cu", "#include <lost.cuh>");
  work.write("build/CMakeCache.txt", "");
  work.write("build/CMakeFiles/CMakeCUDACompilerId.cu", "");
  for (const auto& [arguments, message] : std::vector<std::pair<Strings, std::string>>{
           {{"compare", "missing.cu"}, "missing.cu: no such file"},
           {{"compare", "empty.cu", "--with", "no-such-compiler"},
            "no-such-compiler was not found"},
           {{"compare", "empty.cu", "--arch", "sm_12"}, "no architecture `sm_12`"},
           {{"compare", "empty.cu", "--with", "nvcc"}, "empty.cu: this file has no kernel"},
           {{"compare", "k.ptx", "--kernel", "other"}, "no kernel matches other"},
           {{"compare", "lost.cu", "--with", "nvcc"}, "-- -Iinclude"},
           {{"compare", "lost.cu", "--with", "clang"}, "-- -Iinclude"},
           {{"check", "k.ptx", "--base", "HEAD"}, "an option of compare and diff"},
           {{"compare", "build"}, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"},
           {{"compare", "broken/k.cu"}, "broken/twinptx.toml:3: with must be"},
           {{"compare", "empty.cu", "--flags", "clnag=-O2"}, "no variant is named `clnag`"},
           {{"compare", "k.ptx", "--out", "jsno=x"}, "no output format"},
           {{"compare", "k.ptx", "--kernl", "k"}, "did you mean `--kernel`?"},
           {{"compare", "k.ptx", "-DX"}, "compiler flags go behind --"},
           {{"compare"}, "no input"},
           {{"compair"}, "did you mean `compare`?"}}) {
    const auto run = work.run(arguments);
    EXPECT_THAT(run, EndsWithStatus(2));
    EXPECT_THAT(run.err, HasSubstr(message));
    EXPECT_THAT(after(run.err, "twinptx: error"), Not(HasSubstr("twinptx: error")));
    EXPECT_THAT(run.out, IsEmpty());
  }
}

TEST(Compare, EachFilterMustMatchUnlessItIsTheConfigsAndTheRunIsPartial) {
  const Workspace work;
  work.write("k.ptx", ptx_source("k"));
  const auto run = work.run({"compare", "k.ptx", "--kernel", "k", "--kernel", "j"});
  EXPECT_THAT(run, EndsWithStatus(2));
  EXPECT_THAT(run.err, HasSubstr("no kernel matches j\n"));
  work.write("twinptx.toml", "sources = 'k.ptx'\nkernel = ['k', 'j']");
  EXPECT_THAT(work.run({"compare"}), EndsWithStatus(2));
  EXPECT_THAT(work.run({"compare", "k.ptx"}), EndsWithStatus(0));
}

TEST(Compare, TwoFlagSetsAreTwoVariants) {
  const Workspace work;
  work.write("k.cu",
             "__global__ void k(float* v) { v[threadIdx.x] = 1.0f / v[0]; }\n"
             "#ifdef MORE\n__global__ void extra() {}\n#endif\n");
  const auto run = work.report({"compare", "--with", "a=nvcc", "k.cu", "--with", "b=nvcc",
                                "--flags", "b=--use_fast_math -DMORE"});
  ASSERT_THAT(run, EndsWithStatus(0));
  EXPECT_THAT(run.findings({{"rule", "precision"}, {"variant", "b"}, {"cause", "approximation"}}),
              SizeIs(1));
  EXPECT_THAT(run.findings({{"rule", "unpaired-kernel"}, {"kernel", "extra"}}), SizeIs(1));
  EXPECT_EQ(run.report["diffs"][0]["verdict"], "changed");
}

TEST(Compare, BaseLeavesTheTreeAndTheIndexAlone) {
  const TempFolder cache;
  Workspace work;
  work.environment["TWINPTX_CACHE"] = cache.path();
  work.write("k.cu", "#include <body.cuh>\n");
  work.write("include/body.cuh", "__global__ void count(const int* in, int* out) { *out = *in; }");
  work.tool({"git", "init", "-q"});
  work.tool({"git", "add", "."});
  work.tool(
      {"git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-qm", "first"});
  work.write("include/body.cuh", indexed_source);
  const auto files = work.read_all(".");
  const Strings compare{"compare", "k.cu", "--with", "nvcc", "--base", "HEAD", "--", "-Iinclude"};
  const auto run = work.report(compare);
  ASSERT_THAT(run, EndsWithStatus(1));
  EXPECT_EQ(run.facts("count", "nvcc@HEAD")["frame_bytes"], 0);
  EXPECT_THAT(
      run.findings(
          {{"file", "include/body.cuh"}, {"avoided_by", {"nvcc@HEAD"}}, {"severity", "error"}}),
      SizeIs(1));
  EXPECT_EQ(work.read_all("."), files);
  EXPECT_THAT(work.run({"compare", "k.cu", "--base", "nowhere"}).err,
              HasSubstr("no revision `nowhere`"));

  // The copy of the commit is in the cache, where anything may happen to it.
  fs::remove(list_folder(cache / "trees").at(0) / "tree/include/body.cuh");
  EXPECT_EQ(work.report(compare).report, run.report);
}

TEST(Compare, BaseHasItsOwnSubmodulesAndSaysWhatItLacks) {
  const Workspace work;
  work.write("src/k.cu", "#include \"../lib:a/inner/body.cuh\"\n");
  work.write("src/old.cu", clean_source);
  work.write("lib:a/inner/body.cuh",
             "__global__ void count(const int* in, int* out) { *out = *in; }");
  const std::string commit_all =
      R"(for folder in lib:a/inner lib:a .; do (cd $folder && git init -q &&
    git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm next) || exit; done)";
  ASSERT_THAT(work.shell(commit_all), EndsWithStatus(0));
  work.write("lib:a/inner/body.cuh", indexed_source);
  fs::rename(work.path() / "src/old.cu", work.path() / "src/new.cu");
  ASSERT_THAT(work.shell(commit_all), EndsWithStatus(0));
  const Strings compare{"compare", "src", "--with", "nvcc", "--base", "HEAD~1"};
  const auto run = work.report(compare);
  EXPECT_EQ(run.facts("count", "nvcc@HEAD~1")["frame_bytes"], 0);
  EXPECT_EQ(run.facts("count", "nvcc")["frame_bytes"], 256);
  EXPECT_EQ(run.report["not_checked"], (Json{"src/new.cu against HEAD~1, which has no such file",
                                             "src/old.cu, which only HEAD~1 has"}));
  fs::remove_all(work.path() / "lib:a/inner/.git");
  EXPECT_THAT(work.run(compare).out, HasSubstr("not checked: the submodule lib:a/inner at HEAD~1"));
}

TEST(Compare, SuggestLiftsARegisterCapUnderEitherCompiler) {
  const Workspace work;
  work.write("k.cu", R"(__global__ void k(volatile int* v) {
    int held[60];
    _Pragma("unroll") for (int i = 0; i < 60; ++i) held[i] = v[i];
    _Pragma("unroll") for (int i = 0; i < 60; ++i) v[i] = held[59 - i];
  })");
  EXPECT_THAT(work.run({"compare", "k.cu", "--suggest", "--", "-maxrregcount=32"}).out,
              HasSubstr("cures 2 of 2 findings"));
}

TEST(Compare, SuggestListsOnlyWhatWorked) {
  const Workspace work;
  work.write("k.cu", R"(
__global__ void bands(const int* in, const int* w, long long* out, int rows) {
  long long sums[12] = {};
  for (int r = 0; r < rows; ++r)
    for (int b = 0; b < 12; ++b)
      for (int t = 0; t < 15; ++t) sums[b] += (long long)in[r * 1024 + threadIdx.x + b + t] * w[t];
  for (int b = 0; b < 12; ++b) out[b * 1024 + threadIdx.x] = sums[b];
})");
  const auto run = work.report({"compare", "k.cu", "--with", "clang", "--suggest"});
  const auto findings = run.findings({{"rule", "local-memory"}, {"cause", "rolled-loop"}});
  ASSERT_THAT(findings, SizeIs(1));
  EXPECT_THAT(
      findings[0]["remedies"].get<Strings>(),
      testing::ElementsAre(testing::StartsWith("-mllvm -unroll-threshold=3000: frame 96 to 0")));
}

TEST(Compare, RepeatStartsNoCompiler) {
  const Workspace work;
  work.write("k.cu", clean_source);
  // A wrapper is asked anew which compiler it stands for.
  work.write("nvcc", R"sh(#!/bin/sh
    case $1 in --version | --dryrun) ;; *) echo "$*" >>"$(dirname "$0")/calls" ;; esac
    exec "$REAL_NVCC" "$@")sh");
  fs::permissions(work.path() / "nvcc", fs::perms::owner_all);
  auto counted = Workspace();
  counted.environment["REAL_NVCC"] = TWINPTX_NVCC;
  const Strings arguments{"compare", work.path() / "k.cu", "--with",
                          fmt::format("a={}", work.path() / "nvcc")};
  const auto first = counted.run(arguments);
  ASSERT_THAT(first, EndsWithStatus(0));
  const auto calls = work.read("calls");
  EXPECT_EQ(counted.run(arguments).out, first.out);
  EXPECT_EQ(work.read("calls"), calls);
}

TEST(Compare, DisassemblyThatIsNotUnderstoodIsNoPass) {
  const Workspace work;
  work.write("k.ptx", ptx_source("k"));
  work.write("twinptx.toml", "[tools]\nnvdisasm = 'mute'\n");
  work.write("mute", "#!/bin/sh\necho nonsense\n");
  fs::permissions(work.path() / "mute", fs::perms::owner_all);
  EXPECT_THAT(work.run({"compare", "k.ptx"}), EndsWithStatus(0));
  const auto run = work.run({"compare", "k.ptx", "--all"});
  EXPECT_THAT(run, EndsWithStatus(2));
  EXPECT_THAT(run.err, HasSubstr("not in a form that is understood"));

  // One instruction of a long kernel.
  std::string stores;
  for (int word = 0; word < 100; ++word) {
    stores += fmt::format("st.volatile.global.u32 [%rd1+{}], %r2;\n", 4 * word);
  }
  work.write("k.ptx", replace_all(ptx_source("k"), "ret;", stores + "ret;"));
  work.write("mute", "#!/bin/sh\nprintf '.section\\t.text.k,\\n/*0000*/ EXIT ;\\n'\n");
  EXPECT_THAT(work.run({"compare", "k.ptx", "--all"}).err, HasSubstr("did not print all of k"));
}

TEST(Explain, EveryRuleSaysWhatItCostsAndHowToFixIt) {
  const Workspace work;
  const auto list = work.run({"explain"}).out;
  ASSERT_THAT(list, HasSubstr("local-memory"));
  for (const auto line : split_lines(list)) {
    EXPECT_THAT(work.run({"explain", std::string(before(line, " "))}).out,
                AllOf(HasSubstr("\nCost: "), HasSubstr("\nFix")));
  }
  EXPECT_THAT(work.run({"explain", "local-memry"}).err, HasSubstr("did you mean `local-memory`?"));
}

TEST(Doctor, TriesBothCompilers) {
  const auto run = Workspace().run({"doctor"});
  EXPECT_THAT(run, EndsWithStatus(0));
  EXPECT_THAT(after(run.out, "a trial compile"), HasSubstr("a trial compile for sm_90 works"));
}

TEST(Doctor, ExplainsAClangThatIsTooOldForItsCuda) {
  const Workspace work;
  work.write("clang", "#!/bin/sh\necho clang version 20.1.0\n");
  fs::permissions(work.path() / "clang", fs::perms::owner_all);
  const auto run = work.run({"doctor", "--with", "./clang@13"});
  EXPECT_THAT(run, EndsWithStatus(2));
  EXPECT_THAT(run.out, HasSubstr("clang 20.1.0 is too old for CUDA 13"));
}

}  // namespace
}  // namespace twinptx::test
