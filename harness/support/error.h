// The exception for "could not do the job". A problem in the user's kernel is a Finding instead.
#pragma once

#include <fmt/format.h>

#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

namespace twinptx {

class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}

  // Adds what the user could try next.
  Error hint(std::string text) && {
    hint_ = std::move(text);
    return std::move(*this);
  }
  [[nodiscard]] const std::string& hint() const { return hint_; }

 private:
  std::string hint_;
};

// Thrown after Ctrl-C or SIGTERM. It is no Error, so handlers around a single job let it pass.
class Interrupted : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

}  // namespace twinptx
