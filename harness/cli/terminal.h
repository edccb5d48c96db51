// The standard streams.
#pragma once

#include <cstdio>
#include <optional>
#include <string_view>

namespace twinptx::cli {

// On a terminal, unless NO_COLOR is set.
bool uses_colour(std::FILE* stream);

// Of the standard output, if that is a terminal.
std::optional<std::size_t> terminal_width();

// Throws if the text could not be written.
void print(std::FILE* stream, std::string_view text);

// One line on the standard error stream, if that is a terminal. It is erased at the end.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(std::size_t done, std::size_t total, std::string_view source);

 private:
  bool is_shown_ = false;
};

}  // namespace twinptx::cli
