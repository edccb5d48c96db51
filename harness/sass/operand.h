// An operand, as nvdisasm prints it:
//
//   -|R2|.H0_H0   !P0   UR4   0x10   -0.5   c[0x0][0x210]   desc[UR4][R2.64+0x10]   `(.L_x_3)
//
// A form that is not understood keeps its text and its mentions, so it still lists and diffs.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace twinptx::sass {

enum class RegisterFile : std::uint8_t { general, uniform, predicate, uniform_predicate, barrier };

// "R", "UR", "P", "UP" or "B".
std::string_view prefix_of(RegisterFile file);

struct Register {
  // The number of RZ and URZ, which are always 0, and of PT and UPT, which are always true.
  static constexpr int hardwired = -1;

  RegisterFile file = RegisterFile::general;
  int number = 0;

  bool operator==(const Register&) const = default;

  [[nodiscard]] bool is_predicate() const {
    return file == RegisterFile::predicate || file == RegisterFile::uniform_predicate;
  }
};

// A numbered register, or a label or function, within an operand.
struct Mention {
  std::string_view text;  // "R2" or "`(.L_x_3)", a part of Operand::text
  std::optional<Register> reg;
  bool is_pair = false;     // "R2.64"
  std::string_view target;  // ".L_x_3", if it is no register
};

// What stands in brackets: the sum of the parts that are there.
struct Address {
  std::optional<Register> base;
  bool is_wide = false;    // the base is a pair
  bool is_narrow = false;  // it is not, whatever the instruction says: "R2.U32"
  int scale = 1;           // of the base: "R2.X4"
  std::optional<Register> uniform;
  std::int64_t offset = 0;
};

struct Operand {
  enum class Kind : std::uint8_t {
    other,
    other_address,  // has brackets, as "gdesc[UR4]" has
    reg,
    integer,
    real,
    constant,  // `address` in the constant bank `bank`
    memory,    // `address`; `reg` holds the descriptor, if there is one
    target,    // a label or a function, which is its one mention
  };
  Kind kind = Kind::other;
  std::string_view text;
  std::vector<Mention> mentions;  // in the order of the text

  bool negated = false;   // -R2
  bool inverted = false;  // ~R2 and !P0
  bool absolute = false;  // |R2|
  std::optional<Register> reg;
  std::int64_t integer = 0;
  double real = 0;
  int bank = 0;
  Address address;
  std::string_view suffix;  // what follows a register or a constant, such as ".reuse" or ".H0_H0"

  // These three depend on the instruction, and parse_instruction sets them.
  bool follows_blank = false;  // and no comma, as in "BRX R4 -0xd0"
  bool is_written = false;
  int register_count = 1;  // a wide value lies in consecutive registers, named by the first

  [[nodiscard]] bool has_brackets() const {
    return kind == Kind::constant || kind == Kind::memory || kind == Kind::other_address;
  }
};

// Nothing unless all of `word` is a register.
std::optional<Register> parse_register(std::string_view word);
// The result views `text`.
Operand parse_operand(std::string_view text);

}  // namespace twinptx::sass
