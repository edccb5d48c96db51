#include "launches/code/map_places.h"

#include <set>
#include <utility>

#include "launches/tensor_maps.h"
#include "ptx/instruction.h"

namespace twinptx::launches {
namespace {

using emulator::TensorType;
using MapPlaces = std::vector<MapPlace>;

// Follows an address back through the registers of one function.
class AddressTracer {
 public:
  explicit AddressTracer(const ptx::Function& function)
      : declaration_(*function.declaration), writers_(ptx::writers_of(function)) {}

  MapPlaces places_of(const ptx::Operand& operand) {
    MapPlaces places;
    if (!operand.terms.empty()) {
      places = places_of(operand.terms[0]);
    }
    return moved(std::move(places), operand.offset);
  }

 private:
  // By a constant, or else by an index.
  static MapPlaces moved(MapPlaces places, std::optional<std::int64_t> bytes) {
    for (auto& place : places) {
      place.offset += bytes.value_or(0);
      place.is_indexed |= !bytes;
    }
    return places;
  }

  MapPlaces places_of(const ptx::Term& term) {
    using enum ptx::Term::Kind;
    if (term.kind == symbol) {
      return {{.holder = MapPlace::Holder::variable, .variable = term.text}};
    }
    if (term.kind == variable && declaration_.is_kernel &&
        term.index < declaration_.parameters.size()) {
      return {{.parameter = static_cast<std::uint32_t>(term.index)}};
    }
    return term.kind == reg ? places_in_register(term.index) : MapPlaces{};
  }

  // One that a loop advances is an index.
  MapPlaces places_in_register(std::size_t index) {
    constexpr std::size_t deepest = 64;
    if (const auto known = known_.find(index); known != known_.end()) {
      return known->second;
    }
    if (open_.size() == deepest || !open_.insert(index).second) {
      advanced_.insert(index);
      return {};
    }
    MapPlaces places;
    for (const auto* writer : writers_[index]) {
      for (const auto& place : places_of_result(*writer)) {
        add_unique(places, place);
      }
    }
    open_.erase(index);
    if (advanced_.contains(index)) {
      places = moved(std::move(places), std::nullopt);
    }
    return known_[index] = places;
  }

  MapPlaces places_of_result(const ptx::Instruction& instruction) {
    using enum ptx::Opcode;
    const auto operand = [&](std::size_t at) {
      return at < instruction.operands.size() ? places_of(instruction.operands[at]) : MapPlaces{};
    };
    MapPlaces places;
    if (instruction.is_any({mov, cvta, cvt})) {
      places = operand(1);
    } else if (instruction.opcode == selp) {
      places = operand(1);
      append(places, operand(2));
    } else if (instruction.opcode == add) {
      places = moved(operand(1), ptx::constant_at(instruction, 2));
      append(places, moved(operand(2), ptx::constant_at(instruction, 1)));
    } else if (instruction.opcode == mad) {
      places = moved(operand(3), std::nullopt);
    } else if (instruction.opcode == ld && type_bytes(instruction.last_type()) == 8) {
      places = behind_pointers(operand(1));
    }
    return places;
  }

  static MapPlaces behind_pointers(const MapPlaces& pointers) {
    MapPlaces places;
    for (const auto& pointer : pointers) {
      if (pointer.holder == MapPlace::Holder::parameter) {
        places.push_back({.holder = MapPlace::Holder::pointer,
                          .parameter = pointer.parameter,
                          .pointer_offset = static_cast<std::uint32_t>(pointer.offset)});
      }
    }
    return places;
  }

