#include "unit/runtime/device_fixture.h"

namespace twinptx::runtime {
namespace {

using findings::RefusedOverrun;
using testing::ElementsAre;

TEST(Copy, MovesOnlyTheRowsOfItsExtent) {
  LoadedDevice device;
  const auto start = device.zeros(16);
  const std::string letters = "abcdefgh";
  const Copy in{
      .to = {start, 3, 8}, .from = {address_of(letters.data()), 2, 4}, .extent = {2, 2, 2}};
  device.submit(legacy_stream, Fill{.to = {start}, .extent = {16}, .value = '.'});
  EXPECT_EQ(device.submit(legacy_stream, in), Status::success);
  std::string back(16, '?');
  device.submit(legacy_stream, linear_copy(address_of(back.data()), start, 16));
  EXPECT_EQ(back, "ab.cd...ef.gh...");
}

TEST(Copy, OfNothingNeedsNoMemory) {
  LoadedDevice device;
  EXPECT_EQ(device.copy(legacy_stream, linear_copy(0, 0, 0), CallMode::synchronous),
            Status::success);
  EXPECT_EQ(device.submit(legacy_stream, Fill{.extent = {8, 0}}), Status::success);
  EXPECT_EQ(device.submit(legacy_stream, linear_copy(device.zeros(), 0, 4)), Status::invalid_value);
}

TEST(Copy, SideThatIsSaidToBeOnTheDeviceMustBeKnownMemory) {
  LoadedDevice device;
  int pageable = 0;
  auto copy = linear_copy(address_of(&pageable), device.zeros(), 4);
  copy.from_device = true;
  EXPECT_EQ(device.submit(legacy_stream, copy), Status::success);
  copy.to_device = true;
  EXPECT_EQ(device.submit(legacy_stream, copy), Status::invalid_value);
  copy.to.start = device.memory().allocate_pinned(4, 0).value;
  EXPECT_EQ(device.submit(legacy_stream, copy), Status::success);
  EXPECT_EQ(device.submit(legacy_stream, Fill{.to = {address_of(&pageable)}, .extent = {4}}),
            Status::invalid_value);
}

TEST(Copy, FromFreedMemoryIsRefused) {
  LoadedDevice device;
  const auto gone = device.zeros();
  device.free(gone);
  EXPECT_EQ(device.submit(legacy_stream, linear_copy(device.zeros(), gone, 4)),
            Status::invalid_value);
}

TEST(Copy, RowsMayNotBeWiderThanTheirPitch) {
  LoadedDevice device;
  Copy copy{.to = {device.zeros(64), 4}, .from = {device.zeros(64), 8}, .extent = {8, 2}};
  EXPECT_EQ(device.submit(legacy_stream, copy), Status::invalid_pitch);
  EXPECT_EQ(device.submit(legacy_stream, Fill{copy.to, copy.extent}), Status::invalid_value);
  copy.extent.height = 1;
  EXPECT_EQ(device.submit(legacy_stream, copy), Status::invalid_value);
  EXPECT_EQ(device.submit(legacy_stream, Fill{copy.to, copy.extent}), Status::success);
}

TEST(Copy, ThatLeavesItsAllocationDoesNothingAndIsObserved) {
  std::vector<RefusedOverrun> overruns;
  LoadedDevice device(
      {.observers = {.overrun = [&](const RefusedOverrun& each) { overruns.push_back(each); }}});
  const auto start = device.zeros(64);
  const auto fill = [&](std::uint64_t pitch, Extent extent) {
    return device.submit(legacy_stream, Fill{{start + 4, pitch}, extent, 1});
  };
  EXPECT_EQ(fill(32, {29, 2}), Status::invalid_value);
  // In 64 bits this span would wrap around to 4 bytes.
  EXPECT_EQ(fill(std::uint64_t{1} << 63, {4, 3}), Status::invalid_value);
  EXPECT_EQ(device.word_at(start + 4), 0);
  EXPECT_EQ(fill(32, {28, 2}), Status::success);
  const auto huge = (static_cast<unsigned __int128>(1) << 64) + 4;
  ASSERT_THAT(overruns, ElementsAre(RefusedOverrun{61, 4, 64}, RefusedOverrun{huge, 4, 64}));
  EXPECT_EQ(describe(overruns[1]).message,
            "a copy or fill of 18446744073709551620 bytes at offset 4 leaves its allocation of 64, "
            "so the runtime refused it");
}

// Tells whether a call waited from whether a kernel before it races with one after it, in a stream
// that nothing else orders.
class WaitProbe {
 public:
  WaitProbe() { device.increment(stream, word_); }

