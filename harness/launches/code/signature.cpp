#include "launches/code/signature.h"

#include "launches/code/map_places.h"
#include "model/signature_types.h"
#include "model/symbol_name.h"

namespace twinptx::launches {
namespace {

// What the code does with one byte of a parameter.
struct ParameterByte {
  UsedAs use = UsedAs::nothing;
  std::uint32_t scalar_bytes = 0;  // of the narrowest scalar that is loaded from here
  bool is_loaded = false;
  bool has_field = false;
  unsigned map_rank = 0;  // of a tensor map that starts here
};
using ParameterBytes = std::vector<ParameterByte>;

void note_load(const ParameterLoad& load, std::uint32_t offset, ParameterBytes& bytes) {
  for (std::uint32_t at = 0; at < load.bytes && offset + at < bytes.size(); ++at) {
    auto& byte = bytes[offset + at];
    byte.use = std::max(byte.use, load.uses[at]);
    byte.is_loaded = true;
    if (at % load.element_bytes == 0 &&
        (byte.scalar_bytes == 0 || load.element_bytes < byte.scalar_bytes)) {
      byte.scalar_bytes = load.element_bytes;
    }
  }
}

// An array that is indexed at run time is taken to reach up to the next thing that is known.
ParameterBytes uses_of_parameter(const KernelCode& code, std::uint32_t parameter) {
  ParameterBytes bytes(code.entry().parameters[parameter].bytes);
  for (const auto& load : code.parameter_loads) {
    if (load.parameter == parameter) {
      note_load(load, load.offset, bytes);
    }
  }
  for (const auto& load : code.parameter_loads) {
    for (auto next = load.offset + load.bytes; load.parameter == parameter && load.is_indexed &&
                                               next < bytes.size() && !bytes[next].is_loaded;
         next += load.bytes) {
      note_load(load, next, bytes);
    }
  }
  return bytes;
}

// Likewise an array of tensor maps.
void note_maps(const std::vector<MapPlace>& places, std::uint32_t parameter,
               ParameterBytes& bytes) {
  for (const auto& place : places) {
    if (place.holder != MapPlace::Holder::parameter || place.parameter != parameter) {
      continue;
    }
    for (auto at = static_cast<std::size_t>(place.offset); at + tensor_map_bytes <= bytes.size();
         at += tensor_map_bytes) {
      if (std::ranges::any_of(std::span(bytes).subspan(at, tensor_map_bytes),
                              &ParameterByte::is_loaded)) {
        break;
      }
      bytes[at].map_rank = place.rank;
      if (!place.is_indexed) {
        break;
      }
    }
  }
}

// Nothing for one that lies in the parameters, or behind what is no pointer.
std::optional<MapSlot> slot_in_memory(const MapPlace& place, const Signature& signature) {
  MapSlot slot{.offset = static_cast<std::uint64_t>(place.offset), .rank = place.rank};
  std::uint64_t element_bytes = 0;
  if (place.holder == MapPlace::Holder::variable) {
    slot.holder = canonical_name(place.variable).name;
  }
  for (const auto& field : signature.fields) {
    if (place.holder == MapPlace::Holder::pointer && field.kind == DeclaredKind::pointer &&
        field.place == Placement{place.parameter, place.pointer_offset, 8}) {
      slot.holder = field.name;
      element_bytes = signature.types.types[field.element].bytes;
    }
  }
  if (slot.holder.empty()) {
    return std::nullopt;
  }
  slot.name = slot.offset == 0 ? slot.holder : fmt::format("{}+{}", slot.holder, slot.offset);
  if (place.is_indexed) {
    slot.stride = std::max<std::uint64_t>(element_bytes, tensor_map_bytes);
  }
  return slot;
}

// Eight bytes that are only passed on are more often a pointer than not.
std::pair<DeclaredKind, std::uint32_t> scalar_for_use(UsedAs use, std::uint32_t bytes) {
  if (bytes == 8 && (use == UsedAs::pointer || use == UsedAs::copied)) {
    return {DeclaredKind::pointer, 8};
  }
  if (use == UsedAs::float64 && bytes == 8) {
    return {DeclaredKind::ieee, 8};
  }
  if (use == UsedAs::float32 && bytes >= 4) {
    return {DeclaredKind::ieee, 4};
  }
  if (is_float(use) && bytes >= 2) {
    return {use == UsedAs::float16 ? DeclaredKind::ieee : DeclaredKind::bfloat, 2};
  }
  return {DeclaredKind::signed_integer, std::min(bytes, 8U)};
}

class SignatureReader {
 public:
  SignatureReader(const KernelCode& code, Signature& signature)
      : code_(code), signature_(signature), map_places_(find_map_places(code)) {}

