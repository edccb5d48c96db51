// Decides which of the words that a launch left different are a mismatch.
//
// A tolerance applies only to bytes that are known to be one floating-point number: the source
// declares them so, or else the kernel stored a number there that it had computed as one. Padding
// does not count. All else must be equal to the bit.
#pragma once

#include <twinptx/values.h>

#include <set>

#include "crosscheck/correspondence.h"
#include "crosscheck/traces/word_types.h"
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

// Why a difference was let pass, although it may be a real one.
enum class Doubt : std::uint8_t {
  presumed_padding,  // bytes of no known type that one run may have left unwritten
  written_padding,   // both runs wrote it
  data_in_padding,   // one run wrote something there that is neither zero nor the fill
  disputed_type,     // see ProgramTypes::is_disputed
  put_back,          // see DifferingWord::put_back; of no known type
  one_sided_zero,
  pointer,         // see PointerMatch::unknown
  copied_integer,  // see WordElement::may_be_integer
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

  // `match` is of its two values, and is not `same`.
  void add(const DifferingWord& word, PointerMatch match);
  void add_one_sided_zeros(const DifferingWord& word);

  std::optional<MemoryDifference> difference;
  bool used_tolerance = false;
  std::set<Doubt> doubts;

 private:
  [[nodiscard]] const TracedMemory::Region& region(std::size_t side) const;
  [[nodiscard]] TypedWord with_types(const DifferingWord& word) const;
  [[nodiscard]] bool is_pointer(const TypedWord& word) const;
  [[nodiscard]] ByteMask written_by_both(const DifferingWord& word) const;
  [[nodiscard]] ByteMask written_with_data(const DifferingWord& word) const;
  [[nodiscard]] ByteMask unwritten_bytes(const DifferingWord& word, std::size_t side) const;
  [[nodiscard]] ByteMask possible_padding(const DifferingWord& word) const;
  [[nodiscard]] std::string value_text(const DifferingWord& word, const WordElement& element,
                                       std::size_t side) const;
  [[nodiscard]] MemoryDifference first_difference(const DifferingWord& word,
                                                  const WordElement& element) const;
  void judge(const DifferingWord& word, const WordElement& element);
  void pass_padding(const DifferingWord& word, std::size_t byte);
  void doubt_if_disputed(std::uint64_t offset);

  StepPair pair_;
  RegionPair regions_;
  Tolerance tolerance_;
  const ProgramTypes& types_;
  RegionTypes region_types_;
  std::array<StorePatterns, 2> patterns_;
};

}  // namespace twinptx
