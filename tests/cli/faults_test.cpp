// The gate under files as people really have them, and under faults of the machine.
#include <future>

#include "cli/samples.h"
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

std::string as_windows_saves_it(std::string_view text) {
  return "\xEF\xBB\xBF" + replace_all(text.substr(0, text.size() - 1), "\n", "\r\n");
}

TEST(RealFiles, GiveTheResultOfCleanOnes) {
  Workspace work;
  work.environment["LC_ALL"] = "tr_TR.ISO-8859-9";
  const std::string name = "-it's, \"é\" k.cu";
  work.write("real place/" + name, as_windows_saves_it("// Größe" + std::string(indexed_source)));
  work.write("real place/twinptx.toml", as_windows_saves_it("# é\narch = 'sm_80'\n"));
  fs::create_directory_symlink("real place", work.path() / "link");
  const auto run = work.report({"compare", name}, "link");
  EXPECT_THAT(run, EndsWithStatus(1));
  EXPECT_THAT(run.findings({{"file", name},
                            {"line", 3},
                            {"variables", {"bins"}},
                            {"arch", "sm_80"},
                            {"source_line", "  int bins[64] = {};"}}),
              SizeIs(2));

  ASSERT_THAT(work.run({"check", name, "--update"}, "link"), EndsWithStatus(0));
  for (const auto& [file, text] : work.read_all("link/ptx-golden")) {
    work.write("link/ptx-golden/" + file, as_windows_saves_it(text));
  }
  EXPECT_THAT(work.run({"check", "link", "--exact"}), EndsWithStatus(0));
}

// Runs a shell script in which $0 is twinptx.
Run in_shell(const Workspace& work, const std::string& script) {
  return {run_process({{"bash", "-c", script, TWINPTX_PROGRAM}, work.path(), work.environment}),
          nullptr};
}

TEST(Faults, OutputThatIsLostIsNoPass) {
  const Workspace work;
  work.write("k.ptx", ptx_source("k"));
  ASSERT_THAT(work.run({"compare", "k.ptx"}), EndsWithStatus(0));
  EXPECT_THAT(in_shell(work, "$0 compare k.ptx >/dev/full"), EndsWithStatus(2));
  EXPECT_THAT(work.run({"compare", "k.ptx", "--out", "json=/dev/full"}), EndsWithStatus(2));
  EXPECT_THAT(in_shell(work, "exec 3> >(true); wait $!; $0 compare k.ptx >&3"),
              Not(EndsWithStatus(0)));
}

TEST(Faults, GoldenInConflictSaysSoAndAnUpdateMendsIt) {
  const Workspace work;
  work.write("k.ptx", ptx_source("k"));
  ASSERT_THAT(work.run({"check", "k.ptx", "--update"}), EndsWithStatus(0));
  const auto goldens = work.read_all("ptx-golden");
  const auto& [name, text] = *goldens.begin();
  work.write("ptx-golden/" + name, "<<<<<<< ours\n" + text + "=======\n>>>>>>> theirs\n");
  const auto run = work.run({"check", "k.ptx"});
  EXPECT_THAT(run, EndsWithStatus(2));
  EXPECT_THAT(run.err, AllOf(HasSubstr(name), HasSubstr("merge-conflict")));
  EXPECT_THAT(work.run({"check", "k.ptx", "--update"}), EndsWithStatus(0));
  EXPECT_EQ(work.read_all("ptx-golden"), goldens);
}

TEST(Faults, UpdateThatCannotWriteOrIsKilledLeavesWholeGoldens) {
  const Workspace work;
  work.write("k.ptx", ptx_source("k"));
  ASSERT_THAT(work.run({"check", "k.ptx", "--update"}), EndsWithStatus(0));
  const auto goldens = work.read_all("ptx-golden");
  work.write("k.ptx", ptx_source("k", "xor.b32"));
  ASSERT_THAT(work.run({"compare", "k.ptx"}), EndsWithStatus(0));
  // Past the limit a write fails as on a full disk, or with SIGXFSZ kills in the middle of it.
  EXPECT_THAT(in_shell(work, "trap '' XFSZ; ulimit -f 0; $0 check k.ptx --update"),
              EndsWithStatus(2));
  EXPECT_EQ(work.read_all("ptx-golden"), goldens);
  EXPECT_THAT(in_shell(work, "ulimit -c 0 -f 0; $0 check k.ptx --update"), Not(EndsWithStatus(0)));
  EXPECT_THAT(work.read_all("ptx-golden"), testing::IsSupersetOf(goldens));
}

TEST(Faults, UpdatesAtOnceWithOneColdCacheAgree) {
  Workspace work;
  work.environment["TWINPTX_CACHE"] = work.path() / "cache";
  work.write("k.ptx", ptx_source("k"));
  const auto update = [&] { return work.run({"check", "k.ptx", "--update"}); };
  auto other = std::async(std::launch::async, update);
  EXPECT_THAT(update(), EndsWithStatus(0));
  EXPECT_THAT(other.get(), EndsWithStatus(0));
  EXPECT_THAT(work.read_all("ptx-golden"), SizeIs(2));
  EXPECT_THAT(work.run({"check", "k.ptx", "--exact"}), EndsWithStatus(0));
}

TEST(Faults, CompilerThatHangsCrashesOrWritesNothingIsNoPass) {
  for (const auto& [body, message] : {std::pair("exec sleep 60", "ran out of time"),
                                      {"kill -SEGV $$", "signal 11"},
                                      {"exit 0", "wrote no output"}}) {
    const Workspace work;
    work.write("k.cu", clean_source);
    work.write("nvcc",
               fmt::format("#!/bin/sh\ncase \"$*\" in *--ptx*) {};; esac\nexec '{}' \"$@\"\n", body,
                           TWINPTX_NVCC));
    fs::permissions(work.path() / "nvcc", fs::perms::owner_all);
    const auto run = work.run({"check", "k.cu", "--update", "--with", "./nvcc", "--timeout", "3"});
    EXPECT_THAT(run, EndsWithStatus(2));
    EXPECT_THAT(run.err, HasSubstr(message));
    EXPECT_FALSE(fs::exists(work.path() / "ptx-golden"));
  }
}

}  // namespace
}  // namespace twinptx::test
