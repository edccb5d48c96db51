#include "crosscheck/types/program_types.h"

#include <set>

#include "crosscheck/traces/word_masks.h"
#include "model/signature_types.h"

namespace twinptx {
namespace {

// In one value, and in all the memory that one launch can reach.
constexpr std::size_t most_pointers = 4096;

constexpr std::uint64_t widest_struct = 32;

// An array in device memory.
struct TypedArray {
  RegionPlace start;
  TypeId element = unknown_type;
  bool is_const = false;
};

// Finds the arrays that pointers lead to, breadth first.
class PointerWalk {
 public:
  PointerWalk(const DeclaredTypes& table, const TracedMemory& run, const Step& step)
      : table_(table), run_(run), step_(step) {}

  void add_arguments(const std::vector<TypeId>& parameters) {
    for (const auto& pointer : step_.pointers) {
      const auto fields = pointers_in(table_, parameters[pointer.argument], most_pointers);
      const auto field = std::ranges::find(fields, pointer.byte, &DeclaredType::Member::offset);
      add_target(pointer.place, field == fields.end() ? unknown_type : field->type);
    }
  }

  void add_variables() {
    for (const auto number : run_.variables()) {
      const auto& region = run_.region(number);
      const auto found = table_.variables.find(declaration_key(region.symbol));
      if (found != table_.variables.end() && table_.types[found->second].bytes == region.bytes) {
        add({{number, 0}, found->second});
      }
    }
  }

  void follow_stored_pointers() {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (std::size_t at = 0; at < arrays_.size(); ++at) {
      follow_pointers_of(arrays_[at]);
    }
  }

  [[nodiscard]] TypedSlices slices_in(std::size_t region) const {
    std::map<std::uint64_t, TypeId> elements;
    for (const auto& array : arrays_) {
      if (array.start.region != region || array.is_const) {
        continue;
      }
      auto& element = elements.try_emplace(array.start.offset, array.element).first->second;
      if (!has_same_layout(table_, element, array.element)) {
        element = unknown_type;
      }
    }
    return slices_of(elements);
  }

 private:
  // Pointers of two types that are near to each other may lead to the members of an array of
  // structs. Then only the element that each points to has its type.
  [[nodiscard]] TypedSlices slices_of(const std::map<std::uint64_t, TypeId>& elements) const {
    TypedSlices slices;
    std::optional<TypedSlice> previous;
    bool may_interleave = false;
    for (const auto& [start, element] : elements) {
      const bool is_near = previous && start - previous->start <= widest_struct;
      may_interleave =
          is_near && (may_interleave || !has_same_layout(table_, previous->element, element));
      if (!slices.empty() && slices.back().start >= start) {
        slices.pop_back();
      }
      slices.push_back({start, element});
      if (may_interleave && element != unknown_type) {
        slices.push_back({start + table_.types[element].bytes, unknown_type});
      }
      previous = TypedSlice{start, element};
    }
    return slices;
  }

  void add(const TypedArray& array) {
    if (seen_.emplace(array.start.region, array.start.offset, array.element, array.is_const)
            .second) {
      arrays_.push_back(array);
    }
  }

  void add_target(RegionPlace place, TypeId pointer) {
    add({place, table_.types[pointer].element, table_.types[pointer].leads_to_const});
  }

  void follow_pointers_of(TypedArray array) {
    const auto fields = pointers_in(table_, array.element, most_pointers);
    if (fields.empty()) {
      return;
    }
    const auto [region, start] = array.start;
    const auto stride = table_.types[array.element].bytes;
    for (auto at = start; at < run_.region(region).bytes && followed_ < most_pointers;
         at += stride) {
      for (const auto& field : fields) {
        ++followed_;
        const auto places = run_.places_of(run_.word_at({region, at + field.offset}, step_.end()));
        if (!places.empty()) {
          add_target(places[0], field.type);
        }
      }
    }
  }

  const DeclaredTypes& table_;
  const TracedMemory& run_;
  const Step& step_;
  std::vector<TypedArray> arrays_;
  std::set<std::tuple<std::size_t, std::uint64_t, TypeId, bool>> seen_;
  std::size_t followed_ = 0;
};

bool fits_arguments(const DeclaredTypes& table, const std::vector<TypeId>& parameters,
                    const Step& step) {
  return std::ranges::equal(parameters, step.arguments, [&](TypeId type, const auto& argument) {
    return type == unknown_type || table.types[type].bytes == argument.size();
  });
}

DeclaredScalar scalar_in_slice(const DeclaredTypes& table, const TypedSlice& slice,
                               std::uint64_t offset) {
  auto scalar = scalar_at(table, slice.element, offset - slice.start);
  scalar.offset += slice.start;
  return scalar;
}

DeclaredScalar scalar_in_slices(const DeclaredTypes& table, const TypedSlices& slices,
                                std::uint64_t offset) {
  const auto next = std::ranges::upper_bound(slices, offset, {}, &TypedSlice::start);
  if (next == slices.begin()) {
    return {};
  }
  return scalar_in_slice(table, *std::prev(next), offset);
}

}  // namespace

const std::vector<TypeId>& ProgramTypes::parameters_of(const StepPair& pair) {
  if (read_source_) {
    table_ = std::exchange(read_source_, {})();
  }
  const auto& left = *pair.steps[0];
  const auto [entry, is_new] = parameters_.try_emplace(left.symbol);
  auto& parameters = entry->second;
  if (is_new) {
    parameters = signature_types(left.symbol, table_);
    // Only one of the compilers may name a lambda as libclang does.
    for (const auto* const step : pair.steps) {
      const auto found = table_.kernels.find(declaration_key(step->symbol));
      if (found != table_.kernels.end() && fits_arguments(table_, found->second, left)) {
        parameters = found->second;
        break;
      }
    }
  }
  if (!fits_arguments(table_, parameters, left)) {
    parameters.assign(left.arguments.size(), unknown_type);
  }
  return parameters;
}

RegionTypes ProgramTypes::types_of(const StepPair& pair, std::size_t region) {
  const auto& parameters = parameters_of(pair);
  PointerWalk walk(table_, *pair.runs[0], *pair.steps[0]);
  walk.add_arguments(parameters);
  walk.add_variables();
  auto direct = walk.slices_in(region);
  walk.follow_stored_pointers();
  RegionTypes types{std::move(direct), walk.slices_in(region)};
  std::set<TypeId> seen;
  for (const auto& slice : types.all) {
    if (seen.insert(slice.element).second) {
      types.firsts.push_back(slice);
    }
  }
  return types;
}

bool ProgramTypes::is_disputed(const RegionTypes& types, std::uint64_t offset) const {
  const auto next = std::ranges::upper_bound(types.all, offset, {}, &TypedSlice::start);
  if (next == types.all.begin()) {
    return false;
  }
  const auto& own = *std::prev(next);
  if (offset - own.start < table_.types[own.element].bytes) {
    return false;  // the pointer leads to this very element
  }
  const auto scalar = scalar_in_slice(table_, own, offset);
  return std::ranges::any_of(types.firsts, [&](const TypedSlice& slice) {
    return slice.start < own.start && scalar_in_slice(table_, slice, offset) != scalar;
  });
}

DeclaredScalar ProgramTypes::scalar_at(const RegionTypes& types, std::uint64_t offset) const {
  const auto scalar = scalar_in_slices(table_, types.all, offset);
  const auto direct = scalar_in_slices(table_, types.direct, offset);
  if (direct.kind != DeclaredKind::unknown && direct != scalar) {
    return {};
  }
  return scalar;
}

}  // namespace twinptx
