// The programs that the tests of `run` and `crosscheck` start.
#pragma once

#include "cli/workspace.h"

namespace twinptx::test {

inline const fs::path programs = project_root / "tests/cli/programs";
inline const fs::path scenes = programs / "scenes.cu";

// The line of scenes.cu that ends in this comment.
inline int scene_line(std::string_view comment) {
  const auto text = read_text(scenes);
  const auto start = before(text, fmt::format("// {}\n", comment));
  return static_cast<int>(std::ranges::count(start, '\n')) + 1;
}

// The project's own config stays out of it.
struct Stage : Workspace {
  explicit Stage(std::string_view config = "") { write("twinptx.toml", config); }

  // `options` may end with a program and its arguments.
  [[nodiscard]] Run start(const std::string& command, const Strings& options) const {
    Strings arguments{command, "--config=twinptx.toml", "--on=cpu", "--out=json=report.json"};
    append(arguments, options);
    auto result = run(arguments);
    result.report = Json::parse(read("report.json"));
    return result;
  }
};

}  // namespace twinptx::test
