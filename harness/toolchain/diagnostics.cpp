#include "toolchain/diagnostics.h"

#include "support/files.h"
#include "support/text.h"

namespace twinptx::toolchain {
namespace {

constexpr std::string_view crash_line = "the compiler crashed";
constexpr std::string_view crash_step_opening = "  at: ";

// "k.cu:12:3", "k.cu:12" or "k.cu(12)".
std::optional<Location> parse_place(std::string_view text) {
  std::optional<int> line;
  if (const auto open = text.rfind('('); text.ends_with(')') && open != std::string_view::npos) {
    line = parse_integer<int>(text.substr(open + 1, text.size() - open - 2));
    text = text.substr(0, open);
  } else {
    for (int numbers = 0; numbers < 2 && contains(text, ":"); ++numbers) {
      const auto colon = text.rfind(':');
      if (const auto number = parse_integer<int>(text.substr(colon + 1))) {
        line = number;
        text = text.substr(0, colon);
      }
    }
  }
  if (!line || text.empty()) {
    return std::nullopt;
  }
  return Location{fs::path(text).lexically_normal(), *line};
}

// `rest` follows the word for its severity.
Diagnostic read_words(std::string_view rest) {
  Diagnostic diagnostic{.option = std::string(trim(before(rest, ": ")))};
  auto text = after(rest, ": ");
  if (const auto open = text.rfind(" [-W"); text.ends_with(']') && open != std::string_view::npos) {
    const auto options = text.substr(open + 2, text.size() - open - 3);
    diagnostic.option = options.substr(options.rfind(',') + 1);
    text = text.substr(0, open);
  }
  diagnostic.text = text;
  return diagnostic;
}

void add_diagnostic(std::string_view line, std::vector<Diagnostic>& diagnostics) {
  if (line.starts_with("ptxas ") && (contains(line, "; error ") || contains(line, "; fatal "))) {
    diagnostics.push_back({.is_error = true, .text = std::string(after(after(line, "; "), ": "))});
    return;
  }
  for (const std::string_view severity :
       {": error", ": fatal error", ": catastrophic error", ": warning", ": note"}) {
    const auto place = parse_place(before(line, severity));
    if (!place || !contains(line, severity)) {
      continue;
    }
    auto diagnostic = read_words(after(line, severity));
    diagnostic.is_error = severity.ends_with("error");
    diagnostic.location = *place;
    if (severity != ": note") {
      diagnostics.push_back(std::move(diagnostic));
    } else if (!diagnostics.empty()) {
      diagnostics.back().notes.push_back(std::move(diagnostic));
    }
    return;
  }
}

bool opens_stack_dump(std::string_view line) {
  return line.starts_with("PLEASE submit a bug report") || line.starts_with("Stack dump");
}

}  // namespace

std::vector<Diagnostic> parse_diagnostics(std::string_view messages) {
  std::vector<Diagnostic> diagnostics;
  for (const auto line : split_lines(messages)) {
    add_diagnostic(line, diagnostics);
  }
  return diagnostics;
}

std::optional<Diagnostic> find_crash(std::string_view messages) {
  std::optional<Diagnostic> crash;
  Diagnostic seen{.is_error = true};
  for (const auto line : split_lines(messages)) {
    if (contains(line, "error in backend: ")) {
      seen.text = after(line, "error in backend: ");
    } else if (line.starts_with("nvcc error") && contains(line, "died due to signal")) {
      seen.text = after(line, ": ");
      crash = seen;
    } else if (line == crash_line) {
      crash = seen;
    } else if (crash && line.starts_with(crash_step_opening)) {
      const auto step = line.substr(crash_step_opening.size());
      const auto place = parse_place(before(step, ": "));
      if (place && crash->location.line == 0) {
        crash->location = *place;
      }
      if (seen.text.empty()) {
        crash->text = place ? after(step, ": ") : step;
      }
    }
  }
  return crash;
}

std::string without_stack_dump(std::string_view messages) {
  std::string kept;
  bool is_in_dump = false;
  for (const auto line : split_lines(messages)) {
    if (!is_in_dump && opens_stack_dump(line)) {
      is_in_dump = true;
      kept += fmt::format("{}\n", crash_line);
    } else if (!is_in_dump) {
      kept += fmt::format("{}\n", line);
    } else if (parse_integer(before(line, ".\t")).value_or(0) > 0) {
      // Step 0 is the command line.
      kept += fmt::format("{}{}\n", crash_step_opening, after(line, ".\t"));
    }
  }
  return is_in_dump ? kept : std::string(messages);
}

}  // namespace twinptx::toolchain
