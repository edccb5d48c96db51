// What `reduce` has learned of one fault of a compiler. Its three files are functions of this.
#pragma once

#include <optional>

#include "model/report.h"
#include "support/text.h"

namespace twinptx {

inline constexpr const char* repro_name = "repro.cu";
inline constexpr const char* repro_ptx_name = "repro.ptx";

// How one variant builds the source.
struct Recipe {
  VariantInfo variant;
  std::string version_text;  // as the compiler prints it
  Strings compiler;          // the program, and what it is told whatever it is to make
  Strings to_ptx;            // these three add to that
  Strings to_text;
  Strings to_program;
  Strings assembler;  // ptxas, and all but its files
};

enum class MeasureSource : std::uint8_t {
  ptx,  // the number of lines that match
  log,  // of `ptxas -v`: the largest number with which a match starts
};

struct Measure {
  MeasureSource source = MeasureSource::ptx;
  std::string what;     // "bytes of stack frame"
  std::string pattern;  // as grep -E takes it
  std::int64_t bad = 0;
  std::int64_t good = 0;
};

// What the source's `main` prints.
struct ProgramOutput {
  std::string right;
  std::string wrong;
};

struct VersionVerdict {
  VariantInfo variant;
  std::optional<bool> has_fault;  // unknown if it does not build the source
};

struct Bisection {
  enum class Outcome : std::uint8_t {
    unknown,
    found,         // the fault comes with this pass
    never_absent,  // the pass, if one is named, is the last that should have removed it
  };

  Outcome outcome = Outcome::unknown;
  std::string pass;
  std::int64_t number = 0;  // from 1
  std::int64_t passes = 0;
};

struct BugReport {
  Finding finding;
  std::string arch;
  std::string source;
  Recipe bad;
  Recipe good;
  // One of these three shows the fault. With none, check.sh can only say that the code is the same.
  std::optional<Measure> measure;
  std::optional<ProgramOutput> output;
  std::string refusal;  // the bad compiler's messages
  std::string bad_ptx;
  std::vector<KernelCode> listings;
  std::vector<VersionVerdict> versions;
  Bisection bisection;
  Strings not_checked;

  [[nodiscard]] bool needs_ptx_file() const { return !measure && refusal.empty(); }
};

}  // namespace twinptx
