#include "workspace/member_labels.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "support/hash.h"
#include "workspace/ready_made.h"

namespace twinptx::workspace {
namespace {

using EmbeddedUnits = std::span<const binary::EmbeddedUnit>;

// A label becomes the name of a golden's file. What has to be left out, such as template arguments,
// makes a digest.
std::string label_word(std::string_view word, std::string_view whole) {
  constexpr std::size_t longest_word = 64;
  std::string kept;
  for (const char c : word) {
    const bool is_plain = (is_word(c) || c == '-') && static_cast<unsigned char>(c) < 0x80;
    if (is_plain && kept.size() < longest_word) {
      kept += c;
    }
  }
  if (kept == whole) {
    return kept;
  }
  return fmt::format("{}-{}", kept, digest(whole).substr(0, 8));
}

// Those of the first architecture that has any. The user's come before those of CUB and Thrust.
Strings kernel_names_of(const binary::Fatbin& code) {
  Strings names;
  for (auto entry = code.begin(); entry != code.end() && names.empty(); ++entry) {
    for (auto& kernel : kernels_in(*entry)) {
      names.push_back(std::move(kernel.name));
    }
  }
  std::ranges::stable_partition(names,
                                [](const std::string& name) { return !is_library_name(name); });
  return names;
}

// A kernel from a header may be in every unit, so one that no other has is preferred.
std::string word_from_kernels(const Strings& kernels, const std::map<std::string, int>& holders) {
  if (kernels.empty()) {
    return "unnamed";
  }
  const auto own =
      std::ranges::find_if(kernels, [&](const std::string& name) { return holders.at(name) == 1; });
  const auto& name = own == kernels.end() ? kernels.front() : *own;
  if (contains(name, "<")) {
    return label_word(unqualified_name(name), name);
  }
  const auto plain = replace_all(replace_all(name, "(anonymous namespace)::", ""), "::", "-");
  return label_word(plain, plain);
}

Strings words_for_units(EmbeddedUnits units) {
  std::map<std::string, int> source_counts;
  for (const auto& unit : units) {
    ++source_counts[unit.source];
  }
  const auto has_own_source = [&](const binary::EmbeddedUnit& unit) {
    return !unit.source.empty() && source_counts.at(unit.source) == 1;
  };
  std::vector<Strings> kernels(units.size());
  std::map<std::string, int> holders;
  for (std::size_t at = 0; at < units.size(); ++at) {
    if (!has_own_source(units[at])) {
      kernels[at] = kernel_names_of(units[at].code);
    }
    for (const auto& name : std::set(kernels[at].begin(), kernels[at].end())) {
      ++holders[name];
    }
  }
  Strings words;
  for (std::size_t at = 0; at < units.size(); ++at) {
    const auto& source = units[at].source;
    if (has_own_source(units[at])) {
      words.push_back(label_word(source, source));
    } else {
      words.push_back(word_from_kernels(kernels[at], holders));
    }
  }
  return words;
}

std::vector<MemberLabel> label_units_of_member(EmbeddedUnits units) {
  const auto& member = units.front().member;
  const auto prefix = member.empty() ? "" : fmt::format("({})", member);
  if (units.size() == 1) {
    return {{.label = prefix}};
  }
  std::vector<MemberLabel> labels;
  std::map<std::string, int> uses;
  for (const auto& word : words_for_units(units)) {
    auto label = fmt::format("{}({})", prefix, word);
    if (const int count = ++uses[word]; count > 1) {
      label += fmt::format("#{}", count);
    }
    labels.push_back({std::move(label), fmt::format("{}#{}", prefix, labels.size() + 1)});
  }
  return labels;
}

}  // namespace

std::vector<MemberLabel> label_members(const std::vector<binary::EmbeddedUnit>& units) {
  std::vector<MemberLabel> labels;
  for (auto first = units.begin(); first != units.end();) {
    const auto end = std::find_if(first, units.end(), [&](const binary::EmbeddedUnit& unit) {
      return unit.member != first->member;
    });
    append(labels, label_units_of_member({first, end}));
    first = end;
  }
  return labels;
}

}  // namespace twinptx::workspace
