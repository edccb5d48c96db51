#include "policy/goldens/overloads.h"

#include <map>
#include <optional>

namespace twinptx::policy {
namespace {

template <class Value>
void rename_entry(std::map<std::string, Value>& by_name, const std::string& from,
                  const std::string& to) {
  if (auto entry = by_name.extract(from)) {
    entry.key() = to;
    by_name.insert(std::move(entry));
  }
}

}  // namespace

void follow_overloads(const fs::path& folder, const golden::Key& key, const golden::Golden& now,
                      golden::Golden& golden) {
  std::optional<golden::Golden> whole;
  std::map<std::string, std::string> new_names;
  for (const auto& [name, facts] : golden.facts) {
    const auto prefix = name + "(";
    for (auto overload = now.listings.lower_bound(prefix);
         overload != now.listings.end() && overload->first.starts_with(prefix); ++overload) {
      if (!whole) {
        whole = golden::read_golden(folder, key, true);
      }
      if (whole && !now.facts.contains(name) && whole->listings[name] == overload->second) {
        new_names.try_emplace(name, overload->first);
      }
    }
  }
  for (const auto& [from, to] : new_names) {
    rename_entry(golden.facts, from, to);
    rename_entry(golden.listings, from, to);
    rename_entry(golden.digests, from, to);
    rename_entry(golden.work, from, to);
  }
}

}  // namespace twinptx::policy
