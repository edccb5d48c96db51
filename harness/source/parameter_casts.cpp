#include "source/parameter_casts.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "source/pointer_uses.h"

namespace twinptx::source {
namespace {

// The one scalar that the type is made of, with no padding.
std::optional<DeclaredScalar> only_scalar(const DeclaredTypes& table, TypeId type) {
  constexpr std::uint64_t most_bytes = 1 << 16;
  const auto first = scalar_at(table, type, 0);
  const auto bytes = table.types[type].bytes;
  if (first.bytes == 0 || bytes > most_bytes) {
    return std::nullopt;
  }
  for (std::uint64_t at = 0; at < bytes; at += first.bytes) {
    if (scalar_at(table, type, at) != DeclaredScalar{first.kind, at, first.bytes}) {
      return std::nullopt;
    }
  }
  return first;
}

bool is_integer_kind(DeclaredKind kind) {
  return kind == DeclaredKind::signed_integer || kind == DeclaredKind::unsigned_integer;
}

// Whether the view leaves `element` the type of the memory.
bool keeps_type(const DeclaredTypes& table, TypeId element, const PointerView& view) {
  const auto own = only_scalar(table, element);
  if (has_same_layout(table, element, view.element)) {
    return view.is_at_start || own || element == view.element;
  }
  const auto viewed = only_scalar(table, view.element);
  if (!own || !viewed) {
    return false;
  }
  if (is_integer_kind(own->kind)) {
    return is_integer_kind(viewed->kind);
  }
  // Numbers are moved several at a time as any vector, or as a wider integer.
  const auto view_bytes = table.types[view.element].bytes;
  return view_bytes > own->bytes && (view_bytes > viewed->bytes || is_integer_kind(viewed->kind));
}

bool is_raw_memory(const DeclaredType& element) {
  return element.bytes <= 1 &&
         (element.kind == DeclaredKind::unknown || is_integer_kind(element.kind));
}

TypeId element_in_use(const DeclaredTypes& table, TypeId declared, const ParameterUses& uses) {
  auto element = declared;
  const auto& first = uses.views.front();
  if (is_raw_memory(table.types[declared]) && !uses.has_plain_use) {
    element = first.element;
    const bool starts_there = std::ranges::all_of(uses.views, &PointerView::is_at_start);
    if (!starts_there && !only_scalar(table, element)) {
      return unknown_type;
    }
    const auto is_alike = [&](const auto& view) {
      return has_same_layout(table, element, view.element);
    };
    return std::ranges::all_of(uses.views, is_alike) ? element : unknown_type;
  }
  const auto keeps = [&](const auto& view) { return keeps_type(table, element, view); };
  return std::ranges::all_of(uses.views, keeps) ? element : unknown_type;
}

// Whether the view may be of a pointer to `element`.
bool is_cast_from(const DeclaredTypes& table, TypeId element, const PointerView& view) {
  return has_same_layout(table, element, view.source);
}

bool has_pointer_to_source(const DeclaredTypes& table, TypeId type, const PointerView& view) {
  constexpr std::size_t most_pointers = 512;
  return std::ranges::any_of(pointers_in(table, type, most_pointers), [&](const auto& pointer) {
    return is_cast_from(table, table.types[pointer.type].element, view);
  });
}

bool suits(const DeclaredTypes& table, TypeId element, const PointerView& view) {
  return is_raw_memory(table.types[element]) || keeps_type(table, element, view);
}

// The type of a value in which those pointers lead to nothing certain that the view may be of.
TypeId without_viewed(DeclaredTypes& table, TypeId id, const PointerView& view) {
  auto type = table.types[id];
  if (type.kind == DeclaredKind::pointer) {
    if (!is_cast_from(table, type.element, view) || suits(table, type.element, view)) {
      return id;
    }
    type.element = unknown_type;
    type.leads_to_const = false;
  } else if (!has_pointer_to_source(table, id, view)) {
    return id;
  } else if (type.kind == DeclaredKind::array) {
    type.element = without_viewed(table, type.element, view);
  }
  for (auto& member : type.members) {
    member.type = without_viewed(table, member.type, view);
  }
  return table.add(std::move(type));
}

// Which of a struct's pointers was cast is told by their types. Failing that, the view must suit
// one.
TypeId struct_in_use(DeclaredTypes& table, TypeId declared, const std::vector<PointerView>& views) {
  const auto pointers = pointers_in(table, declared, table.types[declared].bytes);
  auto type = declared;
  for (const auto& view : views) {
    const auto suits_view = [&](const DeclaredType::Member& pointer) {
      return suits(table, table.types[pointer.type].element, view);
    };
    // As from a base class to the struct.
    const bool casts_struct =
        !pointers_in(table, view.source, 1).empty() || view.element == declared;
    if (has_pointer_to_source(table, declared, view)) {
      type = without_viewed(table, type, view);
    } else if (!casts_struct && !pointers.empty() && std::ranges::none_of(pointers, suits_view)) {
      return unknown_type;
    }
  }
  return type;
}

// A struct or an array may hold the pointers of several parameters.
bool is_of_other_pointer(const DeclaredTypes& table, TypeId element, const PointerView& view) {
  if (!view.was_held || is_raw_memory(table.types[view.source])) {
    return false;
  }
  return !is_cast_from(table, element, view) && !has_pointer_to_source(table, element, view);
}

TypeId type_in_use(DeclaredTypes& table, TypeId declared, ParameterUses uses) {
  std::erase_if(uses.views, [](const PointerView& view) { return view.is_const; });
  auto type = table.types[declared];
  if (type.kind != DeclaredKind::pointer) {
    return struct_in_use(table, declared, uses.views);
  }
  std::erase_if(uses.views, [&](const PointerView& view) {
    return is_of_other_pointer(table, type.element, view);
  });
  if (uses.views.empty()) {
    return declared;
  }
  type.element = element_in_use(table, type.element, uses);
  type.leads_to_const = false;
  return table.add(type);
}

}  // namespace

std::vector<TypeId> parameter_types(const Libclang& api, CXCursor kernel, TypeReader& reader,
                                    DeclaredTypes& table) {
  std::vector<CXCursor> parameters(std::max(api.argument_count(kernel), 0));
  for (unsigned at = 0; at < parameters.size(); ++at) {
    parameters[at] = api.argument(kernel, at);
  }
  const auto uses = parameter_uses(api, kernel, parameters, reader, table);
  // The function's type has `float*` where a parameter is declared as `float[]`.
  const auto signature = api.canonical_type(api.cursor_type(kernel));
  std::vector<TypeId> types;
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    const auto declared = reader.read(api.argument_type(signature, static_cast<unsigned>(at)));
    types.push_back(type_in_use(table, declared, uses[at]));
  }
  return types;
}

}  // namespace twinptx::source
