// Registers have no address. To choose among a few at run time, each is compared and selected.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

constexpr std::int64_t most_values = 32;

constexpr std::string_view reader =
    R"(// values[index], by selects, so that the array can stay in registers.
template <class T, int N>
__device__ __forceinline__ T element_at(const T (&values)[N], int index) {
  T chosen = values[0];
#pragma unroll
  for (int k = 1; k < N; ++k) {
    chosen = k == index ? values[k] : chosen;
  }
  return chosen;
}
)";

constexpr std::string_view writer =
    R"(// values[index] = value, by selects, so that the array can stay in registers.
template <class T, int N, class Value>
__device__ __forceinline__ void set_element(T (&values)[N], int index, Value value) {
#pragma unroll
  for (int k = 0; k < N; ++k) {
    values[k] = k == index ? static_cast<T>(value) : values[k];
  }
}
)";

class Selector {
 public:
  explicit Selector(const Site& site) : site_(site) {
    for (const auto* subscript : site.nodes(NodeKind::subscript)) {
      const auto& array = subscript->children[0];
      if (site.is_suspect(root_of(array)) && array.type->length > 1 &&
          array.type->length <= most_values && subscript->type->kind != TypeKind::array &&
          !is_known_when_unrolled(subscript->children[1])) {
        subscripts_.push_back(subscript);
      }
    }
  }

  Proposal propose() && {
    Strings arrays;
    for (const auto* subscript : subscripts_) {
      arrays.push_back(root_of(*subscript)->name);
      if (is_assigned(*subscript)) {
        write(*subscript);
      } else {
        read(*subscript);
      }
    }
    if (!definitions_.empty()) {
      edits_.merge(define_before(site_.first_user(subscripts_), definitions_));
    }
    return {"select among the elements of " + names_text(arrays), {std::move(edits_)}};
  }

 private:
  // The brackets of a subscript.
  [[nodiscard]] Span brackets_of(const Node& subscript) const {
    const auto* const open = site_.operand_span(subscript.children[0]).last + 1;
    return {open, open->text == "[" ? closing(open) : no_word()};
  }

  // Only the brackets change, so that subscripts can nest.
  void call(std::string_view function, const Node& subscript, std::string close) {
    const auto brackets = brackets_of(subscript);
    edits_.insert({insert_before(site_.word(subscript.first), fmt::format("{}(", function)),
                   replace({brackets.first, brackets.first}, ", ")});
    if (!close.empty()) {
      edits_.insert(replace({brackets.last, brackets.last}, std::move(close)));
    }
  }

  void read(const Node& subscript) {
    add_unique(definitions_, reader);
    call("element_at", subscript, ")");
  }

  void write(const Node& subscript) {
    const auto& change = *subscript.parent;
    const auto brackets = brackets_of(subscript);
    const auto* const sign = brackets.last + 1;
    const auto array = site_.operand_span(subscript.children[0]).text();
    const auto index = Span{brackets.first + 1, brackets.last - 1}.text();
    const auto old = fmt::format("element_at({}, {})", array, index);
    if (!is_statement(change) || (change.name != "=" && has_effects(subscript))) {
      edits_.insert(Edit{});
      return;
    }
    add_unique(definitions_, writer);
    if (change.name != "=") {
      add_unique(definitions_, reader);
    }
    if (change.kind == NodeKind::increment) {
      const auto statement = site_.statement_span(change);
      edits_.insert(
          replace({statement.first, expression_end(statement.first)},
                  fmt::format("set_element({}, {}, {} {} 1)", array, index, old, change.name[0])));
      return;
    }
    const Span value{sign + 1, expression_end(sign + 1)};
    const bool is_bare = change.name == "=" || operand_end(value.first) == value.last;
    const auto operation = change.name.substr(0, change.name.size() - 1);
    call("set_element", subscript, "");
    edits_.insert(replace({brackets.last, sign},
                          change.name == "=" ? "," : fmt::format(", {} {}", old, operation)));
    if (!is_bare) {
      edits_.insert(insert_before(value.first, "("));
    }
    edits_.insert(insert_after(value.last, is_bare ? ")" : "))"));
  }

  const Site& site_;
  Nodes subscripts_;
  Edits edits_;
  Strings definitions_;
};

}  // namespace

Proposals selects(const Site& site) { return {Selector(site).propose()}; }

}  // namespace twinptx::rewrites
