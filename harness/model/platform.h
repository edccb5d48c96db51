// What compiled a piece of code, and what ran it.
#pragma once

#include <cstdint>

#include "model/enum_names.h"

namespace twinptx {

// `none` is that of ready-made code.
enum class CompilerFamily : std::uint8_t { none, nvcc, clang };

inline std::span<const std::string_view> enum_names(CompilerFamily /*unused*/) {
  static constexpr std::string_view names[] = {"", "nvcc", "clang"};
  return names;
}

// `cpu` is the emulator.
enum class BackendKind : std::uint8_t { none, gpu, cpu };

inline std::span<const std::string_view> enum_names(BackendKind /*unused*/) {
  static constexpr std::string_view names[] = {"", "gpu", "cpu"};
  return names;
}

}  // namespace twinptx
