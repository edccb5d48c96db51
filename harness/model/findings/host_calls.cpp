#include "model/findings/host_calls.h"

#include <fmt/format.h>

namespace twinptx::findings {

Sentences describe(const RefusedOverrun& overrun) {
  return {.message = fmt::format("a copy or fill of {} bytes at offset {} leaves its allocation of "
                                 "{}, so the runtime refused it",
                                 overrun.bytes, overrun.offset, overrun.allocation_bytes),
          .hint = "correct the size, and check what the call returns"};
}

}  // namespace twinptx::findings
