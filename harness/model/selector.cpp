#include "model/selector.h"

#include <algorithm>

#include "model/short_name.h"
#include "model/symbol_name.h"
#include "support/error.h"

namespace twinptx {
namespace {

// The name less the bracketed part that it ends with.
std::string_view without_last_brackets(std::string_view name, char open, char close) {
  if (!name.ends_with(close)) {
    return name;
  }
  int depth = 0;
  for (auto at = name.size(); at-- > 0;) {
    if (name[at] == close) {
      ++depth;
    } else if (name[at] == open && --depth == 0) {
      return name.substr(0, at);
    }
  }
  return name;
}

// As the tools print it. A report gives the parameters only where a kernel is overloaded.
bool is_symbol_of(const std::string& text, const std::string& name) {
  if (!text.starts_with("_Z") && !text.starts_with("__nv_static_")) {
    return false;
  }
  const auto symbol = canonical_name(text);
  return name == symbol.name || name == symbol.name + symbol.parameters;
}

}  // namespace

bool kernel_matches(const Strings& globs, const std::string& name) {
  if (globs.empty()) {
    return true;
  }
  const auto plain = without_last_brackets(name, '(', ')');
  const auto qualified = without_last_brackets(plain, '<', '>');
  const auto base = unqualified_name(plain);
  const Strings forms{name, std::string(plain), std::string(qualified), base,
                      base + std::string(plain.substr(qualified.size()))};
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    const auto matches = [&](const std::string& form) { return glob_matches(glob, form); };
    return std::ranges::any_of(forms, matches) || is_short_for(glob, name) ||
           is_symbol_of(glob, name);
  });
}

Strings unmet_globs(Strings globs, const Strings& names) {
  std::erase_if(globs, [&](const std::string& glob) {
    return std::ranges::any_of(names,
                               [&](const auto& name) { return kernel_matches({glob}, name); });
  });
  return globs;
}

bool compiler_matches(const Strings& globs, const VariantInfo& variant) {
  const auto label = fmt::format("{}-{}", name_of(variant.compiler), variant.version);
  return globs.empty() || std::ranges::any_of(globs, [&](const std::string& glob) {
           return glob_matches(glob, label) || glob_matches(glob + "[-.]*", label);
         });
}

void require_known_compilers(const Strings& globs) {
  for (const auto& glob : globs) {
    const auto family = before(glob, "-");
    if (!is_one_of(family, {"nvcc", "clang"}) && family.find_first_of("*?[") == std::string::npos) {
      throw Error("`{}` names no compiler", glob).hint("write nvcc, clang, clang-22 or nvcc-13.0");
    }
  }
}

}  // namespace twinptx
