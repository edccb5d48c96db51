#include "cli/outputs.h"

#include <algorithm>
#include <array>

#include "cli/step_summary.h"
#include "cli/terminal.h"
#include "report/ci/github.h"
#include "report/ci/junit.h"
#include "report/ci/markdown.h"
#include "report/ci/sarif.h"
#include "report/html/html.h"
#include "report/json/json.h"
#include "support/error.h"
#include "support/process.h"
#include "support/suggest.h"

namespace twinptx::cli {
namespace {

struct OutputFormat {
  std::string_view name;
  std::string (*render)(const Report&);
};

constexpr std::array format_table{
    OutputFormat{"json", report::to_json},   OutputFormat{"markdown", report::to_markdown},
    OutputFormat{"sarif", report::to_sarif}, OutputFormat{"junit", report::to_junit},
    OutputFormat{"html", report::to_html},
};

bool is_under_github_actions() { return environment_value("GITHUB_ACTIONS") == "true"; }

}  // namespace

Strings output_formats() {
  Strings names;
  for (const auto& format : format_table) {
    names.emplace_back(format.name);
  }
  return names;
}

Outputs checked_outputs(Outputs outputs) {
  for (const auto& [format, path] : outputs) {
    if (!is_in(format, output_formats())) {
      throw Error("there is no output format `{}`", format)
          .hint(suggest_choice(format, output_formats()));
    }
  }
  return outputs;
}

Outputs parse_outputs(const Strings& settings) {
  Outputs outputs;
  for (const auto& setting : settings) {
    if (after(setting, "=").empty()) {
      throw Error("--out takes FORMAT=PATH, not `{}`", setting)
          .hint("for example, --out json=report.json");
    }
    outputs.emplace_back(before(setting, "="), after(setting, "="));
  }
  return checked_outputs(std::move(outputs));
}

bool write_outputs(const Outputs& outputs, const Report& report) {
  bool took_stdout = false;
  for (const auto& [format, path] : outputs) {
    const auto render = std::ranges::find(format_table, format, &OutputFormat::name)->render;
    if (path == "-" || path == "/dev/stdout") {
      print(stdout, render(report));
      took_stdout = true;
    } else if (!is_step_summary(path)) {
      write_file(path, render(report));
    } else if (render == report::to_markdown) {
      const auto room = std::min(room_in_step_summary(path), report::comment_bytes);
      append_to_step_summary(path, report::to_markdown_within(report, room));
    } else {
      append_to_step_summary(path, render(report));
    }
  }
  return took_stdout;
}

bool shows_listings(const Outputs& outputs) {
  return std::ranges::count(outputs, "html", &Outputs::value_type::first) > 0;
}

void print_to_log(std::FILE* stream, std::string_view text) {
  if (is_under_github_actions()) {
    print(stream, report::without_workflow_commands(text));
  } else {
    print(stream, text);
  }
}

void annotate(std::FILE* stream, const Report& report) {
  if (is_under_github_actions()) {
    print(stream, report::to_annotations(report));
  }
}

}  // namespace twinptx::cli
