#include "launches/run/side.h"

#include <cstring>

#include "launches/region_textures.h"
#include "launches/run/observer.h"
#include "model/stated_launch.h"
#include "support/error.h"
#include "support/files.h"
#include "toolchain/code_tools.h"

namespace twinptx::launches {
namespace {

constexpr std::uint32_t first_shared_bytes = 8 << 10;
constexpr std::uint32_t sass_shared_bytes = 48 << 10;
// In SASS only accesses count as steps, so one warp's loops have a limit of their own.
constexpr std::uint64_t steps_of_sass_loop = 20;
constexpr std::uint64_t steps_of_other_schedules = 500'000;  // of one launch, together

Ending ending_after(emulator::Fault fault) {
  switch (fault) {
    case emulator::Fault::none:
      return Ending::finished;
    case emulator::Fault::assertion:
    case emulator::Fault::trap:
      return Ending::aborted;
    default:
      return Ending::fault;
  }
}

std::vector<std::byte> laid_out(const Strings& parameters, const emulator::KernelInfo& info) {
  std::vector<std::byte> bytes(info.parameter_bytes);
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    std::ranges::copy(std::as_bytes(std::span(parameters[at])),
                      bytes.begin() + info.parameters[at].offset);
  }
  return bytes;
}

void add_if_new_race(Finding finding, std::vector<Finding>& known) {
  if (finding.rule != Rule::data_race) {
    return;
  }
  const auto same = std::ranges::find_if(known, [&](const Finding& other) {
    return other.rule == Rule::data_race && lines_of(other) == lines_of(finding);
  });
  if (same == known.end()) {
    known.push_back(std::move(finding));
  } else if (finding.severity > same->severity) {
    *same = std::move(finding);
  }
}

}  // namespace

std::pair<int, int> lines_of(const Finding& finding) {
  const bool has_other = finding.rule == Rule::data_race && !finding.related.empty();
  const int other = has_other ? finding.related[0].location.line : finding.location.line;
  return {std::min(finding.location.line, other), std::max(finding.location.line, other)};
}

bool Run::has_error() const { return twinptx::has_error(findings); }

bool Run::has_written() const {
  return !memory.written.regions.empty() ||
         std::ranges::any_of(memory.uses, &RegionUse::is_written);
}

struct SideModules::Emulation {
  explicit Emulation(emulator::Settings settings) : device(with_observer(std::move(settings))) {}

  emulator::Settings with_observer(emulator::Settings settings) {
    settings.observer = &observer;
    return settings;
  }

  Observer observer;
  emulator::Device device;
  emulator::ModuleHandle module{};
};

SideModules::SideModules(const LaunchOrders& orders, std::size_t side, RegionPool& pool)
    : side_(side), order_(orders.sides.at(side)), orders_(orders), pool_(pool) {
  for (const auto& file : order_.ptx_files) {
    modules_.push_back(ptx::parse_module(texts_.emplace_back(read_file(file))));
  }
}

SideModules::~SideModules() = default;

std::vector<const ptx::Module*> SideModules::modules() const {
  std::vector<const ptx::Module*> modules;
  modules.reserve(modules_.size());
  for (const auto& module : modules_) {
    modules.push_back(&module);
  }
  return modules;
}

int SideModules::capability() const {
  return leading_integer<int>(after(modules_.front().target, "_")).value_or(0);
}

