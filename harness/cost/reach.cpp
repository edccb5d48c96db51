#include "cost/reach.h"

#include "sass/mnemonic.h"
#include "support/text.h"

namespace twinptx::cost {
namespace {

using OpcodeTest = bool (*)(std::string_view opcode);

// Null for a fact that no one instruction stands for.
OpcodeTest opcodes_behind(Fact fact) {
  switch (fact) {
    case Fact::frame_bytes:
    case Fact::stack_bytes:
    case Fact::spill_store_bytes:
    case Fact::spill_load_bytes:
      return [](std::string_view opcode) { return is_one_of(opcode, {"LDL", "STL"}); };
    case Fact::has_generic_accesses:
      return [](std::string_view opcode) { return is_one_of(opcode, {"LD", "ST"}); };
    case Fact::has_fp64:
    case Fact::has_special_fp64:
      return [](std::string_view opcode) {
        return is_one_of(opcode, {"DADD", "DMUL", "DFMA", "DSETP", "DMMA"});
      };
    case Fact::has_calls:
    case Fact::has_system_calls:
      return [](std::string_view opcode) { return opcode == "CALL"; };
    case Fact::has_64_bit_division:
      return [](std::string_view opcode) { return opcode == "CALL" || opcode == "I2F"; };
    case Fact::barriers:
      return [](std::string_view opcode) { return opcode == "BAR"; };
    case Fact::block_fences:
    case Fact::cluster_fences:
    case Fact::device_fences:
    case Fact::system_fences:
      return [](std::string_view opcode) { return opcode == "MEMBAR"; };
    case Fact::shared_atomics:
    case Fact::block_atomics:
    case Fact::cluster_atomics:
    case Fact::device_atomics:
    case Fact::system_atomics:
    case Fact::compare_and_swaps:
      return [](std::string_view opcode) {
        return opcode.starts_with("ATOM") || opcode == "RED" || opcode == "REDG";
      };
    default:
      return nullptr;
  }
}

// Whether an access of the narrowest width has run, and one of the widest.
std::pair<bool, bool> has_run_extremes(const Profile& profile, std::string_view prefix) {
  std::map<int, bool> has_run;  // by width
  for (const auto& instruction : profile.instructions) {
    const auto opcode = base_opcode(instruction);
    if (opcode == prefix || opcode == fmt::format("{}G", prefix)) {
      has_run[sass::parse_mnemonic(instruction.opcode).width_bits] |=
          instruction.counts.global_sectors > 0;
    }
  }
  if (has_run.empty()) {
    return {true, true};
  }
  return {has_run.begin()->second, has_run.rbegin()->second};
}

}  // namespace

std::vector<Fact> unreached_facts(const Profile& profile) {
  std::vector<Fact> facts;
  for (const auto fact : facts_in_goldens()) {
    const auto is_its_opcode = opcodes_behind(fact);
    bool has_any = false;
    bool has_run = false;
    for (std::size_t at = 0; is_its_opcode != nullptr && at < profile.instructions.size(); ++at) {
      const auto& instruction = profile.instructions[at];
      const bool is_it = is_its_opcode(base_opcode(instruction));
      has_any |= is_it;
      has_run |= is_it && instruction.counts.warp_instructions > 0;
    }
    if (has_any && !has_run) {
      facts.push_back(fact);
    }
  }
  using enum Fact;
  const auto add_unless = [&](bool has_run, std::vector<Fact> more) {
    append(facts, has_run ? std::vector<Fact>{} : std::move(more));
  };
  const auto [narrow_load, wide_load] = has_run_extremes(profile, "LD");
  const auto [narrow_store, wide_store] = has_run_extremes(profile, "ST");
  add_unless(narrow_load, {narrowest_load_bits, narrowest_load_bits_with_generic});
  add_unless(wide_load, {widest_load_bits, widest_load_bits_with_generic});
  add_unless(narrow_store, {narrowest_store_bits, narrowest_store_bits_with_generic});
  add_unless(wide_store, {widest_store_bits, widest_store_bits_with_generic});
  return facts;
}

}  // namespace twinptx::cost
