// The core by itself: a front end that is not PTX, the stream of events, and several workers.
#include <gmock/gmock.h>

#include <latch>
#include <thread>

#include "emulator/checks/bounds.h"
#include "emulator/checks/races/race_detector.h"
#include "emulator/core/access.h"
#include "emulator/core/scheduler.h"
#include "emulator/ptx/loader.h"
#include "support/error.h"

namespace twinptx::emulator {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// What a Device holds, apart from its worker and its checks.
struct Core {
  KernelHandle load(const std::string& ptx) {
    const auto module = loader.load({".version 8.5\n.target sm_90\n" + ptx}).front();
    return *loader.find_kernel(loader.module(module), "k");
  }

  // The kernel's one argument is the address of `data`.
  LaunchResult run(Worker& worker, KernelHandle kernel, const Buffer& data, std::uint32_t blocks,
                   std::uint32_t threads) {
    const Launch launch{.kernel = kernel,
                        .grid = {blocks, 1, 1},
                        .block = {threads, 1, 1},
                        .parameters = std::as_bytes(std::span(&data.address, 1))};
    const Grid grid{settings, program, memory, launch, program.kernel(kernel)};
    return GridRun(grid, worker).proceed(false);
  }

  Buffer& allocate_words(std::size_t count) {
    return *memory.allocate(count * sizeof(Word), MemoryKind::device);
  }

  Settings settings;
  Program program;
  Memory memory{settings};
  Loader loader{settings, memory, program};
};

std::vector<Word> words_in(const Buffer& buffer) {
  std::vector<Word> words(buffer.bytes / sizeof(Word));
  std::memcpy(words.data(), buffer.data, buffer.bytes);
  return words;
}

// A front end whose one function is "add 1 to the word at an address; barrier; return".
class CountWarps final : public DeviceFunction {
 public:
  CountWarps(Program& program, Address counter)
      : DeviceFunction(true), program_(program), counter_(counter) {}

  mutable int decodings = 0;

 private:
  [[nodiscard]] std::unique_ptr<Code> decode(Decoding /*decoding*/) const override {
    ++decodings;
    auto& site = program_.add_site({"toy.s", 1}, "INC");
    site.bytes = sizeof(Word);
    site.reads = true;
    site.writes = true;
    const auto increment = [&site, counter = counter_](Warp& warp, Word* frame, Mask mask) {
      for_each_access(warp, frame, {.offset = counter}, site, mask, [&](const WarpAccess& access) {
        observe(warp, access, site);
        ++*reinterpret_cast<Word*>(access.at(0));
      });
    };
    constexpr Slot zeros = row_alignment_words;
    auto code = std::make_unique<Code>();
    code->initial_frame.resize(zeros + warp_size);
    code->initial_frame[0] = all_lanes;
    code->collectives = {{.kind = Collective::Kind::barrier, .members = zeros, .b = zeros}};
    code->ops = {{.flow = Flow::act, .action = increment, .site = &site},
                 {.flow = Flow::collective, .site = &program_.add_site({"toy.s", 2}, "BAR")},
                 {.flow = Flow::leave, .site = &program_.add_site({"toy.s", 3}, "RET")}};
    return code;
  }

  Program& program_;
  Address counter_;
};

TEST(Core, RunsTheCodeOfAnotherFrontEndAndDecodesItOnce) {
  Core core;
  const auto& counter = core.allocate_words(1);
  auto owned = std::make_unique<CountWarps>(core.program, counter.address);
  const auto& function = *owned;
  core.program.add_function(std::move(owned));
  const auto kernel = core.program.add_kernel({.function = &function});
  Worker worker;
  EXPECT_EQ(core.run(worker, kernel, counter, 3, 64).fault, Fault::none);
  EXPECT_EQ(core.run(worker, kernel, counter, 1, 33).fault, Fault::none);
  EXPECT_THAT(words_in(counter), ElementsAre(8));
  EXPECT_EQ(function.decodings, 1);
}

class EventLog final : public Listener {
 public:
  explicit EventLog(Topics wanted) : wanted_(wanted) {}
  [[nodiscard]] Topics topics() const override { return wanted_; }

