#include "runtime/core/modules.h"

#include <algorithm>
#include <cassert>

#include "binary/cubin.h"
#include "binary/elf.h"
#include "model/closed_libraries.h"
#include "model/working_folder.h"
#include "support/hash.h"
#include "support/text.h"

namespace twinptx::runtime {
namespace {

int capability_of(const binary::DeviceCode& code) {
  return leading_integer<int>(after(code.arch, "_")).value_or(0);
}

// The newest that a GPU of this capability could run, or else the oldest. `-arch=sm_90a` embeds
// PTX for sm_90 too, which leaves out what the program was built for.
const binary::DeviceCode* best_code(const binary::Fatbin& fatbin, binary::CodeKind kind,
                                    int capability) {
  const auto distance = [&](const binary::DeviceCode& code) {
    const int ahead = capability_of(code) - capability;
    const bool is_specific = code.arch.ends_with('a') || code.arch.ends_with('f');
    return std::tuple(ahead > 0, std::abs(ahead), !is_specific);
  };
  const binary::DeviceCode* best = nullptr;
  for (const auto& code : fatbin) {
    if (code.kind == kind && (best == nullptr || distance(code) < distance(*best))) {
      best = &code;
    }
  }
  return best;
}

// The capability of the cubin that such a GPU would take, or 0.
int runnable_sass(const binary::Fatbin& fatbin, int capability) {
  const auto* const code = best_code(fatbin, binary::CodeKind::cubin, capability);
  const int own = code == nullptr ? 0 : capability_of(*code);
  return own <= capability && own / 10 == capability / 10 ? own : 0;
}

// Of the first unit that has any.
const binary::DeviceCode* best_ptx(const ModuleImage& image, int capability) {
  for (const auto& unit : image.units) {
    if (const auto* const code = best_code(unit, binary::CodeKind::ptx, capability)) {
      return code;
    }
  }
  return nullptr;
}

// NVIDIA's libcudadevrt is closed, and the emulator stands in for its functions.
ModuleImage without_device_runtime(ModuleImage image) {
  const auto is_its_ptx = [](const binary::DeviceCode& code) {
    return code.kind == binary::CodeKind::ptx && names_device_runtime(binary::unpack(code));
  };
  if (image.units.size() > 1) {
    std::erase_if(image.units,
                  [&](const auto& unit) { return std::ranges::any_of(unit, is_its_ptx); });
  }
  return image;
}

// Where a GPU would have its driver compile the PTX, the cubin that was built beside that PTX.
const binary::DeviceCode* best_cubin(const ModuleImage& image, int capability) {
  const auto* const ptx = best_ptx(image, capability);
  const bool follows_ptx = ptx != nullptr && runnable_sass(image.linked, capability) == 0;
  return best_code(image.linked, binary::CodeKind::cubin,
                   follows_ptx ? capability_of(*ptx) : capability);
}

// PTX for another architecture may have been compiled from other source, by __CUDA_ARCH__.
bool is_made_from(std::string_view cubin, int ptx_capability) {
  return binary::parse_cubin(cubin).ptx_arch.value_or(ptx_capability) == ptx_capability;
}

// Whatever the names and the order of its functions.
std::string machine_code_digest(std::string_view cubin) {
  Strings digests;
  for (const auto& section : binary::parse_elf(cubin).sections) {
    if (section.name.starts_with(".text.")) {
      digests.push_back(digest(section.bytes));
    }
  }
  std::ranges::sort(digests);
  return digest(join(digests, ""));
}

std::map<std::string, KernelFacts> facts_in_cubin(const binary::Fatbin& fatbin, int capability) {
  const auto* const code = best_code(fatbin, binary::CodeKind::cubin, capability);
  if (code == nullptr) {
    return {};
  }
  const auto cubin = binary::unpack(*code);
  std::map<std::string, KernelFacts> facts;
  for (const auto& kernel : binary::parse_cubin(cubin).kernels) {
    facts.emplace(kernel.symbol, kernel.facts);
  }
  return facts;
}

// Less what only tells of its build: line information, which ends the text, and the digest of the
// path and the flags that nvcc puts into internal names.
std::string code_digest(std::string_view ptx) {
  constexpr std::size_t hash_digits = 8;
  auto lines = split_lines(ptx);
  const auto is_section = [](std::string_view line) { return trim(line).starts_with(".section"); };
  lines.erase(std::ranges::find_if(lines, is_section), lines.end());
  std::erase_if(lines, [](std::string_view line) { return trim(line).starts_with(".file"); });
  auto text = join(lines, "\n");
  for (const std::string_view mark : {"_INTERNAL_", "_GLOBAL__N__"}) {
    for (auto at = text.find(mark); at != std::string::npos; at = text.find(mark, at + 1)) {
      text.replace(at + mark.size(), hash_digits, hash_digits, '0');
    }
  }
  return digest(text);
}

// The program may leave it.
const fs::path& first_working_folder() {
  static const auto folder = [] {
    std::error_code removed;
    return fs::current_path(removed);
  }();
  return folder;
}

[[gnu::constructor]] void remember_working_folder() { first_working_folder(); }

}  // namespace

Modules::Modules(emulator::Device& gpu, const Properties& properties, ExecutedCode code,
                 bool use_nominal_registers)
    : gpu_(gpu),
      properties_(properties),
      code_(code),
      use_nominal_registers_(use_nominal_registers) {
  // A cubin's line table names files as its PTX does.
  if (auto& disassemble = gpu.settings().tools.disassemble) {
    disassemble = [plain = disassemble](std::string_view cubin,
                                        const std::vector<std::size_t>& symbols) {
      return with_working_folder(plain(cubin, symbols), first_working_folder());
    };
  }
}

// `cubin` may be null.
std::vector<Modules::Unit> Modules::load_ptx(const ModuleImage& image,
                                             const binary::DeviceCode* cubin) {
  std::vector<Unit> units;
  std::vector<std::string> texts;
  for (const auto& unit : image.units) {
    if (const auto* const code = best_code(unit, binary::CodeKind::ptx, properties_.capability)) {
      texts.push_back(with_working_folder(binary::unpack(*code), first_working_folder()));
      units.push_back({.capability = capability_of(*code), .digest = code_digest(texts.back())});
    }
  }
  const auto handles = gpu_.link_modules(std::move(texts));
  assert(handles.size() == units.size());
  const bool checks_sass = code_ == ExecutedCode::both && cubin != nullptr && !units.empty();
  auto sass = checks_sass ? binary::unpack(*cubin) : "";
  const bool is_its_own = checks_sass && is_made_from(sass, units.front().capability);
  const auto sass_digest = is_its_own ? machine_code_digest(sass) : "";
  for (std::size_t i = 0; i < handles.size(); ++i) {
    units[i].handle = handles[i];
    units[i].runs = is_its_own ? ExecutedCode::both : ExecutedCode::ptx;
    units[i].digest += sass_digest;
    units[i].sass_capability = is_its_own ? capability_of(*cubin) : 0;
  }
  if (is_its_own) {
    gpu_.add_sass(handles, std::move(sass));
    gpu_.settings().drops_idle_approximations |= !is_measured(capability_of(*cubin));
  }
  return units;
}

ModuleId Modules::load(const ModuleImage& given) {
  const auto image = without_device_runtime(given);
  const auto* const cubin = best_cubin(image, properties_.capability);
  const bool has_ptx = best_ptx(image, properties_.capability) != nullptr;
  Module module{.linked = image.linked};
  if (!image.is_compiled_from_ptx) {
    module.own_sass_capability = runnable_sass(image.linked, properties_.capability);
  }
  if (cubin != nullptr && (code_ == ExecutedCode::sass || !has_ptx)) {
    auto bytes = binary::unpack(*cubin);
    auto code = machine_code_digest(bytes);
    module.units = {{gpu_.load_cubin(std::move(bytes)), capability_of(*cubin), std::move(code),
                     ExecutedCode::sass, capability_of(*cubin)}};
  } else if (code_ != ExecutedCode::sass) {
    module.units = load_ptx(image, cubin);
  }
  modules_.push_back(std::move(module));
  return static_cast<ModuleId>(modules_.size() - 1);
}

Modules::Module& Modules::module_of(ModuleId id) {
  return modules_.at(static_cast<std::size_t>(id));
}

bool Modules::has_code(ModuleId id) const {
  return !modules_.at(static_cast<std::size_t>(id)).units.empty();
}

const Kernel& Modules::add_kernel(ModuleId id, const Unit& unit, emulator::KernelHandle handle) {
  const auto& info = gpu_.kernel_info(handle);
  const int room = properties_.shared_bytes_per_block - static_cast<int>(info.shared_bytes);
  kernels_.push_back({.id = static_cast<KernelId>(kernels_.size()),
                      .module = id,
                      .handle = handle,
                      .info = info,
                      .code_digest = unit.digest,
                      .runs = unit.runs,
                      .emulated_sass_capability = unit.sass_capability,
                      .ptx_capability = unit.capability,
                      .sass_capability = module_of(id).own_sass_capability,
                      .max_dynamic_shared_bytes = room});
  return kernels_.back();
}

const Kernel* Modules::find_kernel(ModuleId id, std::string_view symbol) {
  auto& module = module_of(id);
  if (const auto known = module.kernels.find(symbol); known != module.kernels.end()) {
    return find_kernel(known->second);
  }
  for (const auto& unit : module.units) {
    if (const auto handle = gpu_.find_kernel(unit.handle, symbol)) {
      const auto& kernel = add_kernel(id, unit, *handle);
      module.kernels.emplace(symbol, kernel.id);
      return &kernel;
    }
  }
  return nullptr;
}

const Kernel* Modules::find_kernel(KernelId id) const {
  const auto index = static_cast<std::size_t>(id);
  return index < kernels_.size() ? &kernels_[index] : nullptr;
}

const emulator::Allocation* Modules::find_variable(ModuleId id, std::string_view symbol) {
  for (const auto& unit : module_of(id).units) {
    if (const auto* const variable = gpu_.find_variable(unit.handle, symbol)) {
      return variable;
    }
  }
  return nullptr;
}

Kernel& Modules::own(const Kernel& kernel) {
  assert(find_kernel(kernel.id) == &kernel);
  return kernels_[static_cast<std::size_t>(kernel.id)];
}

Status Modules::set_max_dynamic_shared_bytes(const Kernel& kernel, int bytes) {
  const int room =
      properties_.opt_in_shared_bytes_per_block - static_cast<int>(kernel.info.shared_bytes);
  if (bytes < 0 || bytes > room) {
    return Status::invalid_value;
  }
  own(kernel).max_dynamic_shared_bytes = bytes;
  return Status::success;
}

Status Modules::set_carveout_percent(const Kernel& kernel, int percent) {
  if (percent < -1 || percent > 100) {
    return Status::invalid_value;
  }
  own(kernel).carveout_percent = percent;
  return Status::success;
}

void Modules::set_cache_preference(const Kernel& kernel, unsigned preference) {
  own(kernel).cache_preference = preference;
}

int Modules::figure_of(const Kernel& kernel, Fact fact, int nominal) {
  auto& module = module_of(kernel.module);
  if (!module.facts) {
    module.facts = facts_in_cubin(module.linked, properties_.capability);
  }
  const auto facts = module.facts->find(kernel.info.symbol);
  if (facts == module.facts->end()) {
    return nominal;
  }
  return static_cast<int>(fact_value(facts->second, fact).value_or(nominal));
}

int Modules::registers(const Kernel& kernel) {
  if (use_nominal_registers_) {
    has_told_nominal_registers_ = true;
    return nominal_registers;
  }
  return figure_of(kernel, Fact::registers, nominal_registers);
}

int Modules::named_barriers(const Kernel& kernel) {
  return use_nominal_registers_ ? 1 : figure_of(kernel, Fact::named_barriers, 1);
}

int Modules::max_threads_by_registers(const Kernel& kernel) {
  return max_threads_with(registers(kernel));
}

int Modules::real_max_threads(const Kernel& kernel) {
  return max_threads_with(figure_of(kernel, Fact::registers, nominal_registers));
}

int Modules::max_threads_with(int registers) const {
  // The register file has four partitions. Each holds whole warps, whose threads get their
  // registers in steps of 8.
  constexpr int partitions = 4;
  constexpr int step = 8;
  const int per_thread = std::max(step, (registers + step - 1) / step * step);
  const int per_warp = per_thread * properties_.warp_size;
  const int warps = properties_.registers_per_block / partitions / per_warp * partitions;
  return std::min(warps * properties_.warp_size, properties_.threads_per_block);
}

}  // namespace twinptx::runtime
