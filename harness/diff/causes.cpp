#include "diff/causes.h"

#include <map>

namespace twinptx::diff {
namespace {

struct Traffic {
  std::int64_t count = 0;
  std::int64_t bits = 0;
};

// Static counts over one listing.
struct Totals {
  Traffic loads;  // global and generic
  Traffic stores;
  Traffic shared;  // and constant
  Traffic local;
  std::int64_t instructions = 0;
  std::int64_t calls = 0;
  bool has_loop = false;
  std::map<std::string_view, std::int64_t> opcodes;
};

Traffic& traffic_of(Totals& totals, const Access& access) {
  if (access.space == Space::local) {
    return totals.local;
  }
  if (access.space == Space::shared || access.space == Space::constant) {
    return totals.shared;
  }
  return access.is_store ? totals.stores : totals.loads;
}

Totals totals_of(const Listing& listing) {
  Totals totals;
  for (const auto& line : listing.lines) {
    if (line.access) {
      auto& traffic = traffic_of(totals, *line.access);
      ++traffic.count;
      traffic.bits += line.access->bits;
    }
    if (line.is_instruction()) {
      ++totals.instructions;
      ++totals.opcodes[line.opcode];
      if (line.is_call) {
        ++totals.calls;
      }
      totals.has_loop = totals.has_loop || line.loop_depth > 0;
    }
  }
  return totals;
}

// By a fifth or more on average, since unrolling alone shifts the mix a little.
bool is_narrower(const Traffic& a, const Traffic& b) {
  return a.count > 0 && b.count > 0 && 5 * a.bits * b.count <= 4 * b.bits * a.count;
}

std::int64_t bits_moved(const Totals& totals) {
  return totals.loads.bits + totals.stores.bits + totals.shared.bits;
}

// The same work in far less code, around a loop.
bool is_less_unrolled(const Totals& a, const Totals& b) {
  if (!a.has_loop || a.instructions >= b.instructions) {
    return false;
  }
  const bool moves_half = bits_moved(a) > 0 && 2 * bits_moved(a) <= bits_moved(b);
  return moves_half || 2 * a.instructions <= b.instructions;
}

// "-1 add.f32, +1 sub.f32": the largest changes in the instruction mix.
std::string mix_change(const Totals& left, const Totals& right) {
  constexpr std::size_t most_shown = 4;
  auto change = right.opcodes;
  for (const auto& [opcode, count] : left.opcodes) {
    change[opcode] -= count;
  }
  std::erase_if(change, [](const auto& entry) { return entry.second == 0; });
  std::vector<std::pair<std::string_view, std::int64_t>> ranked(change.begin(), change.end());
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) {
    return std::pair(-std::abs(entry.second), entry.second);
  });
  if (ranked.empty()) {
    return "other operands";
  }
  Strings parts;
  for (const auto& [opcode, count] : ranked) {
    if (parts.size() == most_shown) {
      parts.emplace_back("...");
      break;
    }
    parts.push_back(fmt::format("{:+} {}", count, opcode));
  }
  return fmt::format("other instructions ({})", join(parts, ", "));
}

}  // namespace

Strings name_causes(const Listing& left, const Listing& right) {
  const auto a = totals_of(left);
  const auto b = totals_of(right);
  const std::initializer_list<std::pair<bool, const char*>> signs{
      {b.local.bits > 0 && a.local.bits == 0, "new local traffic"},
      {b.local.bits > a.local.bits && a.local.bits > 0, "more local traffic"},
      {b.local.bits < a.local.bits, "less local traffic"},
      {is_narrower(b.loads, a.loads), "narrower loads"},
      {is_narrower(a.loads, b.loads), "wider loads"},
      {is_narrower(b.stores, a.stores), "narrower stores"},
      {is_narrower(a.stores, b.stores), "wider stores"},
      {is_less_unrolled(b, a), "lost unrolling"},
      {is_less_unrolled(a, b), "more unrolling"},
      {b.calls > a.calls, "more calls"},
      {b.calls < a.calls, "fewer calls"},
  };
  Strings causes;
  for (const auto& [holds, cause] : signs) {
    if (holds) {
      causes.emplace_back(cause);
    }
  }
  if (causes.empty()) {
    causes.push_back(mix_change(a, b));
  }
  return causes;
}

}  // namespace twinptx::diff
