// The code that a program hands to the driver: PTX, a cubin or a fatbin.
#pragma once

#include <optional>
#include <string>

#include "runtime/driver/jit.h"

namespace twinptx::runtime::driver {

// The bytes of the image that starts there, by what its header says.
std::string_view image_at(const void* start);
// None if it cannot be read. Throws Error for one of NVIDIA's closed libraries.
std::optional<std::string> read_image(const char* path);

// Its units. Empty if the bytes are damaged, or are no code. They view into the bytes.
std::vector<binary::Fatbin> units_in(std::string_view bytes);
// The newest of its kind that the device can run, or null.
const binary::DeviceCode* runnable_code(const binary::Fatbin& unit, binary::CodeKind kind);

// Makes a module or a library of the bytes, and loads it.
cudaError_t load_image(std::string_view bytes, Jit& jit, Binary*& loaded);
// A cubin that cuLinkComplete has made runs from the PTX that went into it, so that races are seen.
void remember_ptx_of(std::string_view cubin, const Strings& ptx);

// In the order of its code.
Strings kernel_symbols(const Binary& binary);

}  // namespace twinptx::runtime::driver
