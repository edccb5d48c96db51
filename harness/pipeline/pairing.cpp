#include "pipeline/pairing.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

namespace twinptx::pipeline {
namespace {

// Each CCCL release has its own policy types in the arguments of its kernels.
std::string library_kernel_name(const PairingCandidate& kernel) {
  const auto& name = kernel.symbol.name;
  return is_library_name(name) ? unqualified_name(name) : name;
}

struct PairingPass {
  std::string (*key)(const PairingCandidate&);
  bool is_exact;  // otherwise a key pairs only if both sides have it equally often
};

constexpr std::array<PairingPass, 5> pairing_passes{{
    {[](const PairingCandidate& k) { return k.unit + '\n' + k.symbol.name + k.symbol.parameters; },
     true},
    {[](const PairingCandidate& k) { return k.symbol.name + k.symbol.parameters; }, true},
    {[](const PairingCandidate& k) { return k.symbol.name; }, false},
    {[](const PairingCandidate& k) { return without_lambda_numbers(k.symbol.name); }, false},
    {library_kernel_name, false},
}};

struct PairingRow {
  const PairingCandidate* first = nullptr;
  Pairing pairing;
};

// In the order of names, with numbers in their natural order.
std::vector<std::size_t> in_name_order(const std::vector<PairingCandidate>& side) {
  std::vector<std::size_t> order(side.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t at) {
    const auto& symbol = side[at].symbol;
    return std::tuple<std::size_t, std::string_view, std::string_view>(
        symbol.name.size(), symbol.name, symbol.parameters);
  });
  return order;
}

// Pairs what it can, and returns the rest of `waiting`.
std::vector<std::size_t> run_pass(const PairingPass& pass, const std::vector<std::size_t>& waiting,
                                  const std::vector<PairingCandidate>& kernels, std::size_t side,
                                  std::vector<PairingRow>& rows) {
  std::map<std::string, std::pair<std::vector<PairingRow*>, std::vector<std::size_t>>> by_key;
  for (auto& row : rows) {
    if (!row.pairing.members[side]) {
      by_key[pass.key(*row.first)].first.push_back(&row);
    }
  }
  for (const auto kernel : waiting) {
    by_key[pass.key(kernels[kernel])].second.push_back(kernel);
  }
  std::vector<bool> paired(kernels.size());
  for (const auto& [key, group] : by_key) {
    const auto& [open, found] = group;
    const bool is_sure = pass.is_exact || open.size() == found.size();
    for (std::size_t at = 0; is_sure && at < std::min(open.size(), found.size()); ++at) {
      open[at]->pairing.members[side] = found[at];
      paired[found[at]] = true;
    }
  }
  auto rest = waiting;
  std::erase_if(rest, [&](std::size_t kernel) { return paired[kernel]; });
  return rest;
}

std::vector<Pairing> named_pairings(const std::vector<PairingRow>& rows) {
  std::map<std::pair<std::string_view, std::string_view>, int> overloads;
  for (const auto& row : rows) {
    ++overloads[{row.first->unit, row.first->symbol.name}];
  }
  std::vector<Pairing> pairings;
  for (const auto& [first, pairing] : rows) {
    const auto& symbol = first->symbol;
    const bool is_overloaded = overloads[{first->unit, symbol.name}] > 1;
    pairings.push_back({symbol.name + (is_overloaded ? symbol.parameters : ""), pairing.members});
  }
  // A device link keeps static kernels of one name from several sources. Goldens hold the last of
  // them under the plain name.
  std::map<std::pair<std::string_view, std::string>, int> namesakes;
  for (auto at = rows.size(); at-- > 0;) {
    auto& name = pairings[at].name;
    if (const int count = ++namesakes[{rows[at].first->unit, name}]; count > 1) {
      name.insert(rows[at].first->symbol.name.size(), fmt::format("<#{}>", count));
    }
  }
  std::ranges::stable_sort(pairings, {}, &Pairing::name);
  return pairings;
}

}  // namespace

std::vector<Pairing> pair_kernels(const std::vector<std::vector<PairingCandidate>>& sides) {
  std::vector<PairingRow> rows;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    auto waiting = in_name_order(sides[side]);
    for (const auto& pass : pairing_passes) {
      if (!rows.empty() && !waiting.empty()) {
        waiting = run_pass(pass, waiting, sides[side], side, rows);
      }
    }
    for (const auto kernel : waiting) {
      rows.push_back({&sides[side][kernel]});
      rows.back().pairing.members.resize(sides.size());
      rows.back().pairing.members[side] = kernel;
    }
  }
  return named_pairings(rows);
}

}  // namespace twinptx::pipeline
