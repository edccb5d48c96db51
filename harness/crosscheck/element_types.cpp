#include "crosscheck/element_types.h"

#include <cmath>
#include <map>

#include "model/symbol_name.h"
#include "results/scalars.h"
#include "support/text.h"

namespace twinptx {
namespace {

// "(int, pair<a, b>*)" gives "int" and "pair<a, b>*".
std::vector<std::string_view> parameter_texts(std::string_view list) {
  std::vector<std::string_view> parameters;
  int depth = 0;
  std::size_t start = 1;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (contains("(<[{", list.substr(i, 1))) {
      ++depth;
    } else if (contains(")>]}", list.substr(i, 1))) {
      --depth;
    }
    if (i + 1 == list.size() || (depth == 1 && list[i] == ',')) {
      parameters.push_back(trim(list.substr(start, i - start)));
      start = i + 1;
    }
  }
  return parameters;
}

std::optional<ElementType> pointee_type(std::string_view parameter) {
  static const std::map<std::string, std::string_view> scalars{
      {"float", "float32"},    {"double", "float64"},
      {"__half", "float16"},   {"__nv_bfloat16", "bfloat16"},
      {"bool", "bool"},        {"char", "int8"},
      {"signed char", "int8"}, {"uchar", "uint8"},
      {"short", "int16"},      {"ushort", "uint16"},
      {"int", "int32"},        {"uint", "uint32"},
      {"long", "int64"},       {"ulong", "uint64"},
      {"longlong", "int64"},   {"ulonglong", "uint64"}};
  auto name = replace_all(replace_all(parameter, " const", ""), " volatile", "");
  name = replace_all(replace_all(name, "unsigned ", "u"), "long long", "longlong");
  if (!name.ends_with('*')) {
    return std::nullopt;
  }
  name.pop_back();
  if (name.ends_with('2') || name.ends_with('3') || name.ends_with('4')) {
    name.pop_back();
  }
  const auto found = scalars.find(name);
  if (found == scalars.end()) {
    return std::nullopt;
  }
  return parse_type_name(found->second);
}

bool mostly_reads_as(ElementType type, std::string_view left, std::string_view right) {
  const auto is_plausible = [&](std::string_view scalar) {
    const auto size = std::abs(scalar_value(type, scalar));
    return size > 1e-20L && size < 1e20L;
  };
  constexpr std::size_t sample_bytes = 8192;
  std::size_t differing = 0;
  std::size_t plausible = 0;
  for (std::size_t at = 0; at < std::min(left.size(), sample_bytes); at += type.scalar_bytes) {
    const auto a = left.substr(at, type.scalar_bytes);
    const auto b = right.substr(at, type.scalar_bytes);
    if (a == b) {
      continue;
    }
    ++differing;
    // Cancellation may leave a zero on one side.
    if (is_plausible(a) || is_plausible(b)) {
      ++plausible;
    }
  }
  return plausible * 10 >= differing * 9;
}

}  // namespace

std::vector<std::optional<ElementType>> pointee_types(std::string_view kernel_symbol) {
  const auto name = canonical_name(kernel_symbol);
  std::vector<std::optional<ElementType>> types;
  for (const auto parameter : parameter_texts(name.parameters)) {
    types.push_back(pointee_type(parameter));
  }
  return types;
}

ElementType guess_type(std::string_view left, std::string_view right) {
  for (const ElementType type : {ElementType{Scalar::ieee, 4}, ElementType{Scalar::ieee, 8}}) {
    if (mostly_reads_as(type, left, right)) {
      return type;
    }
  }
  return {Scalar::signed_int, 4};
}

}  // namespace twinptx
