// Work always runs in the order of the calls, so whether two launches that touch one word are
// ordered shows in whether they race.

#include "unit/runtime/device_fixture.h"

namespace twinptx::runtime {
namespace {

using testing::ElementsAre;

class StreamOrder : public testing::Test {
 protected:
  bool races_after(StreamId stream) {
    EXPECT_EQ(device.increment(stream, word), Status::success);
    return device.has_race();
  }

  LoadedDevice device;
  Address word = device.zeros();
  StreamId blocking = device.blocking_stream();
  StreamId non_blocking = device.non_blocking_stream();
  EventId event = device.events().create();
};

TEST_F(StreamOrder, WorkInOneStreamIsDoneInOrder) {
  device.submit(non_blocking, Fill{.to = {word}, .extent = {1}, .value = 7});
  device.increment(non_blocking, word);
  EXPECT_FALSE(races_after(non_blocking));
  EXPECT_EQ(device.word_at(word), 9);
}

TEST_F(StreamOrder, TwoBlockingStreamsAreIndependent) {
  device.increment(blocking, word);
  EXPECT_TRUE(races_after(device.blocking_stream()));
}

TEST_F(StreamOrder, LegacyStreamFollowsAndPrecedesBlockingStreams) {
  device.increment(blocking, word);
  EXPECT_FALSE(races_after(legacy_stream));
  EXPECT_FALSE(races_after(device.blocking_stream()));
}

TEST_F(StreamOrder, LegacyStreamDoesNotFollowANonBlockingOne) {
  device.increment(non_blocking, word);
  EXPECT_TRUE(races_after(legacy_stream));
}

TEST_F(StreamOrder, NonBlockingStreamDoesNotFollowTheLegacyOne) {
  device.increment(legacy_stream, word);
  EXPECT_TRUE(races_after(non_blocking));
}

TEST_F(StreamOrder, AnyCallOnTheLegacyStreamOrdersBlockingStreams) {
  device.increment(blocking, word);
  device.submit(legacy_stream, RecordEvent{event});
  EXPECT_FALSE(races_after(device.blocking_stream()));
}

TEST_F(StreamOrder, LegacyStreamFollowsABlockingStreamThatIsGone) {
  device.increment(blocking, word);
  device.streams().destroy(blocking);
  EXPECT_FALSE(races_after(legacy_stream));
}

TEST_F(StreamOrder, DestroyingAStreamDoesNotWaitForIt) {
  device.increment(non_blocking, word);
  device.streams().destroy(non_blocking);
  EXPECT_TRUE(races_after(legacy_stream));
}

TEST_F(StreamOrder, HostThatWaitsForAStreamOrdersAllLaterWork) {
  device.increment(non_blocking, word);
  EXPECT_EQ(device.synchronize(non_blocking), Status::success);
  EXPECT_FALSE(races_after(blocking));
}

TEST_F(StreamOrder, WaitingForAnotherStreamOrdersNothing) {
  device.increment(non_blocking, word);
  device.synchronize(blocking);
  EXPECT_TRUE(races_after(blocking));
}

TEST_F(StreamOrder, EventOrdersWhatCameBeforeItsRecord) {
  device.increment(non_blocking, word);
  device.submit(non_blocking, RecordEvent{event});
  device.submit(blocking, WaitEvent{event});
  EXPECT_FALSE(races_after(blocking));
}

TEST_F(StreamOrder, EventDoesNotOrderWhatCameAfterItsRecord) {
  device.submit(non_blocking, RecordEvent{event});
  device.increment(non_blocking, word);
  device.submit(blocking, WaitEvent{event});
  EXPECT_TRUE(races_after(blocking));
}

TEST_F(StreamOrder, WaitDoesNotSeeALaterRecord) {
  device.increment(non_blocking, word);
  EXPECT_EQ(device.submit(blocking, WaitEvent{event}), Status::success);
  device.submit(non_blocking, RecordEvent{event});
  EXPECT_TRUE(races_after(blocking));
}

TEST_F(StreamOrder, HostCanWaitForAnEvent) {
  EXPECT_EQ(device.synchronize(event), Status::success);
  device.increment(non_blocking, word);
  device.submit(non_blocking, RecordEvent{event});
  EXPECT_EQ(device.synchronize(event), Status::success);
  EXPECT_FALSE(races_after(blocking));
}

TEST_F(StreamOrder, HostFunctionSeesEarlierWorkAndCountsAsAWait) {
  std::vector<std::uint32_t> seen;
  const HostFunction look{[&](Status) { seen.push_back(device.word_at(word)); }};
  device.submit(non_blocking, look);
  device.increment(non_blocking, word);
  EXPECT_EQ(device.submit(non_blocking, look), Status::success);
  EXPECT_THAT(seen, ElementsAre(0, 1));
  EXPECT_FALSE(races_after(blocking));
  EXPECT_EQ(device.submit(blocking, HostFunction{}), Status::invalid_value);
}

TEST_F(StreamOrder, WorkCanBeKeptAndSubmittedAgain) {
  std::uint32_t result = 0;
  std::vector<std::uint32_t> seen;
  const std::vector<Work> kept{WaitEvent{event}, device.launch_of("increment", word),
                               linear_copy(address_of(&result), word, 4), RecordEvent{event},
                               HostFunction{[&](Status) { seen.push_back(result); }}};
  for (const auto stream : {blocking, non_blocking}) {
    for (const auto& work : kept) {
      EXPECT_EQ(device.submit(stream, work), Status::success);
    }
  }
  EXPECT_THAT(seen, ElementsAre(1, 2));
  EXPECT_FALSE(device.has_race());
}

TEST(Streams, PriorityIsClampedToTheRange) {
  LoadedDevice device;
  auto& streams = device.streams();
  EXPECT_EQ(streams.find(streams.create({.priority = -99}))->priority, highest_priority);
  EXPECT_EQ(streams.find(streams.create({.priority = -2}))->priority, -2);
  EXPECT_EQ(streams.find(streams.create({.priority = 3}))->priority, lowest_priority);
}

TEST(Streams, OneThatIsGoneTakesNoWork) {
  LoadedDevice device;
  const auto word = device.zeros();
  const auto stream = device.blocking_stream();
  EXPECT_EQ(device.streams().destroy(stream), Status::success);
  EXPECT_EQ(device.streams().destroy(stream), Status::invalid_handle);
  EXPECT_EQ(device.increment(stream, word), Status::invalid_handle);
  EXPECT_EQ(device.synchronize(stream), Status::invalid_handle);
  EXPECT_EQ(device.word_at(word), 0);
  EXPECT_EQ(device.streams().destroy(legacy_stream), Status::invalid_handle);
}

TEST(Events, OneThatIsGoneOrIsAStreamIsRefused) {
  LoadedDevice device;
  const auto stream = static_cast<EventId>(device.blocking_stream());
  const auto gone = device.events().create();
  EXPECT_EQ(device.events().destroy(gone), Status::success);
  for (const auto event : {gone, stream}) {
    EXPECT_EQ(device.submit(legacy_stream, RecordEvent{event}), Status::invalid_handle);
    EXPECT_EQ(device.submit(legacy_stream, WaitEvent{event}), Status::invalid_handle);
    EXPECT_EQ(device.synchronize(event), Status::invalid_handle);
    EXPECT_EQ(device.events().destroy(event), Status::invalid_handle);
  }
}

TEST(Events, ElapsedTimeNeedsTwoTimedRecords) {
  LoadedDevice device;
  auto& events = device.events();
  const auto start = events.create();
  const auto end = events.create();
  const auto untimed = events.create(/*is_timed=*/false);
  device.submit(legacy_stream, RecordEvent{start});
  EXPECT_EQ(events.elapsed_ms(start, end).status, Status::invalid_handle);
  device.submit(legacy_stream, RecordEvent{end});
  device.submit(legacy_stream, RecordEvent{untimed});
  EXPECT_EQ(events.elapsed_ms(start, untimed).status, Status::invalid_handle);
  const auto elapsed = events.elapsed_ms(start, end);
  EXPECT_EQ(elapsed.status, Status::success);
  EXPECT_GE(elapsed.value, 0);
}

}  // namespace
}  // namespace twinptx::runtime
