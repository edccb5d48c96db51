// Textures and surfaces (PTX ISA 9.7.10 and 9.7.11). A handle is that of an object: the references
// that CUDA 12 removed, and samplers apart from their textures, are not emulated.
#include "emulator/ptx/decoder.h"
#include "emulator/semantics/textures/fetch.h"
#include "emulator/semantics/textures/surfaces.h"

namespace twinptx::emulator {
namespace {

// The index of the one that the instruction has.
std::size_t choice_among(const Decoder& decoder, std::initializer_list<Modifier> choices) {
  const auto* const found =
      std::ranges::find_if(choices, [&](Modifier choice) { return decoder.has(choice); });
  if (found == choices.end()) {
    throw unknown_form();
  }
  return found - choices.begin();
}

Geometry geometry_of(const Decoder& decoder) {
  using enum Modifier;
  return static_cast<Geometry>(
      choice_among(decoder, {dim1, dim2, dim3, layered1, layered2, cube, layered_cube}));
}

semantics::HandleOperand handle_at(Decoder& decoder, std::size_t index, const TextureUse& use) {
  const auto& term = decoder.term(index);
  if (term.kind != ptx::Term::Kind::reg && !term.is_constant()) {
    throw Error("texture and surface references are not emulated, but only objects");
  }
  return {decoder.source(term, Type::u64), true, use};
}

// The terms that follow the handle in its brackets: the layer, if any, and then the coordinates.
std::span<const ptx::Term> place_terms(const Decoder& decoder, std::size_t index,
                                       Geometry geometry) {
  const auto terms = std::span(decoder.operand(index).terms).subspan(1);
  const auto needed = coordinates_of(geometry) + (is_layered(geometry) ? 1 : 0);
  if (terms.size() != std::bit_ceil(needed) && terms.size() != 4) {
    throw unknown_form();
  }
  return terms.first(needed);
}

std::array<Slot, 3> slots_of(Decoder& decoder, std::span<const ptx::Term> terms, unsigned count,
                             Type type) {
  if (terms.size() < count) {
    throw unknown_form();
  }
  std::array<Slot, 3> slots{};
  for (unsigned axis = 0; axis < count; ++axis) {
    slots[axis] = decoder.source(terms[axis], type);
  }
  return slots;
}

ChannelKind channel_kind_of(Type type) {
  if (is_float(type)) {
    return ChannelKind::floating;
  }
  return is_signed(type) ? ChannelKind::signed_integer : ChannelKind::unsigned_integer;
}

semantics::FetchForm fetch_form_of(const Decoder& decoder) {
  semantics::FetchForm form{.geometry = geometry_of(decoder)};
  if (decoder.instruction().opcode == Opcode::tld4) {
    form.kind = semantics::FetchKind::gather;
    form.gathered_channel = static_cast<std::uint8_t>(
        choice_among(decoder, {Modifier::r, Modifier::g, Modifier::b, Modifier::a}));
  } else if (decoder.has(Modifier::grad)) {
    form.level = semantics::LevelChoice::gradients;
  } else if (decoder.type() == Type::s32) {
    form.kind = semantics::FetchKind::load;
  }
  if (decoder.has(Modifier::level)) {
    form.level = semantics::LevelChoice::given;
  }
  return form;
}

// The operands behind the brackets.
void add_fetch_options(Decoder& decoder, semantics::Fetch& fetch) {
  const auto count = coordinates_of(fetch.form.geometry);
  const auto& operands = decoder.instruction().operands;
  std::size_t next = 2;
  if (fetch.form.level == semantics::LevelChoice::given) {
    fetch.level = decoder.source(next++, decoder.type());
  } else if (fetch.form.level == semantics::LevelChoice::gradients) {
    for (auto& gradient : fetch.gradients) {
      gradient = slots_of(decoder, decoder.operand(next++).terms, count, Type::f32);
    }
  }
  if (next < operands.size() && operands[next].form == ptx::Operand::Form::vector) {
    const auto offsets = slots_of(decoder, operands[next++].terms, count, Type::s32);
    for (unsigned axis = 0; axis < count; ++axis) {
      fetch.offsets[axis] = {offsets[axis], 0, semantics::offset_bits(fetch.form.kind)};
    }
    // ptxas 13.0 passes the whole register on, so its next bits move y.
    if (fetch.form.geometry == Geometry::line && fetch.form.kind == semantics::FetchKind::sample) {
      fetch.offsets[1] = {offsets[0], fetch.offsets[0].count, fetch.offsets[0].count};
    }
  }
  if (next < operands.size()) {
    throw Error("depth comparisons are not emulated");
  }
}

void add_fetch_results(Decoder& decoder, semantics::Fetch& fetch) {
  const auto type = decoder.instruction().types[0];
  const auto& terms = decoder.operand(0).terms;
  const std::size_t count = type == Type::f16x2 ? 2 : 4;
  if (terms.size() != count && terms.size() != count + 1) {
    throw unknown_form();
  }
  if (type == Type::f16 || type == Type::f16x2) {
    fetch.results_are = type == Type::f16 ? semantics::Fetch::Results::halves
                                          : semantics::Fetch::Results::packed_halves;
  }
  for (std::size_t channel = 0; channel < fetch.results.size(); ++channel) {
    if (const auto& term = terms[channel * count / 4]; term.kind != ptx::Term::Kind::sink) {
      fetch.results[channel] = decoder.destination(term, type);
    }
  }
  if (terms.size() > count) {
    fetch.is_resident = decoder.destination(terms.back(), Type::pred);
  }
}

semantics::SitesBySize sites_by_size(Decoder& decoder, Direction direction, bool is_fetch) {
  semantics::SitesBySize sites{};
  for (std::size_t at = 0; at < sites.size(); ++at) {
    auto& site = decoder.access_site(direction, std::size_t{1} << at);
    site.reach = Reach::global;
    site.is_non_coherent = is_fetch;
    site.is_atomic = direction == Direction::update;
    site.counts = site.is_atomic && decoder.has(Modifier::add);
    sites[at] = &site;
  }
  return sites;
}

// `index` is that of the brackets.
semantics::SurfaceAccess surface_access(Decoder& decoder, std::size_t index, Direction direction) {
  const auto geometry = geometry_of(decoder);
  const auto type = decoder.type();
  const auto& values = decoder.operand(1 - index).terms;
  semantics::SurfaceAccess access{.geometry = geometry,
                                  .boundary = static_cast<semantics::Boundary>(choice_among(
                                      decoder, {Modifier::trap, Modifier::clamp, Modifier::zero})),
                                  .is_formatted = decoder.has(Modifier::p),
                                  .value_bytes = static_cast<unsigned>(type_bytes(type))};
  const auto bytes = static_cast<unsigned>(values.size()) * access.value_bytes;
  if (!std::has_single_bit(bytes) || bytes > 16 || values.size() > 4 || is_cube(geometry) ||
      (access.is_formatted && direction == Direction::read)) {
    throw unknown_form();
  }
  access.handle = handle_at(decoder, index, {geometry, ChannelKind::unsigned_integer, bytes});
  auto place = place_terms(decoder, index, geometry);
  if (is_layered(geometry)) {
    access.layer = decoder.source(place.front(), Type::u32);
    place = place.subspan(1);
  }
  access.coordinates = slots_of(decoder, place, axes_of(geometry), Type::s32);
  for (const auto& term : values) {
    access.values.push_back(decoder.data_slot(term, type, direction));
  }
  access.sites = sites_by_size(decoder, direction, false);
  return access;
}

}  // namespace

void decode_texture_fetch(Decoder& decoder) {
  semantics::Fetch fetch{.form = fetch_form_of(decoder)};
  const auto geometry = fetch.form.geometry;
  fetch.handle = handle_at(decoder, 1,
                           {.geometry = geometry,
                            .kind = channel_kind_of(decoder.instruction().types[0]),
                            .has_integer_coordinates = decoder.type() == Type::s32});
  auto place = place_terms(decoder, 1, geometry);
  if (is_layered(geometry)) {
    fetch.layer = {decoder.source(place.front(), Type::u32), 0, 32};
    place = place.subspan(1);
  }
  fetch.coordinates = slots_of(decoder, place, coordinates_of(geometry), decoder.type());
  fetch.scales_direction = is_cube(geometry);
  add_fetch_options(decoder, fetch);
  add_fetch_results(decoder, fetch);
  fetch.sites = sites_by_size(decoder, Direction::read, true);
  fetch.approximation = decoder.approximation_flag();
  decoder.emit(semantics::fetch_action(fetch));
}

// ptxas reads all else from a table that only references have.
void decode_texture_query(Decoder& decoder) {
  if (!decoder.has(Modifier::width) && !decoder.has(Modifier::height) &&
      !decoder.has(Modifier::depth)) {
    throw Error("an object tells only its width, its height and its depth");
  }
  const unsigned surface_bytes = decoder.instruction().opcode == Opcode::suq ? 4 : 0;
  semantics::SizeQuery query{
      .handle = handle_at(decoder, 1, {.surface_bytes = surface_bytes, .is_query = true}),
      .level = decoder.source_or(2, 0, Type::u32)};
  query.results[choice_among(decoder, {Modifier::width, Modifier::height, Modifier::depth})] =
      decoder.destination(0, Type::u32);
  decoder.emit(semantics::size_query_action(query));
}

void decode_surface_load(Decoder& decoder) {
  decoder.emit(semantics::surface_load_action(surface_access(decoder, 1, Direction::read)));
}

void decode_surface_store(Decoder& decoder) {
  decoder.emit(semantics::surface_store_action(surface_access(decoder, 0, Direction::write)));
}

void decode_surface_reduction(Decoder& decoder) {
  auto access = surface_access(decoder, 0, Direction::update);
  using enum Modifier;
  access.reduction = static_cast<semantics::SurfaceReduction>(
      choice_among(decoder, {add, min, max, bit_and, bit_or}));
  access.is_signed = is_signed(decoder.type());
  const auto scratch = decoder.destination({.kind = ptx::Term::Kind::sink}, Type::u64);
  decoder.emit(semantics::surface_reduction_action(access, scratch));
}

}  // namespace twinptx::emulator
