// Runs a sweep on the emulator.
#pragma once

#include <cstring>

#include "emulator/device.h"
#include "hardware/sweep.h"
#include "support/error.h"

namespace twinptx::hardware {

inline Digests emulate_sweep(const Form& form, const Sweep& sweep) {
  emulator::Device device({.check_races = false, .check_uninitialized = false});
  const auto module = device.load_module(sweep_ptx(form));
  Digests digests(sweep.threads);
  const auto* out = device.allocate(8 * digests.size(), emulator::MemoryKind::device);
  const SweepParameters parameters{out->address, sweep};
  const auto result = device.launch({.kernel = device.find_kernel(module, sweep_kernel).value(),
                                     .grid = {sweep.threads / sweep_block_threads, 1, 1},
                                     .block = {sweep_block_threads, 1, 1},
                                     .parameters = std::as_bytes(std::span(&parameters, 1))});
  if (result.fault != emulator::Fault::none) {
    throw Error("the sweep of {} failed: {}", form.opcode, device.findings().back().message);
  }
  std::memcpy(digests.data(), out->data, out->bytes);
  return digests;
}

}  // namespace twinptx::hardware
