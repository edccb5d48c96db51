// The calls that load modules and libraries, and find their kernels and variables. A library is a
// module that belongs to no context, and a CUkernel is a CUfunction.

#include "runtime/driver/images.h"

namespace twinptx::runtime::driver {
namespace {

// `owner` is null for a library.
template <class Handle>
cudaError_t load(Handle* handle, std::string_view bytes, Jit jit, const Context* owner) {
  Binary* binary = nullptr;
  const auto error = handle == nullptr ? cudaErrorInvalidValue : load_image(bytes, jit, binary);
  if (error != cudaSuccess) {
    return error;
  }
  binary->owner = owner;
  return store(handle, static_cast<void*>(binary));
}

template <class Handle>
cudaError_t load_data(Handle* handle, const void* image, const Jit& jit, const Context* owner) {
  return image == nullptr ? cudaErrorInvalidValue : load(handle, image_at(image), jit, owner);
}

template <class Handle>
cudaError_t load_file(Handle* handle, const char* path, const Jit& jit, const Context* owner) {
  const auto bytes = read_image(path);
  return bytes ? load(handle, *bytes, jit, owner) : cudaErrorFileNotFound;
}

cudaError_t about_binary(const void* handle, const std::function<cudaError_t(Binary&)>& body) {
  auto* const binary = process().registry.find_binary(handle);
  return binary == nullptr ? cudaErrorInvalidResourceHandle : body(*binary);
}

// `Handle` is a CUfunction or a CUkernel.
template <class Handle>
Handle kernel_handle(Binary& binary, std::string_view symbol) {
  return static_cast<Handle>(const_cast<void*>(process().registry.kernel_handle(binary, symbol)));
}

template <class Handle>
cudaError_t get_kernel(Handle* kernel, const void* handle, const char* symbol) {
  return about_binary(handle, [&](Binary& binary) {
    if (symbol == nullptr) {
      return cudaErrorInvalidValue;
    }
    auto& device = cudart::the_device();
    if (device.modules().find_kernel(load_once(device, binary), symbol) == nullptr) {
      return cudaErrorSymbolNotFound;
    }
    return store(kernel, kernel_handle<Handle>(binary, symbol));
  });
}

cudaError_t count_kernels(unsigned* count, const void* handle) {
  return about_binary(handle,
                      [&](Binary& binary) { return store(count, kernel_symbols(binary).size()); });
}

template <class Handle>
cudaError_t list_kernels(Handle* kernels, unsigned room, const void* handle) {
  return about_binary(handle, [&](Binary& binary) {
    const auto symbols = kernel_symbols(binary);
    for (std::size_t i = 0; kernels != nullptr && i < room && i < symbols.size(); ++i) {
      kernels[i] = kernel_handle<Handle>(binary, symbols[i]);
    }
    return valid_if(kernels != nullptr);
  });
}

enum class Wanted : std::uint8_t { any, managed };

// Either result is optional.
cudaError_t get_variable(void** pointer, std::size_t* bytes, const void* handle, const char* symbol,
                         Wanted wanted) {
  return about_binary(handle, [&](Binary& binary) {
    if (symbol == nullptr || (pointer == nullptr && bytes == nullptr)) {
      return cudaErrorInvalidValue;
    }
    auto& device = cudart::the_device();
    const auto* const variable = device.modules().find_variable(load_once(device, binary), symbol);
    if (variable == nullptr ||
        (wanted == Wanted::managed && variable->kind != MemoryKind::managed)) {
      return cudaErrorSymbolNotFound;
    }
    store(pointer, pointer_to(variable->address));
    store(bytes, variable->bytes);
    return cudaSuccess;
  });
}

cudaError_t unload_library(const void* handle) {
  return about_binary(handle, [](Binary& binary) {
    process().registry.unload(binary);
    return cudaSuccess;
  });
}

template <class Handle>
cudaError_t get_binary_of(Handle* handle, const void* kernel) {
  auto* const binary = process().registry.binary_of_kernel(kernel);
  if (binary == nullptr) {
    return cudaErrorInvalidResourceHandle;
  }
  return store(handle, static_cast<void*>(binary));
}

// For the runtime's own calls about libraries.
[[maybe_unused]] cudaError_t library_call(const Body& body) {
  return cudart::device_call([&](Device&) { return body(); });
}

}  // namespace

extern "C" {

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  return context_call(
      [&] { return load_data(module, image, {count, options, values}, Contexts::current()); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return cuModuleLoadData(module, image);
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return context_call(
      [&] { return load_file(module, path, {0, nullptr, nullptr}, Contexts::current()); });
}

CUresult cuModuleUnload(CUmodule module) {
  return handle_call([&] {
    return about_binary(module, [&](Binary& binary) {
      return binary.owner == nullptr ? cudaErrorNotPermitted : unload_library(module);
    });
  });
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return initialized_call([&] { return store(mode, CU_MODULE_LAZY_LOADING); });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* symbol) {
  return handle_call([&] { return get_kernel(function, module, symbol); });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return handle_call([&] { return count_kernels(count, module); });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned room, CUmodule module) {
  return handle_call([&] { return list_kernels(functions, room, module); });
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, std::size_t* bytes, CUmodule module,
                              const char* symbol) {
  return handle_call(
      [&] { return get_variable(as_pointer(address), bytes, module, symbol, Wanted::any); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return handle_call([&] { return get_binary_of(module, function); });
}

// The options of a library only bear on speed. NOLINTBEGIN(readability-non-const-parameter)
CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* options,
                           void** values, unsigned count, CUlibraryOption* /*own_options*/,
                           void** /*own_values*/, unsigned /*own_count*/) {
  return handle_call([&] { return load_data(library, image, {count, options, values}, nullptr); });
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* options,
                               void** values, unsigned count, CUlibraryOption* /*own_options*/,
                               void** /*own_values*/, unsigned /*own_count*/) {
  return handle_call([&] { return load_file(library, path, {count, options, values}, nullptr); });
}
// NOLINTEND(readability-non-const-parameter)

CUresult cuLibraryUnload(CUlibrary library) {
  return initialized_call([&] { return unload_library(library); });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* symbol) {
  return handle_call([&] { return get_kernel(kernel, library, symbol); });
}

CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return handle_call([&] { return count_kernels(count, library); });
}

CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned room, CUlibrary library) {
  return handle_call([&] { return list_kernels(kernels, room, library); });
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return context_call([&] {
    return about_binary(library,
                        [&](Binary&) { return store(module, static_cast<void*>(library)); });
  });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, std::size_t* bytes, CUlibrary library,
                            const char* symbol) {
  return context_call(
      [&] { return get_variable(as_pointer(address), bytes, library, symbol, Wanted::any); });
}

CUresult cuLibraryGetManaged(CUdeviceptr* address, std::size_t* bytes, CUlibrary library,
                             const char* symbol) {
  return handle_call(
      [&] { return get_variable(as_pointer(address), bytes, library, symbol, Wanted::managed); });
}

CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return handle_call([&] { return get_binary_of(library, kernel); });
}

// The header of an older toolkit lacks the types of these.
#if CUDART_VERSION >= 12080
// NOLINTBEGIN(readability-non-const-parameter): CUDA declares them
cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption* options,
                                void** values, unsigned count, cudaLibraryOption* /*own_options*/,
                                void** /*own_values*/, unsigned /*own_count*/) {
  const auto* const same = reinterpret_cast<CUjit_option*>(options);
  return library_call([&] { return load_data(library, image, {count, same, values}, nullptr); });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path,
                                    cudaJitOption* options, void** values, unsigned count,
                                    cudaLibraryOption* /*own_options*/, void** /*own_values*/,
                                    unsigned /*own_count*/) {
  const auto* const same = reinterpret_cast<CUjit_option*>(options);
  return library_call([&] { return load_file(library, path, {count, same, values}, nullptr); });
}
// NOLINTEND(readability-non-const-parameter)

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return cudart::host_call([&] { return unload_library(library); });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* symbol) {
  return library_call([&] { return get_kernel(kernel, library, symbol); });
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return library_call([&] { return count_kernels(count, library); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned room,
                                        cudaLibrary_t library) {
  return library_call([&] { return list_kernels(kernels, room, library); });
}

cudaError_t cudaLibraryGetGlobal(void** pointer, std::size_t* bytes, cudaLibrary_t library,
                                 const char* symbol) {
  return library_call([&] { return get_variable(pointer, bytes, library, symbol, Wanted::any); });
}

cudaError_t cudaLibraryGetManaged(void** pointer, std::size_t* bytes, cudaLibrary_t library,
                                  const char* symbol) {
  return library_call(
      [&] { return get_variable(pointer, bytes, library, symbol, Wanted::managed); });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute which, int value,
                                            int ordinal) {
  return library_call([&] {
    return ordinal == 0 ? cudaFuncSetAttribute(kernel, which, value) : cudaErrorInvalidDevice;
  });
}
#endif

}  // extern "C"
}  // namespace twinptx::runtime::driver
