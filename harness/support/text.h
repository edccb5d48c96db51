// Small string helpers.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace twinptx {

using Strings = std::vector<std::string>;

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
// A character of a C++ identifier; bytes of UTF-8 sequences count.
inline bool is_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <class Range, class Value>
bool is_in(const Value& value, const Range& range) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return is_in(text, choices);
}

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

template <class T>
void append(std::vector<T>& to, std::vector<T>&& more) {
  to.insert(to.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

// For short lists that keep their order of arrival.
template <class T, class Value>
void add_unique(std::vector<T>& to, const Value& value) {
  if (!is_in(value, to)) {
    to.emplace_back(value);
  }
}

template <class Range>
std::string join(const Range& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string_view trim(std::string_view text);
// Every piece, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);
// Lines without their LF or CRLF; a final newline adds no empty line.
std::vector<std::string_view> split_lines(std::string_view text);
// What follows the first `marker`, or nothing.
std::string_view after(std::string_view text, std::string_view marker);
// What precedes the first `marker`, or everything.
std::string_view before(std::string_view text, std::string_view marker);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// "a", "a and b", "a, b and c".
std::string prose_list(const Strings& items);
// "1 kernel", "2 kernels".
std::string count_of(std::int64_t count, std::string_view noun);
// Shell-style matching. A pattern also matches itself, since kernel names hold '[' and '*'.
bool glob_matches(const std::string& pattern, const std::string& text);

// The whole of `text` as an integer.
template <class T = std::int64_t>
std::optional<T> parse_integer(std::string_view text, int base = 10) {
  T value{};
  const auto [end, error] =
      std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), value, base);
  if (error != std::errc{} || end != std::to_address(text.end())) {
    return std::nullopt;
  }
  return value;
}

// The decimal digits that `text` starts with.
template <class T = std::int64_t>
std::optional<T> leading_integer(std::string_view text) {
  return parse_integer<T>(text.substr(0, text.find_first_not_of("0123456789")));
}

}  // namespace twinptx
