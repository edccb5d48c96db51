#include "model/facts.h"

#include "model/derived_facts.h"

namespace twinptx {
namespace {

#define TWINPTX_ROW(name, direction, its_gates, ...) \
  {.fact = Fact::name, .worse = Worse::direction, .gates = FactGates::its_gates, __VA_ARGS__},

// Indexed by Fact.
const FactInfo fact_rows[] = {
#define TWINPTX_FIGURE(...) TWINPTX_ROW(__VA_ARGS__)
#define TWINPTX_TRAIT(name, member, ...) TWINPTX_ROW(name, __VA_ARGS__)
#define TWINPTX_DERIVED(...) TWINPTX_ROW(__VA_ARGS__)
#define TWINPTX_OPERATION(name, worse, ...) \
  TWINPTX_ROW(name, worse, goldens, .group = FactGroup::operations, __VA_ARGS__)
#include "model/facts.def"
};

#undef TWINPTX_ROW

template <class Part, class Value>
Figure value_in(const std::optional<Part>& part, Value Part::* member) {
  if (!part) {
    return std::nullopt;
  }
  return (*part).*member;
}

std::vector<Fact> facts_where(bool (*holds)(const FactInfo&)) {
  std::vector<Fact> facts;
  for (const auto& info : fact_rows) {
    if (holds(info)) {
      facts.push_back(info.fact);
    }
  }
  return facts;
}

}  // namespace

std::span<const std::string_view> enum_names(Fact /*unused*/) {
  static constexpr std::string_view names[] = {
#define TWINPTX_FACT(name) #name,
#include "model/facts.def"
  };
  return names;
}

std::span<const FactInfo> fact_table() { return fact_rows; }

const FactInfo& fact_info(Fact fact) {
  const auto index = static_cast<std::size_t>(fact);
  assert(index < std::size(fact_rows));
  return fact_rows[index];
}

Figure fact_value(const KernelFacts& facts, Fact fact) {
  switch (fact) {
#define TWINPTX_FIGURE(name, ...) \
  case Fact::name:                \
    return facts.name;
#define TWINPTX_TRAIT(name, member, ...) \
  case Fact::name:                       \
    return value_in(facts.traits, &Traits::member);
#define TWINPTX_DERIVED(name, ...) \
  case Fact::name:                 \
    return derive_##name(facts);
#define TWINPTX_OPERATION(name, ...) \
  case Fact::name:                   \
    return value_in(facts.operations, &OperationFacts::name);
#include "model/facts.def"
  }
  return std::nullopt;
}

bool is_past(Fact fact, std::int64_t value, std::int64_t limit) {
  const auto worse = fact_info(fact).worse;
  assert(worse != Worse::neither && "a fact that gates needs a direction");
  if (worse == Worse::either) {
    return value != limit;
  }
  if (worse == Worse::more) {
    return value > limit;
  }
  return value < limit;
}

std::vector<Fact> facts_in_goldens() {
  return facts_where([](const FactInfo& info) {
    return info.gates == FactGates::goldens || info.gates == FactGates::both;
  });
}

std::vector<Fact> facts_in_budgets() {
  return facts_where([](const FactInfo& info) {
    return info.gates == FactGates::budgets || info.gates == FactGates::both;
  });
}

std::vector<Fact> facts_in_assertions() {
  auto facts = facts_where([](const FactInfo& info) { return info.gates == FactGates::budgets; });
  const auto in_goldens = facts_in_goldens();
  facts.insert(facts.end(), in_goldens.begin(), in_goldens.end());
  return facts;
}

std::vector<std::string> names_of(const std::vector<Fact>& facts) {
  std::vector<std::string> names;
  names.reserve(facts.size());
  for (const auto fact : facts) {
    names.emplace_back(name_of(fact));
  }
  return names;
}

std::vector<Fact> facts_in_views() {
  return facts_where([](const FactInfo& info) { return !info.label.empty(); });
}

std::vector<Fact> facts_of_operations() {
  return facts_where([](const FactInfo& info) { return info.group == FactGroup::operations; });
}

}  // namespace twinptx
