#include "runtime/cudart/registry.h"

#include "model/symbol_name.h"
#include "runtime/common/closed_code.h"
#include "runtime/common/orders.h"
#include "runtime/cudart/calls.h"
#include "support/byte_reader.h"
#include "support/error.h"

namespace twinptx::runtime::cudart {
namespace {

// __fatBinC_Wrapper_t of the toolkit's fatbinary_section.h.
struct FatbinWrapper {
  std::uint32_t magic;
  std::uint32_t version;  // 2 after a device link
  const char* fatbin;
  const char* const* inputs;  // version 2: the fatbins that went in, then null
};

binary::Fatbin fatbin_at(const char* start) {
  return binary::parse_fatbins(fatbin_bytes(start)).at(0);
}

Error lacks_code(std::string_view symbol) {
  const auto* const wanted =
      orders().code == ExecutedCode::sass ? "no SASS" : "neither PTX nor SASS";
  return Error("the program holds {} for {}", wanted, canonical_name(symbol).name)
      .hint("`-arch=sm_90` embeds both with nvcc, and so does `--cuda-include-ptx=all` with clang");
}

const Allocation* variable_in(Modules& modules, ModuleId module, std::string_view symbol) {
  if (!modules.has_code(module)) {
    throw lacks_code(symbol);
  }
  return modules.find_variable(module, symbol);
}

Binary& binary_of(void** handle) { return *reinterpret_cast<Binary*>(handle); }

// Unlike host_call, this does not count as a use of CUDA. `body` takes the Registry.
template <class Body>
auto registration_call(Body body) {
  return guarded([&] {
    const std::scoped_lock lock(process().mutex);
    return body(process().registry);
  });
}

}  // namespace

std::string_view fatbin_bytes(const char* start) {
  const ByteReader header({start, 16}, "the fatbin");
  if (!binary::is_fatbin(header.rest())) {
    throw Error("the program registered device code that is no fatbin");
  }
  const auto header_bytes = header.at<std::uint16_t>(6);
  const auto entry_bytes = header.at<std::uint64_t>(8);
  return {start, header_bytes + entry_bytes};
}

ModuleImage image_of(const Binary& binary) {
  if (binary.code) {
    return binary.code->image;
  }
  const auto& wrapper = *static_cast<const FatbinWrapper*>(binary.wrapper);
  ModuleImage image{.linked = fatbin_at(wrapper.fatbin)};
  if (wrapper.version != 2) {
    image.units.push_back(image.linked);
    return image;
  }
  // A device link leaves only a cubin, so the PTX is that of its inputs.
  for (const auto* input = wrapper.inputs; *input != nullptr; ++input) {
    image.units.push_back(fatbin_at(*input));
  }
  return image;
}

ModuleId load_once(Device& device, Binary& binary) {
  if (binary.module) {
    return *binary.module;
  }
  refuse_closed_code(binary.wrapper);
  binary.module = device.modules().load(image_of(binary));
  for (const auto& [pointer, symbol] : binary.managed) {
    const auto* const variable = variable_in(device.modules(), *binary.module, symbol);
    *pointer = variable ? pointer_to(variable->address) : nullptr;
  }
  return *binary.module;
}

Binary& Registry::add_binary(const void* wrapper) {
  return binaries_.emplace_back(Binary{wrapper});
}

void Registry::add_kernel(Binary& binary, const void* host_function, const char* symbol) {
  kernels_[host_function] = {&binary, symbol};
}

void Registry::add_variable(Binary& binary, const void* host_variable, const char* symbol) {
  variables_[host_variable] = {&binary, symbol};
}

const Kernel* Registry::find_kernel(Device& device, const void* host_function) {
  const auto entry = kernels_.find(host_function);
  if (entry == kernels_.end()) {
    return nullptr;
  }
  const auto& [binary, symbol] = entry->second;
  const auto* const kernel = device.modules().find_kernel(load_once(device, *binary), symbol);
  if (kernel == nullptr) {
    throw lacks_code(symbol);
  }
  return kernel;
}

const Allocation* Registry::find_variable(Device& device, const void* host_variable) {
  if (const auto entry = variables_.find(host_variable); entry != variables_.end()) {
    const auto& [binary, symbol] = entry->second;
    return variable_in(device.modules(), load_once(device, *binary), symbol);
  }
  // A __managed__ variable stands for itself.
  const auto* const itself = device.memory().find(address_of(host_variable));
  if (itself != nullptr && itself->kind == MemoryKind::managed && !itself->name.empty()) {
    return itself;
  }
  return nullptr;
}

const void* Registry::host_function_of(const Kernel& kernel) const {
  for (const auto& [host_function, symbol] : kernels_) {
    if (symbol.binary->module == kernel.module && symbol.name == kernel.info.symbol) {
      return host_function;
    }
  }
  return nullptr;
}

std::optional<std::string> Registry::kernel_name(const void* host_function) const {
  const auto entry = kernels_.find(host_function);
  if (entry == kernels_.end()) {
    return std::nullopt;
  }
  return canonical_name(entry->second.name).name;
}

const void* Registry::kernel_handle(Binary& binary, std::string_view symbol) {
  const auto& name = *binary.kernel_handles.emplace(symbol).first;
  add_kernel(binary, &name, name.c_str());
  return &name;
}

Binary* Registry::find_binary(const void* handle) {
  const auto found = std::ranges::find(binaries_, handle, [](const Binary& each) { return &each; });
  return found == binaries_.end() || found->is_unloaded ? nullptr : &*found;
}

Binary* Registry::binary_of_kernel(const void* host_function) const {
  const auto entry = kernels_.find(host_function);
  return entry == kernels_.end() ? nullptr : entry->second.binary;
}

void Registry::unload(Binary& binary) {
  binary.is_unloaded = true;
  for (const auto& name : binary.kernel_handles) {
    kernels_.erase(&name);
  }
}

void Registry::unload_modules_of(const Context& owner) {
  for (auto& binary : binaries_) {
    if (binary.owner == &owner) {
      unload(binary);
    }
  }
}

bool Registry::has_code_for(std::string_view arch) const {
  return std::ranges::any_of(binaries_, [&](const Binary& binary) {
    return !binary.is_unregistered && !binary.is_unloaded &&
           std::ranges::count(image_of(binary).linked, arch, &binary::DeviceCode::arch) > 0;
  });
}

void Registry::reload(Device& device) {
  for (auto& binary : binaries_) {
    binary.module.reset();
    // The program asks only once for the addresses of its __managed__ variables.
    if (binary.has_managed_pointers) {
      load_once(device, binary);
    }
  }
}

// Compilers generate the calls to these; see the toolkit's crt/host_runtime.h. Trailing
// parameters that are of no use are left out. NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void** __cudaRegisterFatBinary(const void* wrapper) {
  return registration_call(
      [&](Registry& registry) { return reinterpret_cast<void**>(&registry.add_binary(wrapper)); });
}

void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary(void** handle) { binary_of(handle).is_unregistered = true; }
void __cudaRegisterUnifiedTable() {}

void __cudaRegisterFunction(void** handle, const void* host, const char* /*same*/,
                            const char* symbol) {
  registration_call(
      [&](Registry& registry) { registry.add_kernel(binary_of(handle), host, symbol); });
}

void __cudaRegisterVar(void** handle, const void* host, const char* /*same*/, const char* symbol) {
  registration_call(
      [&](Registry& registry) { registry.add_variable(binary_of(handle), host, symbol); });
}

void __cudaRegisterManagedVar(void** handle, void** pointer, const char* /*same*/,
                              const char* symbol) {
  registration_call([&](Registry& registry) {
    binary_of(handle).managed[pointer] = symbol;
    registry.add_variable(binary_of(handle), static_cast<void*>(pointer), symbol);
  });
}

char __cudaInitModule(void** handle) {
  registration_call([&](Registry& /*registry*/) {
    binary_of(handle).has_managed_pointers = true;
    load_once(the_device(), binary_of(handle));
  });
  return 1;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
}  // namespace twinptx::runtime::cudart
