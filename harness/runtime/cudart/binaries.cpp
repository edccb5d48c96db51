#include "runtime/cudart/binaries.h"

#include "binary/cubin.h"
#include "binary/fatbin.h"
#include "model/symbol_name.h"
#include "runtime/cudart/properties.h"
#include "runtime/cudart/runtime.h"
#include "support/byte_reader.h"

namespace twinptx::cudart {
namespace {

// __fatBinC_Wrapper_t of the toolkit's fatbinary_section.h.
struct FatbinWrapper {
  std::uint32_t magic;
  std::uint32_t version;  // 2 after a device link
  const char* fatbin;
  const char* const* linked;  // version 2: the fatbins that went in, then null
};

binary::Fatbin fatbin_at(const char* start) {
  const ByteReader header({start, 16}, "the fatbin");
  if (!binary::is_fatbin(header.rest())) {
    throw Error("the program registered device code that is no fatbin");
  }
  const auto bytes = header.at<std::uint16_t>(6) + header.at<std::uint64_t>(8);
  return binary::parse_fatbins({start, bytes}).at(0);
}

// A device link leaves only a cubin, so the PTX is that of its inputs.
std::vector<binary::Fatbin> units_of(const Binary& binary) {
  const auto& wrapper = *static_cast<const FatbinWrapper*>(binary.wrapper);
  if (wrapper.version != 2) {
    return {fatbin_at(wrapper.fatbin)};
  }
  std::vector<binary::Fatbin> units;
  for (const auto* unit = wrapper.linked; *unit != nullptr; ++unit) {
    units.push_back(fatbin_at(*unit));
  }
  return units;
}

int capability_of(const binary::DeviceCode& code) {
  return leading_integer<int>(after(code.arch, "_")).value_or(0);
}

// The newest that the emulated GPU could run, or else the oldest.
const binary::DeviceCode* best_code(const binary::Fatbin& fatbin, binary::CodeKind kind) {
  const auto distance = [](const binary::DeviceCode& code) {
    const int ahead = capability_of(code) - orders().capability;
    return std::pair(ahead > 0, std::abs(ahead));
  };
  const binary::DeviceCode* best = nullptr;
  for (const auto& code : fatbin) {
    if (code.kind == kind && (best == nullptr || distance(code) < distance(*best))) {
      best = &code;
    }
  }
  return best;
}

Error lacks_ptx(std::string_view symbol) {
  return Error("the program holds no PTX for {}, and the emulator cannot run SASS",
               canonical_name(symbol).name)
      .hint(
          "embed PTX: `-arch=sm_90` or `code=compute_90` with nvcc, `--cuda-include-ptx=all` "
          "with clang");
}

std::map<std::string, int> register_counts(const Binary& binary) {
  const auto fatbin = fatbin_at(static_cast<const FatbinWrapper*>(binary.wrapper)->fatbin);
  std::map<std::string, int> counts;
  if (const auto* code = best_code(fatbin, binary::CodeKind::cubin)) {
    const auto cubin = binary::unpack(*code);
    for (const auto& kernel : binary::parse_cubin(cubin).kernels) {
      if (kernel.facts.registers) {
        counts.emplace(kernel.symbol, static_cast<int>(*kernel.facts.registers));
      }
    }
  }
  return counts;
}

Binary& binary_of(void** handle) { return *reinterpret_cast<Binary*>(handle); }

template <class Body>
void with_registry(Body body) {
  guarded([&] {
    const std::scoped_lock lock(runtime().mutex);
    body(runtime().registry);
  });
}

}  // namespace

const std::vector<Modules::Module>& Modules::load(const Binary& binary) {
  const auto [entry, is_new] = modules_.try_emplace(&binary);
  if (is_new) {
    std::vector<std::string> texts;
    std::vector<int> capabilities;
    for (const auto& unit : units_of(binary)) {
      if (const auto* code = best_code(unit, binary::CodeKind::ptx)) {
        texts.push_back(binary::unpack(*code));
        capabilities.push_back(capability_of(*code));
      }
    }
    for (std::size_t at = 0; const auto handle : device_.link_modules(std::move(texts))) {
      entry->second.push_back({handle, capabilities[at++]});
    }
    for (const auto& [pointer, name] : binary.managed) {
      const auto* const variable = find_variable(binary, name);
      *pointer = variable ? pointer_to(variable->address) : nullptr;
    }
  }
  return entry->second;
}

Kernel* Modules::kernel(const void* host_function) {
  const auto symbol = runtime().registry.kernels.find(host_function);
  if (symbol == runtime().registry.kernels.end()) {
    return nullptr;
  }
  const auto& [binary, name] = symbol->second;
  auto& kernel = kernels_[host_function];
  if (kernel.binary == binary) {  // after dlclose, another library may get the same address
    return &kernel;
  }
  for (const auto& module : load(*binary)) {
    if (const auto handle = device_.find_kernel(module.handle, name)) {
      const auto& info = device_.kernel_info(*handle);
      const int room = attribute(cudaDevAttrMaxSharedMemoryPerBlock) - info.shared_bytes;
      kernel = {*handle, info, binary, module.capability, room};
      return &kernel;
    }
  }
  throw lacks_ptx(name);
}

const emulator::Allocation* Modules::variable(const void* host_variable) {
  const auto& variables = runtime().registry.variables;
  const auto symbol = variables.find(host_variable);
  if (symbol != variables.end()) {
    return find_variable(*symbol->second.binary, symbol->second.name);
  }
  // A __managed__ variable stands for itself.
  const auto* const managed = device_.find_allocation(address_of(host_variable));
  return managed && managed->kind == emulator::MemoryKind::managed && !managed->name.empty()
             ? managed
             : nullptr;
}

const emulator::Allocation* Modules::find_variable(const Binary& binary, std::string_view name) {
  const auto& modules = load(binary);
  if (modules.empty()) {
    throw lacks_ptx(name);
  }
  for (const auto& module : modules) {
    if (const auto* variable = device_.find_variable(module.handle, name)) {
      return variable;
    }
  }
  return nullptr;
}

int Modules::registers(const Kernel& kernel) {
  // With this many, registers never limit occupancy.
  constexpr int modest = 32;
  // Programs size their grids by occupancy, and the variants of a comparison need the same grids.
  if (orders().traced) {
    return modest;
  }
  if (!registers_.contains(kernel.binary)) {
    registers_[kernel.binary] = register_counts(*kernel.binary);
  }
  return registers_[kernel.binary].try_emplace(kernel.info.symbol, modest).first->second;
}

// Compilers generate the calls to these; see the toolkit's crt/host_runtime.h. Trailing parameters
// that are of no use are left out.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void** __cudaRegisterFatBinary(const void* wrapper) {
  void** handle = nullptr;
  with_registry([&](Registry& registry) {
    handle = reinterpret_cast<void**>(&registry.binaries.emplace_back(Binary{wrapper}));
  });
  return handle;
}

void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaRegisterUnifiedTable() {}

void __cudaRegisterFunction(void** handle, const void* host, const char* /*same*/,
                            const char* name) {
  with_registry([&](Registry& registry) { registry.kernels[host] = {&binary_of(handle), name}; });
}

void __cudaRegisterVar(void** handle, const void* host, const char* /*same*/, const char* name) {
  with_registry([&](Registry& registry) { registry.variables[host] = {&binary_of(handle), name}; });
}

void __cudaRegisterManagedVar(void** handle, void** pointer, const char* /*same*/,
                              const char* name) {
  with_registry([&](Registry& registry) {
    binary_of(handle).managed[pointer] = name;
    registry.variables[static_cast<void*>(pointer)] = {&binary_of(handle), name};
  });
}

char __cudaInitModule(void** handle) {
  with_registry([&](Registry& /*registry*/) {
    binary_of(handle).has_managed_pointers = true;
    context().modules.load(binary_of(handle));
  });
  return 1;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
}  // namespace twinptx::cudart
