// Textures and surfaces. The sources of a fetch lie in two runs of registers, A and B:
//
//   TEX.LL.AOFFI  [P,] D2, D, A, B, handle, geometry[, channels]
//
//   TEX, TLD, TLD4   A: layer, coordinates              B: handle, level, offsets
//   TXD              A: handle, coordinates, layer      B: gradients; the offsets lie above the
//   layer
//
// With .SCR they are all one list, which is cut in the middle. The first two channels that are
// asked for go to D, and the others to D2. The handle is in a run only with .B. Otherwise it is a
// uniform register, or before sm_90 a word of a constant bank.

#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/memory/load_store.h"
#include "emulator/semantics/textures/fetch.h"
#include "emulator/semantics/textures/surfaces.h"

namespace twinptx::emulator::machine_code {
namespace {

constexpr unsigned all_channels = 0xf;

bool next_is_register(const Decoder& decoder, RegisterFile file) {
  return decoder.operands_left() > 0 && decoder.peek().kind == OperandKind::reg &&
         decoder.peek().reg->file == file;
}

// One that is no part of a run. Only sm_90 has an index behind a uniform register.
Slot take_handle(Decoder& decoder) {
  if (decoder.peek().kind == OperandKind::integer) {
    const auto bank = decoder.number();
    const auto offset = decoder.number() * static_cast<std::uint32_t>(sizeof(Word));
    return decoder.bank_word(bank, offset);
  }
  const auto handle = decoder.source();
  if (decoder.operands_left() > 0 && decoder.peek().kind == OperandKind::integer &&
      decoder.number() != 0) {
    throw unknown_form();
  }
  return handle;
}

// The registers of A, and then those of B.
class SourceRuns {
 public:
  explicit SourceRuns(Decoder& decoder) : runs_{decoder.source(4)} {
    if (next_is_register(decoder, RegisterFile::general)) {
      runs_[1] = decoder.source(4);
    }
  }

  void set_length_of_first(unsigned length) { length_of_first_ = length; }
  Slot next() {
    const auto at = taken_++;
    if (at < length_of_first_) {
      return runs_[0] + at * next_row;
    }
    if (!runs_[1]) {
      throw unknown_form();
    }
    return runs_[1] + (at - length_of_first_) * next_row;
  }

