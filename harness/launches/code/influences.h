// What decides each branch and address of a kernel, and so what each argument is for. The search
// changes only what can matter.
//
// This is a taint analysis that ignores the order of instructions, which costs little precision as
// compilers write nearly every PTX register once.
#pragma once

#include <bitset>
#include <map>
#include <vector>

#include "launches/code/signature.h"

namespace twinptx::launches {

// A set of the things that a value is computed from.
class Sources {
 public:
  static Sources field(std::size_t index) { return one(index % field_bits); }
  static Sources thread(std::size_t axis) { return one(field_bits + axis); }     // threadIdx
  static Sources block(std::size_t axis) { return one(field_bits + 3 + axis); }  // blockIdx
  static Sources block_size() { return one(field_bits + 6); }
  static Sources grid_size() { return one(field_bits + 7); }
  static Sources data() { return one(field_bits + 8); }  // anything that was loaded
  // The index of a thread has been divided by 32 on the way.
  static Sources warp() { return one(field_bits + 9); }
  static Sources all_fields() { return Sources(~Bits() >> (Bits().size() - field_bits)); }
  static Sources threads() { return thread(0) | thread(1) | thread(2); }
  static Sources blocks() { return block(0) | block(1) | block(2); }
  static Sources all() { return Sources(~Bits()); }

  Sources() = default;
  [[nodiscard]] bool meets(const Sources& other) const { return (bits_ & other.bits_).any(); }
  [[nodiscard]] bool varies_by_thread() const { return meets(threads() | blocks()); }
  [[nodiscard]] std::size_t hash() const { return std::hash<Bits>()(bits_); }
  Sources operator|(const Sources& other) const { return Sources(bits_ | other.bits_); }
  Sources& operator|=(const Sources& other) { return *this = *this | other; }
  bool operator==(const Sources&) const = default;

 private:
  using Bits = std::bitset<128>;
  static constexpr std::size_t field_bits = 118;  // further fields share them

  explicit Sources(const Bits& bits) : bits_(bits) {}
  static Sources one(std::size_t bit) { return Sources(Bits().set(bit)); }

  Bits bits_;
};

// What a branch depends on, and the constants that are a part of its test.
struct Condition {
  Sources sources;
  std::vector<std::int64_t> integers;
  std::vector<double> reals;
};

// What the code does with one field.
struct FieldUse {
  bool is_bound = false;  // it is compared by size, or with something that varies
  bool is_divisor = false;
  bool is_dividend = false;    // of another argument
  bool is_factor = false;      // of something that varies by thread, or is loaded
  bool scales_thread = false;  // that other factor varies with threadIdx
  bool is_shift = false;       // it counts the bits of one
  bool is_reciprocal = false;  // the upper half of a product with it is taken
  bool is_in_address = false;
  bool is_tested_for_zero = false;  // by itself
  Sources guarded;  // the indices that it bounds, with the fields that do so together with it
};

struct Influences {
  std::vector<Condition> conditions;  // by block
  std::vector<FieldUse> fields;
  std::vector<Sources> global_addresses;  // of each access
  std::map<int, Sources> addresses;       // of any memory, by line
  std::map<int, Sources> divisors;
  // Constants that stand where the block's size could: in blockIdx.x * 256 and in i += 256.
  std::vector<std::int64_t> block_sizes;
  std::vector<std::uint32_t> arrival_counts;  // of its mbarriers
  bool finds_its_warp = false;                // it divides threadIdx.x by 32
};

// `places` has one entry for each field of the signature that the launches are made for.
Influences find_influences(const KernelCode& code, const std::vector<Placement>& places);

}  // namespace twinptx::launches
