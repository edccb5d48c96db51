// Initial values of variables (PTX ISA 5.4.4): constants, `name+4`, `generic(name)+4`, and
// `0xFF00(name)` for one byte of an address, in braces that may nest. ptxas 13.0 fills the
// elements in order, and does not pad an inner list that is short as the ISA says.
#include <bit>

#include "emulator/ptx/loader.h"
#include "emulator/ptx/slots.h"
#include "ptx/constant.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

std::uint64_t initial_value(ptx::Lexer& lexer, Type type, const AddressOf& address_of) {
  if (ptx::starts_constant(lexer) || lexer.peek() == "WARP_SZ") {
    return constant_bits(ptx::parse_constant(lexer), type);
  }
  const auto name = lexer.name();
  const bool is_generic = name == "generic" && lexer.accept("(");
  Address address = 0;
  if (is_generic) {
    address = address_of(lexer.name());
    lexer.expect(")");
  } else {
    address = address_in_space(address_of(name));
  }
  if (is_one_of(lexer.peek(), {"+", "-"})) {
    address += ptx::parse_integer_expression(lexer);
  }
  return address;
}

std::uint64_t initial_element(ptx::Lexer& lexer, Type type, const AddressOf& address_of) {
  const auto value = initial_value(lexer, type, address_of);
  if (!lexer.accept("(")) {
    return value;
  }
  const auto whole = initial_value(lexer, Type::u64, address_of);
  lexer.expect(")");
  return (whole & value) >> (std::countr_zero(value) % 64);
}

}  // namespace

std::string initial_bytes(const ptx::Variable& variable, const AddressOf& address_of) {
  std::string bytes;
  const int width = type_bytes(variable.type);
  ptx::Lexer lexer(variable.initializer, variable.initializer);
  // Texture and sampler references have no size, and fields in place of values.
  while (width > 0 && !lexer.peek().empty()) {
    if (!lexer.accept(",") && !lexer.accept("{") && !lexer.accept("}")) {
      const auto value = initial_element(lexer, variable.type, address_of);
      bytes.append(reinterpret_cast<const char*>(&value), std::min(width, 8));
      bytes.append(std::max(width - 8, 0), '\0');
    }
  }
  return bytes;
}

}  // namespace twinptx::emulator
