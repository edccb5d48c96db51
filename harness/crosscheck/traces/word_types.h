// What the bytes of one word hold, by the source's declarations and by the stores of two runs.
#pragma once

#include <twinptx/values.h>

#include "crosscheck/traces/differing_words.h"
#include "model/declared_types.h"
#include "model/findings/programs.h"

namespace twinptx {

struct TypedWord {
  std::uint64_t offset = 0;  // in the region
  std::array<std::uint64_t, 2> values{};
  std::array<WordMarks, 2> marks{};
  std::array<DeclaredScalar, word_bytes> declared{};
  bool is_address = false;  // in some run, it leads to a region, a function, a variable or a string
};

struct WordElement {
  std::size_t start = 0;  // in the word
  ElementType type;
  findings::TypeBasis basis = findings::TypeBasis::known;
  // It is declared as a float, but was only copied, and its bits are those of a small integer.
  bool may_be_integer = false;
  bool is_computed_float = false;  // the stores say so, whatever is declared
};

// The one that holds the byte.
WordElement element_at(const TypedWord& word, std::size_t byte);

// False if the source or the stores say that it holds something else.
bool may_hold_pointer(const TypedWord& word);

}  // namespace twinptx
