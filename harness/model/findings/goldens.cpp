#include "model/findings/goldens.h"

#include <algorithm>

#include "model/cost.h"
#include "support/text.h"

namespace twinptx::findings {

namespace {

// "frame_bytes 128 to 0; 1.4 times faster by estimate"
std::string with_estimate(const std::vector<FactChange>& changes, std::optional<double> ratio) {
  if (!ratio) {
    return changes_text(changes);
  }
  return changes_text(changes) + (changes.empty() ? "" : "; ") + estimate_text(*ratio);
}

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
      return "worse than its golden: " + with_estimate(difference.changes, difference.ratio);
    case Cause::fewer_instructions:
      return changes_text(difference.changes) +
             ": either less code is unrolled, or a barrier, fence or atomic is lost";
    case Cause::better:
      return "better than its golden: " + with_estimate(difference.changes, difference.ratio);
    default:
      assert(finding.cause == Cause::listing);
      return "its PTX is not that of its golden (--exact)";
  }
}

Strings consequences_of(const std::vector<FactChange>& changes) {
  const auto is_loss_of_output = [](const FactChange& change) {
    return change.after == 0 &&
           (change.fact == Fact::has_effects || change.fact == Fact::writes_memory);
  };
  const auto is_synchronisation = [](const FactChange& change) {
    return fact_info(change.fact).worse == Worse::either;
  };
  if (std::ranges::any_of(changes, is_loss_of_output)) {
    return {"it gives no result now: its stores are gone, or the compiler found that none can run"};
  }
  if (std::ranges::any_of(changes, is_synchronisation)) {
    return {"less synchronisation can let threads race, and more of it costs time"};
  }
  return {};
}

std::string update_hint(const std::string& update_command) {
  return fmt::format("if this is intended, run `{}` and commit the result", update_command);
}

}  // namespace

Sentences describe(const GoldenDifference& difference, const Finding& finding) {
  Sentences sentences{difference_message(difference, finding)};
  if (finding.cause == Cause::better) {
    sentences.hint = fmt::format("keep the gain with `{}`", difference.update_command);
  } else {
    sentences.details = consequences_of(difference.changes);
    if (!difference.gains.empty() && difference.ratio) {
      sentences.details.push_back("but better too: " + changes_text(difference.gains));
    }
    sentences.hint = update_hint(difference.update_command);
  }
  return sentences;
}

Sentences describe(const RenamedKernel& renamed) {
  return {.message = fmt::format("this kernel is taken to be {} of {}, and is held to that golden",
                                 renamed.old_name, renamed.old_source),
          .hint = fmt::format("`{}` moves the golden", renamed.update_command)};
}

Sentences describe(const ChangedDigests& digests) {
  const auto* verb = digests.names.size() == 1 ? "is not that" : "are not those";
  return {
      .message = fmt::format("its {} {} of its golden (--exact)", prose_list(digests.names), verb),
      .hint = update_hint(digests.update_command)};
}

Sentences describe(const UnbuiltGoldens& goldens) {
  return {.message = fmt::format("{} has goldens of {}, but is no longer built", goldens.name,
                                 count_of(goldens.source_count, "source")),
          .hint = fmt::format("build it again, or delete its goldens in {}; if another job checks "
                              "it, put `checked_elsewhere = [\"{}\"]` in twinptx.toml",
                              prose_list(goldens.folders), goldens.name)};
}

Sentences describe(const UnvisitedGolden& golden) {
  return {.message = "this source has a golden, but it is not among the inputs",
          .hint = fmt::format("add it to them, or delete {}/*/*/{}.facts and .ptx", golden.folder,
                              golden.source)};
}

}  // namespace twinptx::findings
