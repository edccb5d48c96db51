// What a test binary leaves in its results folder. docs/cases.md describes each key.
//
//   run.json                 the variant, the number of cases, and how the run ended
//   cases/N/case.json        one test: its status, failures, inputs, outputs and timings
//   cases/N/M.npy            its output number M, in NumPy's format 1.0
//   cases/N/M.unwritten.npy  which bytes of that nothing wrote, if some are known to be so
//
// Every file appears by rename, and a case.json only after the arrays that it lists. So whenever
// the binary dies, the folder is whole and says which case was running.
#pragma once

#include <twinptx/values.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/location.h"
#include "model/platform.h"
#include "support/files.h"

namespace twinptx {

inline constexpr int results_schema = 1;
// The environment variable that names a test binary's results folder.
inline constexpr const char* results_variable = "TWINPTX_RESULTS";
// The one that makes it time its cases, with this many samples of each timing.
inline constexpr const char* samples_variable = "TWINPTX_SAMPLES";

enum class TestStatus : std::uint8_t { pending, running, passed, failed, skipped, disabled };

inline std::span<const std::string_view> enum_names(TestStatus /*unused*/) {
  static constexpr std::string_view names[] = {"pending", "running", "passed",
                                               "failed",  "skipped", "disabled"};
  return names;
}

// What kept a pending case from running.
enum class Obstacle : std::uint8_t { other, no_gpu, emulator };

// case.json has no key for the obstacle, so a reason that starts so is read as Obstacle::no_gpu.
inline constexpr std::string_view no_gpu_opening = "no usable GPU";

struct ArrayRecord {
  ElementType type;
  std::uint64_t elements = 0;
  Location location;  // of the call that made or recorded it
};

struct InputRecord : ArrayRecord {
  std::string digest;
};

struct OutputRecord : ArrayRecord {
  std::string name;
  Tolerance tolerance;
  std::optional<std::uint64_t> unwritten_bytes;  // known on the emulator, for device memory
};

struct FailureRecord {
  Location location;
  std::string message;
};

struct TimingRecord {
  std::string name;                  // empty for the launches of one kernel in a whole case
  std::vector<std::string> kernels;  // the symbols of those launched
  std::uint64_t bytes = 0;           // read plus written; 0 if not stated
  std::vector<double> samples_us;
  std::uint64_t memcpy_bytes = 0;  // read plus written; 0 if no copy was timed
  std::vector<double> memcpy_samples_us;
};

// By the bare name of the kernel. The second one of that name to be launched is "name #2".
using OpcodesByKernel = std::map<std::string, std::vector<std::string>>;

struct CaseRecord {
  std::string name;
  std::string test;  // GoogleTest's full name
  Location location;
  TestStatus status = TestStatus::pending;
  std::string reason;                   // why it was skipped, or is still pending
  Obstacle obstacle = Obstacle::other;  // not stored
  bool uses_recorder = false;
  std::vector<FailureRecord> failures;
  std::vector<InputRecord> inputs;
  std::vector<OutputRecord> outputs;
  std::vector<std::string> early_outputs;  // equal to an input, and recorded before any launch
  std::vector<TimingRecord> timings;
  std::vector<std::string> approximations;  // opcodes whose bits depend on the GPU
  OpcodesByKernel kernel_approximations;
  bool approximations_are_exact = false;  // the emulator stood for a GPU that was measured
  fs::path folder;                        // where it lies; not stored
};

struct RunRecord {
  std::string variant;  // these three are empty unless twinptx linked the binary
  OpenEnum<CompilerFamily> compiler;
  std::string version;
  OpenEnum<BackendKind> backend;
  TestStatus status = TestStatus::running;  // or passed or failed
  std::vector<CaseRecord> cases;
  std::uint64_t left_out = 0;  // tests that GoogleTest's filter or sharding did not choose
};

bool holds_results(const fs::path& folder);
// Whether a test binary has written to it, even if that run was retracted.
bool is_results_folder(const fs::path& folder);
fs::path case_folder(const fs::path& results, std::size_t index);
// Makes a results folder look empty, whatever an earlier run left in it.
void retract_run(const fs::path& results);
// Writes run.json alone.
void write_run(const fs::path& results, const RunRecord& run);
void write_case(const CaseRecord& record);
// With all of its cases.
RunRecord read_run(const fs::path& results);

// Writes the array of `record.outputs[index]`.
void write_output(const CaseRecord& record, std::size_t index, std::string_view bytes);
// `flags` has 1 for each of its bytes that nothing wrote, and 0 for any other.
void write_unwritten(const CaseRecord& record, std::size_t index, std::string_view flags);

// The elements of `record.outputs[index]`, mapped from its file.
class OutputFile {
 public:
  OutputFile(const CaseRecord& record, std::size_t index);
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  // As NamedBytes has it.
  [[nodiscard]] std::optional<std::string_view> unwritten() const { return unwritten_; }

 private:
  MappedFile file_;
  std::string_view bytes_;
  std::optional<MappedFile> unwritten_file_;
  std::optional<std::string_view> unwritten_;
};

}  // namespace twinptx
