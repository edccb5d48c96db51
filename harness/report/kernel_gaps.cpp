#include "report/kernel_gaps.h"

#include "report/overview.h"

namespace twinptx::report {

KernelGaps::KernelGaps(const Report& report) {
  for (const auto& limit : report.not_checked) {
    rules_ = limit.starts_with("the rules") ? limit.text() : rules_;
  }
  for (const auto& [source, variant, message, hint, kind] : report.failures) {
    // Its source is the folder of goldens, and no kernel of the variant was held against one.
    const bool lacks_goldens = message.starts_with("there is no golden");
    if (lacks_goldens || !source.empty()) {
      failures_.try_emplace({lacks_goldens ? "" : source, variant},
                            clipped(before(message, "\n"), 200));
    }
  }
}

std::string KernelGaps::reason(const KernelReport& kernel, const std::string& variant) const {
  using Key = decltype(failures_)::key_type;
  for (const auto& key : {Key{kernel.source, variant}, Key{kernel.source, ""}, Key{"", variant}}) {
    if (const auto failure = failures_.find(key); failure != failures_.end()) {
      return failure->second;
    }
  }
  const auto own = std::ranges::find(kernel.variants, variant, &VariantFacts::variant);
  if (own == kernel.variants.end()) {
    return "";
  }
  return own->facts.incomplete.empty() ? rules_ : own->facts.incomplete;
}

}  // namespace twinptx::report
