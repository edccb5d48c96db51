#include "model/findings/warpgroups.h"

#include <fmt/format.h>

namespace twinptx::findings {

Sentences describe(const PartialWarpgroup& partial) {
  return {.message = fmt::format("{} runs a wgmma, which needs all four warps of its warpgroup, "
                                 "and warp {} {}",
                                 phrase(partial.thread), partial.absent_warp,
                                 partial.has_exited ? "exits without it" : "does not exist"),
          .hint = "let 128 threads in a row, from a multiple of 128, run every wgmma together"};
}

Sentences describe(const RegisterInFlight& touch) {
  const char* verb = touch.writes ? "writes" : "reads";
  if (touch.is_derived) {
    verb = "uses a value from";
  }
  Sentences sentences{
      .message = fmt::format(
          "{} {} {} of the wgmma at {}, which may still be running", phrase(touch.thread), verb,
          touch.is_accumulator ? "an accumulator" : "a register of A", phrase(touch.product)),
      .hint =
          "put wgmma.commit_group behind that wgmma, and wgmma.wait_group before its registers are "
          "used"};
  if (touch.is_committed) {
    sentences.hint = "wait for its group first: wgmma.wait_group N leaves the latest N running";
  }
  return sentences;
}

std::vector<Related> related_places(const RegisterInFlight& touch) {
  return {{touch.product.location, "the wgmma starts here"}};
}

Sentences describe(const MissingProductFence& missing) {
  Sentences sentences{.message = phrase(missing.thread) + " runs a wgmma with no wgmma.fence ",
                      .hint = "put wgmma.fence before it, behind all writes to its registers"};
  if (missing.writer) {
    sentences.message +=
        fmt::format("since {} wrote one of its registers", phrase(*missing.writer));
  } else {
    sentences.message += "before it";
  }
  return sentences;
}

std::vector<Related> related_places(const MissingProductFence& missing) {
  if (!missing.writer) {
    return {};
  }
  return {{missing.writer->location, "the register is written here"}};
}

Sentences describe(const EmptyRegisterPool& empty) {
  return {
      .message = fmt::format("{} waits for ever at setmaxnreg: to go from {} registers to {} it "
                             "needs {}, and other warpgroups have left {}",
                             phrase(empty.thread), empty.held, empty.wanted,
                             empty.wanted - empty.held, empty.spare),
      .hint =
          "ask for fewer, or let other warpgroups give back more with setmaxnreg.dec; "
          "one that only exits gives back none"};
}

Sentences describe(const WrongRegisterDirection& wrong) {
  const bool lowers = wrong.wanted > wrong.held;
  return {.message = fmt::format("{} has {} registers, and setmaxnreg.{} cannot {} that to {}",
                                 phrase(wrong.thread), wrong.held, lowers ? "dec" : "inc",
                                 lowers ? "raise" : "lower", wrong.wanted),
          .hint = "use .dec for fewer registers than the warp has, and .inc for more"};
}

}  // namespace twinptx::findings
