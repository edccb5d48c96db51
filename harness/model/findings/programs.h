// The findings that come of running a whole program under two variants, or under two schedules.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/findings/cases.h"

namespace twinptx::findings {

// "launch 3", or "launch 3 of thread 2".
struct LaunchName {
  std::int64_t number = 0;  // from 1, among the launches of its thread
  std::string thread;       // empty for the main one
};

struct FailedProgram {
  std::string variant;
  std::string ending;  // "exited with status 1", and then the last lines that it printed
  std::int64_t agreeing_launches = 0;  // 0 unless the variants agree as far as all have come
  std::size_t alike_builds = 0;        // how many there are, if all of them fail alike
};

struct AlikeFailures {
  std::vector<FailedProgram> builds;
};

// What one variant did where the other did something else.
struct LaunchOutcome {
  std::optional<std::string> kernel;  // empty if the program had ended
  std::string fault;                  // CUDA's words, if the kernel did not finish

  bool operator==(const LaunchOutcome&) const = default;
};

// The variants launched different kernels, or at least one kernel faulted.
struct UnlikeLaunches {
  LaunchName launch;
  VariantPair variants;
  LaunchOutcome left;
  LaunchOutcome right;
};

struct UnpairedAllocation {
  LaunchName launch;
  std::string region;   // "allocation 3"
  std::string made_by;  // the one variant that has it
};

// What points to the likely cause of a difference. Each cause uses only some of the members.
struct CauseEvidence {
  std::string variant;                // schedule, approximation, ptxas-fault
  std::optional<std::uint64_t> seed;  // schedule, on the emulator
  Strings opcodes;                    // approximation
  std::string input;                  // inputs-differ: "argument 2" or the name of a region
  bool needs_emulator = false;        // rounding, values-differ: a GPU could tell no more
};

// How the type of an element that differs was found.
enum class TypeBasis : std::uint8_t {
  known,
  unknown,            // it is shown as an integer
  stored_as_integer,  // into memory that is declared as floating-point
};

// The first element of device memory that two variants left different.
struct UnequalMemory {
  LaunchName launch;
  VariantPair variants;
  std::string region;
  std::uint64_t offset = 0;
  std::string argument;       // the one that points there, if any does
  std::uint64_t element = 0;  // counted from where that argument points
  std::array<std::string, 2> values;
  std::int64_t count = 0;  // of the elements that differ
  std::string type;        // "float32"
  TypeBasis type_basis = TypeBasis::known;
  bool is_floating = false;
  std::string tolerance;       // "2 ULP"; empty if none was given
  bool shapes_differ = false;  // the grids or the blocks
  CauseEvidence evidence;
};

// A race, as the emulator told of it, whose kernel gives another result under another schedule.
struct RaceThatShows {
  Sentences race;
  LaunchName launch;
  std::uint64_t seed = 0;
};

Sentences describe(const FailedProgram& failed);
Sentences describe(const AlikeFailures& alike);
Sentences describe(const UnlikeLaunches& unlike);
Sentences describe(const UnpairedAllocation& allocation);
Sentences describe(const UnequalMemory& memory, const Finding& finding);
Sentences describe(const RaceThatShows& shown);

}  // namespace twinptx::findings
