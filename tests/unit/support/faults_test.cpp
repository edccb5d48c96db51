// Full disks, odd files, and programs that must not be left running.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "support/interrupt.h"
#include "support/process.h"
#include "support/shell_words.h"

namespace twinptx {
namespace {

// Starts a grandchild that writes its process id to the file $0, then runs `rest`.
Command family(const fs::path& file, std::string_view rest) {
  return {{"sh", "-c", fmt::format("sleep 600 & echo $! >\"$0\"; {}", rest), file}};
}

bool ends_soon(const fs::path& file) {
  const auto program = fmt::format("/proc/{}/exe", trim(read_file(file)));
  for (int tries = 0; tries < 1000 && is_file(program); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return !is_file(program);
}

TEST(Process, NoGrandchildOutlivesTheCall) {
  const TempFolder folder;
  EXPECT_EQ(run_process(family(folder / "id", "exit 0")).status, 0);
  EXPECT_TRUE(ends_soon(folder / "id"));
}

TEST(Process, NoGrandchildOutlivesSigkill) {
  const TempFolder folder;
  EXPECT_EXIT(run_process(family(folder / "id", "kill -9 $PPID; wait")),
              testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(ends_soon(folder / "id"));
}

TEST(Process, CtrlCStopsTheProgramAndThrows) {
  const TempFolder folder;
  const auto interrupted = [&] {
    catch_interrupts();
    try {
      run_process(family(folder / "id", "kill -INT $PPID; wait"));
    } catch (const Interrupted&) {
      _exit(pending_interrupt());
    }
  };
  EXPECT_EXIT(interrupted(), testing::ExitedWithCode(SIGINT), "");
  EXPECT_TRUE(ends_soon(folder / "id"));
}

TEST(Process, MuchOutputOnBothStreamsDoesNotBlock) {
  const auto outcome =
      run_checked({{"sh", "-c", "head -c 300000 /dev/zero >&2; head -c 300000 /dev/zero; cat"}});
  EXPECT_EQ(std::pair(outcome.out.size(), outcome.err.size()), std::pair(300000UL, 300000UL));
}

TEST(Process, MissingFolderIsNamed) {
  EXPECT_THAT([] { run_process({{"true"}, "/no/such"}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("no folder /no/such")));
}

TEST(Files, FullDiskKeepsTheOldFile) {
  const TempFolder folder;
  write_file(folder / "golden", "old");
  const auto write_too_much = [&] {
    const rlimit limit{100, 100};
    setrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    try {
      write_file(folder / "golden", std::string(200, 'x'));
    } catch (const Error&) {
      _exit(2);
    }
  };
  EXPECT_EXIT(write_too_much(), testing::ExitedWithCode(2), "");
  EXPECT_EQ(read_file(folder / "golden"), "old");
  EXPECT_EQ(list_folder(folder.path()).size(), 1U);
}

TEST(Files, WriteFollowsALinkAndKeepsPermissions) {
  const TempFolder folder;
  write_file(folder / "file", "old");
  fs::permissions(folder / "file", fs::perms::owner_all);
  fs::create_symlink("file", folder / "link");
  write_file(folder / "link", "new");
  EXPECT_EQ(read_file(folder / "file"), "new");
  EXPECT_EQ(fs::status(folder / "file").permissions(), fs::perms::owner_all);
}

TEST(Files, PipeIsWrittenInPlaceAndNeverWaitedOnForReading) {
  const TempFolder folder;
  run_checked({{"mkfifo", folder / "pipe"}});
  EXPECT_THROW(read_file(folder / "pipe"), Error);
  const std::jthread writer([&] { write_file(folder / "pipe", "text"); });
  EXPECT_EQ(run_checked({{"cat", folder / "pipe"}}).out, "text");
  EXPECT_TRUE(fs::is_fifo(folder / "pipe"));
}

TEST(ShellWords, EscapedLineBreakJoins) {
  EXPECT_EQ(split_command("a\\\nb \\\r\n c"), Strings({"ab", "c"}));
}

}  // namespace
}  // namespace twinptx
