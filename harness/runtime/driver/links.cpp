// The calls that link PTX, cubins, objects and archives into one cubin.

#include <list>

#include "runtime/driver/images.h"
#include "support/error.h"
#include "support/files.h"

namespace twinptx::runtime::driver {
namespace {

// Its address is its handle.
struct Link {
  Jit jit;
  std::string arch = arch_for("");
  Strings cubins;  // relocatable
  Strings ptx;     // of those that came with any
  std::string result;
};

std::list<Link>& open_links() {
  static auto* const links = new std::list<Link>;
  return *links;
}

CUresult about_link(CUlinkState handle, const std::function<cudaError_t(Link&)>& body) {
  return handle_call([&] {
    for (auto& link : open_links()) {
      if (static_cast<void*>(&link) == handle) {
        return body(link);
      }
    }
    return cudaErrorInvalidResourceHandle;
  });
}

cudaError_t add_unit(Link& link, const binary::Fatbin& unit) {
  const auto* const cubin = runnable_code(unit, binary::CodeKind::cubin);
  const auto* const ptx = runnable_code(unit, binary::CodeKind::ptx);
  if (cubin == nullptr && ptx == nullptr) {
    return cudaErrorNoKernelImageForDevice;
  }
  const auto& chosen = cubin != nullptr ? *cubin : *ptx;
  std::string code;
  if (cubin != nullptr) {
    code = binary::unpack(*cubin);
  } else if (const auto error = link.jit.assemble(binary::unpack(*ptx), ptx->arch, true, code)) {
    return error;
  }
  link.cubins.push_back(std::move(code));
  link.arch = std::max(link.arch, arch_for(chosen.arch));
  if (ptx != nullptr) {
    link.ptx.push_back(binary::unpack(*ptx));
  }
  return cudaSuccess;
}

cudaError_t add_input(Link& link, CUjitInputType type, std::string_view bytes) {
  if (type == CU_JIT_INPUT_NVVM) {
    throw Error("the emulator does not support CU_JIT_INPUT_NVVM");
  }
  if (type == CU_JIT_INPUT_PTX) {
    bytes = bytes.substr(0, bytes.find('\0'));
  }
  const auto units = units_in(bytes);
  if (units.empty()) {
    return type == CU_JIT_INPUT_PTX ? cudaErrorInvalidPtx : cudaErrorInvalidKernelImage;
  }
  for (const auto& unit : units) {
    if (const auto error = add_unit(link, unit); error != cudaSuccess) {
      return error;
    }
  }
  return cudaSuccess;
}

}  // namespace

extern "C" {

CUresult cuLinkCreate_v2(unsigned count, CUjit_option* options, void** values, CUlinkState* link) {
  return context_call([&] {
    const Jit jit(count, options, values);
    if (link == nullptr || !jit.has_valid_options()) {
      return cudaErrorInvalidValue;
    }
    return store(link, static_cast<void*>(&open_links().emplace_back(Link{jit})));
  });
}
TWINPTX_OLDER_NAME(cuLinkCreate);

// The options of one input only bear on speed.
CUresult cuLinkAddData_v2(CUlinkState handle, CUjitInputType type, void* data, std::size_t bytes,
                          const char* /*name*/, unsigned /*count*/, CUjit_option* /*options*/,
                          void** /*values*/) {
  return about_link(handle, [&](Link& link) {
    if (data == nullptr) {
      return cudaErrorInvalidValue;
    }
    return add_input(link, type, {static_cast<const char*>(data), bytes});
  });
}
TWINPTX_OLDER_NAME(cuLinkAddData);

CUresult cuLinkAddFile_v2(CUlinkState handle, CUjitInputType type, const char* path,
                          unsigned /*count*/, CUjit_option* /*options*/, void** /*values*/) {
  return about_link(handle, [&](Link& link) {
    // Every link gets the toolkit's own.
    if (path != nullptr && fs::path(path).filename() == "libcudadevrt.a") {
      return cudaSuccess;
    }
    const auto bytes = read_image(path);
    return bytes ? add_input(link, type, *bytes) : cudaErrorFileNotFound;
  });
}
TWINPTX_OLDER_NAME(cuLinkAddFile);

CUresult cuLinkComplete(CUlinkState handle, void** cubin, std::size_t* bytes) {
  return about_link(handle, [&](Link& link) {
    if (const auto error = link.jit.link(link.cubins, link.arch, link.result)) {
      return error;
    }
    if (link.ptx.size() == link.cubins.size()) {
      remember_ptx_of(image_at(link.result.data()), link.ptx);
    }
    store(bytes, link.result.size());  // optional
    return store(cubin, link.result.data());
  });
}

CUresult cuLinkDestroy(CUlinkState handle) {
  return about_link(handle, [](Link& link) {
    open_links().remove_if([&](const Link& each) { return &each == &link; });
    return cudaSuccess;
  });
}

}  // extern "C"
}  // namespace twinptx::runtime::driver
