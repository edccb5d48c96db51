// A PTX file as data (PTX ISA chapters 4 and 11).
//
// parse_module reads what stands at file scope and only finds the end of each function body;
// parse_function reads one body. A huge file therefore costs little more memory than its text.
// Every string_view points into that text, which must outlive the Module.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/mnemonic.h"
#include "ptx/special_register.h"

namespace twinptx::ptx {

// Where several linked modules define one name, the definition of the highest kind is taken.
enum class Linkage : std::uint8_t { internal, weak, visible };

struct Variable {
  std::string_view name;
  StateSpace space = StateSpace::generic;
  Type type = Type::none;
  std::int64_t bytes = 0;  // 0 for an array of open size
  std::int64_t alignment = 0;
  bool is_array = false;
  std::uint8_t vector_width = 1;  // 4 for ".v4"
  bool is_extern = false;
  bool is_managed = false;
  Linkage linkage = Linkage::internal;
  std::string_view initializer;                 // what follows '=', unparsed
  std::shared_ptr<const std::string> own_name;  // holds `name` for one of "v<3>"
};

// ".maxntid 256, 1, 1"
struct Directive {
  std::string_view name;
  std::vector<std::int64_t> values;
};

struct Declaration {
  std::string_view name;
  bool is_kernel = false;
  Linkage linkage = Linkage::internal;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::vector<Directive> directives;
  std::string pragmas;    // those in its head
  std::string_view body;  // with its braces; empty for a function that is defined elsewhere
};

// A DWARF section, as data directives.
struct Section {
  std::string_view name;
  std::string_view body;
};

struct Module {
  std::string_view text;
  std::string_view version;
  std::string_view target;
  bool is_for_debugging = false;  // as -G makes it
  std::map<std::int64_t, std::string> files;
  std::multimap<std::string, std::int64_t, std::less<>> files_by_name;  // less their folders
  std::vector<Variable> variables;
  std::vector<Declaration> functions;
  std::unordered_map<std::string_view, std::size_t> function_index;
  std::vector<Section> sections;
  std::string pragmas;  // those at file scope
};

struct Term {
  enum class Kind : std::uint8_t {
    reg,       // `index` is in Function::registers
    special,   // `special` and `axis` say which
    variable,  // `index` is in Function::variables
    label,     // `index` is in Function::labels
    symbol,    // a variable or function at file scope, or a call prototype
    integer,
    f32,  // `value` holds the bits
    f64,
    sink,  // "_"
  };
  Kind kind = Kind::integer;
  bool negated = false;  // !%p
  bool minus = false;    // -%r, which only vmad takes
  SpecialRegister special = SpecialRegister::unknown;
  std::uint8_t axis = 0;  // 0 to 2 for ".x" to ".z"; 0 if it has none
  std::size_t index = 0;
  std::int64_t value = 0;
  std::string_view text;

  [[nodiscard]] bool is_constant() const {
    return kind == Kind::integer || kind == Kind::f32 || kind == Kind::f64;
  }
};

struct Operand {
  enum class Form : std::uint8_t {
    single,
    address,  // [a+4]; a texture's coordinates follow as further terms
    vector,   // {a, b}
    list,     // (a, b)
    pair,     // a|b
  };
  Form form = Form::single;
  std::vector<Term> terms;
  std::int64_t offset = 0;  // of an address, or of "symbol+4"
  // Not 0 for "array[%r+1]", whose terms are the array and the register. Like "array[1]", that is
  // an address in ld and st, and otherwise a single operand.
  std::uint8_t index_scale = 0;
};

struct Instruction : Mnemonic {
  std::optional<Term> guard;
  std::vector<Operand> operands;
  int position = -1;              // in Function::positions
  bool borrows_position = false;  // it has line 0, and stands with the instruction before it
};

// A point in the source, and the call through which it was inlined.
struct Position {
  std::string_view file;
  int line = 0;
  int column = 0;
  int inlined_at = -1;  // always an earlier position
  // The calling function was itself inlined several times, and the PTX does not say which this is.
  bool has_guessed_caller = false;
};

struct Register {
  std::string_view name;
  Type type = Type::none;
  std::uint8_t vector_width = 1;
  std::optional<std::size_t> variable;  // in Function::variables, for a parameter or a result
};

struct Label {
  std::string_view name;
  std::size_t instruction = 0;        // the next one, or the count
  std::vector<std::size_t> branches;  // the labels of a .branchtargets list
};

struct Pragma {
  std::string_view text;        // "nounroll", with its quotes
  std::size_t instruction = 0;  // the next one, or the count
};

struct Function {
  const Declaration* declaration = nullptr;
  std::vector<Register> registers;  // those in use, by first mention; inner scopes get their own
  std::vector<Variable> variables;  // the parameters, then the results, then those of the body
  std::vector<Label> labels;
  std::vector<Instruction> instructions;
  std::vector<Position> positions;
  std::vector<Pragma> pragmas;
};

// The variable that a term names, in the function or at file scope. Null if it names none.
const Variable* find_variable(const Module& module, const Function& function, const Term& term);

// Both throw Error with the line number. `text` is a whole file.
Module parse_module(std::string_view text);
Function parse_function(const Module& module, const Declaration& declaration);

}  // namespace twinptx::ptx
