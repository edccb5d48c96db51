#include "cli/samples.h"
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Key;
using testing::Not;
using testing::SizeIs;

TEST(Check, UndoingTheCopysFixFailsAndNamesTheKernel) {
  const Workspace work;
  for (const auto* folder : {"kernels/strided_copy", "ptx-golden"}) {
    fs::create_directories(work.path() / folder);
    fs::copy(project_root / folder, work.path() / folder, fs::copy_options::recursive);
  }
  const Strings check{"check", "kernels/strided_copy/fixed.cu", "--with", "clang"};
  ASSERT_THAT(work.run(check), EndsWithStatus(0));
  work.write("kernels/strided_copy/fixed.cu",
             replace_all(work.read("kernels/strided_copy/faulty.cu"), "strided_copy_faulty",
                         "strided_copy_fixed"));
  const auto run = work.report(check);
  EXPECT_THAT(run, EndsWithStatus(1));
  EXPECT_THAT(
      run.findings({{"rule", "golden"}, {"kernel", "strided_copy_fixed"}, {"severity", "error"}}),
      SizeIs(1));
  EXPECT_THAT(run.out, HasSubstr("frame_bytes 0 to 192"));
}

TEST(Check, MovingCommentingAndEditingAnotherKernelChangeNothing) {
  const Workspace work;
  const auto* const source =
      "namespace {\n__device__ __noinline__ int f(int x) { return x * x; }\n"
      "__global__ void k(int* v) { *v = f(*v); }\n}\nvoid go() { k<<<1, 1>>>(0); }\n";
  work.write("old/src/k.cu", std::string(clean_source) + source);
  ASSERT_THAT(work.run({"check", "src", "--update", "--", "-Isrc"}, "old"), EndsWithStatus(0));
  const auto goldens = work.read_all("old/ptx-golden");
  EXPECT_THAT(goldens, AllOf(SizeIs(4), Contains(Key("nvcc-13.0/sm_90/src/k.cu.facts"))));
  for (const auto& [name, text] : goldens) {
    EXPECT_THAT(text, Not(HasSubstr(work.path().filename().string()))) << name;
  }
  fs::rename(work.path() / "old", work.path() / "new place");
  work.write("new place/src/k.cu",
             "// A comment.\n\n" + replace_all(clean_source, "- 1.0f", "- 2.0f") + source);
  EXPECT_THAT(work.run({"check", "src", "--", "-Isrc"}, "new place"), EndsWithStatus(0));
  const auto exact = work.report({"check", "src", "--exact", "--", "-Isrc"}, "new place");
  EXPECT_THAT(exact.findings({{"rule", "golden"}}), SizeIs(2));
  EXPECT_THAT(exact.findings({{"rule", "golden"}, {"kernel", "scale"}}), SizeIs(2));
}

TEST(Check, DebtIsAcceptedAndAGainSuggestsAnUpdate) {
  const Workspace work;
  work.write("k.cu", indexed_source);
  const Strings check{"check", "k.cu", "--with", "nvcc"};
  EXPECT_THAT(work.run(check), EndsWithStatus(2));
  ASSERT_THAT(work.run({"check", "k.cu", "--with", "nvcc", "--update"}), EndsWithStatus(0));
  const auto accepted = work.report(check);
  EXPECT_THAT(accepted, EndsWithStatus(0));
  EXPECT_THAT(accepted.findings({{"rule", "local-memory"}, {"severity", "note"}}), SizeIs(1));

  fs::rename(work.path() / "ptx-golden/nvcc-13.0", work.path() / "ptx-golden/nvcc-12.9");
  work.write("k.cu", "__global__ void count(const int* in, int* out) { *out = *in; }");
  const auto better = work.run(check);
  EXPECT_THAT(better, EndsWithStatus(0));
  EXPECT_THAT(better.out, AllOf(HasSubstr("frame_bytes 256 to 0"), HasSubstr("--update"),
                                HasSubstr("nearest version, nvcc-12.9")));
}

TEST(Check, UpdateIsIdempotentAndRemovesOnlyWhatIsStale) {
  const Workspace work;
  for (const auto* name : {"src/a.cu", "src/b.cu", "other/c.cu"}) {
    work.write(name, "__global__ void k() {}");
  }
  ASSERT_THAT(work.run({"check", "src", "other", "--with", "nvcc", "--update"}), EndsWithStatus(0));
  work.write("ptx-golden/nvcc-13.0/sm_90/src/notes.facts", "mine");
  const auto goldens = work.read_all("ptx-golden");
  const Strings update{"check", "src", "--with", "nvcc", "--update"};
  EXPECT_THAT(work.run(update).out, HasSubstr("0 written, 2 unchanged, 0 removed"));

  fs::remove(work.path() / "src/b.cu");
  EXPECT_THAT(work.report({"check", "src", "--with", "nvcc"})
                  .findings({{"cause", "vanished"}, {"source", "src/b.cu"}}),
              SizeIs(1));
  work.write("src/bad.cu", "syntax error");
  EXPECT_THAT(work.run(update), EndsWithStatus(2));
  EXPECT_EQ(work.read_all("ptx-golden"), goldens);

  fs::remove(work.path() / "src/bad.cu");
  EXPECT_THAT(work.run(update), EndsWithStatus(0));
  EXPECT_THAT(work.read_all("ptx-golden"),
              AllOf(SizeIs(goldens.size() - 2), Not(Contains(Key(EndsWith("b.cu.ptx"))))));
}