  // Once all parameters are there.
  void add_maps_in_memory() {
    for (const auto& place : map_places_) {
      const auto slot = slot_in_memory(place, signature_);
      if (slot && std::ranges::count(signature_.tensor_maps, slot->name, &MapSlot::name) == 0) {
        signature_.tensor_maps.push_back(*slot);
      }
    }
  }

  // `spelled` is the type that the mangled name gives.
  void add_parameter(std::uint32_t index, TypeId declared, TypeId spelled) {
    const auto& variable = code_.entry().parameters[index];
    parameter_ = index;
    bytes_ = uses_of_parameter(code_, index);
    note_maps(map_places_, index, bytes_);
    const auto first = signature_.fields.size();
    const auto& name = signature_.parameter_names[index];
    const auto type = declared != unknown_type ? declared : spelled;
    if (types()[type].bytes == bytes_.size()) {
      add_declared(type, 0, name);
    }
    if (signature_.fields.size() > first && types()[spelled].kind == DeclaredKind::pointer) {
      signature_.fields[first].element_bytes = types()[types()[spelled].element].bytes;
    }
    if (!variable.is_array && !bytes_.empty()) {
      note_plain_type(variable.type);
    }
    add_undeclared(name);
    std::ranges::stable_sort(std::span(signature_.fields).subspan(first), {},
                             [](const Field& field) { return field.place.offset; });
  }

 private:
  [[nodiscard]] const std::vector<DeclaredType>& types() const { return signature_.types.types; }

  void note_plain_type(ptx::Type type) {
    bytes_[0].scalar_bytes = static_cast<std::uint32_t>(bytes_.size());
    if (type == ptx::Type::f32 || type == ptx::Type::f64) {
      bytes_[0].use = type == ptx::Type::f32 ? UsedAs::float32 : UsedAs::float64;
    }
  }

  [[nodiscard]] std::string member_name(const std::string& owner, const std::string& member,
                                        const DeclaredType& type, std::uint64_t offset) const {
    if (!member.empty()) {
      return fmt::format("{}.{}", owner, member);
    }
    if (type.kind == DeclaredKind::record) {
      return owner;  // a base class, or an anonymous struct
    }
    return fmt::format("{}+{}", signature_.parameter_names[parameter_], offset);
  }

  void add_declared(TypeId id, std::uint64_t offset, const std::string& name) {
    const auto& type = types()[id];
    if (type.bytes == tensor_map_bytes && offset < bytes_.size() && bytes_[offset].map_rank != 0) {
      add_map(name, static_cast<std::uint32_t>(offset));
    } else if (type.kind == DeclaredKind::record) {
      for (const auto& member : type.members) {
        const auto at = offset + member.offset;
        add_declared(member.type, at, member_name(name, member.name, types()[member.type], at));
      }
    } else if (type.kind == DeclaredKind::array) {
      const auto stride = types()[type.element].bytes;
      for (std::uint64_t at = 0; stride > 0 && at < type.bytes; at += stride) {
        add_declared(type.element, offset + at, fmt::format("{}.{}", name, at / stride));
      }
    } else if (type.kind > DeclaredKind::padding && type.bytes <= 8) {
      add_field({.name = name,
                 .place = {parameter_, static_cast<std::uint32_t>(offset),
                           static_cast<std::uint32_t>(type.bytes)},
                 .kind = type.kind,
                 .element = type.element,
                 .element_bytes = types()[type.element].bytes});
    }
  }

  void add_map(const std::string& name, std::uint32_t offset) {
    const auto count = signature_.fields.size();
    add_field({.name = name,
               .place = {parameter_, offset, tensor_map_bytes},
               .kind = DeclaredKind::pointer,
               .is_read = true});
    if (signature_.fields.size() > count) {
      signature_.tensor_maps.push_back({.name = name, .rank = bytes_[offset].map_rank});
    }
  }

