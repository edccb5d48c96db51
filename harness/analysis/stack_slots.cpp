#include "analysis/stack_slots.h"

#include <ranges>
#include <set>

#include "analysis/stack_pointers.h"

namespace twinptx::analysis {
namespace {

struct SlotUse {
  Site site;
  std::size_t root = 0;
  std::optional<Access> access;  // none where the address escapes
  bool is_dynamic = false;
  std::string_view callee;
};

struct SlotDraft {
  StackSlot slot;
  std::vector<SlotUse> uses;
};

using Drafts = std::map<std::int64_t, SlotDraft>;  // by offset

bool layout_fits(const std::vector<LayoutSlot>& layout, const StackPointers& pointers) {
  const auto inside_a_slot = [&](const StackRoot& root) {
    return std::ranges::any_of(layout, [&](const LayoutSlot& slot) {
      return root.offset >= slot.offset && root.offset <= slot.offset + slot.bytes;
    });
  };
  const auto slack =
      layout.empty() ? -1 : pointers.depot_bytes - (layout.back().offset + layout.back().bytes);
  return slack >= 0 && slack < 16 &&
         std::ranges::all_of(
             pointers.of_register,
             [&](const StackPointer& pointer) {
               return std::ranges::all_of(pointer.roots, inside_a_slot);
             });
}

Drafts outline_slots(const StackPointers& pointers, const std::vector<LayoutSlot>& layout) {
  Drafts drafts{{0, {}}};
  if (layout_fits(layout, pointers)) {
    for (const auto& slot : layout) {
      auto& draft = drafts[slot.offset].slot;
      draft.bytes = std::max(draft.bytes, slot.bytes);
      append(draft.variables, slot.variables);
    }
    return drafts;
  }
  for (const auto* list : {&pointers.of_register, &pointers.of_variable}) {
    for (const auto& pointer : *list) {
      for (const auto& root : pointer.roots) {
        drafts[std::clamp<std::int64_t>(root.offset, 0, pointers.depot_bytes) %
               pointers.depot_bytes];
      }
    }
  }
  auto end = pointers.depot_bytes;
  for (auto& [offset, draft] : std::views::reverse(drafts)) {
    draft.slot.bytes = std::exchange(end, offset) - offset;
  }
  return drafts;
}

void add_use(Drafts& drafts, const StackPointer& pointer, std::int64_t displacement, SlotUse use) {
  for (const auto& root : pointer.roots) {
    const auto offset =
        pointer.is_depot ? root.offset + static_cast<std::int32_t>(displacement) : root.offset;
    use.root = root.instruction;
    std::prev(drafts.upper_bound(std::max<std::int64_t>(offset, 0)))->second.uses.push_back(use);
  }
}

void collect_uses(const Dataflow& flow, const StackPointers& pointers, Drafts& drafts) {
  for (Site site{&flow}; site.index < flow.instructions().size(); ++site.index) {
    const auto& instruction = site.instruction();
    const auto access = ptx::memory_access(instruction);
    if (!access) {
      continue;
    }
    const auto* address = ptx::address_operand(instruction);
    if (const auto* pointer = pointers.find(address->terms.data())) {
      // A pointer that is one of several constants is a choice between objects, and no index.
      const bool is_choice = pointer->roots.front().offset != pointer->roots.back().offset;
      add_use(drafts, *pointer, address->offset, {site, 0, access, !pointer->offset && !is_choice});
    }
    for (const auto& value :
         access->is_store ? instruction.operands.back().terms : std::vector<ptx::Term>{}) {
      if (const auto* pointer = pointers.find(&value)) {
        const bool is_argument = access->space == Space::param;
        add_use(drafts, *pointer, 0,
                {.site = site, .callee = is_argument ? callee_of_argument(flow, site.index) : ""});
      }
    }
  }
}

constexpr std::uint8_t parameter_address = 1;
constexpr std::uint8_t parameter_bytes = 2;

// Marks the values that are no more than pieces of a parameter of class type.
Marks parameter_pieces(const Dataflow& flow) {
  const auto& function = flow.body->function;
  return propagate(
      flow, [&](const ptx::Instruction& instruction, std::uint8_t read) -> std::uint8_t {
        ptx::for_each_read(instruction, [&](const ptx::Term& term) {
          const bool is_parameter = term.kind == ptx::Term::Kind::variable &&
                                    term.index < function.declaration->parameters.size();
          read |= is_parameter && function.variables[term.index].is_array ? parameter_address : 0;
        });
        const auto base = ptx::base_opcode(instruction);
        if (base == "ld") {
          return (read & parameter_address) != 0 ? parameter_bytes : 0;
        }
        const bool moves_bits =
            is_one_of(base, {"mov", "cvt", "prmt", "shr", "shl", "bfe", "bfi", "or", "and"});
        return moves_bits ? read : read & parameter_address;
      });
}

std::uint8_t stored_marks(const Marks& marks, const SlotUse& use) {
  return use.access && use.access->is_store
             ? marks_of(marks, use.site.instruction().operands.back())
             : 0;
}

bool is_parameter_copy(const SlotDraft& draft, const Marks& pieces) {
  std::int64_t copied = 0;
  for (const auto& use : draft.uses) {
    if ((stored_marks(pieces, use) & parameter_bytes) != 0) {
      copied +=
          use.is_dynamic && use.site.loop_depth() > 0 ? draft.slot.bytes : use.access->bits / 8;
    }
  }
  return 2 * copied >= draft.slot.bytes;
}

// Whether the innermost loop around the access can end on a test of constants and counters alone.
bool is_indexed_by_counted_loop(const Site& site) {
  const auto& flow = *site.flow;
  const auto& blocks = flow.body->flow.blocks;
  const auto& own = flow.body->flow.block_at(site.index);
  const auto leaves_on_a_count = [&](const Block& block) {
    const auto& guard = flow.instructions()[block.last - 1].guard;
    return block.loop == own.loop && guard && marks_of(flow.origins, &*guard) == 0 &&
           std::ranges::any_of(block.successors, [&](std::size_t next) {
             return blocks[next].loop != own.loop && blocks[next].loop_depth <= own.loop_depth;
           });
  };
  return own.loop >= 0 && marks_of(flow.origins, *ptx::address_operand(site.instruction())) == 0 &&
         std::ranges::any_of(blocks, leaves_on_a_count);
}

// sinf, cosf and tanf reduce a large argument in a small loop that reads a table of libdevice's
// and stores one word a turn.
bool stores_reduction_digit(const SlotUse& use) {
  const auto& flow = *use.site.flow;
  const auto& block = flow.body->flow.block_at(use.site.index);
  const auto reads_table = [&](const ptx::Instruction& instruction) {
    const auto* address = ptx::address_operand(instruction);
    return address != nullptr && ptx::has_modifier(instruction, ".nc") &&
           marks_of(flow.origins, *address) == from_library_table;
  };
  return use.is_dynamic && use.access->is_store && block.last - block.first < 32 &&
         std::ranges::any_of(
             std::span(flow.instructions()).subspan(block.first, block.last - block.first),
             reads_table);
}

// clang may put a user's variable and a library's in one slot, which then is the user's.
std::string owning_library(const SlotDraft& draft) {
  const auto& flow = *draft.slot.flow;
  if (const auto function = flow.body->function.declaration->name;
      ptx::is_library_function(function)) {
    return library_name(function);
  }
  std::string library;
  std::set<std::size_t> scratch_roots;
  for (const auto& use : draft.uses) {
    if (ptx::is_library_function(use.callee)) {
      library = library_name(use.callee);
    } else if (stores_reduction_digit(use)) {
      library = library_name("__internal_trig");
      scratch_roots.insert(use.root);
    }
  }
  const bool is_users = std::ranges::any_of(draft.uses, [&](const SlotUse& use) {
    return use.access ? use.is_dynamic && !scratch_roots.contains(use.root)
                      : !ptx::is_library_function(use.callee);
  });
  return is_users ? "" : library;
}

void classify(SlotDraft& draft, const Marks& pieces) {
  auto& slot = draft.slot;
  for (const auto& use : draft.uses) {
    slot.touches.push_back(use.site);
    slot.escapes = slot.escapes || !use.access;
    auto cause = use.access ? StackCause::aggregate_copy : StackCause::escaping_address;
    if (use.is_dynamic) {
      cause = is_indexed_by_counted_loop(use.site) ? StackCause::rolled_loop
                                                   : StackCause::runtime_index;
    }
    if (cause > slot.cause) {
      slot.cause = cause;
      slot.callee = use.callee;
      slot.culprits.clear();
    }
    if (cause == slot.cause) {
      slot.culprits.push_back(use.site);
    }
  }
  if (auto library = owning_library(draft); !library.empty()) {
    slot.cause = StackCause::library;
    slot.callee = std::move(library);
  } else if (is_parameter_copy(draft, pieces)) {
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
  auto drafts = outline_slots(pointers, layout);
  collect_uses(flow, pointers, drafts);
  const auto pieces = parameter_pieces(flow);
  std::vector<StackSlot> slots;
  for (auto& [offset, draft] : drafts) {
    draft.slot.flow = &flow;
    draft.slot.offset = offset;
    classify(draft, pieces);
    if (!draft.uses.empty() && draft.slot.bytes > 0) {
      slots.push_back(std::move(draft.slot));
    }
  }
  return slots;
}

std::string library_name(std::string_view symbol) {
  if (symbol.starts_with("__internal_trig")) {
    return "sin, cos or tan";
  }
  if (symbol.starts_with("__internal_accurate_")) {
    return std::string(after(symbol, "accurate_"));
  }
  if (symbol == "__assertfail") {
    return "assert";
  }
  return std::string(symbol == "vprintf" ? "printf" : symbol);
}

}  // namespace twinptx::analysis
