#include "emulator/ptx/slots.h"

#include "ptx/instruction.h"
#include "support/error.h"

namespace twinptx::emulator {
namespace {

struct Lifetime {
  std::optional<std::size_t> block;
  std::size_t last = 0;
  bool escapes = false;  // its value may come from outside one run through `block`
};

std::vector<Lifetime> register_lifetimes(const ptx::Body& body) {
  std::vector<Lifetime> lifetimes(body.function.registers.size());
  for (std::size_t at = 0; at < body.function.instructions.size(); ++at) {
    const auto& instruction = body.function.instructions[at];
    const auto mention = [&](std::size_t index, bool defines) {
      auto& lifetime = lifetimes[index];
      const auto block = body.flow.block_of[at];
      const bool is_read_first = !lifetime.block && !defines;
      const bool changes_block = lifetime.block && *lifetime.block != block;
      lifetime = {block, at, lifetime.escapes || is_read_first || changes_block};
    };
    ptx::for_each_read(instruction, [&](const ptx::Term& term) {
      if (term.kind == ptx::Term::Kind::reg) {
        mention(term.index, false);
      }
    });
    ptx::for_each_written_register(instruction, [&](std::size_t index) {
      mention(index, !instruction.guard);
      lifetimes[index].escapes |= instruction.opcode == Opcode::wgmma;  // which writes it later
    });
  }
  return lifetimes;
}

}  // namespace

unsigned slot_words(Type type) {
  if (type == Type::pred) {
    return 1;
  }
  return warp_size * std::max(type_bytes(type) / 4, 1);
}

std::uint64_t constant_bits(const ptx::Term& term, Type type) {
  using Kind = ptx::Term::Kind;
  const auto bits = static_cast<std::uint64_t>(term.value);
  auto number = static_cast<double>(term.value);
  if (term.kind == Kind::f64) {
    number = std::bit_cast<double>(bits);
  }
  if ((type == Type::f32 && term.kind != Kind::f32) ||
      (type == Type::b32 && term.kind == Kind::f64)) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(number));
  }
  if (type == Type::f64 && term.kind == Kind::integer) {
    return std::bit_cast<std::uint64_t>(number);
  }
  return bits;  // ptxas 13.0 does not convert a "0f" constant for .f64, though the ISA says so
}

Slots::Slots(const ptx::Body& body, const std::vector<RegisterUse>& uses)
    : function_(body.function),
      uses_(uses),
      registers_(function_.registers.size()),
      dying_(function_.instructions.size()) {
  constant(1, 1);
  for (const auto& lifetime : register_lifetimes(body)) {
    const auto index = is_short_lived_.size();
    // A guard is not among the mentions, so predicates keep their word.
    is_short_lived_.push_back(lifetime.block && !lifetime.escapes &&
                              function_.registers[index].type != Type::pred);
    if (is_short_lived_.back()) {
      dying_[lifetime.last].push_back(index);
    }
  }
}

Slot Slots::add(unsigned words) {
  const auto end = static_cast<Slot>(frame_.size());
  if (words > 1) {
    frame_.resize(end + words);
    return end;
  }
  if (next_predicate_ % row_alignment_words == 0) {
    next_predicate_ = end;
    frame_.resize(end + row_alignment_words);
  }
  return next_predicate_++;
}

Slot Slots::add(Pool pool) {
  const auto slot = add(pool.words);
  register_slots_.push_back({slot, pool.words});
  if (pool.affects_control) {
    control_slots_.push_back({slot, pool.words});
  }
  return slot;
}

Slot Slots::reuse_or_add(Pool pool) {
  auto& spare = free_[pool];
  if (spare.empty()) {
    return add(pool);
  }
  const auto slot = spare.back();
  spare.pop_back();
  return slot;
}

Slots::Pool Slots::pool_of(std::size_t index) const {
  return {slot_words(function_.registers[index].type), uses_[index].affects_control};
}

Slot Slots::of_register(std::size_t index) {
  auto& slot = registers_[index];
  if (!slot && is_short_lived_[index]) {
    slot = reuse_or_add(pool_of(index));
  } else if (!slot) {
    slot = add(pool_of(index));
  }
  return *slot;
}

Slot Slots::constant(std::uint64_t bits, unsigned words) {
  const auto [entry, added] = constants_.try_emplace({bits, words});
  if (!added) {
    return entry->second;
  }
  const auto slot = entry->second = add(words);
  if (words == 1) {
    frame_[slot] = bits != 0 ? all_lanes : 0;
  } else if (words == warp_size) {
    std::fill_n(&frame_[slot], warp_size, static_cast<Word>(bits));
  } else {
    for_each_lane(all_lanes, [&](unsigned lane) { write_lane(frame_.data(), slot, lane, bits); });
  }
  return slot;
}

Slot Slots::temporary(unsigned words) {
  return temporaries_.emplace_back(words, reuse_or_add({words, false})).second;
}

Slot Slots::carry() {
  if (!carry_) {
    carry_ = add({1, true});
  }
  return *carry_;
}

void Slots::end_instruction(std::size_t instruction) {
  for (const auto& [words, slot] : temporaries_) {
    free_[{words, false}].push_back(slot);
  }
  temporaries_.clear();
  for (const auto index : dying_[instruction]) {
    if (registers_[index]) {
      free_[pool_of(index)].push_back(*registers_[index]);
    }
  }
}

}  // namespace twinptx::emulator
