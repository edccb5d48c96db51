#include "launches/search/constraints.h"

#include <cmath>

#include "model/symbol_name.h"
#include "support/error.h"
#include "support/suggest.h"

namespace twinptx::launches {
namespace {

// "arg3" and "arg3.x" do for the third parameter, whatever its name.
std::string with_parameter_name(const std::string& name, const Signature& signature) {
  const auto head = name.substr(0, name.find_first_of(".+["));
  const auto number =
      head.starts_with("arg") ? parse_integer<std::size_t>(head.substr(3)) : std::nullopt;
  if (!number || *number == 0 || *number > signature.parameter_names.size() ||
      is_in(head, signature.parameter_names)) {
    return name;
  }
  return signature.parameter_names[*number - 1] + name.substr(head.size());
}

// It is no list of sizes.
bool is_plain(const StatedValue& value) {
  return value.range || value.is_buffer || !value.alias.empty();
}

class ConstraintReader {
 public:
  ConstraintReader(const Subject& subject, Constraints& constraints)
      : signature_(subject.signature), constraints_(constraints) {
    for (const auto* variable : subject.lead().code().variables) {
      if (variable->initializer.empty()) {
        variables_.push_back(canonical_name(variable->name).name);
      }
    }
  }

  void add(const StatedValue& value) {
    const auto name = with_parameter_name(value.name, signature_);
    const auto owner = std::string(before(name, "[]"));
    if (value.texture && (find_field(owner) || is_in(owner, variables_))) {
      add_texture(name, *value.texture);
    } else if (const auto* const slot = map_of_part(name)) {
      add_to_map(*slot, name.substr(slot->name.size() + 1), value.text);
    } else if (name == "cluster" && (!find_field(name) || !is_plain(value))) {
      if (!constraints_.stated.cluster) {
        throw Error("`{}` is no size for a cluster", value.text)
            .hint("it has 1 to 16 blocks, as in cluster=2 or cluster=2,2");
      }
    } else if (is_plain(value) && find_field(owner)) {
      add_to_argument(name, value);
    } else if (is_plain(value) && is_in(owner, variables_) && value.alias.empty()) {
      add_buffer(name, value);
    } else if (name == all_floats && value.is_buffer && value.range) {
      constraints_.floats = value.range;
    } else {
      throw unknown_name(value.name);
    }
  }

  // Once all are known.
  void check_aliases() const {
    for (std::size_t at = 0; at < constraints_.fields.size(); ++at) {
      const auto& alias = constraints_.fields[at].alias;
      const auto& name = signature_.fields[at].name;
      if (alias && (constraints_.fields[*alias].alias || constraints_.fields[*alias].is_null)) {
        throw Error("`{}` aliases `{}`, which has no memory of its own", name,
                    signature_.fields[*alias].name);
      }
      if ((alias || constraints_.fields[at].is_null) && constraints_.buffers.contains(name)) {
        throw Error("`{}` has no memory of its own, so it takes no length or values", name);
      }
    }
  }

 private:
  // Null unless the name is as "a.box", of a tensor map.
  [[nodiscard]] const MapSlot* map_of_part(std::string_view name) const {
    for (const auto& slot : signature_.tensor_maps) {
      if (name.starts_with(slot.name + ".") && is_in(name.substr(slot.name.size() + 1), map_keys)) {
        return &slot;
      }
    }
    return nullptr;
  }

  void add_to_map(const MapSlot& slot, std::string_view key, std::string_view text) {
    auto& map = constraints_.maps[slot.name];
    state_map(key, text, slot.rank, map);
    for (auto& size : map.sizes) {
      if (parse_integer<std::uint32_t>(size).value_or(0) == 0) {
        size = signature_.fields[field_of_kind(size, false)].name;
      }
    }
  }

  [[nodiscard]] std::optional<std::size_t> find_field(const std::string& name) const {
    const auto found = std::ranges::find(signature_.fields, name, &Field::name);
    if (found == signature_.fields.end()) {
      return std::nullopt;
    }
    return found - signature_.fields.begin();
  }

  [[nodiscard]] Error unknown_name(const std::string& name) const {
    auto names = variables_;
    std::ranges::transform(signature_.fields, std::back_inserter(names), &Field::name);
    for (const auto& slot : signature_.tensor_maps) {
      for (const auto key : map_keys) {
        names.push_back(fmt::format("{}.{}", slot.name, key));
      }
    }
    return Error("it has no argument `{}`", name).hint(suggest_choice(name, names));
  }

