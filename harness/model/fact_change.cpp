#include "model/fact_change.h"

#include "support/text.h"

namespace twinptx {
namespace {

std::string figure_or_unknown(const Figure& figure) {
  if (!figure) {
    return "unknown";
  }
  return std::to_string(*figure);
}

}  // namespace

std::string changes_text(const std::vector<FactChange>& changes) {
  Strings parts;
  for (const auto& change : changes) {
    parts.push_back(fmt::format("{} {} to {}", name_of(change.fact),
                                figure_or_unknown(change.before), figure_or_unknown(change.after)));
  }
  return join(parts, ", ");
}

}  // namespace twinptx
