// The gate under faults of the machine.
#include <csignal>
#include <future>

#include "cli/samples.h"
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

TEST(Faults, OutputThatIsLostIsNoPass) {
  const Workspace work;
  work.write("k.ptx", ptx_source("k"));
  ASSERT_THAT(work.run({"compare", "k.ptx"}), EndsWithStatus(0));
  EXPECT_THAT(work.shell("$0 compare k.ptx >/dev/full"), EndsWithStatus(2));
  EXPECT_THAT(work.run({"compare", "k.ptx", "--out", "json=/dev/full"}), EndsWithStatus(2));
  EXPECT_THAT(work.shell("exec 3> >(true); wait $!; $0 compare k.ptx >&3"), Not(EndsWithStatus(0)));
}

TEST(Faults, DamagedCacheGivesTheResultOfAColdOne) {
  Workspace work;
  work.environment["TWINPTX_CACHE"] = work.path() / "cache";
  work.write("k.ptx", ptx_source("k"));
  const auto cold = work.report({"compare", "k.ptx"});
  const auto entries = work.read_all("cache");
  ASSERT_THAT(entries, Not(SizeIs(0)));
  for (auto [name, bytes] : entries) {
    bytes.at(bytes.size() / 2) ^= 1;
    work.write("cache/" + name, bytes);
  }
  EXPECT_EQ(work.report({"compare", "k.ptx"}).report, cold.report);
}

// Three sources have changed. The listing of the second is a named pipe, at which the update waits
// while it gets the signal. Returns for each source whether its listing is the new one.
std::vector<bool> updated_before(int signal) {
  const Workspace work;
  const auto write_sources = [&](std::string_view operation) {
    for (const auto* name : {"a.ptx", "b.ptx", "c.ptx"}) {
      work.write(name, ptx_source("k", operation));
    }
  };
  write_sources("add.s32");
  EXPECT_THAT(work.run({"check", "a.ptx", "b.ptx", "c.ptx", "--update"}), EndsWithStatus(0));
  write_sources("xor.b32");
  const auto run = work.shell(fmt::format(R"(cd ptx-golden/*/sm_90
      mv b.ptx.ptx kept && mkfifo b.ptx.ptx
      (cd ../../.. && exec $0 check ?.ptx --update) &
      until grep -q xor a.ptx.ptx || ! kill -0 $!; do sleep 0.01; done
      kill -{0} $!
      (({0} == 9)) || cat b.ptx.ptx >kept
      mv kept b.ptx.ptx
      wait $!)",
                                          signal));
  EXPECT_THAT(run, EndsWithStatus(128 + signal));
  std::vector<bool> is_new;
  for (const auto* name : {"a.ptx", "b.ptx", "c.ptx"}) {
    EXPECT_THAT(work.run({"check", name}), EndsWithStatus(0));
    const int status = work.run({"check", name, "--exact"}).status;
    EXPECT_LE(status, 1) << name;
    is_new.push_back(status == 0);
  }
  return is_new;
}

TEST(Faults, CtrlCAmongTheWritesOfAnUpdateLetsThemFinishAndIsNoPass) {
  EXPECT_THAT(updated_before(SIGINT), ElementsAre(true, true, true));
}

TEST(Faults, SigkillAmongTheWritesOfAnUpdateLeavesEachGoldenOldOrNew) {
  EXPECT_THAT(updated_before(SIGKILL), ElementsAre(true, false, false));
}

TEST(Faults, UpdateThatCannotWriteOrIsKilledLeavesWholeGoldens) {
  const Workspace work;
  work.write("k.ptx", ptx_source("k"));
  ASSERT_THAT(work.run({"check", "k.ptx", "--update"}), EndsWithStatus(0));
  const auto goldens = work.read_all("ptx-golden");
  work.write("k.ptx", ptx_source("k", "xor.b32"));
  ASSERT_THAT(work.run({"compare", "k.ptx"}), EndsWithStatus(0));
  // Past the limit a write fails as on a full disk, or with SIGXFSZ kills in the middle of it.
  EXPECT_THAT(work.shell("trap '' XFSZ; ulimit -f 0; $0 check k.ptx --update"), EndsWithStatus(2));
  EXPECT_EQ(work.read_all("ptx-golden"), goldens);
  EXPECT_THAT(work.shell("ulimit -c 0 -f 0; $0 check k.ptx --update"), Not(EndsWithStatus(0)));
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

// Writes ./nvcc, which runs `body` in place of a compile.
void write_faulty_nvcc(const Workspace& work, std::string_view body) {
  work.write("nvcc", fmt::format("#!/bin/sh\ncase \"$*\" in *--ptx*) {};; esac\nexec '{}' \"$@\"\n",
                                 body, TWINPTX_NVCC));
  fs::permissions(work.path() / "nvcc", fs::perms::owner_all);
}

TEST(Faults, SignalDuringACompileLeavesNoChildAndTheOldGoldens) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    const Workspace work;
    work.write("k.cu", clean_source);
    work.write("ptx-golden/nvcc-13.0/sm_90/k.cu.facts", "# twinptx facts 1\n");
    const auto goldens = work.read_all("ptx-golden");
    // The lock is held for as long as any stage of the compiler lives.
    write_faulty_nvcc(work, fmt::format("exec flock '{}' sh -c \"kill -{} $PPID; sleep 600\"",
                                        work.path() / "lock", signal));
    EXPECT_EQ(work.run({"check", "k.cu", "--update", "--with", "./nvcc"}).signal, signal);
    EXPECT_NO_THROW(work.tool({"flock", "--timeout", "60", "lock", "true"}));
    EXPECT_EQ(work.read_all("ptx-golden"), goldens);
  }
}

TEST(Faults, CompilerThatHangsCrashesOrWritesNothingIsNoPass) {
  for (const auto& [body, message] : {std::pair("exec sleep 60", "ran out of time"),
                                      {"kill -SEGV $$", "signal 11"},
                                      {"kill -KILL $$", "signal 9"},
                                      {"exit 0", "wrote no output"}}) {
    const Workspace work;
    work.write("k.cu", clean_source);
    write_faulty_nvcc(work, body);
    const auto run = work.run({"check", "k.cu", "--update", "--with", "./nvcc", "--timeout", "3"});
    EXPECT_THAT(run, EndsWithStatus(2));
    EXPECT_THAT(run.err, HasSubstr(message));
    EXPECT_FALSE(fs::exists(work.path() / "ptx-golden"));
  }
}

}  // namespace
}  // namespace twinptx::test
