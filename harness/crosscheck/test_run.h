// Getting one variant's results: the only place where a test binary is started.
#pragma once

#include <chrono>
#include <map>
#include <string>

#include "results/record.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx {

struct TestRun {
  std::string input;    // the binary or results folder, as the user named it
  RunRecord record;     // no case in it is still `running`: one that died has `failed`
  std::string trouble;  // what went wrong outside any case; empty if nothing did
};

struct TestBinary {
  fs::path path;
  std::string name;  // what messages call it
};

struct LaunchOptions {
  Strings arguments;
  std::chrono::seconds timeout{0};  // for each process; 0 for none
  std::map<std::string, std::string> environment;
};

// Runs the binary with its results under `scratch`. When a case kills the process or spoils its
// CUDA context, the cases that it kept from running get a fresh process.
TestRun run_test_binary(const TestBinary& binary, const fs::path& scratch,
                        const LaunchOptions& options);

// Reads the folder that an earlier run of a test binary wrote, perhaps on another machine.
TestRun load_test_run(const fs::path& results);

}  // namespace twinptx