  void add_undeclared(const std::string& name) {
    for (std::uint32_t at = 0; at < bytes_.size(); ++at) {
      if (bytes_[at].map_rank != 0) {
        add_map(bytes_.size() == tensor_map_bytes ? name : fmt::format("{}+{}", name, at), at);
      }
      const auto loaded = bytes_[at].scalar_bytes;
      if (loaded == 0 || at + loaded > bytes_.size()) {
        continue;
      }
      const auto [kind, bytes] = scalar_for_use(bytes_[at].use, loaded);
      const auto label = bytes == bytes_.size() ? name : fmt::format("{}+{}", name, at);
      add_field({.name = label, .place = {parameter_, at, bytes}, .kind = kind});
      if (bytes < loaded) {
        bytes_[at + bytes].scalar_bytes = loaded - bytes;
      }
    }
  }

  // Of the members of a union, the first wins.
  void add_field(Field field) {
    if (field.place.offset + field.place.bytes > bytes_.size()) {
      return;
    }
    const auto own = std::span(bytes_).subspan(field.place.offset, field.place.bytes);
    if (own.empty() || std::ranges::any_of(own, &ParameterByte::has_field)) {
      return;
    }
    for (auto& byte : own) {
      byte.has_field = true;
      field.is_read |= byte.is_loaded;
    }
    // A callee may read a struct whose address it gets.
    field.is_read |= code_.kernel.bodies.size() > 1 && own.size() < bytes_.size();
    // As with CUdeviceptr.
    if (own.size() == 8 && own[0].use == UsedAs::pointer) {
      field.kind = DeclaredKind::pointer;
    }
    field.is_followed = own[0].use != UsedAs::integer;
    signature_.fields.push_back(std::move(field));
  }

