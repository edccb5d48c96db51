#include "unit/runtime/device_fixture.h"

namespace twinptx::runtime {
namespace {

constexpr auto page_bytes = Mappings::granularity_bytes;

// Maps one page at the start of four that are reserved.
Address mapped_page(Device& device, PhysicalId memory, Access access) {
  const auto start = device.mappings().reserve(4 * page_bytes, 0).value;
  device.mappings().map(start, page_bytes, memory);
  device.mappings().set_access(start, page_bytes, access);
  return start;
}

PhysicalId new_page(Device& device) {
  return device.mappings().add({SharedPages::create(page_bytes, false)});
}

TEST(Mappings, KernelFaultsWhereItHasNoAccess) {
  for (const auto& [access, offset] :
       {std::pair(Access::none, 0UL), {Access::read, 0}, {Access::read_write, page_bytes}}) {
    LoadedDevice device;
    device.increment(legacy_stream, mapped_page(device, new_page(device), access) + offset);
    EXPECT_EQ(device.synchronize(), Status::illegal_address);
  }
}

TEST(Mappings, NewMemoryIsUnwritten) {
  LoadedDevice device;
  device.increment(legacy_stream, mapped_page(device, new_page(device), Access::read_write));
  EXPECT_TRUE(device.has_finding(Rule::uninitialized_read));
}

TEST(Mappings, WriteThroughAnotherAddressCounts) {
  LoadedDevice device;
  const auto memory = new_page(device);
  const auto first = mapped_page(device, memory, Access::read_write);
  const auto second = mapped_page(device, memory, Access::read_write);
  device.submit(legacy_stream, Fill{{second}, {4}, 0x0102, 2});
  device.increment(legacy_stream, first);
  EXPECT_EQ(device.word_at(second), 0x01020103);
  EXPECT_THAT(device.findings(), testing::IsEmpty());
}

}  // namespace
}  // namespace twinptx::runtime
