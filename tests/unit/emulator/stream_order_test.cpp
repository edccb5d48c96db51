#include "emulator/core/stream_order.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "unit/emulator/kernel_run.h"

namespace twinptx::emulator {
namespace {

// Does what a StreamOrder does, and keeps the whole set of earlier works beside each clock.
class CheckedOrder {
 public:
  void begin(Stream stream) {
    order_.begin(stream);
    auto& before = streams_[stream];
    for (const auto& work : works_) {
      const bool precedes = before.contains(work.number) || host_.contains(work.number);
      ASSERT_EQ(order_.precedes_current(work), precedes);
      ASSERT_EQ(order_.finished(work), host_.contains(work.number));
    }
    works_.push_back(order_.current());
    before.insert(works_.back().number);
  }
  void record(Stream stream, std::size_t event) {
    events_[event] = {order_.record(stream), streams_[stream]};
  }
  void wait(Stream stream, std::size_t event) {
    const auto& [clock, before] = events_[event];
    order_.wait(stream, clock);
    streams_[stream].insert(before.begin(), before.end());
  }
  void synchronize(std::size_t event) {
    const auto& [clock, before] = events_[event];
    order_.synchronize(clock);
    host_.insert(before.begin(), before.end());
  }
  void synchronize() {
    order_.synchronize();
    for (const auto& work : works_) {
      host_.insert(work.number);
    }
  }
  void forget(Stream stream) {
    order_.forget(stream);
    streams_.erase(stream);
  }

 private:
  using Numbers = std::set<std::uint64_t>;

  StreamOrder order_;
  std::vector<Work> works_;
  std::map<Stream, Numbers> streams_;
  std::map<std::size_t, std::pair<Event, Numbers>> events_;
  Numbers host_;
};

void take_random_step(CheckedOrder& order, std::minstd_rand& random, unsigned streams) {
  const auto stream = random() % streams;
  const auto event = random() % 6;
  const auto choice = random() % 100;
  if (choice < 35) {
    order.begin(stream);
  } else if (choice < 60) {
    order.record(stream, event);
  } else if (choice < 85) {
    order.wait(stream, event);
  } else if (choice < 92) {
    order.forget(stream);
  } else if (choice < 99) {
    order.synchronize(event);
  } else {
    order.synchronize();
  }
}

TEST(StreamClocks, AgreeWithTheWholeSetsOfEarlierWork) {
  for (unsigned seed = 1; seed <= 60; ++seed) {
    std::minstd_rand random(seed);
    CheckedOrder order;
    for (int step = 0; step < 300; ++step) {
      take_random_step(order, random, 2 + seed / 2);
    }
  }
}

TEST(StreamClocks, StreamsThatAreGoneLeaveNoEntries) {
  StreamOrder order;
  for (Stream stream = 0; stream < 1000; ++stream) {
    order.begin(stream);
    order.synchronize(order.record(stream));
    order.forget(stream);
  }
  EXPECT_EQ(order.current().queue, 0);
}

TEST(StreamClocks, StreamsThatFollowOneEventShareItsClock) {
  StreamOrder order;
  for (Stream stream = 1; stream < 100; ++stream) {
    order.begin(stream);
    order.wait(0, order.record(stream));
  }
  for (Stream stream = 1; stream < 100; ++stream) {
    order.wait(stream, order.record(0));
    EXPECT_EQ(order.record(stream).root, order.record(0).root);
  }
}

TEST(StreamClocks, OneOverlapAmongManyUnorderedFillsIsFound) {
  KernelRun run("ret;");
  run.device.synchronize();
  for (Stream stream = 1; stream < 500; ++stream) {
    run.device.fill(run.data + stream * 8, 1, 1 + stream % 8, stream);
  }
  run.device.fill(run.data + 2007, 2, 1, 1000);
  EXPECT_THAT(run.findings(), testing::IsEmpty());
  run.device.fill(run.data + 2002, 2, 1, 1001);
  EXPECT_THAT(run.findings(), testing::ElementsAre(testing::HasSubstr("data-race")));
}

}  // namespace
}  // namespace twinptx::emulator
