#include "diff/causes.h"

#include <map>

namespace twinptx::diff {
namespace {

struct Traffic {
  std::int64_t count = 0;
  std::int64_t bits = 0;
};

struct Profile {
  Traffic loads;  // global and generic
  Traffic stores;
  Traffic shared;
  Traffic local;
  std::int64_t instructions = 0;
  std::int64_t calls = 0;
  bool has_loop = false;
  std::map<std::string_view, std::int64_t> opcodes;
};

Traffic& traffic_of(Profile& profile, const Access& access) {
  if (access.space == Space::local) {
    return profile.local;
  }
  if (access.space == Space::shared || access.space == Space::constant) {
    return profile.shared;
  }
  return access.is_store ? profile.stores : profile.loads;
}

Profile profile_of(const Listing& listing) {
  Profile profile;
  for (const auto& line : listing.lines) {
    if (line.access) {
      auto& traffic = traffic_of(profile, *line.access);
      traffic = {traffic.count + 1, traffic.bits + line.access->bits};
    }
    if (!line.opcode.empty()) {
      ++profile.instructions;
      ++profile.opcodes[before(line.guarded ? after(line.shape, " ") : line.shape, " ")];
      profile.calls += is_one_of(before(line.opcode, "."), {"call", "CALL"}) ? 1 : 0;
      profile.has_loop = profile.has_loop || line.loop_depth > 0;
    }
  }
  return profile;
}

// By a fifth or more on average, since unrolling alone shifts the mix a little.
bool is_narrower(const Traffic& a, const Traffic& b) {
  return a.count > 0 && b.count > 0 && 5 * a.bits * b.count <= 4 * b.bits * a.count;
}

// The same work in far less code, around a loop.
bool is_less_unrolled(const Profile& a, const Profile& b) {
  const auto moved = [](const Profile& p) { return p.loads.bits + p.stores.bits + p.shared.bits; };
  return a.has_loop && a.instructions < b.instructions &&
         ((moved(a) > 0 && 2 * moved(a) <= moved(b)) || 2 * a.instructions <= b.instructions);
}

// "-1 add.f32, +1 sub.f32": the largest changes in the instruction mix.
std::string mix_change(const Profile& left, const Profile& right) {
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
  Strings parts;
  for (const auto& [opcode, count] : ranked) {
    parts.push_back(parts.size() < most_shown ? fmt::format("{:+} {}", count, opcode) : "...");
  }
  parts.resize(std::min(parts.size(), most_shown + 1));
  return parts.empty() ? "other operands"
                       : fmt::format("other instructions ({})", join(parts, ", "));
}

}  // namespace

Strings name_causes(const Listing& left, const Listing& right) {
  const auto a = profile_of(left);
  const auto b = profile_of(right);
  const std::initializer_list<std::pair<bool, const char*>> signs{
      {b.local.bits > a.local.bits, a.local.bits == 0 ? "new local traffic" : "more local traffic"},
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
  return causes.empty() ? Strings{mix_change(a, b)} : causes;
}

}  // namespace twinptx::diff
