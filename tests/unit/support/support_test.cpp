#include <gmock/gmock.h>

#include <atomic>
#include <set>

#include "support/byte_reader.h"
#include "support/files.h"
#include "support/process.h"
#include "support/shell_words.h"
#include "support/text.h"
#include "support/thread_pool.h"

namespace twinptx {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Text, LinesEndInLfOrCrlfOrNothing) {
  EXPECT_THAT(split_lines("a\r\n\nb"), ElementsAre("a", "", "b"));
  EXPECT_THAT(split_lines("a\n"), ElementsAre("a"));
}

TEST(Text, NameWithBracketsMatchesItself) {
  EXPECT_TRUE(glob_matches("k<int[4]>", "k<int[4]>"));
  EXPECT_TRUE(glob_matches("k<*", "k<int[4]>"));
  EXPECT_FALSE(glob_matches("k", "k<int[4]>"));
}

TEST(ShellWords, QuotingRoundTrips) {
  const Strings words{"a b", "it's", "", "$(x)", "\"", "\\", "-DL=1,2"};
  EXPECT_EQ(split_command(quote_command(words)), words);
}

TEST(ShellWords, BackslashInDoubleQuotesEscapesOnlyFourCharacters) {
  EXPECT_THAT(split_command(R"(-DA=\"x\" "b\"\n")"), ElementsAre("-DA=\"x\"", "b\"\\n"));
  EXPECT_THROW(split_command("'open"), Error);
  EXPECT_THROW(split_command("\"open\\"), Error);
}

TEST(Files, WriteCreatesFoldersAndLeavesNoDraft) {
  const TempFolder folder;
  write_file(folder / "a/b.txt", "\xEF\xBB\xBFtext");
  EXPECT_EQ(read_text(folder / "a/b.txt"), "text");
  EXPECT_THAT(list_folder(folder / "a"), ElementsAre(folder / "a/b.txt"));
}

TEST(Files, FileOverTheLimitIsRefused) {
  const TempFolder folder;
  write_file(folder / "big", "");
  fs::resize_file(folder / "big", max_file_bytes + 1);
  EXPECT_THAT([&] { read_file(folder / "big"); }, ThrowsMessage<Error>(HasSubstr("limit")));
}

TEST(Process, CapturesBothStreamsAndTheStatus) {
  const auto outcome = run_process(
      {.arguments = {"sh", "-c", "echo $A; echo e >&2; exit 3"}, .environment = {{"A", "o"}}});
  EXPECT_EQ(outcome.out, "o\n");
  EXPECT_EQ(outcome.err, "e\n");
  EXPECT_EQ(outcome.status, 3);
}

TEST(Process, FailureShowsTheCommandAndItsWords) {
  EXPECT_THAT([] { run_checked({{"sh", "-c", "echo broken >&2; kill -9 $$"}}); },
              ThrowsMessage<Error>(AllOf(HasSubstr("$ sh -c"), HasSubstr("signal 9"))));
  EXPECT_THAT([] { run_process({{"/no/such/tool"}}); },
              ThrowsMessage<Error>(HasSubstr("cannot start /no/such/tool")));
}

TEST(Process, HungProgramIsStopped) {
  const auto outcome =
      run_process({.arguments = {"sleep", "600"}, .timeout = std::chrono::seconds(1)});
  EXPECT_TRUE(outcome.timed_out);
  EXPECT_NE(outcome.status, 0);
}

void parallel_for(std::size_t count, int threads, const ThreadPool::Body& body) {
  ThreadPool(threads).parallel_for(count, body);
}

TEST(Parallel, VisitsEveryIndexAndPassesOnExceptions) {
  std::atomic<std::size_t> sum = 0;
  parallel_for(100, 4, [&](std::size_t index) { sum += index; });
  EXPECT_EQ(sum, 4950U);
  EXPECT_THROW(parallel_for(9, 4, [](std::size_t) { throw Error("no"); }), Error);
}

TEST(Parallel, NestedLoopsShareTheSameFewThreads) {
  ThreadPool pool(3);
  std::mutex mutex;
  std::set<std::thread::id> threads;
  int visits = 0;
  const auto visit = [&](std::size_t) {
    std::this_thread::yield();
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
    ++visits;
  };
  pool.parallel_for(20, [&](std::size_t) {
    pool.parallel_for(10, [&](std::size_t) { pool.parallel_for(5, visit); });
  });
  EXPECT_EQ(visits, 1000);
  EXPECT_LE(threads.size(), 3U);
}

TEST(Parallel, InnerLoopGetsTheThreadsThatTheOuterLeavesFree) {
  ThreadPool pool(2);
  std::atomic<int> started = 0;
  std::atomic<int> met = 0;
  const auto wait_for_the_other = [&](std::size_t) {
    ++started;
    const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (started < 2 && std::chrono::steady_clock::now() < limit) {
      std::this_thread::yield();
    }
    met += static_cast<int>(started == 2);
  };
  pool.parallel_for(1, [&](std::size_t) { pool.parallel_for(2, wait_for_the_other); });
  EXPECT_EQ(met, 2);
}

TEST(Parallel, ExceptionOfTheLowestIndexWinsEvenIfItComesLast) {
  std::atomic<bool> second_has_thrown = false;
  const auto fail = [&](std::size_t index) {
    if (index == 0) {
      second_has_thrown.wait(false);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    } else {
      second_has_thrown = true;
      second_has_thrown.notify_one();
    }
    throw Error("index {}", index);
  };
  EXPECT_THAT([&] { parallel_for(2, 2, fail); },
              testing::ThrowsMessage<Error>(testing::StrEq("index 0")));
}

TEST(Parallel, ExceptionInAnInnerLoopStopsItAndLeavesThePoolUsable) {
  ThreadPool pool(1);
  int visits = 0;
  const auto fail = [&](std::size_t) {
    ++visits;
    throw Error("no");
  };
  EXPECT_THROW(pool.parallel_for(3, [&](std::size_t) { pool.parallel_for(3, fail); }), Error);
  pool.parallel_for(2, [&](std::size_t) { ++visits; });
  EXPECT_EQ(visits, 3);
}

TEST(ByteReader, ReadPastTheEndThrows) {
  ByteReader reader("\x01\x02\x03", "sample");
  EXPECT_EQ(reader.read<std::uint16_t>(), 0x0201);
  EXPECT_THROW(reader.read<std::uint16_t>(), Error);
  EXPECT_THROW(std::ignore = reader.slice(1, UINT64_MAX), Error);
}

}  // namespace
}  // namespace twinptx