  [[nodiscard]] std::size_t field_of_kind(const std::string& name, bool wants_pointer) const {
    const auto field = find_field(with_parameter_name(name, signature_));
    if (!field) {
      throw unknown_name(name);
    }
    const auto kind = signature_.fields[*field].kind;
    if (wants_pointer ? kind != DeclaredKind::pointer : !is_integer(kind)) {
      throw Error("`{}` is no {}", name, wants_pointer ? "pointer" : "integer");
    }
    return *field;
  }

  void add_to_argument(const std::string& name, const StatedValue& value) {
    const auto owner = std::string(before(name, "[]"));
    const auto index = find_field(owner).value_or(0);
    const auto& field = signature_.fields[index];
    auto& constraint = constraints_.fields[index];
    if (name == "cluster") {
      constraints_.stated.cluster.reset();
    }
    const bool is_zero = value.range && value.range->least == 0 && value.range->most == 0;
    if (value.is_buffer) {
      const bool is_texture = constraints_.textures.contains(owner);
      constraints_.fields[is_texture ? index : field_of_kind(owner, true)].is_needed = true;
      add_buffer(name, value);
    } else if (value.alias == "null" || (field.kind == DeclaredKind::pointer && is_zero)) {
      constraints_.fields[field_of_kind(name, true)].is_null = true;
    } else if (!value.alias.empty()) {
      const auto other = field_of_kind(value.alias, true);
      constraints_.fields[field_of_kind(name, true)].alias = other;
      constraints_.fields[other].is_needed = true;
      constraint.alias_elements = value.alias_elements;
    } else if (value.range) {
      check_range(field, *value.range);
      constraint.range = value.range;
    }
  }

  // Each size that is no number becomes the name of its field.
  void add_texture(const std::string& name, StatedTexture texture) {
    if (const auto field = find_field(name)) {
      const auto& handle = signature_.fields[*field];
      if (handle.place.bytes != 8 || is_real(handle.kind)) {
        throw Error("`{}` is no handle of a texture or a surface", name);
      }
      constraints_.fields[*field].is_needed = true;
    }
    for (auto& size : texture.sizes) {
      if (!parse_integer<std::uint32_t>(size)) {
        size = signature_.fields[field_of_kind(size, false)].name;
      }
    }
    constraints_.textures[is_in(name, variables_) ? name + "[]" : name] = std::move(texture);
  }

  static void check_range(const Field& field, const NumberRange& range) {
    if (field.kind == DeclaredKind::pointer) {
      throw Error("`{}` is a pointer", field.name)
          .hint(fmt::format("its length is written {0}[1000], and what it holds {0}[]=0..9",
                            field.name));
    }
    const auto values = std::ldexp(1.0L, 8 * static_cast<int>(field.place.bytes));
    const bool is_whole =
        std::floor(range.least) == range.least && std::floor(range.most) == range.most;
    if (!is_real(field.kind) && (!is_whole || range.least < -values / 2 || range.most >= values)) {
      throw Error("`{}` takes whole numbers of {} bits", field.name, 8 * field.place.bytes);
    }
  }

  void add_buffer(const std::string& name, const StatedValue& value) {
    auto& buffer = constraints_.buffers[name];
    if (value.range) {
      buffer.range = value.range;
    }
    for (const auto& factor : value.length) {
      buffer.has_length = true;
      if (const auto number = parse_integer<std::uint32_t>(factor)) {
        buffer.length = std::min<std::uint64_t>(buffer.length * *number, region_bytes_after + 1);
      } else {
        buffer.factors.push_back(field_of_kind(factor, false));
      }
    }
  }

  const Signature& signature_;
  Constraints& constraints_;
  Strings variables_;
};

}  // namespace

Constraints read_constraints(const Statement* statement, const Subject& subject) {
  Constraints constraints{.fields = std::vector<FieldConstraint>(subject.signature.fields.size())};
  if (statement == nullptr) {
    return constraints;
  }
  constraints.is_stated = true;
  constraints.stated = parse_stated_launch(statement->text);
  ConstraintReader reader(subject, constraints);
  for (const auto& value : constraints.stated.values) {
    reader.add(value);
  }
  reader.check_aliases();
  return constraints;
}

}  // namespace twinptx::launches
