// A part of the job that was asked for and not done. Any one makes the exit status 2.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace twinptx {

enum class FailureKind : std::uint8_t {
  other,
  no_goldens,  // for any kernel of the variant; `source` is the folder of goldens
};

struct Failure {
  std::string source;
  std::string variant;
  std::string message;
  std::string hint;
  FailureKind kind = FailureKind::other;
};

struct NoGoldens {
  std::string folder;
  std::string variant;
  std::string compiler;  // with its version, if another version's goldens would not do
  std::string arch;
  std::string update_command;
};

Failure make_failure(const NoGoldens& values);

// A stored report keeps only the message, from which this gets the kind back.
FailureKind stored_failure_kind(std::string_view message);

}  // namespace twinptx
