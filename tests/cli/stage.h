// A workspace that runs programs on the emulator.
#pragma once

#include "cli/workspace.h"

namespace twinptx::test {

inline const fs::path programs = project_root / "tests/cli/programs";

// The project's own config stays out of it.
struct Stage : Workspace {
  Stage() { write("twinptx.toml", ""); }

  // `options` may end with a program and its arguments.
  [[nodiscard]] Run start(const std::string& command, const Strings& options) const {
    Strings arguments{command, "--config=twinptx.toml", "--on=cpu", "--no-sanitize",
                      "--out=json=report.json"};
    append(arguments, options);
    auto result = run(arguments);
    result.report = Json::parse(read("report.json"));
    return result;
  }
};

}  // namespace twinptx::test
