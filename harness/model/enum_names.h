// The names by which reports, goldens and configs spell the values of an enumeration.
//
// An enumeration takes part by declaring, beside itself, its names in the order of its values:
//
//   enum class Level : std::uint8_t { lines, ptx, sass };
//   std::span<const std::string_view> enum_names(Level);
#pragma once

#include <algorithm>
#include <cassert>
#include <compare>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace twinptx {

template <class Enum>
concept NamedEnum = std::is_enum_v<Enum> && requires { enum_names(Enum{}); };

template <NamedEnum Enum>
std::string_view name_of(Enum value) {
  const auto names = enum_names(value);
  const auto index = static_cast<std::size_t>(value);
  assert(index < names.size());
  return names[index];
}

template <NamedEnum Enum>
std::optional<Enum> parse_name(std::string_view name) {
  const auto names = enum_names(Enum{});
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    return std::nullopt;
  }
  return static_cast<Enum>(found - names.begin());
}

// A value of `Enum`, or a name that a later version of twinptx wrote into a stored report. Such a
// name converts to Enum::none, equals no enumerator, and is written back as it came.
template <NamedEnum Enum>
class OpenEnum {
 public:
  OpenEnum() = default;
  OpenEnum(Enum value) : value_(value) {}

  static OpenEnum from_name(std::string_view name) {
    OpenEnum result;
    if (const auto known = parse_name<Enum>(name)) {
      result.value_ = *known;
    } else {
      result.unknown_name_ = name;
    }
    return result;
  }

  operator Enum() const { return value_; }

  [[nodiscard]] bool is_known() const { return unknown_name_.empty(); }

  [[nodiscard]] std::string_view name() const {
    if (is_known()) {
      return name_of(value_);
    }
    return unknown_name_;
  }

  bool operator==(const OpenEnum&) const = default;
  bool operator==(Enum value) const { return is_known() && value_ == value; }
  // By name, so that no order in a report depends on the order of a table.
  std::strong_ordering operator<=>(const OpenEnum& other) const { return name() <=> other.name(); }

 private:
  Enum value_ = Enum::none;
  std::string unknown_name_;
};

template <class Enum>
std::string_view name_of(const OpenEnum<Enum>& value) {
  return value.name();
}

}  // namespace twinptx
