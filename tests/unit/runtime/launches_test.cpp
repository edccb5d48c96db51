#include "support/error.h"
#include "unit/binary/bytes.h"
#include "unit/runtime/device_fixture.h"

namespace twinptx::runtime {
namespace {

using testing::ElementsAre;

Status try_launch(LoadedDevice& device, std::string_view symbol,
                  const LaunchConfiguration& configuration) {
  return device.submit(legacy_stream, device.launch_of(symbol, 0, configuration));
}

TEST(Launch, GridAndBlockMustSuitTheDevice) {
  LoadedDevice device;
  const auto check = [&](emulator::Dim3 grid, emulator::Dim3 block) {
    return device.check_launch(device.kernel("idle"), {grid, block});
  };
  EXPECT_EQ(check({0x7fffffff, 65535, 65535}, {4, 4, 64}), Status::success);
  EXPECT_EQ(check({1, 0, 1}, {1, 1, 1}), Status::invalid_configuration);
  EXPECT_EQ(check({1, 65536, 1}, {1, 1, 1}), Status::invalid_configuration);
  EXPECT_EQ(check({0x80000000, 1, 1}, {1, 1, 1}), Status::invalid_configuration);
  EXPECT_EQ(check({1, 1, 1}, {0, 1, 1}), Status::invalid_configuration);
  EXPECT_EQ(check({1, 1, 1}, {1, 1, 65}), Status::invalid_configuration);
  EXPECT_EQ(check({1, 1, 1}, {64, 17, 1}), Status::invalid_configuration);
}

TEST(Launch, BlockMustSuitTheKernelsBounds) {
  LoadedDevice device;
  EXPECT_EQ(try_launch(device, "bounded", {.block = {32, 2, 1}}), Status::success);
  EXPECT_EQ(try_launch(device, "bounded", {.block = {65, 1, 1}}), Status::invalid_value);
  EXPECT_EQ(try_launch(device, "bounded", {.block = {1025, 1, 1}}), Status::invalid_configuration);
  EXPECT_EQ(try_launch(device, "exact", {.block = {8, 4, 1}}), Status::success);
  EXPECT_EQ(try_launch(device, "exact", {.block = {4, 8, 1}}), Status::invalid_value);
}

TEST(Launch, SharedMemoryBeyond48KibMustBeAskedFor) {
  LoadedDevice device;
  const auto& tiled = device.kernel("tiled");
  constexpr int room = (48 - 4) << 10;
  constexpr int most = (227 - 4) << 10;
  EXPECT_EQ(try_launch(device, "tiled", {.dynamic_shared_bytes = room}), Status::success);
  EXPECT_EQ(try_launch(device, "tiled", {.dynamic_shared_bytes = room + 1}), Status::invalid_value);
  EXPECT_EQ(try_launch(device, "tiled", {.dynamic_shared_bytes = std::uint64_t{1} << 32}),
            Status::invalid_value);
  EXPECT_EQ(device.modules().set_max_dynamic_shared_bytes(tiled, most + 1), Status::invalid_value);
  EXPECT_EQ(device.modules().set_max_dynamic_shared_bytes(tiled, -1), Status::invalid_value);
  EXPECT_EQ(device.modules().set_max_dynamic_shared_bytes(tiled, most), Status::success);
  EXPECT_EQ(try_launch(device, "tiled", {.dynamic_shared_bytes = most}), Status::success);
  EXPECT_EQ(try_launch(device, "idle", {.dynamic_shared_bytes = most}), Status::invalid_value);
}

TEST(Launch, CooperativeGridMustBeResidentAllAtOnce) {
  LoadedDevice device({.occupancy = [](const Kernel&, const LaunchConfiguration&) { return 3; }});
  EXPECT_EQ(try_launch(device, "idle", {.grid = {4, 3, 1}, .cooperative = true}), Status::success);
  EXPECT_EQ(try_launch(device, "idle", {.grid = {13, 1, 1}, .cooperative = true}),
            Status::cooperative_launch_too_large);
  EXPECT_EQ(try_launch(device, "idle", {.grid = {13, 1, 1}}), Status::success);

  LoadedDevice plain;
  EXPECT_EQ(try_launch(plain, "idle", {.grid = {4, 1, 1}, .cooperative = true}), Status::success);
  EXPECT_EQ(try_launch(plain, "idle", {.grid = {5, 1, 1}, .cooperative = true}),
            Status::cooperative_launch_too_large);
}

TEST(Launch, NeedsAKnownKernelAndAllItsParameters) {
  LoadedDevice device;
  EXPECT_EQ(device.submit(legacy_stream, Launch{device.kernel("idle").id}), Status::invalid_value);
  EXPECT_EQ(device.submit(legacy_stream, Launch{KernelId{99}}), Status::invalid_handle);
}

TEST(Launch, ObserversHearOnlyOfKernelsThatRun) {
  std::vector<std::string> heard;
  const auto starts = [&](const Kernel& kernel) { heard.push_back("start " + kernel.info.name); };
  const auto ended = [&](const Kernel&, const emulator::LaunchResult& result) {
    heard.emplace_back(result.fault == emulator::Fault::none ? "end" : "fault");
  };
  LoadedDevice device({.observers = {.kernel_starts = starts, .kernel_ended = ended}});
  try_launch(device, "idle", {});
  try_launch(device, "bounded", {.block = {65, 1, 1}});
  try_launch(device, "traps", {});
  try_launch(device, "idle", {});
  EXPECT_THAT(heard, ElementsAre("start idle", "end", "start traps", "fault"));
}

constexpr std::string_view ptx_of_k = ".version 8.5\n.target sm_80\n.entry k() { ret; }";

// The kernel k, with a cubin in which it has 100 registers.
const Kernel& load_hungry_kernel(Device& device) {
  const auto registers = binary::record(0x2f, 1, 100);
  const auto frame_bytes = binary::record(0x11, 1, 0);
  static const auto cubin = binary::cubin_file({.info = registers + frame_bytes});
  const auto module = device.modules().load(
      {.units = {{ptx_code(ptx_of_k)}}, .linked = {{binary::CodeKind::cubin, "sm_90", cubin}}});
  return *device.modules().find_kernel(module, "k");
}

TEST(Launch, RegistersOfTheCubinLimitTheBlock) {
  Device device({});
  const auto& kernel = load_hungry_kernel(device);
  EXPECT_EQ(device.modules().registers(kernel), 100);
  // 104 registers are allocated, so each quarter of the register file holds 4 warps.
  EXPECT_EQ(device.check_launch(kernel, {.block = {512, 1, 1}}), Status::success);
  EXPECT_EQ(device.check_launch(kernel, {.block = {513, 1, 1}}), Status::out_of_registers);
}

TEST(Launch, NominalRegistersLimitNothingOnceTheyAreTold) {
  Device device({.use_nominal_registers = true});
  const auto& kernel = load_hungry_kernel(device);
  EXPECT_EQ(device.check_launch(kernel, {.block = {1024, 1, 1}}), Status::out_of_registers);
  EXPECT_EQ(device.modules().max_threads_by_registers(kernel), 1024);
  EXPECT_EQ(device.check_launch(kernel, {.block = {1024, 1, 1}}), Status::success);
  LoadedDevice without_cubin;
  EXPECT_EQ(without_cubin.modules().registers(without_cubin.kernel("idle")),
            Modules::nominal_registers);
}

TEST(Modules, KernelIsFoundOnceByItsSymbol) {
  LoadedDevice device;
  auto& modules = device.modules();
  const auto& kernel = device.kernel("idle");
  EXPECT_EQ(modules.find_kernel(device.module, "idle"), &kernel);
  EXPECT_EQ(modules.find_kernel(kernel.id), &kernel);
  EXPECT_EQ(modules.find_kernel(device.module, "absent"), nullptr);
  EXPECT_EQ(modules.find_kernel(device.module, "counter"), nullptr);
  EXPECT_EQ(modules.set_carveout_percent(kernel, 101), Status::invalid_value);
  EXPECT_EQ(modules.set_carveout_percent(kernel, 100), Status::success);
  EXPECT_EQ(device.kernel("idle").carveout_percent, 100);
}

TEST(Modules, VariablesStartWithTheirValuesAndTakeCopies) {
  LoadedDevice device;
  const auto* const factor = device.modules().find_variable(device.module, "factor");
  ASSERT_NE(factor, nullptr);
  EXPECT_EQ(device.word_at(factor->address), 3);
  const std::uint32_t seven = 7;
  const auto result = device.zeros();
  device.submit(legacy_stream, linear_copy(factor->address, address_of(&seven), 4));
  device.submit(legacy_stream, device.launch_of("scale_counter", result));
  EXPECT_EQ(device.word_at(result), 35);
  EXPECT_EQ(device.modules().find_variable(device.module, "absent"), nullptr);
}

TEST(Modules, VariablesAreMemoryThatCannotBeFreed) {
  LoadedDevice device;
  device.zeros();
  const auto variables = device.memory().variables();
  ASSERT_EQ(variables.size(), 3);
  for (const auto* const variable : variables) {
    EXPECT_EQ(device.free(variable->address), Status::invalid_value);
  }
  const auto managed = device.modules().find_variable(device.module, "visible")->address;
  EXPECT_EQ(device.memory().type_of(managed), MemoryType::managed);
  EXPECT_EQ(*reinterpret_cast<const int*>(managed), 9);
}

TEST(Modules, EachLoadHasVariablesOfItsOwn) {
  LoadedDevice device;
  const auto first = device.module;
  device.load_samples();
  EXPECT_NE(device.modules().find_variable(first, "counter"),
            device.modules().find_variable(device.module, "counter"));
}

int chosen_ptx(int capability) {
  Device device({.capability = capability});
  const binary::Fatbin fatbin{ptx_code(ptx_of_k, "sm_90"), ptx_code(ptx_of_k, "sm_80"),
                              ptx_code(ptx_of_k, "sm_86")};
  const auto module = device.modules().load({.units = {fatbin}});
  return device.modules().find_kernel(module, "k")->ptx_capability;
}

TEST(Modules, NewestPtxThatTheGpuCouldRunIsChosenOrElseTheOldest) {
  EXPECT_EQ(chosen_ptx(100), 90);
  EXPECT_EQ(chosen_ptx(89), 86);
  EXPECT_EQ(chosen_ptx(80), 80);
  EXPECT_EQ(chosen_ptx(75), 80);
}

TEST(Modules, UnitsOfADeviceLinkShareTheirNames) {
  Device device({});
  const auto user = ptx_code(R"(
    .version 8.5
    .target sm_80
    .extern .global .u32 shared_word;
    .visible .entry k() { st.global.u32 [shared_word], 4; ret; })");
  const auto owner = ptx_code(".version 8.5\n.target sm_80\n.visible .global .u32 shared_word;");
  const auto module = device.modules().load({.units = {{owner}, {user}}});
  device.submit(legacy_stream, Launch{device.modules().find_kernel(module, "k")->id});
  EXPECT_EQ(*device.modules().find_variable(module, "shared_word")->data, std::byte{4});
}

TEST(Modules, OneWithoutPtxHasNothingToRun) {
  Device device({});
  const auto module = device.modules().load({.units = {{{binary::CodeKind::cubin, "sm_90"}}}});
  EXPECT_FALSE(device.modules().has_code(module));
  EXPECT_EQ(device.modules().find_kernel(module, "k"), nullptr);
  EXPECT_THROW(device.modules().load({.units = {{ptx_code("no PTX")}}}), Error);
}

}  // namespace
}  // namespace twinptx::runtime
