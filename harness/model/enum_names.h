// The names by which reports, goldens and configs spell the values of an enumeration.
//
// An enumeration takes part by declaring, beside itself, its names in the order of its values:
//
//   enum class Level : std::uint8_t { lines, ptx, sass };
//   std::span<const std::string_view> enum_names(Level);
#pragma once

#include <algorithm>
#include <cassert>
#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <string_view>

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
// TEMPORARY: it is a std::string too, until no code uses it as one.
template <NamedEnum Enum>
class OpenEnum : public std::string {
 public:
  OpenEnum() = default;
  OpenEnum(Enum value) : std::string(name_of(value)) {}
  OpenEnum(const char* name) : std::string(name) {}
  OpenEnum(std::string name) : std::string(std::move(name)) {}
  OpenEnum& operator=(std::same_as<std::string_view> auto name) {
    assign(name);
    return *this;
  }

  static OpenEnum from_name(std::string_view name) { return std::string(name); }

  operator Enum() const { return parse_name<Enum>(*this).value_or(Enum::none); }
};

template <class Enum>
std::string_view name_of(const OpenEnum<Enum>& value) {
  return value;
}

template <class Enum>
bool operator==(const OpenEnum<Enum>& a, Enum b) {
  return name_of(a) == name_of(b);
}

}  // namespace twinptx