  void on_launch_begin(const Grid& grid) override { add("launch {}", grid.kernel.info.name); }
  void on_launch_end() override { add("launch ends"); }
  void on_block_begin(ThreadBlock& block) override { add("block {}", block.number); }
  void on_block_end(ThreadBlock& block) override { add("block {} ends", block.number); }
  void on_allocate(Buffer& buffer) override { add("new {}", buffer.name); }
  void on_bad_access(Warp& /*warp*/, const BadAccess& access) override {
    add("bad access by lane {}", access.lane);
  }
  void on_access(Warp& warp, const WarpAccess& access, const Site& site,
                 const StoredValues* /*values*/) override {
    add("warp {} {} {:#x}", warp.index, site.opcode, access.lanes);
  }
  void on_fence(Warp& warp, Mask /*lanes*/, const Site& /*site*/) override {
    add("warp {} fences", warp.index);
  }
  void on_exchange(Warp& /*warp*/, Mask lanes, const Site& site) override {
    add("{} {:#x}", site.opcode, lanes);
  }
  void on_warp_barrier(Warp& /*warp*/, Mask lanes) override { add("syncwarp {:#x}", lanes); }
  void on_barrier_arrive(Warp& warp, unsigned number) override {
    add("warp {} at barrier {}", warp.index, number);
  }
  void on_barrier_complete(ThreadBlock& /*block*/, unsigned number) override {
    add("barrier {} completes", number);
  }

  std::vector<std::string> events;

 private:
  template <class... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    events.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  Topics wanted_;
};

// %own is the address of the thread's word, of four.
void run_body(const std::string& body, std::uint32_t blocks, std::uint32_t threads, EventLog& log) {
  Core core;
  const auto kernel = core.load(R"(
    .entry k(.param .u64 data) {
      .reg .b32 %t; .reg .b64 %own; .shared .u32 tile;
      ld.param.u64 %own, [data]; mov.u32 %t, %tid.x; mad.wide.u32 %own, %t, 4, %own;)" +
                                body + "}");
  Worker worker;
  worker.listeners.add(log);
  core.run(worker, kernel, core.allocate_words(4), blocks, threads);
}

constexpr Listener::Topics every_topic{.accesses = true, .synchronization = true};

TEST(Events, ComeInTheOrderOfExecution) {
  EventLog log(every_topic);
  run_body("st.shared.u32 [tile], 1; membar.gl; bar.sync 3;", 1, 34, log);
  EXPECT_THAT(log.events,
              ElementsAre("launch k", "block 0", "new tile", "warp 0 st.shared.u32 0xffffffff",
                          "warp 0 fences", "warp 0 at barrier 3", "warp 1 st.shared.u32 0x3",
                          "warp 1 fences", "warp 1 at barrier 3", "barrier 3 completes",
                          "block 0 ends", "launch ends"));
}

TEST(Events, IncludeTheCollectivesOfAWarp) {
  EventLog log({.synchronization = true});
  run_body("ld.u32 %t, [%own]; bar.warp.sync 15; redux.sync.add.u32 %t, %t, 15;", 1, 4, log);
  EXPECT_THAT(log.events, ElementsAre("launch k", "block 0", "syncwarp 0xf",
                                      "redux.sync.add.u32 0xf", "block 0 ends", "launch ends"));
}

TEST(Events, FrequentOnesGoOnlyToThoseWhoAsk) {
  EventLog log({});
  run_body("st.shared.u32 [tile], 1; membar.gl; bar.sync 0;", 2, 1, log);
  EXPECT_THAT(log.events, ElementsAre("launch k", "block 0", "new tile", "block 0 ends", "block 1",
                                      "new tile", "block 1 ends", "launch ends"));
}

TEST(Events, LaunchEndsAfterAFaultAndAfterAnError) {
  EventLog faulted(every_topic);
  run_body("ld.u32 %t, [%own];", 2, 6, faulted);
  EXPECT_THAT(faulted.events, ElementsAre("launch k", "block 0", "warp 0 ld.u32 0xf",
                                          "bad access by lane 4", "launch ends"));
  EventLog refused(every_topic);
  EXPECT_THROW(run_body("novel.u32 %t, %t;", 1, 1, refused), Error);
  EXPECT_THAT(refused.events, ElementsAre("launch k", "block 0", "launch ends"));
}

// Each thread adds to its word the square of its neighbour's, 200 times over. The callee is decoded
// by whichever worker first reaches it, and the stride of the accesses comes from the data.
constexpr const char* shared_program = R"(
  .func (.param .u32 result) square(.param .u32 value) {
    .reg .b32 %v; ld.param.u32 %v, [value]; mul.lo.u32 %v, %v, %v; st.param.u32 [result], %v; ret;
  }
  .entry k(.param .u64 data) {
    .reg .pred %p; .reg .b32 %t, %i, %v, %sum, %mine, %other; .reg .b64 %own;
    .shared .u32 tile[64]; .param .u32 in; .param .u32 out;
    ld.param.u64 %own, [data]; ld.u32 %v, [%own];
    mov.u32 %t, %tid.x; mov.u32 %i, %ctaid.x; mad.lo.u32 %i, %i, 64, %t; add.u32 %i, %i, 1;
    mad.wide.u32 %own, %i, %v, %own;
    mov.u32 %mine, tile; mad.lo.u32 %mine, %t, 4, %mine; xor.b32 %other, %mine, 128;
    mov.u32 %i, 0; mov.u32 %sum, %t;
  AGAIN:
    st.shared.u32 [%mine], %sum; bar.sync 0; ld.shared.u32 %v, [%other]; bar.sync 0;
    st.param.u32 [in], %v; call (out), square, (in); ld.param.u32 %v, [out];
    add.u32 %sum, %sum, %v; st.u32 [%own], %sum;
    add.u32 %i, %i, 1; setp.lt.u32 %p, %i, 200; @%p bra AGAIN;
  })";