SideModules::Emulation& SideModules::emulation(RunMode mode) {
  auto& known = emulations_[static_cast<std::size_t>(mode)];
  if (!known) {
    const bool counts = mode == RunMode::counting;
    const bool checks_ptx = order_.has_ptx && mode == RunMode::usual;
    const auto drop = [](std::string_view /*printed*/) {};
    const bool checks_sass =
        checks_ptx && executed_code() != ExecutedCode::ptx && order_.missing_sass.empty();
    emulator::Settings settings{.check_races = orders_.settings.check_races && checks_ptx,
                                .check_uninitialized = !counts,
                                .checks_sass = checks_sass,
                                .counts = counts,
                                .contract = order_.contracts,
                                .unfuse = mode == RunMode::unfused,
                                .system_folders = order_.system_folders,
                                .print = drop,
                                .print_error = drop};
    settings.tools = toolchain::make_code_tools(order_.tools);
    if (const auto file = disassembly_file(side_); is_file(file)) {
      settings.tools.disassemble = [file](std::string_view, const auto&) {
        return read_file(file);
      };
    }
    auto emulation = std::make_unique<Emulation>(std::move(settings));
    auto& device = emulation->device;
    if (order_.has_ptx && !counts) {
      const auto modules = device.link_modules({texts_.begin(), texts_.end()});
      emulation->module = modules.front();
      if (checks_sass) {
        device.add_sass(modules, read_file(cubin_file(side_)));
      }
    } else {
      emulation->module = device.load_cubin(read_file(cubin_file(side_)));
    }
    known = std::move(emulation);
  }
  return *known;
}

Side::Side(SideModules& modules, KernelCode code, const std::vector<Field>& fields,
           std::vector<Placement> places)
    : modules_(&modules),
      code_(std::move(code)),
      fields_(&fields),
      places_(std::move(places)),
      influences_(find_influences(code_, places_)) {}

Strings Side::parameters(const KernelLaunch& launch,
                         std::span<const std::uint64_t> addresses) const {
  Strings parameters;
  for (const auto& parameter : code_.entry().parameters) {
    parameters.emplace_back(parameter.bytes, '\0');
  }
  for (std::size_t at = 0; launch.listed != nullptr && at < parameters.size(); ++at) {
    fill_listed(launch.listed->at(at), 0, std::as_writable_bytes(std::span(parameters[at])),
                addresses);
  }
  for (std::size_t at = 0; at < places_.size(); ++at) {
    const auto& [parameter, offset, bytes] = places_[at];
    if (bytes == tensor_map_bytes) {
      const auto map = std::ranges::find(launch.maps, (*fields_)[at].name, &LaunchMap::name);
      if (map != launch.maps.end()) {
        std::memcpy(&parameters[parameter][offset], map_bits(*map, addresses).data(), bytes);
      }
    } else if (bytes > 0) {
      const auto bits = argument_bits((*fields_)[at], launch.arguments[at], addresses);
      std::memcpy(&parameters[parameter][offset], &bits, bytes);
    }
  }
  return parameters;
}

Run Side::run_with(const KernelLaunch& launch, const RunOptions& options,
                   std::uint32_t shared_bytes) {
  auto& [observer, device, module] = modules_->emulation(options.mode);
  const auto kernel = device.find_kernel(module, code_.entry().name);
  if (!kernel) {
    throw Error("it has no body");
  }
  const auto addresses = region_addresses(launch);
  const auto bytes =
      laid_out(parameters(launch, pointer_values(launch, addresses)), device.kernel_info(*kernel));
  Run run;
  auto textures = textures_of(launch, addresses);
  textures.on_unknown = [&run](std::uint64_t handle, const emulator::TextureUse& use) {
    run.unknown_handle = {handle, use};
  };
  device.restart();
  const auto schedule =
      options.other_schedule.value_or(Schedule{modules_->orders_.settings.seed + options.seed});
  device.settings().seed = schedule.seed;
  device.settings().order = schedule.order;
  device.settings().is_other_schedule = options.other_schedule.has_value();
  if (code_.is_outline || options.mode == RunMode::counting) {
    device.settings().loop_limit = options.most_steps / steps_of_sass_loop;
  }
  RegionMemory memory(launch, modules_->pool_, options.keeps_writes);
  memory.map_regions(device);
  if (code_.is_outline || options.mode == RunMode::counting) {
    memory.fill_constants(device);
  }
  observer.watch(code_, options, memory, run);
  const auto cluster =
      launch.cluster != single_block ? std::optional(launch.cluster) : std::nullopt;
  try {
    auto result = device.launch({.kernel = *kernel,
                                 .grid = launch.grid,
                                 .block = launch.block,
                                 .dynamic_shared_bytes = shared_bytes,
                                 .parameters = bytes,
                                 .cooperative = code_.is_cooperative,
                                 .cluster = cluster,
                                 .checks_sass = options.checks_sass,
                                 .textures = &textures});
    run.has_run_sass = result.has_run_sass || code_.is_outline;
    run.unchecked_sass = result.unchecked_sass;
    run.order_chosen_by = result.order_chosen_by;
    run.approximations = result.approximations;
    if (run.ending == Ending::finished) {
      run.ending = ending_after(result.fault);
    }
    if (run.ending == Ending::finished) {
      run.counts = std::move(result.counts);
      run.has_read_clock = result.has_read_clock;
    }
  } catch (const Error& error) {
    run.ending = Ending::unsupported;
    run.reason = error.what();
  }
  run.findings = device.findings();
  const auto is_runaway = [](const Finding& finding) {
    return finding.cause == Cause::runaway_loop;
  };
  if (code_.is_outline && std::erase_if(run.findings, is_runaway) > 0) {
    run.ending = Ending::out_of_steps;
    run.steps = options.most_steps;
  }
  run.memory = memory.take_record();
  run.tiles = observer.take_tiles(run.findings);
  run.shared_bytes = std::max<std::uint32_t>(run.shared_bytes, observer.missed_shared_bytes());
  return run;
}

