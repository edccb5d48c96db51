// The functions that some kernels run, as plain trees. A template stands here once for each
// instance, with that instance's types and constants. Parentheses, implicit conversions and trivial
// copies have no node.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "toolchain/compile.h"

namespace twinptx::source {

enum class TypeKind : std::uint8_t {
  other,
  none,
  integer,
  real,
  pointer,
  reference,
  array,
  record
};

struct CodeType {
  struct Member {
    std::string name;
    const CodeType* type = nullptr;
  };

  TypeKind kind = TypeKind::other;
  std::string name;  // canonical, and with no qualifier
  std::int64_t bytes = 0;
  std::int64_t alignment = 0;
  std::int64_t length = 0;            // of an array
  const CodeType* element = nullptr;  // of an array, a pointer or a reference
  std::vector<Member> members;        // only of a struct that braces fill member by member
  bool is_const = false;
  bool is_volatile = false;
  bool is_restrict = false;
};

// Where a token is written, which may be in the body of a macro.
struct Spot {
  int file = -1;  // in CodeTree::files; -1 for one that was pasted together
  std::uint32_t offset = 0;
};

enum class NodeKind : std::uint8_t {
  other,
  function,  // its parameters, and then its body
  parameter,
  variable,  // its last child is its initialiser, if it has one
  compound,
  declarations,
  for_loop,  // its body comes last
  range_loop,
  other_loop,
  branch,
  jump,
  assembly,
  name,
  member,
  subscript,
  call,        // its callee, and then its arguments
  assignment,  // also += and its kin
  increment,
  operation,  // any other with one or two operands
  address,
  dereference,
  choice,
  cast,
  literal,
  braces,
  lambda,
};

// Within a method, a field of its own object is a name, as a variable is.
enum class Storage : std::uint8_t { none, automatic, parameter, field, shared, constant, global };

// Stands for one declaration.
using DeclarationId = const void*;

struct Node {
  NodeKind kind = NodeKind::other;
  std::string name;  // or the operator
  const CodeType* type = nullptr;
  Spot first;
  Spot at;  // its name, or the = of a struct's assignment
  // Where it stands once macros are expanded.
  int file = -1;
  int first_line = 0;
  int last_line = 0;
  DeclarationId declaration = nullptr;  // its own, or that which it names or calls
  Storage storage = Storage::none;      // of that variable
  bool is_reference = false;            // likewise
  std::optional<std::int64_t> value;    // of a constant integer
  std::vector<Node> children;
  const Node* parent = nullptr;
};

struct Function {
  Node definition;
  std::optional<Node> prototype;
  Spot outermost;  // where the declaration starts that holds it at the scope of a namespace
  bool is_kernel = false;
  bool is_instance = false;  // of a template
};

// Its parts point to one another, so it is moved and never copied.
struct CodeTree {
  std::vector<fs::path> files;
  std::map<std::string, CodeType> types;
  std::deque<Function> functions;  // none of a system header
};

// `kernels` have the names that a report gives them. Throws if no clang with a libclang is
// installed.
CodeTree read_code_tree(const toolchain::Job& job, const Strings& kernels,
                        toolchain::Runner& runner);

}  // namespace twinptx::source
