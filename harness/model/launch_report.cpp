#include "model/launch_report.h"

#include "model/launch_syntax.h"
#include "support/text.h"

namespace twinptx {

std::string launch_text(const LaunchReport& launch) {
  Strings words{"grid=" + shape_text(launch.grid), "block=" + shape_text(launch.block)};
  if (launch.shared_bytes > 0) {
    words.push_back(fmt::format("shared={}", launch.shared_bytes));
  }
  append(words, launch.arguments);
  return join(words, " ");
}

}  // namespace twinptx
