// The variants with which an inquiry builds. Each has a name of its own.
#pragma once

#include <span>

#include "workspace/variants.h"

namespace twinptx::experiments {

inline constexpr std::string_view no_restrict_flag = "-D__restrict__=";

// One of clang's that gives a meaning to a kind of undefined code.
struct DefiningFlag {
  Strings (*arguments)();
  Cause cause;
  bool is_alternative = false;  // to the flag before it

  [[nodiscard]] std::string spelling() const { return arguments().back(); }
};

std::span<const DefiningFlag> defining_flags();

// One clang for each set of own flags that the variants have. Throws if there is no clang.
std::vector<workspace::Variant> clang_stand_ins(std::vector<workspace::Variant> variants,
                                                const workspace::Workspace& workspace);

workspace::Variant with_checks(const workspace::Variant& clang);
workspace::Variant with_flag(const workspace::Variant& clang, const DefiningFlag& flag);
// But for the alternatives.
workspace::Variant with_all_flags(const workspace::Variant& clang);

// For either compiler, as nvcc spells it.
workspace::Variant with_nvcc_flag(workspace::Variant variant, const std::string& flag);

}  // namespace twinptx::experiments