// A worker with checks of its own.
struct CheckedWorker {
  explicit CheckedWorker(const Core& core)
      : races(core.settings, core.program, streams, worker.findings) {
    worker.listeners.add(bounds);
    worker.listeners.add(races);
    streams.begin(0);
  }

  Worker worker;
  StreamOrder streams;
  BoundsCheck bounds;
  RaceDetector races;
};

struct Outcome {
  std::vector<Word> words;
  std::vector<std::string> messages;

  bool operator==(const Outcome&) const = default;
};

// Runs it once for each stride, each time with a new worker and a buffer of its own.
std::vector<Outcome> run_shared_program(const std::vector<Word>& strides, bool at_once) {
  std::deque<CheckedWorker> workers;  // before the buffers, which their checks must outlive
  Core core;
  const auto kernel = core.load(shared_program);
  std::vector<Buffer*> buffers;
  for (const auto& stride : strides) {
    workers.emplace_back(core);
    buffers.push_back(&core.allocate_words(1024));
    std::memcpy(buffers.back()->data, &stride, sizeof stride);
  }
  std::latch start(static_cast<std::ptrdiff_t>(strides.size()));
  std::vector<std::jthread> threads;
  for (std::size_t at = 0; at < strides.size(); ++at) {
    threads.emplace_back([&, at] {
      if (at_once) {
        start.arrive_and_wait();
      }
      core.run(workers[at].worker, kernel, *buffers[at], 4, 64);
    });
    if (!at_once) {
      threads.clear();
    }
  }
  threads.clear();
  std::vector<Outcome> outcomes;
  for (std::size_t at = 0; at < strides.size(); ++at) {
    auto& outcome = outcomes.emplace_back(Outcome{words_in(*buffers[at])});
    for (const auto& finding : workers[at].worker.findings.all()) {
      outcome.messages.push_back(finding.message);
    }
  }
  return outcomes;
}

TEST(Workers, RunOneProgramOnSeveralThreadsAsTheyDoInTurn) {
  const std::vector<Word> strides{4, 8, 20};  // the last leaves the buffer in block 3
  const auto in_turn = run_shared_program(strides, false);
  EXPECT_THAT(in_turn[0].messages, IsEmpty());
  EXPECT_THAT(in_turn[1].messages, IsEmpty());
  EXPECT_THAT(in_turn[2].messages, ElementsAre("thread 12 of block 3 writes 4 bytes at offset 4100 "
                                               "of allocation 3 (4096 bytes)"));
  EXPECT_NE(in_turn[0].words, in_turn[1].words);
  EXPECT_EQ(run_shared_program(strides, true), in_turn);
}

}  // namespace
}  // namespace twinptx::emulator
