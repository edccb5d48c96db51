#include "analysis/stack_slots.h"

#include <cassert>
#include <ranges>
#include <set>

#include "analysis/stack_pointers.h"

namespace twinptx::analysis {
namespace {

// A load or store of a slot, or a store of its address.
struct SlotUse {
  Site site;
  std::size_t root = 0;          // the instruction that made the pointer
  std::optional<Access> access;  // none where the address escapes
  bool is_dynamic = false;       // the offset is no constant
  std::string_view callee;       // that gets the address
};

struct UsedSlot {
  StackSlot slot;
  std::vector<SlotUse> uses;
};

// There is always one at offset 0.
using SlotsByOffset = std::map<std::int64_t, UsedSlot>;

// The layout comes from a debug build, whose frame need not be this one.
bool layout_fits(const std::vector<LayoutSlot>& layout, const StackPointers& pointers) {
  if (layout.empty()) {
    return false;
  }
  const auto padding = pointers.depot_bytes - (layout.back().offset + layout.back().bytes);
  if (padding < 0 || padding > most_padding_bytes) {
    return false;
  }
  const auto is_inside_a_slot = [&](const StackRoot& root) {
    return std::ranges::any_of(layout, [&](const LayoutSlot& slot) {
      return root.offset >= slot.offset && root.offset <= slot.offset + slot.bytes;
    });
  };
  return std::ranges::all_of(pointers.of_register, [&](const StackPointer& pointer) {
    return std::ranges::all_of(pointer.roots, is_inside_a_slot);
  });
}

SlotsByOffset slots_from_layout(const std::vector<LayoutSlot>& layout) {
  SlotsByOffset slots{{0, {}}};
  for (const auto& entry : layout) {
    auto& slot = slots[entry.offset].slot;
    slot.bytes = std::max(slot.bytes, entry.bytes);
    append(slot.variables, entry.variables);
  }
  return slots;
}

// Each root starts a slot, which reaches to the next.
SlotsByOffset slots_from_roots(const StackPointers& pointers) {
  SlotsByOffset slots{{0, {}}};
  for (const auto* list : {&pointers.of_register, &pointers.of_variable}) {
    for (const auto& pointer : *list) {
      for (const auto& root : pointer.roots) {
        if (root.offset > 0 && root.offset < pointers.depot_bytes) {
          slots.try_emplace(root.offset);
        }
      }
    }
  }
  auto end = pointers.depot_bytes;
  for (auto& [offset, used] : std::views::reverse(slots)) {
    used.slot.bytes = end - offset;
    end = offset;
  }
  return slots;
}

void add_use(SlotsByOffset& slots, const StackPointer& pointer, std::int64_t displacement,
             SlotUse use) {
  assert(slots.contains(0));
  for (const auto& root : pointer.roots) {
    // In "[%SP+16]", it is the displacement that chooses the slot.
    auto offset = root.offset;
    if (pointer.is_depot) {
      offset += static_cast<std::int32_t>(displacement);
    }
    use.root = root.instruction;
    std::prev(slots.upper_bound(std::max<std::int64_t>(offset, 0)))->second.uses.push_back(use);
  }
}

void add_access(const Site& site, const StackPointers& pointers, SlotsByOffset& slots) {
  const auto& address = site.address();
  if (const auto* pointer = pointers.find(address.terms.data())) {
    // A pointer that is one of several constants is a choice between objects, and no index.
    const bool is_choice = pointer->roots.front().offset != pointer->roots.back().offset;
    add_use(slots, *pointer, address.offset,
            {.site = site, .access = site.access(), .is_dynamic = !pointer->offset && !is_choice});
  }
}

void add_escapes(const Site& store, const StackPointers& pointers, SlotsByOffset& slots) {
  for (const auto& value : store.instruction().operands.back().terms) {
    if (const auto* pointer = pointers.find(&value)) {
      SlotUse use{.site = store};
      if (store.access().space == Space::param) {
        use.callee = callee_of_argument(*store.flow, store.index);
      }
      add_use(slots, *pointer, 0, use);
    }
  }
}

void collect_uses(const Dataflow& flow, const StackPointers& pointers, SlotsByOffset& slots) {
  for (Site site{&flow}; site.index < flow.instructions().size(); ++site.index) {
    if (const auto access = ptx::memory_access(site.instruction())) {
      add_access(site, pointers, slots);
      if (access->is_store) {
        add_escapes(site, pointers, slots);
      }
    }
  }
}

constexpr std::uint8_t parameter_address = 1;
constexpr std::uint8_t parameter_bytes = 2;

// PTX declares a parameter of class type as an array of bytes.
bool is_class_parameter(const ptx::Term& term, const ptx::Function& function) {
  return term.kind == ptx::Term::Kind::variable &&
         term.index < function.declaration->parameters.size() &&
         function.variables[term.index].is_array;
}

// Marks the values that are no more than pieces of a parameter of class type.
Marks parameter_pieces(const Dataflow& flow) {
  const auto transfer = [&](const ptx::Instruction& instruction,
                            std::uint8_t read) -> std::uint8_t {
    using enum ptx::Opcode;
    ptx::for_each_read(instruction, [&](const ptx::Term& term) {
      if (is_class_parameter(term, flow.body->function)) {
        read |= parameter_address;
      }
    });
    if (instruction.opcode == ld) {
      return (read & parameter_address) != 0 ? parameter_bytes : 0;
    }
    const bool only_moves_bits =
        instruction.is_any({mov, cvt, prmt, shr, shl, bfe, bfi, bit_or, bit_and});
    return only_moves_bits ? read : read & parameter_address;
  };
  return propagate(flow, transfer);
}

bool stores_parameter_piece(const SlotUse& use, const Marks& pieces) {
  return use.access && use.access->is_store &&
         (marks_of(pieces, use.site.instruction().operands.back()) & parameter_bytes) != 0;
}

// Whether at least half of the slot is filled from a parameter.
bool is_parameter_copy(const UsedSlot& used, const Marks& pieces) {
  std::int64_t copied_bytes = 0;
  for (const auto& use : used.uses) {
    if (stores_parameter_piece(use, pieces)) {
      const bool is_copy_loop = use.is_dynamic && use.site.loop_depth() > 0;
      copied_bytes += is_copy_loop ? used.slot.bytes : use.access->bits / 8;
    }
  }
  return 2 * copied_bytes >= used.slot.bytes;
}

// Whether the innermost loop around the access can end on a test of constants and counters alone.
bool is_indexed_by_counted_loop(const Site& site) {
  const auto& flow = *site.flow;
  const auto& blocks = flow.body->flow.blocks;
  const auto& own = flow.body->flow.block_at(site.index);
  const auto is_outside_loop = [&](std::size_t block) {
    return blocks[block].loop != own.loop && blocks[block].loop_depth <= own.loop_depth;
  };
  const auto leaves_on_a_count = [&](const Block& block) {
    const auto& guard = flow.instructions()[block.last - 1].guard;
    return block.loop == own.loop && guard && marks_of(flow.origins, &*guard) == 0 &&
           std::ranges::any_of(block.successors, is_outside_loop);
  };
  return own.loop >= 0 && marks_of(flow.origins, site.address()) == 0 &&
         std::ranges::any_of(blocks, leaves_on_a_count);
}

// sinf, cosf and tanf reduce a large argument in a small loop that reads a table of libdevice's
// and stores one word a turn.
bool stores_reduction_digit(const SlotUse& use) {
  constexpr std::size_t longest_loop = 31;
  assert(use.access || !use.is_dynamic);
  const auto& flow = *use.site.flow;
  const auto& block = flow.body->flow.block_at(use.site.index);
  const auto loop = std::span(flow.instructions()).subspan(block.first, block.last - block.first);
  const auto reads_table = [&](const ptx::Instruction& instruction) {
    const auto* address = ptx::address_operand(instruction);
    return address != nullptr && instruction.has(ptx::Modifier::nc) &&
           marks_of(flow.origins, *address) == from_library_table;
  };
  return use.is_dynamic && use.access->is_store && loop.size() <= longest_loop &&
         std::ranges::any_of(loop, reads_table);
}

// Empty if the slot is the user's. So is one in which clang put both a user's variable and a
// library's.
std::string owning_library(const UsedSlot& used) {
  const auto function = used.slot.flow->body->function.declaration->name;
  if (ptx::is_library_function(function)) {
    return library_name(function);
  }
  std::string library;
  std::set<std::size_t> scratch_roots;
  for (const auto& use : used.uses) {
    if (ptx::is_library_function(use.callee)) {
      library = library_name(use.callee);
    } else if (stores_reduction_digit(use)) {
      library = trigonometry_library;
      scratch_roots.insert(use.root);
    }
  }
  const auto is_users = [&](const SlotUse& use) {
    if (!use.access) {
      return !ptx::is_library_function(use.callee);
    }
    return use.is_dynamic && !scratch_roots.contains(use.root);
  };
  return std::ranges::any_of(used.uses, is_users) ? "" : library;
}

StackCause cause_of(const SlotUse& use) {
  if (!use.access) {
    return StackCause::escaping_address;
  }
  if (!use.is_dynamic) {
    return StackCause::aggregate_copy;
  }
  return is_indexed_by_counted_loop(use.site) ? StackCause::rolled_loop : StackCause::runtime_index;
}

void classify(UsedSlot& used, const Marks& pieces) {
  auto& slot = used.slot;
  for (const auto& use : used.uses) {
    slot.uses.push_back(use.site);
    slot.escapes = slot.escapes || !use.access;
    const auto cause = cause_of(use);
    if (cause > slot.cause) {
      slot.cause = cause;
      slot.callee = use.callee;
      slot.culprits.clear();
    }
    if (cause == slot.cause) {
      slot.culprits.push_back(use.site);
    }
  }
  if (auto library = owning_library(used); !library.empty()) {
    slot.cause = StackCause::library;
    slot.callee = std::move(library);
  } else if (is_parameter_copy(used, pieces)) {
    slot.cause = StackCause::parameter_copy;
  }
}

}  // namespace

std::vector<StackSlot> find_stack_slots(const Dataflow& flow,
                                        const std::vector<LayoutSlot>& layout) {
  const auto pointers = find_stack_pointers(flow);
  if (pointers.depot_bytes == 0) {
    return {};
  }
  auto by_offset =
      layout_fits(layout, pointers) ? slots_from_layout(layout) : slots_from_roots(pointers);
  collect_uses(flow, pointers, by_offset);
  const auto pieces = parameter_pieces(flow);
  std::vector<StackSlot> slots;
  for (auto& [offset, used] : by_offset) {
    if (used.uses.empty() || used.slot.bytes <= 0) {
      continue;
    }
    used.slot.flow = &flow;
    used.slot.offset = offset;
    classify(used, pieces);
    assert(!used.slot.culprits.empty());
    slots.push_back(std::move(used.slot));
  }
  return slots;
}

bool writes_slot(const Site& use) {
  const auto& instruction = use.instruction();
  return instruction.opcode == ptx::Opcode::st && instruction.space != ptx::StateSpace::param;
}

std::string library_name(std::string_view symbol) {
  if (symbol.starts_with("__internal_trig")) {
    return std::string(trigonometry_library);
  }
  if (symbol.starts_with("__internal_accurate_")) {
    return std::string(after(symbol, "accurate_"));
  }
  if (symbol == "__assertfail") {
    return "assert";
  }
  if (symbol == "vprintf") {
    return "printf";
  }
  return std::string(symbol);
}

}  // namespace twinptx::analysis
