// The rules and the causes of findings. Their tables are rules.def and causes.def.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/enum_names.h"

namespace twinptx {

enum class Severity : std::uint8_t { note, warning, error };

enum class Rule : std::uint8_t {
  none,
#define TWINPTX_RULE(name, ...) name,
#include "model/rules.def"
};

enum class Cause : std::uint8_t {
  none,
#define TWINPTX_CAUSE(name, id) name,
#include "model/causes.def"
};

// Inline, because `results` uses these and test binaries link it without this module.
inline std::span<const std::string_view> enum_names(Severity /*unused*/) {
  static constexpr std::string_view names[] = {"note", "warning", "error"};
  return names;
}

inline std::span<const std::string_view> enum_names(Rule /*unused*/) {
  static constexpr std::string_view names[] = {
      "",
#define TWINPTX_RULE(name, id, ...) id,
#include "model/rules.def"
  };
  return names;
}

inline std::span<const std::string_view> enum_names(Cause /*unused*/) {
  static constexpr std::string_view names[] = {
      "",
#define TWINPTX_CAUSE(name, id) id,
#include "model/causes.def"
  };
  return names;
}

enum class RuleOrigin : std::uint8_t { elsewhere, checked, run_time, counted };

// What is fetched for a kernel with a finding, before the rules run on it a second time.
struct SecondLook {
  bool sass = false;
  bool names = false;  // of local variables, from a debug build
};

struct RuleInfo {
  Rule rule = Rule::none;
  Severity severity = Severity::warning;
  RuleOrigin origin = RuleOrigin::elsewhere;
  Rule part_of = Rule::none;  // what a config says of that rule holds for this one too
  SecondLook wants;
  // It holds one variant's instructions against another's, so saved reports cannot give it.
  bool needs_rival_code = false;
  bool has_price = false;  // it is about speed, and cost/cures.cpp knows what it costs
  // For findings without values. These placeholders stand for members of the finding:
  //   {variables}   `variables`, as "a, b and c"
  //   {bytes}       `bytes`, as a bare number
  //   {count:NOUN}  `bytes` and the noun, as "1 line" or "2 lines"
  std::string_view message;
  std::string_view hint;
  // With the hint, these explain a rule that has no section in docs/rules.md.
  std::string_view meaning;  // a sentence or two
  std::string_view cost;     // reads on from "Cost: "
};

// In the order of the table, without Rule::none.
std::span<const RuleInfo> rule_table();

// Rule::none, which a rule of a later version converts to, has the defaults of RuleInfo.
const RuleInfo& rule_info(Rule rule);

// Whether a waiver or an expectation that names the first rule is about findings of the second.
bool covers(Rule named, Rule found);

// Never gives Rule::none.
std::optional<Rule> parse_rule(std::string_view id);
std::vector<std::string> rule_ids();

}  // namespace twinptx
