// Findings about how the variants built a source: unpaired-kernel and portability.
#pragma once

#include "model/finding.h"
#include "support/text.h"

namespace twinptx::findings {

struct UnpairedKernel {
  Strings present;  // the sides that have it
  Strings missing;
  bool is_of_new_file = false;  // the base commit lacks its whole source
};
Sentences describe(const UnpairedKernel& kernel);

// What nvcc gives a source and clang does not.
enum class PortabilityGap : std::uint8_t {
  cache_hints,
  builtins,
  macros,
  cluster_groups,
  openmp_header,
  register_keyword,
  narrowing,
  host_declarations,
};

struct NeedsCompatibilityHeader {
  Strings errors;  // clang's own, without that header
  std::vector<PortabilityGap> gaps;
  Strings macros;  // "NAME=VALUE" of those of nvcc that had to be defined as well
};
Sentences describe(const NeedsCompatibilityHeader& source);

struct UndefinedVersionMacros {
  Strings names;
};
Sentences describe(const UndefinedVersionMacros& source);

struct UntranslatedFlags {
  std::string compiler;
  Strings flags;
};
Sentences describe(const UntranslatedFlags& build, const Finding& finding);

}  // namespace twinptx::findings
