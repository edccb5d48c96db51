#include "ptx/stored_types.h"

#include <algorithm>
#include <map>

#include "ptx/instruction.h"

namespace twinptx::ptx {
namespace {

// `untyped` for any type that no tolerance is defined for.
StoredAs float_mark(Type type) {
  switch (type) {
    case Type::f16:
    case Type::f16x2:
      return StoredAs::float16;
    case Type::bf16:
    case Type::bf16x2:
      return StoredAs::bfloat16;
    case Type::tf32:
    case Type::f32:
    case Type::f32x2:
      return StoredAs::float32;
    case Type::f64:
      return StoredAs::float64;
    default:
      return StoredAs::untyped;
  }
}

// Of a register that has both values at different times.
StoredAs either_mark(StoredAs a, StoredAs b) {
  const auto [low, high] = std::minmax(a, b);
  // A sum that starts from a loaded value is a float throughout.
  if (low == high || low == StoredAs::none || (low == StoredAs::copied && is_float(high))) {
    return high;
  }
  return StoredAs::untyped;
}

// Shifts and logic are left out, since they also pack floats and set their signs.
bool computes_integer(const Instruction& instruction) {
  using enum Opcode;
  return instruction.is_any({add, addc, sub, subc, mul,  mul24, mad,   mad24, madc, div, rem,
                             min, max,  abs, neg,  popc, clz,   bfind, dp2a,  dp4a, sad});
}

// Of what an instruction makes by itself, and does not pass on from a register.
StoredAs computed_mark(const Instruction& instruction) {
  const auto type = instruction.types[0];
  const bool loads = instruction.is_any({Opcode::ld, Opcode::ldu, Opcode::ldmatrix, Opcode::atom});
  // Data of any type is moved as float4.
  if (loads && (!is_float(type) || instruction.vector_width > 1)) {
    return StoredAs::copied;
  }
  if (is_float(type)) {
    return float_mark(type);
  }
  if (instruction.opcode == Opcode::cvt || computes_integer(instruction)) {
    return StoredAs::integer;
  }
  return StoredAs::untyped;
}

// Null if no register or constant holds what it stores.
const Operand* stored_operand(const Instruction& store) {
  std::size_t index = 1;
  if (store.opcode == Opcode::atom) {
    index = store.has(Modifier::cas) ? 3 : 2;
  }
  if (!store.is_any({Opcode::st, Opcode::sust, Opcode::atom, Opcode::red}) ||
      index >= store.operands.size()) {
    return nullptr;
  }
  return &store.operands[index];
}

StoredAs stored_mark(const Instruction& store, StoredAs value) {
  const auto type = store.last_type();
  const bool is_plain =
      store.opcode == Opcode::st || (store.opcode == Opcode::sust && store.has(Modifier::b));
  // A value that was computed may be moved as another type, as halves are in a float4.
  if (is_plain && value >= StoredAs::integer) {
    return value;
  }
  if (is_plain && value == StoredAs::copied && store.vector_width > 1) {
    return value;
  }
  if (is_float(type)) {
    return float_mark(type);
  }
  if (store.has(Modifier::add) || store.has(Modifier::inc) || store.has(Modifier::dec)) {
    return StoredAs::integer;
  }
  if (value == StoredAs::none || (value == StoredAs::copied && !is_plain)) {
    return StoredAs::untyped;
  }
  return value;
}

bool may_write_memory(const Instruction& instruction) {
  return address_operand(instruction) != nullptr &&
         !instruction.is_any({Opcode::ld, Opcode::ldu, Opcode::ldmatrix, Opcode::tex, Opcode::tld4,
                              Opcode::txq, Opcode::suld, Opcode::suq});
}

// The variable that takes the one result of a direct call.
std::optional<AddressBase> result_variable(const Instruction& instruction) {
  const auto* const target = call_target(instruction);
  if (target == nullptr || target->kind != Term::Kind::symbol ||
      !writes_first_operand(instruction)) {
    return std::nullopt;
  }
  const auto& results = instruction.operands[0].terms;
  if (results.size() != 1 || results[0].kind != Term::Kind::variable) {
    return std::nullopt;
  }
  return AddressBase{results[0].index, results[0].text};
}

}  // namespace

// What is learned about a variable changes the loads from it, so then all starts over.
StoredTypes::StoredTypes(const Function& function, const FindFunction& find_callee,
                         Variables integers)
    : bases_(function), integers_(std::move(integers)) {
  constexpr int most_rounds = 4;
  std::map<std::string_view, std::optional<Function>> callees;
  assign_results(function);
  for (int round = 0; round < most_rounds; ++round) {
    const auto known = integers_.size();
    integers_.merge(given_only_integers(function));
    for (const auto& instruction : function.instructions) {
      const auto result = result_variable(instruction);
      if (!find_callee || !result || integers_.contains(*result)) {
        continue;
      }
      const auto [callee, is_new] = callees.try_emplace(call_target(instruction)->text);
      if (is_new) {
        callee->second = find_callee(callee->first);
      }
      if (callee->second && returns_integer(instruction, *callee->second)) {
        integers_.insert(*result);
      }
    }
    if (integers_.size() == known) {
      break;
    }
    assign_results(function);
  }
}

StoredTypes::Variables StoredTypes::given_only_integers(const Function& function) const {
  std::map<AddressBase, StateSpace> integers;
  Variables others;
  // Another function, or a store through a pointer, may write any shared or local variable.
  bool sees_all_stores = function.declaration->is_kernel;
  for (const auto& store : function.instructions) {
    sees_all_stores = sees_all_stores && store.opcode != Opcode::call;
    if (!may_write_memory(store) || store.space == StateSpace::global) {
      continue;
    }
    const auto base = bases_.of(store);
    const auto stored = of(store);
    const auto bytes = type_bytes(store.last_type()) * store.vector_width;
    if (!base) {
      sees_all_stores = false;
    } else if (bytes > 0 && bytes <= std::ssize(stored) &&
               std::count(stored.begin(), stored.begin() + bytes, StoredAs::integer) == bytes) {
      integers[*base] = store.space;
    } else {
      others.insert(*base);
    }
  }
  Variables found;
  for (const auto& [base, space] : integers) {
    const bool is_own = space == StateSpace::shared || space == StateSpace::local;
    if (!others.contains(base) && (space == StateSpace::param || (is_own && sees_all_stores))) {
      found.insert(base);
    }
  }
  return found;
}

// The calls that the callee makes are not followed.
bool StoredTypes::returns_integer(const Instruction& call, const Function& callee) const {
  const auto count = callee.declaration->parameters.size();
  if (callee.declaration->results.size() != 1) {
    return false;
  }
  Variables integers;
  const auto& arguments = call.operands.back().terms;
  for (std::size_t at = 0; at < std::min(count, arguments.size()); ++at) {
    if (integers_.contains({arguments[at].index, arguments[at].text})) {
      integers.insert({at, callee.variables[at].name});
    }
  }
  const StoredTypes types(callee, {}, std::move(integers));
  return types.integers_.contains({count, callee.variables[count].name});
}

bool StoredTypes::is_integer_load(const Instruction& instruction) const {
  if (instruction.opcode != Opcode::ld) {
    return false;
  }
  const auto base = bases_.of(instruction);
  return base && integers_.contains(*base);
}

void StoredTypes::assign_results(const Function& function) {
  registers_.assign(function.registers.size(), {});
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (const auto& instruction : function.instructions) {
      if (writes_first_operand(instruction) && assign_result(instruction)) {
        has_changed = true;
      }
    }
  }
}