TEST(Check, SourceThatLeftTheCompileDatabaseIsMissed) {
  const Workspace work;
  const auto list = [&](const Strings& names) {
    auto entries = Json::array();
    for (const auto& name : names) {
      work.write(name, "__global__ void k() {}");
      entries.push_back({{"directory", ".."}, {"file", name}, {"command", "nvcc -c " + name}});
    }
    work.write("build/compile_commands.json", entries.dump());
  };
  list({"a.cu", "b.cu"});
  ASSERT_THAT(work.run({"check", "build", "--with", "nvcc", "--update"}), EndsWithStatus(0));
  list({"a.cu"});
  fs::remove(work.path() / "b.cu");
  EXPECT_THAT(work.run({"check", "build", "--with", "nvcc"}), EndsWithStatus(1));
  EXPECT_THAT(work.run({"check", "build", "--with", "nvcc", "--update"}).out,
              HasSubstr("1 removed"));
}

TEST(Check, VanishedKernelFailsAndAFilteredUpdateKeepsTheOthers) {
  const Workspace work;
  const auto both = ptx_source("one") + std::string(after(ptx_source("two"), "64\n"));
  work.write("k.ptx", both);
  ASSERT_THAT(work.run({"check", "k.ptx", "--update"}), EndsWithStatus(0));
  work.write("k.ptx", ptx_source("one", "xor.b32"));
  EXPECT_THAT(work.run({"check", "k.ptx", "--kernel", "one"}), EndsWithStatus(0));
  EXPECT_THAT(work.run({"check", "k.ptx", "--kernel", "one", "--update"}), EndsWithStatus(0));
  const auto run = work.report({"check", "k.ptx", "--exact"});
  EXPECT_THAT(run, EndsWithStatus(1));
  EXPECT_THAT(run.findings({{"rule", "golden"}}), SizeIs(1));
  EXPECT_THAT(run.findings({{"cause", "vanished"}, {"kernel", "two"}}), SizeIs(1));
}

TEST(Check, FilterStillMissesTheKernelsOfADeletedSource) {
  const Workspace work;
  work.write("src/a.cu", "__global__ void copy_a() {}");
  work.write("src/b.cu", "__global__ void copy_b() {}\n__global__ void other() {}");
  ASSERT_THAT(work.run({"check", "src", "--with", "nvcc", "--update"}), EndsWithStatus(0));
  fs::remove(work.path() / "src/b.cu");
  Strings check{"check", "src", "--with", "nvcc", "--kernel", "copy*"};
  const auto run = work.report(check);
  EXPECT_THAT(run, EndsWithStatus(1));
  EXPECT_THAT(run.findings({{"cause", "vanished"}}), SizeIs(1));
  check.emplace_back("--update");
  EXPECT_THAT(work.run(check), EndsWithStatus(0));
  EXPECT_THAT(work.read("ptx-golden/nvcc-13.0/sm_90/src/b.cu.facts"),
              AllOf(HasSubstr("# compiler: nvcc"), HasSubstr("other |"), Not(HasSubstr("copy_b"))));
}

TEST(Check, ProjectOfFormatVersionOneStillGates) {
  const Workspace work;
  fs::copy(project_root / "tests/fixtures/version_1", work.path(), fs::copy_options::recursive);
  EXPECT_THAT(work.run({"check", "--exact"}), EndsWithStatus(0));
  work.write("k.ptx",
             replace_all(work.read("k.ptx"), "v2.u32 [%rd2], {%r2, %r1}", "u32 [%rd2], %r2"));
  const auto run = work.run({"check"});
  EXPECT_THAT(run, EndsWithStatus(1));
  EXPECT_THAT(run.out, HasSubstr("widest_store_bits 64 to 32"));
  EXPECT_THAT(work.run({"check", "--update"}).out, HasSubstr("Accepted as worse: gather"));
}

TEST(Check, BudgetThatMeetsNoKernelIsNeverSilent) {
  const Workspace work;
  work.write("a.ptx", ptx_source("a"));
  work.write("b.ptx", ptx_source("b"));
  work.write("twinptx.toml",
             "sources = ['a.ptx', 'b.ptx']\n[[budget]]\nkernel = 'c'\nregisters = 1");
  const auto update = work.run({"check", "--update"});
  EXPECT_THAT(update, EndsWithStatus(0));
  EXPECT_THAT(update.out, HasSubstr("`twinptx check` will fail"));
  EXPECT_THAT(work.run({"check", "b.ptx", "a.ptx"}), EndsWithStatus(1));
  EXPECT_THAT(work.run({"check", "a.ptx"}).out,
              HasSubstr("not checked: the budget at twinptx.toml:2"));
}

}  // namespace
}  // namespace twinptx::test
