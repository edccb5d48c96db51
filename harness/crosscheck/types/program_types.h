// Device memory has no types. This says which ones a program declares for the memory that a launch
// can reach: through its arguments, through variables, and through the pointers that those lead to.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "crosscheck/traces/traced_memory.h"
#include "model/declared_types.h"

namespace twinptx {

// The part of a region from where one pointer leads, up to where the next one does.
struct TypedSlice {
  std::uint64_t start = 0;
  TypeId element = unknown_type;
};

// By start.
using TypedSlices = std::vector<TypedSlice>;

// A pointer in memory may lead to another array in the same region, or to a member of a struct in
// the first one. So a byte has a type only if both of these agree on it.
struct RegionTypes {
  TypedSlices direct;  // from arguments and variables
  TypedSlices all;     // from the pointers that they lead to as well
  // Of `all`, the first of each type. A region may hold thousands of arrays.
  TypedSlices firsts;
};

class ProgramTypes {
 public:
  ProgramTypes() = default;
  // `read_source` is called once at most, when a type is first needed. What it does not give is
  // taken from the kernels' mangled names.
  explicit ProgramTypes(std::function<DeclaredTypes()> read_source)
      : read_source_(std::move(read_source)) {}

  // `region` is of the left run. Pointers to const do not count, as no store goes through them.
  RegionTypes types_of(const StepPair& pair, std::size_t region);
  // Its offset is in the region.
  [[nodiscard]] DeclaredScalar scalar_at(const RegionTypes& types, std::uint64_t offset) const;
  // Whether an array that starts earlier would have something else there, if it reached that far.
  // It may: in a batched workspace, the arrays take turns.
  [[nodiscard]] bool is_disputed(const RegionTypes& types, std::uint64_t offset) const;

 private:
  const std::vector<TypeId>& parameters_of(const StepPair& pair);

  std::function<DeclaredTypes()> read_source_;
  DeclaredTypes table_;
  std::map<std::string, std::vector<TypeId>> parameters_;  // by symbol
};

}  // namespace twinptx