 private:
  std::array<Slot, 2> runs_;  // slot 0 is no register's
  unsigned length_of_first_ = 0;
  unsigned taken_ = 0;
};

Geometry take_geometry(Decoder& decoder) {
  constexpr std::array<std::string_view, 7> names{"1D",       "2D",   "3D",        "ARRAY_1D",
                                                  "ARRAY_2D", "CUBE", "ARRAY_CUBE"};
  const auto* const found = std::ranges::find(names, decoder.next().text);
  if (found == names.end()) {
    throw unknown_form();
  }
  return static_cast<Geometry>(found - names.begin());
}

// By channel. `each` is how many share a register.
std::array<std::optional<Slot>, 4> result_slots(const std::array<Slot, 2>& runs, unsigned channels,
                                                unsigned each) {
  std::array<std::optional<Slot>, 4> slots;
  unsigned count = 0;
  for (unsigned channel = 0; channel < slots.size(); ++channel) {
    if ((channels >> channel & 1) != 0) {
      slots[channel] = runs[count / 2] + count % 2 / each * next_row;
      ++count;
    }
  }
  return slots;
}

std::array<Slot, 2> take_result_runs(Decoder& decoder) {
  const auto second = decoder.result(2);
  return {decoder.result(2), second};
}

SitesBySize sites_by_size(Decoder& decoder, bool reads, bool writes) {
  SitesBySize sites{};
  for (unsigned at = 0; at < sites.size(); ++at) {
    auto& site = decoder.access_site(reads, writes, 1U << at);
    site.reach = Reach::global;
    site.scope = reads && writes ? Scope::device : Scope::none;
    sites[at] = &site;
  }
  return sites;
}

// What the modifiers say of the sources.
struct SourceLayout {
  bool has_handle = false;
  bool has_offsets = false;
  bool is_one_list = false;
};

void set_offsets(Fetch& fetch, Slot slot, unsigned shift) {
  const auto bits = offset_bits(fetch.form.kind);
  for (unsigned axis = 0; axis < coordinates_of(fetch.form.geometry); ++axis) {
    fetch.offsets[axis] = {slot, shift + axis * std::bit_ceil(bits), bits};
  }
}

void take_coordinates(SourceRuns& runs, Fetch& fetch) {
  for (unsigned axis = 0; axis < coordinates_of(fetch.form.geometry); ++axis) {
    fetch.coordinates[axis] = runs.next();
  }
}

void take_sources(SourceRuns& runs, const SourceLayout& layout, Fetch& fetch) {
  const auto geometry = fetch.form.geometry;
  const bool has_level = fetch.form.level == LevelChoice::given;
  const auto place = coordinates_of(geometry) + U32{is_layered(geometry)};
  const auto all = place + U32{layout.has_handle} + U32{has_level} + U32{layout.has_offsets};
  runs.set_length_of_first(layout.is_one_list ? (all + 1) / 2 : place);
  if (is_layered(geometry)) {
    fetch.layer = {runs.next(), 0, 16};
  }
  take_coordinates(runs, fetch);
  if (layout.has_handle) {
    fetch.handle.slot = runs.next();
  }
  if (has_level) {
    fetch.level = runs.next();
  }
  if (layout.has_offsets) {
    set_offsets(fetch, runs.next(), 0);
  }
}

void take_gradient_sources(SourceRuns& runs, const SourceLayout& layout, Fetch& fetch) {
  const auto geometry = fetch.form.geometry;
  const auto count = coordinates_of(geometry);
  const bool has_word = is_layered(geometry) || layout.has_offsets;
  if (count > 2 || layout.is_one_list) {
    throw unknown_form();
  }
  runs.set_length_of_first(U32{layout.has_handle} + count + U32{has_word});
  if (layout.has_handle) {
    fetch.handle.slot = runs.next();
  }
  take_coordinates(runs, fetch);
  const auto word = has_word ? runs.next() : 0;
  if (is_layered(geometry)) {
    fetch.layer = {word, 0, 16};
  }
  if (layout.has_offsets) {
    set_offsets(fetch, word, 16);
  }
  for (unsigned axis = 0; axis < count; ++axis) {
    fetch.gradients[0][axis] = runs.next();
    fetch.gradients[1][axis] = runs.next();
  }
}

void decode_fetch(Decoder& decoder, const FetchForm& form) {
  decoder.ignore({"NODEP", "NDV", "T", "P"});
  Fetch fetch{.form = form};
  const SourceLayout layout{decoder.take("B"), decoder.take("AOFFI"), decoder.take("SCR")};
  const bool gives_halves = decoder.take("F16");
  if (gives_halves) {
    decoder.require_one_of({"RN"});
    fetch.results_are = Fetch::Results::packed_halves;
  }
  if (decoder.next_is_predicate()) {
    fetch.is_resident = decoder.predicate_result();
  }
  const auto results = take_result_runs(decoder);
  SourceRuns runs(decoder);
  if (!layout.has_handle) {
    fetch.handle.slot = take_handle(decoder);
  }
  fetch.form.geometry = take_geometry(decoder);
  const auto channels = decoder.operands_left() > 0 ? decoder.number() : all_channels;
  fetch.results = result_slots(results, channels, gives_halves ? 2 : 1);
  if (form.level == LevelChoice::gradients) {
    take_gradient_sources(runs, layout, fetch);
  } else {
    take_sources(runs, layout, fetch);
  }
  fetch.sites = sites_by_size(decoder, true, false);
  decoder.emit(fetch_action(fetch));
}

LevelChoice take_level(Decoder& decoder) {
  return decoder.take_one_of({"LZ", "LL"}) == 1 ? LevelChoice::given : LevelChoice::base;
}

// Up to its values. `bytes` are those that it accesses.
void take_surface_place(Decoder& decoder, SurfaceAccess& access, unsigned bytes) {
  decoder.ignore({"WEAK", "EF", "EL", "LU", "EU", "NA"});
  take_memory_order(decoder);
  const auto geometry =
      static_cast<Geometry>(decoder.require_one_of({"1D", "2D", "3D", "1D_ARRAY", "2D_ARRAY"}));
  access.geometry = geometry;
  access.handle.use.surface_bytes = bytes;
  access.boundary = static_cast<Boundary>(decoder.take_one_of({"TRAP", "NEAR", "IGN"}).value_or(1));
  const auto& place = decoder.next();
  if (place.kind != OperandKind::memory || place.address.offset != 0 || place.address.uniform) {
    throw unknown_form();
  }
  const auto& frame = decoder.frame();
  const auto first = place.address.base ? frame.of(*place.address.base) : frame.zeros();
  access.coordinates = {first, first + next_row, first + 2 * next_row};
  access.layer = first + axes_of(geometry) * next_row;
}

unsigned take_surface_bytes(Decoder& decoder) {
  return 1U << decoder.take_one_of({"U8", "U16", "32", "64", "128"}).value_or(2);
}

void set_values(SurfaceAccess& access, Slot first, unsigned bytes) {
  access.value_bytes = std::min(bytes, 4U);
  for (unsigned at = 0; at < bytes / access.value_bytes; ++at) {
    access.values.push_back(first + at * next_row);
  }
}

// That of the driver takes the handle in R4, the place from R8 on and one gradient from R12 on. The
// other lies on the stack, with any offsets behind it.
struct GradientCall {
  Geometry geometry = Geometry::volume;
  bool has_offsets = false;
};

std::optional<GradientCall> gradient_call_of(std::string_view name) {
  const auto form = after(name, "__cuda_syscall_tex_grad_");
  const auto types = after(form, "_");
  constexpr std::pair<std::string_view, Geometry> geometries[] = {
      {"3d", Geometry::volume}, {"cube", Geometry::cube}, {"acube", Geometry::layered_cube}};
  for (const auto& [word, geometry] : geometries) {
    if (before(form, "_") == word &&
        is_one_of(before(types, "_offset"), {"v4_f32_f32", "v4_u32_f32", "v4_s32_f32"})) {
      return GradientCall{geometry, types.ends_with("_offset")};
    }
  }
  return std::nullopt;
}

}  // namespace

void decode_texture_sample(Decoder& decoder) {
  decode_fetch(decoder, {.level = take_level(decoder)});
}

void decode_texture_gradient(Decoder& decoder) {
  decode_fetch(decoder, {.level = LevelChoice::gradients});
}

// ptxas gives .CL to exactly those that have a level.
void decode_texture_load(Decoder& decoder) {
  const auto level = take_level(decoder);
  if (decoder.take("CL") != (level == LevelChoice::given)) {
    throw unknown_form();
  }
  decode_fetch(decoder, {.kind = FetchKind::load, .level = level});
}

// The channel stands before a .B that means a handle.
void decode_texture_gather(Decoder& decoder) {
  const auto channel = static_cast<U8>(decoder.require_one_of({"R", "G", "B", "A"}));
  decode_fetch(decoder, {.kind = FetchKind::gather, .gathered_channel = channel});
}

bool decode_gradient_call(Decoder& decoder, std::string_view name) {
  const auto call = gradient_call_of(name);
  if (!call) {
    return false;
  }
  const auto row = [&](int number) { return decoder.frame().of({RegisterFile::general, number}); };
  const auto stacked = [&](unsigned offset) {
    const auto word = decoder.frame().temporary();
    const AddressOperand place{AddressOperand::Base::row32, row(1), offset, local_window};
    decoder.emit(load_action(place, {.slots = {word}, .count = 1, .bytes = 4},
                             decoder.access_site(true, false, 4)));
    return word;
  };
  Fetch fetch{.form = {.geometry = call->geometry, .level = LevelChoice::gradients},
              .handle = {row(4)},
              .scales_direction = is_cube(call->geometry),
              .results = {row(5), row(6), row(7), row(8)}};
  const int has_layer = is_layered(call->geometry) ? 1 : 0;
  fetch.layer = {row(8), 0, has_layer * 32U};
  for (int axis = 0; axis < 3; ++axis) {
    fetch.coordinates[axis] = row(8 + has_layer + axis);
    fetch.gradients[0][axis] = row(12 + axis);
    fetch.gradients[1][axis] = stacked(4 * axis);
    if (call->has_offsets) {
      fetch.offsets[axis] = {stacked(16 + 4 * axis), 0, offset_bits(FetchKind::sample)};
    }
  }
  fetch.sites = sites_by_size(decoder, true, false);
  decoder.emit(fetch_action(fetch));
  return true;
}

void decode_texture_query(Decoder& decoder) {
  decoder.ignore({"NODEP"});
  const bool has_handle = decoder.take("B");
  const auto results = take_result_runs(decoder);
  const auto sources = decoder.source(2);
  if (decoder.next().text != "TEX_HEADER_DIMENSION") {
    throw unknown_form();
  }
  SizeQuery query{.handle = {.slot = has_handle ? sources : take_handle(decoder)},
                  .level = has_handle ? sources + next_row : sources};
  query.handle.use.is_query = true;
  const auto channels = decoder.number();
  if (channels >= 1U << query.results.size()) {
    throw unknown_form();
  }
  std::copy_n(result_slots(results, channels, 1).begin(), query.results.size(),
              query.results.begin());
  decoder.emit(size_query_action(query));
}

void decode_surface_load(Decoder& decoder) {
  decoder.require_one_of({"D"});
  decoder.require_one_of({"BA"});
  SurfaceAccess access;
  const auto bytes = take_surface_bytes(decoder);
  set_values(access, decoder.result(std::max(bytes / 4, 1U)), bytes);
  take_surface_place(decoder, access, bytes);
  access.handle.slot = take_handle(decoder);
  access.sites = sites_by_size(decoder, true, false);
  decoder.emit(surface_load_action(access));
}

void decode_surface_store(Decoder& decoder) {
  SurfaceAccess access{.is_formatted = decoder.require_one_of({"D", "P"}) == 1};
  unsigned bytes = 0;
  if (access.is_formatted) {
    bytes = 4U << decoder.take_one_of({"R", "RG", "RGBA"}).value_or(2);
  } else {
    decoder.require_one_of({"BA"});
    bytes = take_surface_bytes(decoder);
  }
  take_surface_place(decoder, access, bytes);
  set_values(access, decoder.source(std::max(bytes / 4, 1U)), bytes);
  access.handle.slot = take_handle(decoder);
  access.sites = sites_by_size(decoder, false, true);
  decoder.emit(surface_store_action(access));
}

// With SD, the surface says whether the values are signed.
void decode_surface_reduction(Decoder& decoder) {
  decoder.require_one_of({"D"});
  const auto type = decoder.take_one_of({"U32", "U64", "S32", "S64", "SD32", "SD64"}).value_or(0);
  SurfaceAccess access{.is_formatted = !decoder.take("BA"), .value_bytes = type % 2 == 0 ? 4U : 8U};
  access.reduction =
      static_cast<SurfaceReduction>(decoder.require_one_of({"ADD", "MIN", "MAX", "AND", "OR"}));
  access.is_signed = type / 2 == 1;
  take_surface_place(decoder, access, access.value_bytes);
  access.values = {access.value_bytes == 8 ? decoder.joined(decoder.source(2)) : decoder.source()};
  access.handle.slot = take_handle(decoder);
  access.sites = sites_by_size(decoder, true, true);
  decoder.emit(surface_reduction_action(access, decoder.frame().temporary(2)));
}

}  // namespace twinptx::emulator::machine_code
