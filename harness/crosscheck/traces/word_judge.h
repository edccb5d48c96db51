// Decides which of the words that a launch left different are a mismatch.
//
// A tolerance applies only to bytes that are known to be one floating-point number: the source
// declares them so, or else the kernel stored a number there that it had computed as one. Padding
// does not count. All else must be equal to the bit.
#pragma once

#include <twinptx/values.h>

#include "crosscheck/traces/differing_words.h"
#include "crosscheck/types/program_types.h"
#include "crosscheck/types/store_patterns.h"
#include "model/findings/programs.h"

namespace twinptx {

struct MemoryDifference {
  std::array<std::optional<ThreadOrdinal>, 2> regions;  // none if a run has no such region
  std::string region_name;
  std::string variable;  // if the region is one
  HostStack allocation_site;
  std::uint64_t offset = 0;  // of the first element that differs
  std::string argument;      // "argument 2", if one leads there
  std::uint64_t offset_from_argument = 0;
  ElementType type;
  findings::TypeBasis type_basis = findings::TypeBasis::known;
  std::array<std::string, 2> values;
  std::size_t count = 0;     // of the elements of that type that differ by more than the tolerance
  bool is_rounding = false;  // floating-point values, all within a few ULP
};

// What tells the types of memory. Any may be null.
struct TypeSources {
  ProgramTypes* declared = nullptr;
  std::array<ProgramStores*, 2> stores{};  // for runs on a GPU, whose traces have no marks
};

// For one region and one launch. The words come in the order of their offsets.
class WordJudge {
 public:
  // `types.declared` is not null.
  WordJudge(const StepPair& pair, RegionPair regions, const Tolerance& tolerance,
            TypeSources types);

  void add(const DifferingWord& word);

  std::optional<MemoryDifference> difference;
  bool used_tolerance = false;
  // Bytes of no known type that one run may have left unwritten were taken for padding.
  bool presumed_padding = false;

 private:
  struct Element {
    std::size_t start = 0;  // in the word
    ElementType type;
    findings::TypeBasis basis = findings::TypeBasis::known;
  };
  using Marks = std::array<WordMarks, 2>;

  [[nodiscard]] const TracedMemory::Region& region(std::size_t side) const;
  [[nodiscard]] DeclaredScalar declared_at(std::uint64_t offset) const;
  [[nodiscard]] ByteMask unwritten_bytes(const DifferingWord& word, std::size_t side) const;
  [[nodiscard]] ByteMask possible_padding(const DifferingWord& word) const;
  [[nodiscard]] std::optional<Element> stored_float(const DifferingWord& word, const Marks& marks,
                                                    std::size_t byte) const;
  [[nodiscard]] Element element_at(const DifferingWord& word, const Marks& marks,
                                   std::size_t byte) const;
  [[nodiscard]] std::string value_text(const DifferingWord& word, const Element& element,
                                       std::size_t side) const;
  [[nodiscard]] MemoryDifference first_difference(const DifferingWord& word,
                                                  const Element& element) const;
  void judge(const DifferingWord& word, const Element& element);

  StepPair pair_;
  RegionPair regions_;
  Tolerance tolerance_;
  const ProgramTypes& types_;
  TypedSlices slices_;
  std::array<StorePatterns, 2> patterns_;
};

}  // namespace twinptx
