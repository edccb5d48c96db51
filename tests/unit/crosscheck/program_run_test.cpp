#include "crosscheck/program_run.h"

#include <gmock/gmock.h>

#include <csignal>

#include "crosscheck/traces/trace_compare.h"
#include "support/interrupt.h"

namespace twinptx {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// Runs a shell that starts a sleeper in a session of its own, and then does `ending`.
class Sleeper : public testing::Test {
 protected:
  ProgramRun run(const std::string& ending, bool inherit_streams) {
    const auto script = R"(setsid sh -c 'echo $$ >"$0"; exec sleep 100' "$0" &
        until [ -s "$0" ]; do sleep 0.01; done; )" +
                        ending;
    fs::remove(folder / "pid");
    return run_program({"/bin/sh"}, folder.path(),
                       {.arguments = {"-c", script, folder / "pid"},
                        .timeout = std::chrono::seconds(ending == "wait" ? 2 : 0),
                        .inherit_streams = inherit_streams});
  }
  bool is_alive() const {
    return kill(leading_integer<pid_t>(read_file(folder / "pid")).value(), 0) == 0;
  }

  TempFolder folder;
};

TEST_F(Sleeper, IsStoppedAndCountedWhenTheProgramEnds) {
  for (const bool inherit_streams : {false, true}) {
    EXPECT_EQ(run("exit 0", inherit_streams).orphans, 1);
    EXPECT_FALSE(is_alive());
  }
}

TEST_F(Sleeper, IsStoppedAfterATimeout) {
  EXPECT_TRUE(run("wait", true).outcome.timed_out);
  EXPECT_FALSE(is_alive());
}

TEST_F(Sleeper, IsStoppedAfterAnInterrupt) {
  const auto interrupt = [&] {
    catch_interrupts();
    try {
      run("kill -INT $PPID; wait", true);
    } catch (const Interrupted&) {
      _exit(is_alive() ? 1 : 0);
    }
  };
  EXPECT_EXIT(interrupt(), testing::ExitedWithCode(0), "");
}

TEST(Orphans, ThatEndByThemselvesDoNotCount) {
  EXPECT_EQ(run_program({"/bin/sh"}, "", {.arguments = {"-c", "true & exec cat"}}).orphans, 0);
}

class DamagedScratch : public testing::Test {
 protected:
  DamagedScratch() {
    write_orders(folder.path(), {});
    write_journal(folder.path(), {});
    TraceWriter trace(folder.path());
    trace.set_opaque_ranges({});
    trace.add_page("x");
    const ThreadOrdinal first{"main", 1};
    trace.add_launch({.symbol = "k",
                      .id = first,
                      .added = {{{4096, 77}, first}},
                      .changed_by_kernel = {{1, 0, 1}}});
  }

  void read() const {
    read_journal(folder.path());
    TraceComparison(folder.path(), folder.path(), {}).next_difference();
  }

  void expect_refusal(const fs::path& file, std::string_view from, std::string_view to,
                      const std::string& message) const {
    const auto original = read_file(folder / file);
    write_file(folder / file, replace_all(original, from, to));
    EXPECT_THAT([&] { read(); }, ThrowsMessage<Error>(HasSubstr(message)));
    write_file(folder / file, original);
  }

  TempFolder folder;
};

TEST_F(DamagedScratch, IsRefusedByName) {
  read();
  expect_refusal(list_folder(folder.path()).at(0), "}", "", "emulator-");
  expect_refusal("trace/opaque.json", "]", "", "opaque.json");
  expect_refusal("trace/pages.bin", "x", "", "trace is truncated");
  for (const auto& [from, to] : {std::pair("symbol", "cymbal"),
                                 {":77", ":99999999999999999"},
                                 {":77", ":1e30"},
                                 {R"("region":1)", R"("region":0)"},
                                 {R"("count":1)", R"("count":-1)"},
                                 {R"("freed":[])", R"("freed":[2])"}}) {
    expect_refusal("trace/launches.jsonl", from, to, "trace is damaged");
  }
}

TEST_F(DamagedScratch, ACrashOfAProcessThatRanKernelsIsKnownAndAnAbortIsAnExit) {
  write_stop(folder.path(), {.signal = SIGABRT});
  EXPECT_EQ(read_journal(folder.path()).cut_short, "");
  write_stop(folder.path(), {.signal = SIGSEGV});
  EXPECT_THAT(unfinished_part({}, {.journal = read_journal(folder.path())}).value().message,
              HasSubstr("crashed with signal 11"));
}

}  // namespace
}  // namespace twinptx
