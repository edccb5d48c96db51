#include "model/stated_launch.h"

#include <cmath>
#include <cstdlib>
#include <sstream>

#include "support/error.h"

namespace twinptx {
namespace {

constexpr std::uint64_t most_threads_in_block = 1024;
constexpr std::uint32_t most_blocks_in_cluster = 16;

// "1.5f", "0x10", "16'384", "true".
std::optional<long double> parse_stated_number(std::string_view text) {
  if (is_one_of(text, {"true", "false"})) {
    return text == "true" ? 1 : 0;
  }
  const auto digits = replace_all(replace_all(text, "'", ""), "_", "");
  char* end = nullptr;
  const auto value = std::strtold(digits.c_str(), &end);
  const bool has_suffix_only =
      std::string_view(end).find_first_not_of("fFuUlL") == std::string::npos;
  if (end == digits.c_str() || !has_suffix_only || !std::isfinite(value) || text.starts_with('_')) {
    return std::nullopt;
  }
  return value;
}

std::optional<NumberRange> parse_range(std::string_view text) {
  const auto least = parse_stated_number(before(text, ".."));
  const auto most = contains(text, "..") ? parse_stated_number(after(text, "..")) : least;
  if (!least || !most) {
    return std::nullopt;
  }
  if (*least > *most) {
    throw Error("the range {} is empty", text);
  }
  return NumberRange{*least, *most};
}

// "16,16", "16x16" or "(16,16)".
LaunchShape parse_shape(std::string_view name, std::string_view text, const LaunchShape& limits) {
  std::string list = replace_all(text, "x", ",");
  std::erase_if(list, [](char c) { return contains("()[]", {&c, 1}); });
  const auto sizes = split(list, ',');
  LaunchShape shape{1, 1, 1};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const auto size = parse_integer<std::uint32_t>(sizes[axis]).value_or(0);
    if (axis >= shape.size() || size == 0 || size > limits[axis]) {
      throw Error("`{}` is no size for a {}", text, name)
          .hint(fmt::format("give one to three numbers from 1 up to {}, as in {}=16,16",
                            join(limits, ","), name));
    }
    shape[axis] = size;
  }
  return shape;
}

LaunchShape parse_block(std::string_view text) {
  const auto block = parse_shape("block", text, {1024, 1024, 64});
  if (std::uint64_t{block[0]} * block[1] * block[2] > most_threads_in_block) {
    throw Error("a block has at most {} threads, and {} is more", most_threads_in_block, text);
  }
  return block;
}

// Nothing for what may be the value of an argument.
std::optional<LaunchShape> parse_cluster(std::string_view text) {
  constexpr auto most = most_blocks_in_cluster;
  const auto number = parse_integer<std::uint32_t>(text).value_or(0);
  const bool is_list =
      contains(text, ",") || (contains(text, "x") && leading_integer<int>(text) > 0);
  if (!is_list && (number == 0 || number > most)) {
    return std::nullopt;
  }
  const auto cluster = parse_shape("cluster", text, {most, most, most});
  if (cluster[0] * cluster[1] * cluster[2] > most) {
    throw Error("a cluster has at most {} blocks, and {} is more", most, text);
  }
  return cluster;
}

std::uint32_t parse_shared_bytes(std::string_view text) {
  const auto bytes = parse_integer<std::uint32_t>(text);
  if (!bytes || *bytes > most_shared_bytes) {
    throw Error("`shared` takes a number of bytes up to {}, not `{}`", most_shared_bytes, text);
  }
  return *bytes;
}

// The target is "n", "x[]" or "x[n*2]". An element of an array in a struct is "p.sizes.2".
StatedValue parse_target(std::string_view target) {
  if (!target.ends_with(']') || !contains(target, "[")) {
    return {.name = std::string(target)};
  }
  const auto open = target.rfind('[');
  StatedValue value{.name = std::string(target.substr(0, open)), .is_buffer = true};
  if (const auto length = target.substr(open + 1, target.size() - open - 2); !length.empty()) {
    for (const auto factor : split(length, '*')) {
      value.length.emplace_back(factor);
    }
  }
  return value;
}

StatedValue parse_value(std::string_view word) {
  auto value = parse_target(before(word, "="));
  const auto text = after(word, "=");
  if (states_texture(text)) {
    return {.name = std::string(before(word, "=")), .texture = parse_stated_texture(text)};
  }
  value.text = text;
  value.range = parse_range(text);
  const bool gives_length_only = !contains(word, "=") && !value.length.empty();
  const bool names_pointer =
      !value.is_buffer && !text.empty() && is_word(text[0]) && !is_digit(text[0]);
  const auto elements = contains(text, "+") ? parse_integer(after(text, "+")) : 0;
  if (!value.range && names_pointer && elements) {
    value.alias = is_one_of(text, {"nullptr", "NULL"}) ? "null" : before(text, "+");
    value.alias_elements = *elements;
  }
  const bool gives_sizes =
      !text.empty() &&
      (value.name == "cluster" || value.name.ends_with(".size") || value.name.ends_with(".box"));
  if (value.name.empty() ||
      (!value.range && value.alias.empty() && !gives_length_only && !gives_sizes)) {
    throw Error("`{}` is no part of a launch", word)
        .hint("write block=256, n=1000, n=1..64, x[n], x[]=0..9 or out=in");
  }
  return value;
}

// People put blanks around the signs, and commas between the parts.
Strings launch_words(std::string_view text) {
  Strings words;
  std::istringstream stream{std::string(text)};
  for (std::string word; stream >> word;) {
    const bool is_continued =
        !words.empty() && (contains("=*+", {&words.back().back(), 1}) ||
                           (words.back().ends_with(',') && is_digit(word[0])));
    const bool is_in_parentheses =
        !words.empty() && contains(words.back(), "(") && !contains(words.back(), ")");
    if (is_continued || is_in_parentheses ||
        (!words.empty() && contains("=*+", word.substr(0, 1)))) {
      words.back() += word;
    } else {
      words.push_back(word);
    }
  }
  for (auto& word : words) {
    if (word.ends_with(',')) {
      word.pop_back();
    }
  }
  return words;
}

}  // namespace

StatedLaunch parse_stated_launch(std::string_view text) {
  StatedLaunch launch;
  for (const auto& word : launch_words(text)) {
    const auto name = before(word, "=");
    const auto value = after(word, "=");
    if (name == "grid") {
      launch.grid = parse_shape(name, value, {0x7fff'ffff, 0xffff, 0xffff});
    } else if (name == "block") {
      launch.block = parse_block(value);
    } else if (name == "shared") {
      launch.shared_bytes = parse_shared_bytes(value);
    } else {
      if (name == "cluster") {
        launch.cluster = parse_cluster(value);
      }
      launch.values.push_back(parse_value(word));
    }
  }
  return launch;
}

}  // namespace twinptx
