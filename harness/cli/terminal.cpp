#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "report/terminal/page.h"
#include "support/descriptor.h"
#include "support/error.h"
#include "support/process.h"

namespace twinptx::cli {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) == 1 && environment_value("TERM") != "dumb";
}

std::optional<std::size_t> columns_of(std::FILE* stream) {
  winsize size{};
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || size.ws_col == 0) {
    return std::nullopt;
  }
  return size.ws_col;
}

}  // namespace

bool uses_colour(std::FILE* stream) {
  return is_terminal(stream) && environment_value("NO_COLOR").empty();
}

std::optional<std::size_t> terminal_width() {
  constexpr std::size_t least_columns = 80;  // that three columns of a diff need
  if (const auto columns = columns_of(stdout)) {
    return std::max(*columns, least_columns);
  }
  return std::nullopt;
}

void print(std::FILE* stream, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) {
    throw Error("the output could not be written: {}", errno_text());
  }
}

ProgressLine::~ProgressLine() {
  if (is_shown_) {
    static_cast<void>(std::fputs(erase_line, stderr));
  }
}

void ProgressLine::show(std::size_t done, std::size_t total, std::string_view source) {
  if (is_terminal(stderr)) {
    report::Page page(false);
    page.put(
        fit(fmt::format("[{}/{}] {}", done, total, source), columns_of(stderr).value_or(80) - 1));
    print(stderr, erase_line + std::move(page).finish());
    is_shown_ = true;
  }
}

}  // namespace twinptx::cli
