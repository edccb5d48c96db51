#include "model/findings/goldens.h"

#include <fmt/format.h>

namespace twinptx::findings {

namespace {

std::string difference_message(const GoldenDifference& difference, const Finding& finding) {
  const auto* subject = finding.kernel.empty() ? "source" : "kernel";
  switch (static_cast<Cause>(finding.cause)) {
    case Cause::vanished:
      return fmt::format("this {} has a golden, but it is gone", subject);
    case Cause::missing:
      return "this source has no golden";
    case Cause::new_kernel:
      return "this kernel has no golden yet";
    case Cause::worse:
      return "worse than its golden: " + changes_text(difference.changes);
    case Cause::better:
      return "better than its golden: " + changes_text(difference.changes);
    default:
      assert(finding.cause == Cause::listing);
      return "its PTX is not that of its golden (--exact)";
  }
}

}  // namespace

Sentences describe(const GoldenDifference& difference, const Finding& finding) {
  Sentences sentences{difference_message(difference, finding)};
  if (finding.cause == Cause::better) {
    sentences.hint = fmt::format("keep the gain with `{}`", difference.update_command);
  } else {
    sentences.hint = fmt::format("if this is intended, run `{}` and commit the result",
                                 difference.update_command);
  }
  return sentences;
}

Sentences describe(const UnvisitedGolden& golden) {
  return {.message = "this source has a golden, but it is not among the inputs",
          .hint = fmt::format("add it to them, or delete {}/*/*/{}.facts and .ptx", golden.folder,
                              golden.source)};
}

}  // namespace twinptx::findings