  const KernelCode& code_;
  Signature& signature_;
  std::vector<MapPlace> map_places_;
  std::uint32_t parameter_ = 0;
  ParameterBytes bytes_;
};

template <class Value>
Value found_or_empty(const std::map<std::string, Value>& values, const std::string& key) {
  const auto found = values.find(key);
  return found == values.end() ? Value{} : found->second;
}

Strings parameter_names(Strings names, const Strings& others, std::size_t count) {
  if (names.size() != count) {
    names = others.size() == count ? others : Strings(count);
  }
  for (std::size_t at = 0; at < count; ++at) {
    // The parameters of a pack have one name.
    if (names[at].empty() || is_in(names[at], std::span(names).first(at))) {
      names[at] = fmt::format("arg{}", at + 1);
    }
  }
  return names;
}

bool is_same_element(const Signature& own, const Field& a, const Signature& other, const Field& b) {
  const auto bytes = own.types.types[a.element].bytes;
  const auto other_bytes = other.types.types[b.element].bytes;
  if (bytes == 0 || other_bytes == 0) {
    return true;
  }
  constexpr std::uint64_t most_bytes = 4096;
  for (std::uint64_t at = 0; at < std::min(std::max(bytes, other_bytes), most_bytes); ++at) {
    const auto ours = scalar_at(own.types, a.element, at);
    const auto theirs = scalar_at(other.types, b.element, at);
    const bool is_alike =
        ours.kind == theirs.kind || (is_integer(ours.kind) && is_integer(theirs.kind));
    if (!is_alike || ours.bytes != theirs.bytes) {
      return false;
    }
  }
  return bytes == other_bytes;
}

// Integers may differ in their width and their sign.
bool takes_same_values(const Signature& own, const Field& a, const Signature& other,
                       const Field& b) {
  if (is_integer(a.kind) && is_integer(b.kind)) {
    return true;
  }
  return a.kind == b.kind && a.place.bytes == b.place.bytes && is_same_element(own, a, other, b);
}

// A field that one of them lacks must be one that the other never reads.
template <class AreTwins>
std::optional<std::vector<Placement>> pair_fields(const Signature& own, const Signature& other,
                                                  const AreTwins& are_twins) {
  std::vector<Placement> places;
  auto unpaired_reads = std::ranges::count_if(other.fields, &Field::is_read);
  for (const auto& field : own.fields) {
    const auto twin = std::ranges::find_if(
        other.fields, [&](const Field& each) { return are_twins(field, each); });
    const bool has_twin = twin != other.fields.end();
    if (has_twin ? !takes_same_values(own, field, other, *twin) : field.is_read) {
      return std::nullopt;
    }
    places.push_back(has_twin ? twin->place : Placement{});
    unpaired_reads -= has_twin && twin->is_read ? 1 : 0;
  }
  if (unpaired_reads > 0) {
    return std::nullopt;
  }
  return places;
}

// Compilers load an undeclared struct in different pieces, so only a plain conflict counts. nvcc's
// closures may have a member more at their end.
bool has_same_places(const Signature& own, const Signature& other) {
  const auto conflicts = [&](const Field& field) {
    return std::ranges::any_of(other.fields, [&](const Field& each) {
      const bool is_there =
          each.place.parameter == field.place.parameter && each.place.offset == field.place.offset;
      const bool are_read = field.is_read && each.is_read;
      const bool are_pointers = field.kind == DeclaredKind::pointer && each.kind == field.kind;
      const bool differ_as_pointers =
          (field.kind == DeclaredKind::pointer) != (each.kind == DeclaredKind::pointer);
      const bool is_declared = !contains(field.name, "+");
      return is_there && are_read &&
             (differ_as_pointers ||
              ((are_pointers || is_declared) && !takes_same_values(own, field, other, each)) ||
              (is_declared && field.place.bytes != each.place.bytes));
    });
  };
  const auto is_alike = [](std::uint32_t a, std::uint32_t b) {
    constexpr std::uint32_t pointer_bytes = 8;
    return a == b ||
           (std::min(a, b) > pointer_bytes && std::max(a, b) - std::min(a, b) == pointer_bytes);
  };
  const bool has_closure =
      std::ranges::any_of(own.fields, [](const Field& field) { return contains(field.name, "+"); });
  const bool has_same_sizes =
      own.parameter_bytes == other.parameter_bytes ||
      (has_closure && std::ranges::equal(own.parameter_bytes, other.parameter_bytes, is_alike));
  return has_same_sizes && std::ranges::none_of(own.fields, conflicts);
}

}  // namespace

Signature read_signature(const KernelCode& code, const KernelSource& source,
                         const DeclaredTypes& declared) {
  const auto count = code.entry().parameters.size();
  const auto key = declaration_key(source.symbol);
  Signature signature{
      .parameter_names = parameter_names(found_or_empty(declared.parameter_names, key),
                                         source.parameter_names, count),
      .types = {.types = declared.types, .variables = declared.variables}};
  auto types = found_or_empty(declared.kernels, key);
  auto spelled = signature_types(source.symbol, signature.types);
  for (auto* list : {&types, &spelled}) {
    if (list->size() != count) {
      list->assign(count, unknown_type);
    }
  }
  SignatureReader reader(code, signature);
  for (std::uint32_t at = 0; at < count; ++at) {
    signature.parameter_bytes.push_back(
        static_cast<std::uint32_t>(code.entry().parameters[at].bytes));
    reader.add_parameter(at, types[at], spelled[at]);
  }
  reader.add_maps_in_memory();
  return signature;
}

std::optional<std::vector<Placement>> place_fields(const Signature& own, const Signature& other) {
  const auto by_name = [](const Field& a, const Field& b) { return a.name == b.name; };
  if (auto places = pair_fields(own, other, by_name)) {
    return places;
  }
  // A name that has moved to another place means the same there.
  const auto has_moved = [&](const Field& field) {
    const auto twin = std::ranges::find(other.fields, field.name, &Field::name);
    return twin != other.fields.end() && (twin->place.parameter != field.place.parameter ||
                                          twin->place.offset != field.place.offset);
  };
  if (!has_same_places(own, other) || std::ranges::any_of(own.fields, has_moved)) {
    return std::nullopt;
  }
  std::vector<Placement> places;
  for (const auto& field : own.fields) {
    const bool fits =
        field.place.offset + field.place.bytes <= other.parameter_bytes[field.place.parameter];
    places.push_back(fits ? field.place : Placement{});
  }
  return places;
}

std::uint64_t argument_bits(const Field& field, const Argument& argument,
                            std::span<const std::uint64_t> addresses) {
  if (is_real(field.kind)) {
    return real_bits(argument.real, field.kind, field.place.bytes);
  }
  const auto base = argument.region == no_region ? 0 : addresses[argument.region];
  return base + static_cast<std::uint64_t>(argument.integer);
}

}  // namespace twinptx::launches
