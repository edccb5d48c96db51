#include "runtime/common/refusals.h"

#include <functional>
#include <mutex>

#include "runtime/common/host_stack.h"
#include "runtime/common/orders.h"
#include "runtime/common/stop.h"

namespace twinptx::runtime {
namespace {

constexpr std::size_t most_kept = 10;

// Every change adds to the lists or empties one, so their sizes tell whether to write the file.
void update_refusals(const std::function<void(Refusals&)>& change) {
  static std::mutex mutex;
  static auto* const refusals = new Refusals;  // outlives the program's own destructors
  const std::scoped_lock lock(mutex);
  const auto sizes = [] {
    return std::tuple(refusals->launches.size(), refusals->unread_launches.size(),
                      refusals->overruns.size(), refusals->calls.size());
  };
  const auto sizes_before = sizes();
  change(*refusals);
  if (sizes() != sizes_before) {
    guarded([] { write_refusals(journal_folder(), *refusals); });
  }
}

}  // namespace

void note_overrun(const findings::RefusedOverrun& overrun) {
  update_refusals([&](Refusals& refusals) {
    if (refusals.overruns.size() < most_kept) {
      add_unique(refusals.overruns, overrun);
    }
  });
}

void note_refused_call(std::string_view reason) {
  update_refusals([&](Refusals& refusals) {
    if (refusals.calls.size() < most_kept) {
      add_unique(refusals.calls, RefusedCall{std::string(reason), host_stack()});
    }
  });
}

void note_refused_launch(const RefusedLaunch& launch, bool has_chevrons) {
  update_refusals([&](Refusals& refusals) {
    add_unique(refusals.launches, launch);
    if (has_chevrons) {
      add_unique(refusals.unread_launches, launch);
    }
  });
}

void note_last_error_read() {
  update_refusals([](Refusals& refusals) { refusals.unread_launches.clear(); });
}

}  // namespace twinptx::runtime