  const ptx::Declaration& declaration_;
  ptx::Writers writers_;
  std::map<std::size_t, MapPlaces> known_;
  std::set<std::size_t> open_;
  std::set<std::size_t> advanced_;
};

// "[map, {x, y}]" of a tensor copy, or null.
const ptx::Operand* tensor_operand(const ptx::Instruction& instruction) {
  if (instruction.opcode != ptx::Opcode::cp || !instruction.has(ptx::Modifier::tensor)) {
    return nullptr;
  }
  const auto found = std::ranges::find_if(instruction.operands, [](const ptx::Operand& operand) {
    return operand.form == ptx::Operand::Form::address && operand.terms.size() > 1 &&
           operand.terms.size() <= 1 + emulator::most_tensor_dimensions;
  });
  return found == instruction.operands.end() ? nullptr : &*found;
}

// For maps that reach their copies through calls or the stack.
void add_parameters_of_map_size(const KernelCode& code, unsigned rank, MapPlaces& places) {
  const auto& parameters = code.entry().parameters;
  for (std::uint32_t at = 0; at < parameters.size(); ++at) {
    const auto is_it = [&](const MapPlace& place) {
      return place.holder == MapPlace::Holder::parameter && place.parameter == at;
    };
    if (std::cmp_equal(parameters[at].bytes, tensor_map_bytes) && parameters[at].alignment >= 64 &&
        std::ranges::none_of(places, is_it)) {
      places.push_back({.parameter = at, .rank = rank});
    }
  }
}

std::optional<TensorType> type_of_factors(const ptx::Instruction& instruction) {
  using ptx::Type;
  if (!instruction.is_any({ptx::Opcode::mma, ptx::Opcode::wgmma, ptx::Opcode::wmma}) ||
      instruction.type_count < 3) {
    return std::nullopt;
  }
  switch (instruction.types[1]) {
    case Type::f16:
      return TensorType::f16;
    case Type::bf16:
      return TensorType::bf16;
    case Type::tf32:
      return TensorType::f32;
    case Type::f64:
      return TensorType::f64;
    default:
      return TensorType::u8;
  }
}

std::optional<TensorType> type_of_use(UsedAs use, int element_bytes) {
  switch (use) {
    case UsedAs::float16:
      return TensorType::f16;
    case UsedAs::bfloat16:
      return TensorType::bf16;
    case UsedAs::float32:
      return TensorType::f32;
    case UsedAs::float64:
      return TensorType::f64;
    case UsedAs::integer:
    case UsedAs::bits:
      if (element_bytes < 4) {
        return element_bytes == 1 ? TensorType::u8 : TensorType::u16;
      }
      return element_bytes == 4 ? TensorType::s32 : TensorType::s64;
    default:
      return std::nullopt;
  }
}

}  // namespace

std::vector<MapPlace> find_map_places(const KernelCode& code) {
  MapPlaces places;
  std::set<unsigned> untraced_ranks;
  for (const auto& body : code.kernel.bodies) {
    std::optional<AddressTracer> tracer;
    for (const auto& instruction : body.function.instructions) {
      const auto* const tensor = tensor_operand(instruction);
      if (tensor == nullptr) {
        continue;
      }
      const auto rank = static_cast<unsigned>(tensor->terms.size() - 1);
      auto traced = (tracer ? *tracer : tracer.emplace(body.function)).places_of(*tensor);
      std::erase_if(traced, [](const MapPlace& place) { return place.offset < 0; });
      if (traced.empty()) {
        untraced_ranks.insert(rank);
      }
      for (auto& place : traced) {
        place.rank = rank;
        add_unique(places, place);
      }
    }
  }
  if (untraced_ranks.size() == 1) {
    add_parameters_of_map_size(code, *untraced_ranks.begin(), places);
  }
  return places;
}

emulator::TensorType likely_tile_type(const KernelCode& code) {
  std::map<TensorType, int> loads{{TensorType::f32, 0}};
  for (const auto& body : code.kernel.bodies) {
    const ptx::LoadedTypes types(body.function);
    for (const auto& instruction : body.function.instructions) {
      if (const auto type = type_of_factors(instruction)) {
        return *type;
      }
      if (instruction.opcode != ptx::Opcode::ld || instruction.space != ptx::StateSpace::shared) {
        continue;
      }
      const auto bytes = type_bytes(instruction.last_type());
      if (const auto type = type_of_use(types.of(instruction)[std::max(bytes, 1) - 1], bytes)) {
        ++loads[*type];
      }
    }
  }
  return std::ranges::max_element(loads, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace twinptx::launches
