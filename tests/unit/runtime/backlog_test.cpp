// Work behind a host function that has not returned, or behind a kernel that waits for the host.

#include "unit/runtime/device_fixture.h"

namespace twinptx::runtime {
namespace {

class HeldStream : public testing::Test {
 protected:
  HeldStream() {
    device.submit(held, HostFunction{[](Status) {}, returned});
  }

  void let_function_return() {
    returned->is_reached = true;
    while (device.run_next_step()) {
    }
  }

  LoadedDevice device;
  Address word = device.zeros();
  StreamId held = device.blocking_stream();
  StreamId other = device.non_blocking_stream();
  std::shared_ptr<Mark> returned = std::make_shared<Mark>();
};

TEST_F(HeldStream, HoldsUpItsOwnWorkAndThatOfTheLegacyStream) {
  device.increment(held, word);
  device.increment(legacy_stream, word);
  EXPECT_EQ(device.word_at(word), 0);
  EXPECT_EQ(device.synchronize(held), Status::not_ready);
  EXPECT_EQ(device.synchronize(), Status::not_ready);
  EXPECT_EQ(device.free(word), Status::not_ready);
  EXPECT_EQ(device.synchronize(other), Status::success);
  let_function_return();
  EXPECT_EQ(device.word_at(word), 2);
  EXPECT_EQ(device.synchronize(), Status::success);
  EXPECT_FALSE(device.has_race());
}

TEST_F(HeldStream, WorkBehindItKeepsTheOrderOfTheCalls) {
  const auto event = device.events().create();
  device.submit(held, RecordEvent{event});
  device.submit(other, WaitEvent{event});
  std::string order;
  for (const char name : std::string("abab")) {
    device.submit(name == 'a' ? held : other, Inspection{[&order, name] { order += name; }});
  }
  let_function_return();
  EXPECT_EQ(order, "abab");
}

TEST_F(HeldStream, StillRacesWithAnotherStream) {
  device.increment(held, word);
  device.increment(other, word);
  EXPECT_EQ(device.word_at(word), 1);
  let_function_return();
  EXPECT_TRUE(device.has_race());
}

TEST_F(HeldStream, RefusesBadWorkAtOnce) {
  EXPECT_EQ(device.submit(held, Fill{.to = {word}, .extent = {5}}), Status::invalid_value);
}

TEST_F(HeldStream, FreesMemoryInItsTurnAndOnlyOnce) {
  device.increment(held, word);
  device.submit(held, Free{word});
  device.submit(held, Free{word});
  EXPECT_NE(device.memory().find(word), nullptr);
  let_function_return();
  EXPECT_EQ(device.memory().find(word), nullptr);
  EXPECT_THAT(device.findings(), testing::IsEmpty());
}

TEST(PausedKernel, GoesOnOnceTheHostHasSetItsFlag) {
  LoadedDevice device;
  const auto word = device.zeros();
  const auto flag = device.cleared(device.memory().allocate_pinned(4, 0).value);
  const auto other = device.non_blocking_stream();
  device.submit(legacy_stream, device.launch_of("await_flag", flag));
  EXPECT_EQ(device.resume_kernel(/*may_pause=*/true), emulator::Pause::idle);
  EXPECT_FALSE(device.backlog().pause_holds_up_others());
  device.increment(other, word);
  EXPECT_TRUE(device.backlog().pause_holds_up_others());

  *device.memory().find(flag)->data = std::byte{1};
  EXPECT_EQ(device.resume_kernel(/*may_pause=*/true), emulator::Pause::none);
  EXPECT_TRUE(device.run_next_step());
  EXPECT_EQ(device.synchronize(), Status::success);
  EXPECT_EQ(device.word_at(word), 1);
}

TEST(PausedKernel, HasADeadlockIfTheHostGivesUp) {
  LoadedDevice device;
  const auto flag = device.cleared(device.memory().allocate_managed(4).value);
  device.submit(legacy_stream, device.launch_of("await_flag", flag));
  device.resume_kernel(/*may_pause=*/false);
  EXPECT_EQ(device.synchronize(), Status::deadlock);
}

TEST(PausedKernel, IsNotOneThatWaitsOnDeviceMemory) {
  LoadedDevice device;
  device.submit(legacy_stream, device.launch_of("await_flag", device.zeros()));
  EXPECT_EQ(device.synchronize(), Status::deadlock);
}

}  // namespace
}  // namespace twinptx::runtime
