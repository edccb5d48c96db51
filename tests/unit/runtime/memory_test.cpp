#include "unit/runtime/device_fixture.h"

namespace twinptx::runtime {
namespace {

TEST(Memory, EachKindIsFoundFromAnyOfItsBytes) {
  LoadedDevice device;
  auto& memory = device.memory();
  char own[64] = {};
  ASSERT_EQ(memory.register_host(own, sizeof own, 0), Status::success);
  const std::pair<Address, MemoryType> cases[] = {
      {memory.allocate_device(64).value, MemoryType::device},
      {memory.allocate_managed(64).value, MemoryType::managed},
      {memory.allocate_pinned(64, 0).value, MemoryType::page_locked},
      {address_of(own), MemoryType::page_locked}};
  for (const auto& [start, type] : cases) {
    EXPECT_EQ(memory.type_of(start), type);
    EXPECT_EQ(memory.find(start + 63), memory.find(start));
    EXPECT_EQ(memory.find(start + 64), nullptr);
    EXPECT_EQ(memory.type_of(start + 64), MemoryType::pageable);
  }
}

TEST(Memory, NoBytesAreANullPointerAndNoError) {
  LoadedDevice device;
  const auto result = device.memory().allocate_device(0);
  EXPECT_EQ(result.status, Status::success);
  EXPECT_EQ(result.value, 0);
  EXPECT_EQ(device.free(0), Status::success);
  EXPECT_EQ(device.free_pinned(0), Status::success);
  EXPECT_EQ(device.submit(legacy_stream, Free{0}), Status::success);
}

TEST(Memory, RunsOutAtTheLimitAndRecoversAfterAFree) {
  LoadedDevice device({.settings = {.memory_limit_bytes = 1000}});
  auto& memory = device.memory();
  const auto first = memory.allocate_device(600).value;
  EXPECT_EQ(memory.total_bytes(), 1000);
  EXPECT_EQ(memory.free_bytes(), 400);
  EXPECT_EQ(memory.allocate_managed(401).status, Status::out_of_memory);
  EXPECT_EQ(device.free(first), Status::success);
  EXPECT_EQ(memory.allocate_managed(401).status, Status::success);
}

TEST(Memory, ManagedRangeMustLieWithinOneAllocation) {
  LoadedDevice device;
  auto& memory = device.memory();
  const auto start = memory.allocate_managed(64).value;
  EXPECT_TRUE(memory.is_managed_range(start + 8, 56));
  EXPECT_FALSE(memory.is_managed_range(start + 8, 57));
  EXPECT_FALSE(memory.is_managed_range(start, 0));
  EXPECT_FALSE(memory.is_managed_range(device.zeros(64), 64));
}

TEST(Memory, PageLockedMemoryKeepsItsFlags) {
  LoadedDevice device;
  auto& memory = device.memory();
  char own[8] = {};
  memory.register_host(own, sizeof own, 8);
  EXPECT_EQ(memory.host_flags(memory.allocate_pinned(64, 4).value + 10), 4U);
  EXPECT_EQ(memory.host_flags(address_of(own)), 8U);
  EXPECT_EQ(memory.host_flags(memory.allocate_managed(64).value), std::nullopt);
}

TEST(Memory, HostMemoryIsRegisteredOnlyOnce) {
  LoadedDevice device;
  auto& memory = device.memory();
  char own[64] = {};
  EXPECT_EQ(device.unregister_host(address_of(own)), Status::not_registered);
  EXPECT_EQ(memory.register_host(nullptr, 8, 0), Status::invalid_value);
  EXPECT_EQ(memory.register_host(own, 0, 0), Status::invalid_value);
  EXPECT_EQ(memory.register_host(own + 16, 16, 0), Status::success);
  EXPECT_EQ(memory.register_host(own, 17, 0), Status::already_registered);
  EXPECT_EQ(memory.register_host(own + 31, 8, 0), Status::already_registered);
  EXPECT_EQ(device.unregister_host(address_of(own + 17)), Status::invalid_value);
  EXPECT_EQ(device.unregister_host(address_of(own + 16)), Status::success);
  EXPECT_EQ(memory.register_host(own, 64, 0), Status::success);

  auto* const pinned = reinterpret_cast<void*>(memory.allocate_pinned(8, 0).value);
  EXPECT_EQ(memory.register_host(pinned, 8, 0), Status::invalid_value);
}

TEST(Free, TakesOnlyTheStartOfALiveAllocationOfItsKind) {
  LoadedDevice device;
  const auto on_device = device.zeros(64);
  const auto managed = device.memory().allocate_managed(64).value;
  const auto pinned = device.memory().allocate_pinned(64, 0).value;
  EXPECT_EQ(device.free(on_device + 4), Status::invalid_value);
  EXPECT_EQ(device.free(pinned), Status::invalid_value);
  EXPECT_EQ(device.free_pinned(managed), Status::invalid_value);
  EXPECT_EQ(device.unregister_host(pinned), Status::invalid_value);
  EXPECT_EQ(device.submit(legacy_stream, Free{managed}), Status::not_supported);
  EXPECT_EQ(device.submit(legacy_stream, Free{pinned}), Status::invalid_value);

  EXPECT_EQ(device.free(on_device), Status::success);
  EXPECT_EQ(device.free(managed), Status::success);
  EXPECT_EQ(device.free_pinned(pinned), Status::success);
  EXPECT_EQ(device.free(on_device), Status::invalid_value);
  EXPECT_EQ(device.memory().find(on_device), nullptr);
}

TEST(Free, WaitsForTheWholeDevice) {
  LoadedDevice device;
  const auto word = device.zeros();
  const auto other = device.zeros();
  device.increment(device.non_blocking_stream(), word);
  device.free(other);
  device.increment(device.non_blocking_stream(), word);
  EXPECT_FALSE(device.has_race());
}

TEST(Free, OfPooledMemoryWaitsForNothing) {
  LoadedDevice device;
  const auto word =
      device.cleared(device.memory().allocate_from(device.pools().current(), 4).value);
  device.increment(legacy_stream, word);
  EXPECT_EQ(device.free(word), Status::success);
  EXPECT_TRUE(device.has_race());
}

TEST(Free, InAStreamRacesOnlyWithOtherStreams) {
  LoadedDevice device;
  const auto first = device.zeros();
  const auto second = device.zeros();
  const auto stream = device.blocking_stream();
  device.increment(stream, first);
  EXPECT_EQ(device.submit(stream, Free{first}), Status::success);
  EXPECT_FALSE(device.has_race());
  device.increment(stream, second);
  EXPECT_EQ(device.submit(device.blocking_stream(), Free{second}), Status::success);
  EXPECT_TRUE(device.has_race());
}

TEST(Pools, CountWhatIsInUseAndTheMostThatWas) {
  LoadedDevice device;
  const auto id = device.pools().create();
  const auto first = device.memory().allocate_from(id, 100).value;
  const auto second = device.memory().allocate_from(id, 20).value;
  const auto& pool = *device.pools().find(id);
  EXPECT_EQ(pool.used_bytes, 120);
  device.submit(legacy_stream, Free{first});
  EXPECT_EQ(pool.used_bytes, 20);
  device.free(second);
  EXPECT_EQ(pool.used_bytes, 0);
  EXPECT_EQ(pool.most_used_bytes, 120);
  EXPECT_EQ(pool.most_reserved_bytes, 120);
  EXPECT_EQ(device.pools().find(device.pools().default_pool())->most_used_bytes, 0);
}

TEST(Pools, MemoryOutlivesItsPool) {
  LoadedDevice device;
  const auto id = device.pools().create();
  const auto start = device.memory().allocate_from(id, 4).value;
  EXPECT_EQ(device.pools().destroy(id), Status::success);
  EXPECT_EQ(device.pools().destroy(id), Status::invalid_value);
  EXPECT_EQ(device.memory().allocate_from(id, 4).status, Status::invalid_value);
  EXPECT_EQ(device.submit(legacy_stream, Free{start}), Status::success);
}

TEST(Pools, DefaultPoolStandsInForAChosenOneThatIsGone) {
  LoadedDevice device;
  auto& pools = device.pools();
  const auto id = pools.create();
  EXPECT_EQ(pools.current(), pools.default_pool());
  EXPECT_EQ(pools.choose(id), Status::success);
  EXPECT_EQ(pools.current(), id);
  pools.destroy(id);
  EXPECT_EQ(pools.current(), pools.default_pool());
  EXPECT_EQ(pools.choose(id), Status::invalid_value);
  EXPECT_EQ(pools.destroy(pools.default_pool()), Status::invalid_value);
}

}  // namespace
}  // namespace twinptx::runtime
