#include "model/finding.h"

#include <array>
#include <tuple>

namespace twinptx {
namespace {

constexpr std::array<std::string_view, 3> severity_names{"note", "warning", "error"};

}  // namespace

std::string_view severity_name(Severity severity) {
  return severity_names.at(static_cast<std::size_t>(severity));
}

std::optional<Severity> parse_severity(std::string_view name) {
  for (const auto severity : {Severity::note, Severity::warning, Severity::error}) {
    if (severity_name(severity) == name) {
      return severity;
    }
  }
  return std::nullopt;
}

void accept(Finding& finding, std::string reason) {
  if (finding.severity != Severity::note) {
    finding.severity = Severity::note;
    finding.accepted = std::move(reason);
  }
}

bool is_worse(const Finding& a, const Finding& b) {
  const auto weight = [](const Finding& f) { return std::tie(f.severity, f.loop_depth, f.bytes); };
  const auto place = [](const Finding& f) {
    return std::tie(f.source, f.kernel, f.location, f.rule, f.arch);
  };
  return weight(a) != weight(b) ? weight(a) > weight(b) : place(a) < place(b);
}

}  // namespace twinptx
