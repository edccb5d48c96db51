// Initial values of variables (PTX ISA 5.4.4): numbers, `name+4`, `generic(name)+4`, and
// `0xFF00(name)` for one byte of an address, in braces that may nest.
#include <bit>

#include "emulator/program.h"
#include "emulator/slots.h"
#include "ptx/lexer.h"

namespace twinptx::emulator {
namespace {

using AddressOf = std::function<Address(std::string_view)>;

std::uint64_t initial_element(ptx::Lexer& lexer, std::string_view type,
                              const AddressOf& address_of) {
  const bool minus = lexer.accept("-");
  const auto word = lexer.next();
  std::uint64_t value = 0;
  if (auto number = ptx::parse_number(word)) {
    value = constant_bits(*number, type);
    if (lexer.accept("(")) {
      value =
          (initial_element(lexer, ".u64", address_of) & value) >> (std::countr_zero(value) % 64);
      lexer.expect(")");
    } else if (minus) {
      const bool is_float = number->kind != ptx::Term::Kind::integer || type.starts_with(".f");
      value = is_float ? value ^ (std::uint64_t{1} << (8 * ptx::type_bytes(type) - 1)) : 0 - value;
    }
  } else if (word == "generic" && lexer.accept("(")) {
    value = address_of(lexer.next());
    lexer.expect(")");
  } else {
    value = address_in_space(address_of(word));
  }
  while (lexer.accept("+") || lexer.peek() == "-") {
    value += initial_element(lexer, ".u64", address_of);
  }
  return value;
}

}  // namespace

std::string initial_bytes(const ptx::Variable& variable, const AddressOf& address_of) {
  std::string bytes;
  const int width = ptx::type_bytes(variable.type);
  ptx::Lexer lexer(variable.initializer, variable.initializer);
  // Texture and sampler references have no size, and fields in place of values.
  while (width > 0 && width <= 8 && !lexer.peek().empty()) {
    if (!lexer.accept(",") && !lexer.accept("{") && !lexer.accept("}")) {
      const auto value = initial_element(lexer, variable.type, address_of);
      bytes.append(reinterpret_cast<const char*>(&value), static_cast<std::size_t>(width));
    }
  }
  return bytes;
}

}  // namespace twinptx::emulator
