#include "runtime/driver/images.h"

#include <cstring>
#include <map>

#include "binary/container.h"
#include "binary/cubin.h"
#include "binary/elf.h"
#include "model/closed_libraries.h"
#include "ptx/module.h"
#include "runtime/common/closed_code.h"
#include "runtime/common/orders.h"
#include "support/error.h"
#include "support/hash.h"

namespace twinptx::runtime::driver {
namespace {

using binary::CodeKind;

// The PTX of linked cubins, by their digest.
std::map<std::string, Strings>& linked_ptx() {
  static auto* const units = new std::map<std::string, Strings>;
  return *units;
}

// The tables of sections and of segments come last in a cubin.
std::size_t elf_bytes(const char* start) {
  Elf64_Ehdr header{};
  std::memcpy(&header, start, sizeof header);
  return std::max(header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize,
                  header.e_phoff + std::size_t{header.e_phnum} * header.e_phentsize);
}

bool is_runnable(const binary::DeviceCode& code) {
  const int own = orders().capability;
  const int wanted = leading_integer<int>(after(code.arch, "_")).value_or(0);
  if (code.arch.ends_with('a')) {
    return wanted == own;
  }
  const bool is_of_one_generation = code.kind == CodeKind::cubin || code.arch.ends_with('f');
  return wanted <= own && (!is_of_one_generation || wanted / 10 == own / 10);
}

// Bare PTX gets the cubin that the driver would make of it.
cudaError_t add_cubin(cudart::OwnedImage& code, Jit& jit) {
  auto& unit = code.image.linked;
  auto& cubin = code.bytes.emplace_back();
  const auto error = jit.assemble(binary::unpack(unit[0]), unit[0].arch, false, cubin);
  if (!cubin.empty()) {
    unit.push_back({CodeKind::cubin, arch_for(unit[0].arch), cubin});
    code.image.is_compiled_from_ptx = true;
  }
  return error;
}

void add_linked_ptx(cudart::OwnedImage& code) {
  const auto known = linked_ptx().find(digest(code.bytes.front()));
  if (known == linked_ptx().end()) {
    return;
  }
  code.image.is_compiled_from_ptx = true;
  code.image.units.clear();
  for (const auto& ptx : known->second) {
    append(code.image.units, units_in(ptx));
  }
}

cudaError_t read_code(cudart::OwnedImage& code, Jit& jit) {
  const auto& bytes = code.bytes.front();
  code.image.units = units_in(bytes);
  if (code.image.units.empty()) {
    return contains(bytes, ".version") ? cudaErrorInvalidPtx : cudaErrorInvalidKernelImage;
  }
  code.image.linked = code.image.units.front();
  if (binary::is_elf(bytes)) {
    add_linked_ptx(code);
  } else if (!binary::is_fatbin(bytes)) {
    return add_cubin(code, jit);
  }
  const bool can_run = std::ranges::any_of(code.image.linked, [](const binary::DeviceCode& each) {
    return each.kind != CodeKind::other && is_runnable(each);
  });
  return can_run ? cudaSuccess : cudaErrorNoKernelImageForDevice;
}

}  // namespace

std::string_view image_at(const void* start) {
  const auto* const bytes = static_cast<const char*>(start);
  const std::string_view magic(bytes, strnlen(bytes, 4));
  // The compiler's description of a fatbin has a pointer to it behind two numbers.
  if (magic == "\xB1\x43\x62\x46") {
    return cudart::fatbin_bytes(static_cast<const char* const*>(start)[1]);
  }
  if (binary::is_fatbin(magic)) {
    return cudart::fatbin_bytes(bytes);
  }
  if (binary::is_elf(magic)) {
    return {bytes, elf_bytes(bytes)};
  }
  return bytes;
}

std::optional<std::string> read_image(const char* path) {
  if (path == nullptr || !is_file(path)) {
    return std::nullopt;
  }
  if (is_closed_library_name(real_path(path).filename().native())) {
    throw Error("the emulator does not run the closed library {}", path);
  }
  return read_file(path);
}

std::vector<binary::Fatbin> units_in(std::string_view bytes) {
  std::vector<binary::Fatbin> units;
  try {
    for (auto& unit : binary::find_device_code(bytes)) {
      units.push_back(std::move(unit.code));
    }
  } catch (const Error&) {
    return {};  // the program gets an error code, as from a driver
  }
  return units;
}

const binary::DeviceCode* runnable_code(const binary::Fatbin& unit, CodeKind kind) {
  const auto rank = [](const binary::DeviceCode& code) {
    return leading_integer<int>(after(code.arch, "_"));
  };
  const binary::DeviceCode* best = nullptr;
  for (const auto& code : unit) {
    if (code.kind == kind && is_runnable(code) && (best == nullptr || rank(code) > rank(*best))) {
      best = &code;
    }
  }
  return best;
}

cudaError_t load_image(std::string_view bytes, Jit& jit, Binary*& loaded) {
  refuse_closed_caller();
  if (!jit.has_valid_options()) {
    return cudaErrorInvalidValue;
  }
  const auto code = std::make_shared<cudart::OwnedImage>();
  code->bytes.emplace_back(bytes);
  if (const auto error = read_code(*code, jit); error != cudaSuccess) {
    return error;
  }
  loaded = &process().registry.add_binary(nullptr);
  loaded->code = code;
  auto& device = cudart::the_device();
  if (!device.modules().has_code(load_once(device, *loaded))) {
    throw Error("the program loads a module that holds no SASS").hint("pass --code ptx");
  }
  return cudaSuccess;
}

void remember_ptx_of(std::string_view cubin, const Strings& ptx) {
  // Modules view into what is known.
  linked_ptx().try_emplace(digest(cubin), ptx);
}

Strings kernel_symbols(const Binary& binary) {
  const auto image = image_of(binary);
  Strings symbols;
  if (const auto* const code = runnable_code(image.linked, CodeKind::cubin)) {
    const auto cubin = binary::unpack(*code);
    for (const auto& kernel : binary::parse_cubin(cubin).kernels) {
      symbols.emplace_back(kernel.symbol);
    }
  } else if (const auto* const ptx = runnable_code(image.linked, CodeKind::ptx)) {
    const auto text = binary::unpack(*ptx);
    for (const auto& function : ptx::parse_module(text).functions) {
      if (function.is_kernel && !function.body.empty()) {
        symbols.emplace_back(function.name);
      }
    }
  }
  return symbols;
}

}  // namespace twinptx::runtime::driver
