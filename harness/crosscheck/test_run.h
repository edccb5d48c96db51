// Getting one variant's results from its test binary.
#pragma once

#include <string>

#include "crosscheck/program_run.h"
#include "results/record.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx {

struct TestRun {
  std::string input;    // the binary or results folder, as the user named it
  RunRecord record;     // no case in it is still `running`: one that died has `failed`
  std::string trouble;  // what went wrong outside any case; empty if nothing did
  Report emulator;      // its findings, and what it could not run
  std::optional<KernelsByCode> kernels_by_code;  // known if it has just run on the emulator
};

using TestBinary = Program;

// Whether it holds the testkit. Any other executable is compared as a whole program.
bool is_test_binary(const fs::path& executable);

// Runs the binary with its results under `scratch`. When a case kills the process or spoils its
// CUDA context, the cases that it kept from running get a fresh process.
TestRun run_test_binary(const TestBinary& binary, const fs::path& scratch,
                        const LaunchOptions& options);

// Reads the folder that an earlier run of a test binary wrote, perhaps on another machine.
TestRun load_test_run(const fs::path& results);

}  // namespace twinptx