// An invented launch can be made again from nothing, so it needs no snapshot.
void Side::try_other_schedules(const KernelLaunch& launch, const RunOptions& options,
                               std::uint32_t shared_bytes, Run& run) {
  const auto& settings = modules_->orders_.settings;
  if (!settings.check_races || !order().has_ptx || options.mode != RunMode::usual ||
      options.seed != 0 || run.ending != Ending::finished) {
    return;
  }
  auto budget = steps_of_other_schedules;
  for (const auto& schedule :
       schedules_after(settings.seed, run.order_chosen_by, settings.flag_schedules)) {
    auto other =
        run_with(launch, {.most_steps = budget, .keeps_writes = false, .other_schedule = schedule},
                 shared_bytes);
    for (auto& finding : other.findings) {
      add_if_new_race(std::move(finding), run.findings);
    }
    if (other.steps >= budget) {
      return;
    }
    budget -= other.steps;
  }
}

Run Side::run(const KernelLaunch& launch, const RunOptions& options) {
  // SASS has one stretch of shared memory, so an access past it does not tell how much is missing.
  const auto first_bytes = code_.is_outline ? sass_shared_bytes : first_shared_bytes;
  auto shared_bytes = launch.shared_bytes.value_or(code_.has_dynamic_shared ? first_bytes : 0);
  std::uint64_t earlier_steps = 0;
  for (;;) {
    auto run = run_with(launch, options, shared_bytes);
    run.steps += earlier_steps;
    const bool needs_more =
        run.shared_bytes > shared_bytes && run.shared_bytes <= most_shared_bytes;
    if (!needs_more || launch.shared_bytes || !code_.has_dynamic_shared) {
      try_other_schedules(launch, options, shared_bytes, run);
      if (launch.shared_bytes || code_.reads_shared_size || run.shared_bytes > shared_bytes) {
        run.shared_bytes = shared_bytes;
      }
      return run;
    }
    earlier_steps = run.steps;
    shared_bytes = std::min(2 * std::bit_ceil(run.shared_bytes), most_shared_bytes);
  }
}

Run Side::count(const KernelLaunch& launch, const Run& usual, std::uint32_t shared_bytes) {
  if (!order().missing_sass.empty()) {
    return {.ending = Ending::unsupported, .reason = order().missing_sass};
  }
  const bool guesses_shared = code_.is_outline && code_.has_dynamic_shared && !launch.shared_bytes;
  // A library's functions, such as that for a division, have loops that the PTX lacks.
  const RunOptions options{.most_steps = 8 * steps_of_sass_loop * (usual.steps + 1000),
                           .mode = RunMode::counting};
  try {
    const auto given = guesses_shared ? std::max(shared_bytes, sass_shared_bytes) : shared_bytes;
    auto run = run_with(launch, options, given);
    if (run.counts) {
      run.counts->shared_bytes -= given - shared_bytes;
    }
    return run;
  } catch (const Error& error) {
    return {.ending = Ending::unsupported, .reason = error.what()};
  }
}

}  // namespace twinptx::launches
