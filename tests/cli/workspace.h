// A temporary folder in which a test writes files and runs twinptx.
#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <map>
#include <string>
#include <string_view>

#include "support/files.h"
#include "support/process.h"

namespace twinptx::test {

using Json = nlohmann::json;

struct Run : Outcome {
  Json report;  // null unless Workspace::report made it

  // The findings whose keys have all of these values.
  [[nodiscard]] Json findings(const Json& wanted) const;
};

inline void PrintTo(const Run& /*run*/, std::ostream* stream) { *stream << "a run"; }

class Workspace {
 public:
  [[nodiscard]] const fs::path& path() const { return folder_.path(); }
  void write(const fs::path& name, std::string_view text) const;
  [[nodiscard]] std::string read(const fs::path& name) const;
  // Every file below a folder, by its path within that.
  [[nodiscard]] std::map<std::string, std::string> read_all(const fs::path& name) const;

  [[nodiscard]] Run run(const Strings& arguments, const fs::path& from = ".") const;
  // Like run, with --out json.
  [[nodiscard]] Run report(Strings arguments, const fs::path& from = ".") const;
  // A script for bash, in which $0 is twinptx.
  [[nodiscard]] Run shell(const std::string& script) const;
  // Any other program. Throws unless it succeeds.
  void tool(const Strings& arguments) const;
  // As `twinptx doctor --has` takes it.
  [[nodiscard]] bool machine_has(const std::string& what) const;

  // The cache is shared by all tests unless this names another.
  std::map<std::string, std::string> environment{{"TWINPTX_CACHE", TWINPTX_TEST_CACHE},
                                                 {"GITHUB_ACTIONS", ""}};

 private:
  TempFolder folder_;
};

inline const fs::path project_root = TWINPTX_SOURCE_DIR;

// Shows what the program printed if the status is another.
// NOLINTNEXTLINE(readability-identifier-naming): named like GoogleMock's own matchers
MATCHER_P(EndsWithStatus, status, "") {
  *result_listener << "the status is " << arg.status << "\n" << arg.out << arg.err;
  return arg.status == status;
}

}  // namespace twinptx::test
