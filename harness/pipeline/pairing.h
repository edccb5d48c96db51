// Finds the same kernel on several sides, whatever each compiler made of its name.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/symbol_name.h"
#include "support/text.h"

namespace twinptx::pipeline {

struct PairingCandidate {
  SymbolName symbol;
  std::string unit;  // where one side has a name twice, equal units pair first
};

struct Pairing {
  std::string name;                                 // with parameters only if overloads need them
  std::vector<std::optional<std::size_t>> members;  // by side, an index in its list
};

// Sorted by name. Every candidate is in exactly one pairing.
std::vector<Pairing> pair_kernels(const std::vector<std::vector<PairingCandidate>>& sides);

}  // namespace twinptx::pipeline
