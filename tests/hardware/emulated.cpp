#include "hardware/emulated.h"

#include "emulator/semantics/lanes.h"
#include "support/process.h"
#include "toolchain/code_tools.h"

namespace twinptx::hardware {

Recording recording_of(const std::string& name) {
  const fs::path other = environment_value("TWINPTX_RECORDINGS");
  return Recording((other.empty() ? hardware_folder / "recorded" : other) / (name + ".zst"));
}

Strings probe_files() {
  Strings names;
  for (const auto& path : list_folder(hardware_folder / "probes")) {
    if (path.extension() == ".txt") {
      names.push_back(path.stem());
    }
  }
  return names;
}

const CodeTools& code_tools() {
  static const auto tools = [] {
    toolchain::Runner runner(1, std::chrono::minutes(1));
    const auto nvcc = toolchain::find_compiler("nvcc", runner);
    return toolchain::make_code_tools(toolchain::find_code_tools(&nvcc.toolkit, runner));
  }();
  return tools;
}

std::string cubin_for(std::string_view ptx, const Target& target) {
  const auto rest = after(after(ptx, ".target "), "\n");
  const auto retargeted =
      fmt::format("{}.target {}\n{}", before(ptx, ".target "), target.arch, rest);
  return code_tools().assemble({.ptx = retargeted, .arch = target.arch, .level = target.level});
}

Emulated::Emulated(const std::string& ptx, bool contract)
    : device_({.check_races = false, .check_uninitialized = false, .contract = contract}),
      module_(device_.load_module(ptx)) {}

Emulated::Emulated(Cubin cubin)
    : device_({.check_races = false,
               .check_uninitialized = false,
               .loop_limit = 1'000'000,
               .tools = code_tools()}),
      module_(device_.load_cubin(std::move(cubin.bytes))) {}

std::pair<Cells, emulator::LaunchResult> Emulated::run(const Probe& probe, const Cells& inputs) {
  const auto allocate = [&](std::size_t bytes) {
    return device_.allocate(bytes, emulator::MemoryKind::device);
  };
  Cells outputs(probe.threads * probe.outputs.size());
  const auto* in = allocate(8 * inputs.size());
  const auto* out = allocate(8 * outputs.size());
  const auto* scratch = allocate(scratch_bytes_per_thread * probe.threads);
  std::memcpy(in->data, inputs.data(), in->bytes);
  std::memset(out->data, 0, out->bytes);
  const Parameters parameters{in->address, out->address, scratch->address};
  const auto result =
      device_.launch({.kernel = device_.find_kernel(module_, probe.kernel).value(),
                      .grid = {static_cast<unsigned>(probe.threads / probe.block), 1, 1},
                      .block = {probe.block, 1, 1},
                      .parameters = std::as_bytes(std::span(&parameters, 1))});
  if (result.fault != emulator::Fault::none) {
    throw Error("the launch failed: {}", device_.findings().back().message);
  }
  std::memcpy(outputs.data(), out->data, out->bytes);
  for (const auto* allocation : {in, out, scratch}) {
    device_.release(allocation->address);
  }
  return {outputs, result};
}

std::string differences(const Probe& probe, const Cells& inputs, const Cells& ours,
                        const Cells& gpu) {
  constexpr std::size_t most_shown = 8;
  std::string text;
  std::size_t count = 0;
  for (std::size_t at = 0; at < gpu.size(); ++at) {
    const auto thread = at / probe.outputs.size();
    const auto& column = probe.outputs[at % probe.outputs.size()];
    const auto mask = emulator::semantics::low_bits(8 * column.bytes());
    const auto mine = ours[at] & mask;
    if (mine != (gpu[at] & mask) && ++count <= most_shown) {
      const auto operands =
          std::span(inputs).subspan(thread * probe.inputs.size(), probe.inputs.size());
      text +=
          fmt::format("\n  thread {}, inputs {:x}: output {} is {:x}, and on the GPU {:x}", thread,
                      fmt::join(operands, " "), at % probe.outputs.size(), mine, gpu[at]);
    }
  }
  return count == 0 ? "" : fmt::format("{} of {} outputs differ{}", count, gpu.size(), text);
}

}  // namespace twinptx::hardware
