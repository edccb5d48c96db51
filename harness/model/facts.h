// What is measured about one kernel under one variant. The table of facts is facts.def.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/access.h"
#include "model/rule.h"

namespace twinptx {

// Empty is unknown, not zero.
using Figure = std::optional<std::int64_t>;

struct Traits {
#define TWINPTX_TRAIT(name, member, ...) bool member = false;
#include "model/facts.def"

  bool operator==(const Traits&) const = default;
};

struct OperationFacts {
#define TWINPTX_OPERATION(name, ...) std::int64_t name = 0;
#include "model/facts.def"

  bool operator==(const OperationFacts&) const = default;
};

struct KernelFacts {
#define TWINPTX_FIGURE(name, ...) Figure name;
#include "model/facts.def"
  std::optional<AccessCounts> ptx_accesses;
  std::optional<AccessCounts> sass_accesses;
  std::optional<Traits> traits;
  std::optional<OperationFacts> operations;  // by the PTX, or else by the SASS
  std::string incomplete;  // why these figures may be too low, such as unlinked callees

  bool operator==(const KernelFacts&) const = default;
};

enum class Fact : std::uint8_t {
#define TWINPTX_FACT(name) name,
#include "model/facts.def"
};

std::span<const std::string_view> enum_names(Fact /*unused*/);

enum class Worse : std::uint8_t { neither, more, less, either };

enum class FactGates : std::uint8_t { none, goldens, budgets, both };

// Facts that came into goldens together, so that a golden has all of a group or none.
enum class FactGroup : std::uint8_t {
  none,
  cubin,  // in every golden
  spills,
  ptx,
  loads,
  stores,
  generic_loads,
  generic_stores,
  operations,  // but for those that are 0
};

struct FactInfo {
  Fact fact;
  Worse worse = Worse::neither;
  FactGates gates = FactGates::none;
  std::string_view label;  // the title of its column, in lower case; only a figure can have one
  std::string_view unit;   // follows a value in that column
  bool is_hazard = false;  // anything above 0 deserves a look
  std::initializer_list<Rule> excuses;  // a kernel within its budget may break these rules
  FactGroup group = FactGroup::none;
  bool may_be_absent = false;    // a kernel can lack it, which is no loss against a golden
  std::optional<Fact> fallback;  // is held against a golden's value when this fact is absent
  std::initializer_list<Fact> implied_by;  // it was 1, if a golden older than it has one of these
};

std::span<const FactInfo> fact_table();
const FactInfo& fact_info(Fact fact);

// A trait is 0 or 1.
Figure fact_value(const KernelFacts& facts, Fact fact);

// Whether `value` is past `limit`, in the direction that is worse for this fact.
bool is_past(Fact fact, std::int64_t value, std::int64_t limit);

// The facts that each part of twinptx uses, in the order in which it lists them.
std::vector<Fact> facts_in_goldens();
std::vector<Fact> facts_in_budgets();
std::vector<Fact> facts_in_assertions();
std::vector<Fact> facts_in_views();
std::vector<Fact> facts_of_operations();

std::vector<std::string> names_of(const std::vector<Fact>& facts);

}  // namespace twinptx