StoredTypes::Bytes StoredTypes::bytes_of(const Term& term, Type type) const {
  if (term.kind == Term::Kind::reg) {
    return registers_[term.index];
  }
  auto mark = StoredAs::untyped;
  if (term.kind == Term::Kind::f32 || term.kind == Term::Kind::f64) {
    mark = StoredAs::copied;  // clang lets it share a register with a loaded integer
  } else if (term.kind == Term::Kind::special) {
    mark = StoredAs::integer;
  } else if (term.kind == Term::Kind::integer && (term.value == 0 || type == Type::b16)) {
    mark = StoredAs::none;  // a half has no other way to be a constant
  }
  Bytes bytes{};
  bytes.fill(mark);
  return bytes;
}

// "{a, b}" packs equal parts into a value of `type`.
StoredTypes::Bytes StoredTypes::bytes_of(const Operand& operand, Type type) const {
  Bytes bytes{};
  const auto& terms = operand.terms;
  if (terms.size() == 1) {
    return bytes_of(terms[0], type);
  }
  const auto whole = static_cast<std::size_t>(type_bytes(type));
  if (terms.empty() || whole > bytes.size()) {
    bytes.fill(StoredAs::untyped);
    return bytes;
  }
  const auto part = whole / terms.size();
  for (std::size_t at = 0; at < terms.size(); ++at) {
    std::copy_n(bytes_of(terms[at], type).begin(), part, bytes.begin() + at * part);
  }
  return bytes;
}

