// A Device with a few small kernels loaded.
#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <string>
#include <vector>

#include "runtime/core/device.h"

namespace twinptx::runtime {

// Each kernel takes one pointer.
inline constexpr std::string_view sample_ptx = R"(
  .version 8.5
  .target sm_80
  .global .align 4 .u32 counter = 5;
  .const .align 4 .u32 factor = 3;
  .global .attribute(.managed) .align 4 .u32 visible = 9;

  .entry increment(.param .u64 word) {
    .reg .b32 %r; .reg .b64 %rd;
    ld.param.u64 %rd, [word]; ld.global.u32 %r, [%rd]; add.u32 %r, %r, 1; st.global.u32 [%rd], %r;
    ret;
  }
  .entry scale_counter(.param .u64 word) {
    .reg .b32 %r<2>; .reg .b64 %rd;
    ld.global.u32 %r0, [counter]; ld.const.u32 %r1, [factor]; mul.lo.u32 %r0, %r0, %r1;
    ld.param.u64 %rd, [word]; st.global.u32 [%rd], %r0;
    ret;
  }
  .entry await_flag(.param .u64 word) {
    .reg .b32 %r; .reg .b64 %rd; .reg .pred %p;
    ld.param.u64 %rd, [word];
    again: ld.volatile.u32 %r, [%rd]; setp.eq.u32 %p, %r, 0; @%p bra again;
  }
  .entry idle(.param .u64 word) { ret; }
  .entry traps(.param .u64 word) { trap; }
  .entry bounded(.param .u64 word) .maxntid 64, 1, 1 { ret; }
  .entry exact(.param .u64 word) .reqntid 8, 4, 1 { ret; }
  .entry tiled(.param .u64 word) {
    .shared .align 4 .b8 tile[4096];
    st.shared.u32 [tile], 1;
    ret;
  }
)";

inline binary::DeviceCode ptx_code(std::string_view text, std::string arch = "sm_80") {
  return {.kind = binary::CodeKind::ptx, .arch = std::move(arch), .payload = text};
}

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

inline std::vector<std::byte> parameter_of(Address pointer) {
  std::vector<std::byte> bytes(sizeof pointer);
  std::memcpy(bytes.data(), &pointer, sizeof pointer);
  return bytes;
}

class LoadedDevice : public Device {
 public:
  explicit LoadedDevice(DeviceOptions options = {}) : Device(std::move(options)) { load_samples(); }

  void load_samples() { module = modules().load({.units = {{ptx_code(sample_ptx)}}}); }
  const Kernel& kernel(std::string_view symbol) { return *modules().find_kernel(module, symbol); }

  Launch launch_of(std::string_view symbol, Address pointer = 0,
                   const LaunchConfiguration& configuration = {}) {
    return {kernel(symbol).id, configuration, parameter_of(pointer)};
  }
  Status increment(StreamId stream, Address word) {
    return submit(stream, launch_of("increment", word));
  }

  // Device memory, with the fill ordered before all later work.
  Address zeros(std::uint64_t bytes = 4) { return cleared(memory().allocate_device(bytes).value); }
  Address cleared(Address start) {
    submit(legacy_stream, Fill{.to = {start}, .extent = {memory().find(start)->bytes}});
    synchronize();
    return start;
  }

  // Looks without a copy, which would order work.
  std::uint32_t word_at(Address address) {
    const auto* const allocation = memory().find(address);
    std::uint32_t word = 0;
    std::memcpy(&word, allocation->data + (address - allocation->address), sizeof word);
    return word;
  }

  StreamId blocking_stream() { return streams().create(); }
  StreamId non_blocking_stream() { return streams().create({.is_blocking = false}); }

  bool has_finding(Rule rule) {
    return std::ranges::any_of(findings(), [&](const Finding& each) { return each.rule == rule; });
  }
  bool has_race() { return has_finding(Rule::data_race); }

  ModuleId module{};
};

}  // namespace twinptx::runtime
