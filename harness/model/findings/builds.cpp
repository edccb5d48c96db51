#include "model/findings/builds.h"

namespace twinptx::findings {

namespace {

std::string_view cure_of(PortabilityGap gap) {
  switch (gap) {
    case PortabilityGap::cache_hints:
      return "its own definitions of the cache-hint loads and stores, in inline PTX";
    case PortabilityGap::builtins:
      return "its own definitions of nvcc's built-in functions";
    case PortabilityGap::macros:
      return "branches of its own where the source tests nvcc's macros (CUDART_VERSION has the "
             "toolkit's version under both compilers)";
    case PortabilityGap::cluster_groups:
      return "-D_CG_CLUSTER_INTRINSICS_AVAILABLE";
    case PortabilityGap::openmp_header:
      return "clang's omp.h (Debian: libomp-dev)";
    case PortabilityGap::register_keyword:
      return "-Wno-register";
    case PortabilityGap::narrowing:
      return "explicit casts in braced initializers, or -Wno-c++11-narrowing";
    case PortabilityGap::host_declarations:
      break;
  }
  return "standard headers and std:: names, where nvcc declares host functions unasked";
}

}  // namespace

Sentences describe(const UnpairedKernel& kernel) {
  Sentences sentences{fmt::format("this kernel is in {} but not in {}", prose_list(kernel.present),
                                  prose_list(kernel.missing))};
  if (kernel.is_of_new_file) {
    sentences.hint = "if the file was renamed, diff it against a copy of the old one";
  } else {
    sentences.hint =
        "if both should have it, look for an #if on the compiler, or for a template that only one "
        "of them instantiates";
  }
  return sentences;
}

Sentences describe(const NeedsCompatibilityHeader& source) {
  Sentences sentences{"clang builds this file only through twinptx's compatibility header"};
  for (const auto& error : source.errors) {
    sentences.details.push_back("without it: " + error);
  }
  Strings cures;
  for (const auto gap : source.gaps) {
    cures.emplace_back(cure_of(gap));
  }
  if (!source.macros.empty()) {
    sentences.message += ", with nvcc's " + prose_list(source.macros);
  }
  sentences.hint = "a real clang build would need " + join(cures, "; and ");
  return sentences;
}

Sentences describe(const UndefinedVersionMacros& source) {
  return {.message = fmt::format("this source tests {}, which clang does not define, so the "
                                 "compilers may have built different branches",
                                 prose_list(source.names)),
          .hint = "test CUDART_VERSION, which has the toolkit's version under both"};
}

Sentences describe(const UntranslatedFlags& build, const Finding& finding) {
  const auto* pronoun = build.flags.size() == 1 ? "it" : "them";
  return {.message = fmt::format("{} has no equivalent of {}, and built without {}", build.compiler,
                                 prose_list(build.flags), pronoun),
          .hint = fmt::format("if that changes device code, give what it needs with --flags {}=...",
                              before(finding.variant, "@"))};
}

}  // namespace twinptx::findings