StoredTypes::Bytes StoredTypes::result_of(const Instruction& instruction) const {
  const auto type = instruction.types[0];
  const auto& operands = instruction.operands;
  const bool resizes =
      instruction.opcode == Opcode::cvt && !is_float(type) && !is_float(instruction.last_type());
  if ((resizes || instruction.is_any({Opcode::mov, Opcode::shfl})) && operands.size() > 1) {
    return bytes_of(operands[1], type);
  }
  Bytes bytes{};
  if (instruction.opcode == Opcode::selp && operands.size() > 2) {
    std::ranges::transform(bytes_of(operands[1], type), bytes_of(operands[2], type), bytes.begin(),
                           either_mark);
  } else if (is_integer_load(instruction)) {
    bytes.fill(StoredAs::integer);
  } else {
    bytes.fill(computed_mark(instruction));
  }
  return bytes;
}

bool StoredTypes::assign_result(const Instruction& instruction) {
  const auto result = result_of(instruction);
  const auto& targets = instruction.operands[0].terms;
  std::size_t part = 0;  // of the source that each target takes, if they unpack it
  if (instruction.opcode == Opcode::mov && targets.size() > 1) {
    part = static_cast<std::size_t>(type_bytes(instruction.types[0])) / targets.size();
  }
  bool has_changed = false;
  for (std::size_t at = 0; at < targets.size(); ++at) {
    if (targets[at].kind != Term::Kind::reg) {
      continue;
    }
    auto& known = registers_[targets[at].index];
    for (std::size_t byte = 0; byte < known.size(); ++byte) {
      const auto mark = either_mark(known[byte], result[(at * part + byte) % result.size()]);
      has_changed = has_changed || mark != known[byte];
      known[byte] = mark;
    }
  }
  return has_changed;
}

StoredBytes StoredTypes::of(const Instruction& store) const {
  StoredBytes stored{};
  stored.fill(stored_mark(store, StoredAs::none));
  const auto* const operand = stored_operand(store);
  const auto width = static_cast<std::size_t>(type_bytes(store.last_type()));
  if (operand == nullptr || width > Bytes{}.size() ||
      operand->terms.size() * width > stored.size()) {
    return stored;
  }
  for (std::size_t at = 0; at < operand->terms.size(); ++at) {
    const auto value = bytes_of(operand->terms[at], store.last_type());
    for (std::size_t byte = 0; byte < width; ++byte) {
      stored[at * width + byte] = stored_mark(store, value[byte]);
    }
  }
  return stored;
}

}  // namespace twinptx::ptx
