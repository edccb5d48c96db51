// What `reduce` keeps alive while a source shrinks: one finding that one variant has and another
// lacks.
#pragma once

#include <twinptx/values.h>

#include <chrono>

#include "launches/fixed_launch.h"
#include "model/symbol_name.h"
#include "pipeline/evaluate.h"

namespace twinptx::experiments::reduce {

using pipeline::Unit;
using pipeline::Variant;
using pipeline::Workspace;
using Clock = std::chrono::steady_clock;

// How the finding is looked for.
enum class Method : std::uint8_t {
  facts,   // by the rules, in the code
  counts,  // in what the code does on a stated or an invented launch
  replay,  // in one fixed launch
};

// A further build, which shows that the source is not to blame. Its launch must be clean.
struct Witness {
  enum class Results : std::uint8_t { any, alike, unlike };

  Variant variant;
  Variant reference;  // to which its results are held
  Results results = Results::any;
};

struct Fault {
  Method method = Method::facts;
  Finding finding;  // as the user's own source has it
  std::string arch;
  // They have only their own flags. For ptxas, the good one is the bad one with ptxas at -O0.
  Variant bad;
  Variant good;
  toolchain::Family written_for = toolchain::Family::nvcc;
  std::string symbol;        // of the kernel
  Strings statements;        // its stated launches
  std::string complaint;     // for portability: the compiler's first error
  bool wants_names = false;  // of variables, which take a further build
  // The rest is for Method::replay.
  std::vector<Witness> witnesses;
  Tolerance tolerance;
  std::uint64_t most_steps = 0;  // 0 for the launcher's usual limit
  Strings not_checked;

  // The kernel's name without its namespace and its template's arguments.
  [[nodiscard]] std::string kernel_word() const {
    return unqualified_name(canonical_name(symbol).name);
  }
};

// One form of the source.
struct Specimen {
  std::string text;        // of one file
  std::string tail;        // follows it, and does not shrink
  toolchain::Flags flags;  // that both variants get
  launches::FixedLaunch launch;
  bool may_need_compat_header = false;
};

// The fault, as one form shows it.
struct Sighting {
  Finding finding;
  bool needs_compat_header = false;
  launches::Replayed replayed;  // of the good variant and the bad one
};

enum class Likeness : std::uint8_t {
  exact,  // the same cause too, and each witness agrees
  rule,
};

// The variant with more flags, in the spelling of its compiler.
inline Variant with_flags(Variant variant, const Strings& words, std::string_view name_suffix) {
  append(variant.flags, toolchain::parse_flags(words, variant.compiler.family, {}));
  variant.own_flags = variant.flags;
  variant.name += name_suffix;
  return variant;
}

}  // namespace twinptx::experiments::reduce