  Address memory_of(MemoryType type) {
    switch (type) {
      case MemoryType::pageable:
        return address_of(&pageable_);
      case MemoryType::page_locked:
        return device.memory().allocate_pinned(4, 0).value;
      case MemoryType::managed:
        return device.memory().allocate_managed(4).value;
      case MemoryType::device:
        break;
    }
    return device.memory().allocate_device(4).value;
  }

  bool host_has_waited() {
    device.increment(device.non_blocking_stream(), word_);
    return !device.has_race();
  }

  LoadedDevice device;
  StreamId stream = device.non_blocking_stream();

 private:
  Address word_ = device.zeros();
  int pageable_ = 0;
};

bool copy_waits(MemoryType to, MemoryType from, CallMode mode) {
  WaitProbe probe;
  const auto copy = linear_copy(probe.memory_of(to), probe.memory_of(from), 4);
  EXPECT_EQ(probe.device.copy(probe.stream, copy, mode), Status::success);
  return probe.host_has_waited();
}

bool fill_waits(MemoryType to, CallMode mode) {
  WaitProbe probe;
  const Fill fill{.to = {probe.memory_of(to)}, .extent = {4}};
  EXPECT_EQ(probe.device.fill(probe.stream, fill, mode), Status::success);
  return probe.host_has_waited();
}

// These follow what an H200 did: see tests/cli/programs/host_waits.txt.

TEST(HostWaits, SynchronousCopyWaitsUnlessItStaysOnTheDevice) {
  using enum MemoryType;
  EXPECT_TRUE(copy_waits(pageable, device, CallMode::synchronous));
  EXPECT_TRUE(copy_waits(device, page_locked, CallMode::synchronous));
  EXPECT_TRUE(copy_waits(managed, device, CallMode::synchronous));
  EXPECT_FALSE(copy_waits(device, device, CallMode::synchronous));
}

TEST(HostWaits, AsynchronousCopyWaitsOnlyIfTheHostMustDoIt) {
  using enum MemoryType;
  EXPECT_TRUE(copy_waits(pageable, device, CallMode::asynchronous));
  EXPECT_TRUE(copy_waits(page_locked, page_locked, CallMode::asynchronous));
  EXPECT_FALSE(copy_waits(page_locked, device, CallMode::asynchronous));
  EXPECT_FALSE(copy_waits(device, pageable, CallMode::asynchronous));
}

TEST(HostWaits, FillWaitsOnlyForMemoryThatTheHostCanRead) {
  EXPECT_TRUE(fill_waits(MemoryType::managed, CallMode::synchronous));
  EXPECT_FALSE(fill_waits(MemoryType::managed, CallMode::asynchronous));
  EXPECT_FALSE(fill_waits(MemoryType::device, CallMode::synchronous));
}

bool upload_outlasts_its_call(std::size_t bytes) {
  LoadedDevice device;
  const std::vector<char> ones(bytes, 1);
  const auto start = device.zeros(bytes);
  device.copy(legacy_stream, linear_copy(start, address_of(ones.data()), bytes),
              CallMode::synchronous);
  device.increment(device.non_blocking_stream(), start);
  return device.has_race();
}

TEST(HostWaits, LargeCopyFromPageableMemoryOutlastsItsCall) {
  EXPECT_FALSE(upload_outlasts_its_call(65536));
  EXPECT_TRUE(upload_outlasts_its_call(65537));
}

TEST(HostWaits, LargeCopyFromPageableMemoryFollowsTheOneBefore) {
  LoadedDevice device;
  const std::vector<char> ones(1 << 17, 1);
  const auto first = device.zeros(ones.size());
  const auto second = device.zeros(ones.size());
  const auto stream = device.non_blocking_stream();
  device.copy(legacy_stream, linear_copy(first, address_of(ones.data()), ones.size()),
              CallMode::synchronous);
  device.copy(stream, linear_copy(second, address_of(ones.data()), ones.size()),
              CallMode::asynchronous);
  device.increment(stream, first);
  EXPECT_FALSE(device.has_race());
}

}  // namespace
}  // namespace twinptx::runtime
