#include "runtime/driver/jit.h"

#include <cstring>

#include "runtime/common/orders.h"
#include "support/error.h"
#include "toolchain/code_tools.h"
#include "toolchain/device_tools.h"

namespace twinptx::runtime::driver {
namespace {

// The program's toolkit may know more options than the one that built this library.
constexpr unsigned beyond_any_option = 64;

// The one that built the program, or else the preferred one. Null if there is none.
const toolchain::Toolkit* jit_toolkit() {
  static const auto* const toolkit = []() -> const toolchain::Toolkit* {
    const auto compilers =
        installed_compilers(toolchain::Family::nvcc, *toolchain::runner_for_code_tools());
    const auto& folders = orders().tools.assembler_folders;
    for (const auto& nvcc : compilers) {
      if (folders.empty() || nvcc.toolkit.bin == folders.front()) {
        return new toolchain::Toolkit(nvcc.toolkit);
      }
    }
    return folders.empty() ? nullptr : new toolchain::Toolkit{.bin = folders.front()};
  }();
  return toolkit;
}

// What a tool has said against its input. Empty if it has failed in another way.
std::string complaints_in(const Error& failure) {
  std::string complaints;
  for (const auto line : split_lines(failure.what())) {
    const auto text = trim(line);
    const bool is_of_tool = text.starts_with("ptxas ") || text.starts_with("nvlink ");
    if (is_of_tool && (contains(text, " error ") || contains(text, " fatal "))) {
      complaints += fmt::format("{}\n", text);
    }
  }
  return complaints;
}

// No driver that the emulator stands in for reads it.
bool is_of_later_cuda(std::string_view ptx) {
  constexpr int newest_major_version = 9;
  return leading_integer<int>(trim(after(ptx, ".version"))).value_or(0) > newest_major_version;
}

}  // namespace

std::string arch_for(std::string_view target) {
  const auto own = fmt::format("sm_{}", orders().capability);
  return target == own + "a" ? own + "a" : own;
}

Jit::Jit(unsigned count, const CUjit_option* options, void** values)
    : has_valid_options_(count == 0 || (options != nullptr && values != nullptr)) {
  for (unsigned i = 0; i < count && has_valid_options_; ++i) {
    read_option(options[i], values[i]);
  }
  report("", "");
}

void Jit::read_option(CUjit_option option, void*& value) {
  // A number is an unsigned int, in the place of a pointer.
  const auto number = static_cast<unsigned>(address_of(value));
  const bool is_info =
      option == CU_JIT_INFO_LOG_BUFFER || option == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES;
  auto& log = is_info ? info_ : errors_;
  switch (option) {
    case CU_JIT_INFO_LOG_BUFFER:
    case CU_JIT_ERROR_LOG_BUFFER:
      log.text = static_cast<char*>(value);
      break;
    case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES:
    case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES:
      log.room = number;
      log.used = &value;
      break;
    case CU_JIT_WALL_TIME:
      milliseconds_ = &value;
      break;
    case CU_JIT_MAX_REGISTERS:
      if (number != 0) {
        flags_.push_back(fmt::format("-maxrregcount={}", number));
      }
      break;
    case CU_JIT_OPTIMIZATION_LEVEL:
      flags_.push_back(fmt::format("-O{}", std::min(number, 3U)));
      break;
    case CU_JIT_GLOBAL_SYMBOL_COUNT:
    case CU_JIT_LTO:
      if (number != 0) {
        throw Error("the emulator does not support {}",
                    option == CU_JIT_LTO ? "CU_JIT_LTO" : "CU_JIT_GLOBAL_SYMBOL_NAMES");
      }
      break;
    default:  // a hint about speed, or about debugging
      has_valid_options_ = static_cast<unsigned>(option) < beyond_any_option;
      break;
  }
}

void Jit::Log::write(std::string_view lines) const {
  if (text == nullptr || room == 0) {
    return;
  }
  const auto length = lines.copy(text, room - 1);
  text[length] = '\0';
  *used = pointer_to(length);
}

void Jit::report(std::string_view info, std::string_view errors) {
  info_.write(info);
  errors_.write(errors);
  if (milliseconds_ != nullptr) {
    const std::chrono::duration<float, std::milli> time = std::chrono::steady_clock::now() - start_;
    const float count = time.count();
    std::memcpy(static_cast<void*>(milliseconds_), &count, sizeof count);
  }
}

cudaError_t Jit::assemble(std::string_view ptx, std::string_view target, bool is_relocatable,
                          std::string& cubin) {
  if (is_of_later_cuda(ptx)) {
    return cudaErrorUnsupportedPtxVersion;
  }
  if (jit_toolkit() == nullptr) {
    return cudaSuccess;
  }
  auto flags = flags_;
  if (is_relocatable) {
    flags.emplace_back("-c");
  }
  if (contains(ptx, ".file")) {
    flags.emplace_back("-lineinfo");
  }
  try {
    auto built = toolchain::assemble(ptx, *jit_toolkit(), arch_for(target), flags,
                                     *toolchain::runner_for_code_tools());
    report(built.ptxas_log, "");
    cubin = std::move(built.cubin);
    return cudaSuccess;
  } catch (const Error& failure) {
    const auto complaints = complaints_in(failure);
    if (complaints.empty()) {
      throw;
    }
    if (contains(complaints, "Unsupported .version") || contains(complaints, "'gpu-name'")) {
      return cudaSuccess;
    }
    report("", complaints);
    return cudaErrorInvalidPtx;
  }
}

cudaError_t Jit::link(const Strings& cubins, const std::string& arch, std::string& linked) {
  if (jit_toolkit() == nullptr || is_in("", cubins)) {
    throw Error("cuLinkComplete needs a CUDA toolkit whose ptxas reads this PTX")
        .hint("`twinptx doctor` lists the toolkits that were found");
  }
  try {
    linked = toolchain::link_cubins({cubins.begin(), cubins.end()}, *jit_toolkit(), arch,
                                    *toolchain::runner_for_code_tools());
    report("", "");
    return cudaSuccess;
  } catch (const Error& failure) {
    const auto complaints = complaints_in(failure);
    if (complaints.empty()) {
      throw;
    }
    report("", complaints);
    return cudaErrorInvalidSource;
  }
}

}  // namespace twinptx::runtime::driver
