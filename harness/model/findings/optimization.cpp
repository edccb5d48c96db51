#include "model/findings/optimization.h"

namespace twinptx::findings {

namespace {

struct ReasonAndCure {
  std::string_view reason;
  std::string_view cure;
};

ReasonAndCure words_for(NoOptimization reason) {
  switch (reason) {
    case NoOptimization::device_debug:
      return {"it has -G", "leave out -G, or add -dopt=on"};
    case NoOptimization::clang_device_debug:
      return {"it has -g with --cuda-noopt-device-debug", "leave out --cuda-noopt-device-debug"};
    case NoOptimization::no_level:
      return {"it has no -O, and clang's default is -O0", "add -O3"};
    case NoOptimization::level_zero:
      return {"it has -O0", "replace -O0 by -O3"};
    case NoOptimization::ptxas_level_zero:
      return {"ptxas is given -O0", "leave out that option of ptxas"};
    case NoOptimization::ready_made:
      break;
  }
  return {"it was made with -G or -O0", "build it again with optimisation and without -G"};
}

std::string first_few(Strings names) {
  constexpr std::size_t most_shown = 3;
  if (names.size() > most_shown + 1) {
    const auto more = names.size() - most_shown;
    names.resize(most_shown);
    names.push_back(fmt::format("{} more", more));
  }
  return prose_list(names);
}

}  // namespace

Sentences describe(const UnoptimizedBuild& build) {
  const auto [reason, cure] = words_for(build.reason);
  Sentences sentences{fmt::format("the build is unoptimised: {}", reason)};
  sentences.details.push_back(
      fmt::format("the figures of {} under {} say nothing about the code that you ship",
                  first_few(build.sources), prose_list(build.variants)));
  if (build.folded_findings > 0) {
    sentences.details.push_back(
        fmt::format("this stands for {} about that code",
                    count_of(static_cast<std::int64_t>(build.folded_findings), "finding")));
  }
  sentences.hint = fmt::format(
      "{}; or check a release build, as from `cmake -DCMAKE_BUILD_TYPE=Release` or `meson setup "
      "--buildtype=release`",
      cure);
  return sentences;
}

}  // namespace twinptx::findings
