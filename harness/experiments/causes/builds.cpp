#include "experiments/causes/builds.h"

#include <set>

#include "toolchain/undefined_behaviour.h"

namespace twinptx::experiments {

using toolchain::Family;
using workspace::Variant;
using workspace::Workspace;

namespace {

Strings no_restrict_arguments() { return {"-Xarch_device", std::string(no_restrict_flag)}; }

constexpr DefiningFlag defining_flag_table[] = {
    {toolchain::no_strict_aliasing_arguments, Cause::strict_aliasing},
    {toolchain::wrapping_overflow_arguments, Cause::signed_overflow},
    {no_restrict_arguments, Cause::restrict_overlap},
    {toolchain::patterned_locals_arguments, Cause::uninitialized_local},
    {toolchain::zeroed_locals_arguments, Cause::uninitialized_local, true},
};

Variant with_arguments(Variant variant, std::string_view label, const Strings& arguments) {
  variant.name += fmt::format(" {}", label);
  append(variant.arguments, arguments);
  return variant;
}

}  // namespace

std::span<const DefiningFlag> defining_flags() { return defining_flag_table; }

std::vector<Variant> clang_stand_ins(std::vector<Variant> variants, const Workspace& workspace) {
  std::ranges::stable_partition(
      variants, [](const Variant& variant) { return variant.compiler.family == Family::clang; });
  std::vector<Variant> stand_ins;
  std::set<Strings> flag_sets;
  for (auto& variant : variants) {
    if (!flag_sets.insert(toolchain::flag_words(variant.own_flags)).second) {
      continue;
    }
    if (variant.compiler.family != Family::clang) {
      variant.compiler = stand_ins.empty() ? toolchain::find_compiler("clang", *workspace.runner)
                                           : stand_ins.front().compiler;
      variant.name = "clang for " + variant.name;
    }
    stand_ins.push_back(std::move(variant));
  }
  return stand_ins;
}

Variant with_checks(const Variant& clang) {
  return with_arguments(clang, "checked", toolchain::reporting_check_arguments());
}

Variant with_flag(const Variant& clang, const DefiningFlag& flag) {
  return with_arguments(clang, flag.spelling(), flag.arguments());
}

Variant with_all_flags(const Variant& clang) {
  Strings arguments;
  for (const auto& flag : defining_flags()) {
    if (!flag.is_alternative) {
      append(arguments, flag.arguments());
    }
  }
  return with_arguments(clang, "defined", arguments);
}

Variant with_nvcc_flag(Variant variant, const std::string& flag) {
  append(variant.flags, toolchain::parse_flags({flag}, Family::nvcc, {}));
  variant.name += " " + flag;
  return variant;
}

}  // namespace twinptx::experiments
