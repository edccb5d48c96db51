#include "model/failure.h"

#include <fmt/format.h>

namespace twinptx {
namespace {

// Stored reports are recognised by this opening, so it is permanent.
constexpr std::string_view no_goldens_opening = "there is no golden";

}  // namespace

Failure make_failure(const NoGoldens& values) {
  return {
      .source = values.folder,
      .variant = values.variant,
      .message = fmt::format("{} of {} for {}", no_goldens_opening, values.compiler, values.arch),
      .hint = fmt::format("write the first ones with `{}`, and commit them", values.update_command),
      .kind = FailureKind::no_goldens};
}

FailureKind stored_failure_kind(std::string_view message) {
  if (message.starts_with(no_goldens_opening)) {
    return FailureKind::no_goldens;
  }
  return FailureKind::other;
}

}  // namespace twinptx
