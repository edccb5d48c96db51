#include "model/signature_types.h"

#include <map>

#include "model/symbol_name.h"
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

// A vector, such as float4 or double4_32a, is a struct of its lanes.
TypeId scalar_named(std::string_view spelling, DeclaredTypes& table) {
  using enum DeclaredKind;
  static const std::map<std::string, DeclaredType> scalars{{"float", {ieee, 4}},
                                                           {"double", {ieee, 8}},
                                                           {"__half", {ieee, 2}},
                                                           {"__nv_bfloat16", {bfloat, 2}},
                                                           {"_Float16", {ieee, 2}},
                                                           {"bool", {boolean, 1}},
                                                           {"char", {signed_integer, 1}},
                                                           {"signed char", {signed_integer, 1}},
                                                           {"uchar", {unsigned_integer, 1}},
                                                           {"short", {signed_integer, 2}},
                                                           {"ushort", {unsigned_integer, 2}},
                                                           {"int", {signed_integer, 4}},
                                                           {"uint", {unsigned_integer, 4}},
                                                           {"long", {signed_integer, 8}},
                                                           {"ulong", {unsigned_integer, 8}},
                                                           {"longlong", {signed_integer, 8}},
                                                           {"ulonglong", {unsigned_integer, 8}}};
  auto name = replace_all(replace_all(spelling, "unsigned ", "u"), "long long", "longlong");
  name = replace_all(replace_all(name, "4_16a", "4"), "4_32a", "4");
  std::size_t lanes = 0;
  if (!name.empty() && name.back() >= '1' && name.back() <= '4') {
    lanes = static_cast<std::size_t>(name.back() - '0');
    name.pop_back();
  }
  const auto found = scalars.find(name);
  if (found == scalars.end()) {
    return unknown_type;
  }
  const auto scalar = table.add(found->second);
  DeclaredType vector{record, lanes * found->second.bytes};
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    vector.members.push_back({lane * found->second.bytes, scalar, std::string(1, "xyzw"[lane])});
  }
  return lanes == 0 ? scalar : table.add(vector);
}

// The demangler puts qualifiers behind what they qualify: "float const* const*".
TypeId type_spelled(std::string_view spelling, DeclaredTypes& table) {
  if (!spelling.ends_with('*')) {
    return scalar_named(spelling, table);
  }
  spelling.remove_suffix(1);
  DeclaredType pointer{DeclaredKind::pointer, sizeof(void*)};
  for (const std::string_view qualifier : {" restrict", " volatile", " const"}) {
    if (spelling.ends_with(qualifier)) {
      spelling.remove_suffix(qualifier.size());
      pointer.leads_to_const = qualifier == " const";
    }
  }
  pointer.element = type_spelled(spelling, table);
  return table.add(pointer);
}

}  // namespace

std::vector<std::string> spelled_parameters(std::string_view kernel_symbol) {
  const auto name = canonical_name(kernel_symbol);
  const auto texts = parameter_texts(name.parameters);
  return {texts.begin(), texts.end()};
}

std::vector<TypeId> signature_types(std::string_view kernel_symbol, DeclaredTypes& table) {
  std::vector<TypeId> types;
  for (const auto& parameter : spelled_parameters(kernel_symbol)) {
    types.push_back(type_spelled(parameter, table));
  }
  return types;
}

}  // namespace twinptx
