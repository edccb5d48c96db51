#include "unit/runtime/device_fixture.h"

namespace twinptx::runtime {
namespace {

using testing::ElementsAre;

Status run_trap(LoadedDevice& device) {
  return device.submit(legacy_stream, device.launch_of("traps"));
}

TEST(Faults, EachKindHasItsStatus) {
  const auto status_after_touching = [](std::int64_t offset) {
    LoadedDevice device;
    device.increment(legacy_stream, device.zeros(8) + offset);
    return device.synchronize();
  };
  EXPECT_EQ(status_after_touching(4), Status::success);
  EXPECT_EQ(status_after_touching(1), Status::misaligned_address);
  EXPECT_EQ(status_after_touching(std::int64_t{1} << 36), Status::illegal_address);
}

TEST(Faults, ShowOnlyOnceTheHostHasWaited) {
  LoadedDevice device;
  const auto word = device.zeros();
  EXPECT_EQ(run_trap(device), Status::success);
  EXPECT_EQ(device.fault(), Status::trap);
  EXPECT_EQ(device.increment(legacy_stream, word), Status::success);
  EXPECT_EQ(device.word_at(word), 0);
  EXPECT_EQ(device.sticky_error(), Status::success);
  EXPECT_EQ(device.synchronize(), Status::trap);
  EXPECT_EQ(device.sticky_error(), Status::trap);
}

TEST(Faults, AreReportedByEveryCallThatWaits) {
  int pageable = 0;
  const std::function<Status(LoadedDevice&, Address)> waits[] = {
      [](LoadedDevice& device, Address) {
        return device.synchronize(device.non_blocking_stream());
      },
      [](LoadedDevice& device, Address) { return device.synchronize(device.events().create()); },
      [](LoadedDevice& device, Address word) { return device.free(word); },
      [&](LoadedDevice& device, Address word) {
        return device.copy(legacy_stream, linear_copy(address_of(&pageable), word, 4),
                           CallMode::synchronous);
      }};
  for (const auto& wait : waits) {
    LoadedDevice device;
    const auto word = device.zeros();
    run_trap(device);
    EXPECT_EQ(wait(device, word), Status::trap);
    EXPECT_EQ(device.sticky_error(), Status::trap);
  }
}

TEST(Faults, OnceReportedComeBeforeAnyOtherError) {
  LoadedDevice device;
  const auto word = device.zeros();
  run_trap(device);
  device.synchronize();
  EXPECT_EQ(device.submit(StreamId{5}, Fill{}), Status::trap);
  EXPECT_EQ(device.copy(legacy_stream, {}, CallMode::asynchronous), Status::trap);
  EXPECT_EQ(device.synchronize(EventId{5}), Status::trap);
  EXPECT_EQ(device.unregister_host(5), Status::trap);
  EXPECT_EQ(device.free(word), Status::trap);
  EXPECT_NE(device.memory().find(word), nullptr);
}

TEST(Faults, HostFunctionIsToldWithoutMakingThemSticky) {
  LoadedDevice device;
  std::vector<Status> told;
  const HostFunction listen{[&](Status fault) { told.push_back(fault); }};
  device.submit(legacy_stream, listen);
  run_trap(device);
  EXPECT_EQ(device.submit(legacy_stream, listen), Status::success);
  EXPECT_THAT(told, ElementsAre(Status::success, Status::trap));
  EXPECT_EQ(device.sticky_error(), Status::success);
}

TEST(Faults, RefusedCallIsNotSticky) {
  LoadedDevice device;
  EXPECT_EQ(device.submit(legacy_stream, device.launch_of("idle", 0, {.grid = {0, 1, 1}})),
            Status::invalid_configuration);
  EXPECT_EQ(device.synchronize(), Status::success);
}

TEST(Faults, OfOneDeviceLeaveAnotherAlone) {
  LoadedDevice faulted;
  LoadedDevice healthy;
  run_trap(faulted);
  EXPECT_EQ(faulted.synchronize(), Status::trap);
  EXPECT_EQ(healthy.synchronize(), Status::success);
  EXPECT_TRUE(healthy.findings().empty());
  EXPECT_EQ(healthy.blocking_stream(), faulted.blocking_stream());
}

TEST(Reset, TakesEverythingAway) {
  LoadedDevice device;
  const auto word = device.zeros();
  const auto stream = device.blocking_stream();
  const auto event = device.events().create();
  const auto pool = device.pools().create();
  const auto launch = device.launch_of("idle");
  device.limits().set(Limit::stack_bytes, 4096);
  device.hints().cache_preference = 1;
  device.reset();
  EXPECT_EQ(device.memory().find(word), nullptr);
  EXPECT_EQ(device.memory().free_bytes(), device.memory().total_bytes());
  EXPECT_EQ(device.streams().find(stream), nullptr);
  EXPECT_EQ(device.events().find(event), nullptr);
  EXPECT_EQ(device.pools().find(pool), nullptr);
  EXPECT_EQ(device.submit(legacy_stream, launch), Status::invalid_handle);
  EXPECT_EQ(device.limits().get(Limit::stack_bytes).value, 1024);
  EXPECT_EQ(device.hints().cache_preference, 0);
}

TEST(Reset, UsesNoHandleAgainButTheDefaultOnes) {
  LoadedDevice device;
  const auto stream = device.blocking_stream();
  const auto default_pool = device.pools().default_pool();
  device.reset();
  EXPECT_NE(device.blocking_stream(), stream);
  EXPECT_EQ(device.pools().default_pool(), default_pool);
  device.streams().revive(stream);
  EXPECT_EQ(device.synchronize(stream), Status::success);
}

TEST(Reset, KeepsTheFindings) {
  LoadedDevice device;
  for (int round = 0; round < 2; ++round) {
    const auto word = device.zeros();
    device.increment(device.blocking_stream(), word);
    device.increment(device.blocking_stream(), word);
    const auto count = device.findings().size();
    EXPECT_GT(count, round);
    device.reset();
    device.load_samples();
    EXPECT_EQ(device.findings().size(), count);
  }
}

TEST(Reset, DoesNotCureAFault) {
  LoadedDevice device;
  run_trap(device);
  device.reset();
  EXPECT_EQ(device.sticky_error(), Status::device_unavailable);
  EXPECT_EQ(device.synchronize(), Status::device_unavailable);
}

TEST(Limits, HeapSizeBoundsMallocInKernels) {
  const auto malloc_succeeds = [](std::size_t heap_bytes) {
    LoadedDevice device;
    device.module = device.modules().load({.units = {{ptx_code(R"(
      .version 8.5
      .target sm_80
      .extern .func (.param .b64 result) malloc(.param .b64 bytes);
      .entry k(.param .u64 word) {
        .reg .b64 %rd<2>; .reg .b32 %r; .reg .pred %p;
        { .param .b64 bytes; .param .b64 result;
          st.param.b64 [bytes], 4096; call (result), malloc, (bytes); ld.param.b64 %rd0, [result]; }
        setp.ne.u64 %p, %rd0, 0; selp.u32 %r, 1, 0, %p;
        ld.param.u64 %rd1, [word]; st.global.u32 [%rd1], %r;
        ret;
      })")}}});
    const auto word = device.zeros();
    EXPECT_EQ(device.limits().set(Limit::heap_bytes, heap_bytes), Status::success);
    device.submit(legacy_stream, device.launch_of("k", word));
    return device.word_at(word) == 1;
  };
  EXPECT_TRUE(malloc_succeeds(8192));
  EXPECT_FALSE(malloc_succeeds(1024));
}

TEST(Limits, SyncDepthEndsWithHopper) {
  EXPECT_EQ(Device({.capability = 89}).limits().get(Limit::sync_depth).value, 2);
  Device hopper({.capability = 90});
  EXPECT_EQ(hopper.limits().get(Limit::sync_depth).status, Status::unsupported_limit);
  EXPECT_EQ(hopper.limits().set(Limit::sync_depth, 4), Status::unsupported_limit);
}

TEST(Properties, UnlistedCapabilityGetsTheNearestBelow) {
  EXPECT_EQ(properties_of(90).opt_in_shared_bytes_per_block, 227 << 10);
  EXPECT_EQ(properties_of(100).opt_in_shared_bytes_per_block, 227 << 10);
  EXPECT_EQ(properties_of(120).opt_in_shared_bytes_per_block, 99 << 10);
  EXPECT_EQ(properties_of(120).threads_per_multiprocessor, 1536);
  EXPECT_EQ(properties_of(120).blocks_per_multiprocessor, 24);
  EXPECT_EQ(properties_of(88).threads_per_multiprocessor, 1536);
  EXPECT_EQ(properties_of(70).opt_in_shared_bytes_per_block, 96 << 10);
}

}  // namespace
}  // namespace twinptx::runtime
