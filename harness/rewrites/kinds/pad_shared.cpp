// With rows of a multiple of 32 words, a column of a shared array lies in one bank.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

std::string plus(const Span& length, std::int64_t padding) {
  const bool binds_tighter =
      std::ranges::none_of(std::array{"<<", ">>", "?", "&", "|"},
                           [&](const char* sign) { return !length.find(sign)->is_end(); });
  return fmt::format("{} + {}", binds_tighter ? length.text() : as_operand(length), padding);
}

// The last length of its declaration.
Span row_length(const Site& site, const Node& array) {
  const auto* open = site.word(array.at) + 1;
  while (open->text == "[" && (closing(open) + 1)->text == "[") {
    open = closing(open) + 1;
  }
  return {open + 1, open->text == "[" ? closing(open) - 1 : no_word()};
}

// In array[row * pitch + column], as the words and the node of the pitch.
std::optional<std::pair<Span, const Node*>> pitch_of(const Site& site, const Node& subscript) {
  const Node* product = &subscript.children[1];
  while (product->name == "+" && product->children.size() == 2) {
    product =
        &product
             ->children[product->children[1].name == "*" && product->children[0].name != "*" ? 1
                                                                                             : 0];
  }
  if (product->kind != NodeKind::operation || product->name != "*") {
    return std::nullopt;
  }
  const auto& pitch = product->children[product->children[1].value ? 1 : 0];
  const auto* const open = site.operand_span(subscript.children[0]).last + 1;
  // A macro's name stands in the text, and its value in the tree.
  for (const auto* word = open; pitch.value && !word->is_end() && word < closing(open); ++word) {
    const auto* const own = site.word(pitch.first);
    if (word == own || (!own->is_end() && site.macro_named(word->text) == own)) {
      return pitch.children.empty() ? std::optional(std::pair(Span{word, word}, &pitch))
                                    : std::nullopt;
    }
  }
  return std::nullopt;
}

// A flat array has no rows but those of its subscripts, which must all agree.
Edits with_wider_pitch(const Site& site, const Node& array, const Nodes& uses,
                       std::int64_t padding) {
  Edits edits;
  std::set<std::int64_t> pitches;
  std::string pitch_text;
  for (const auto* use : uses) {
    const auto pitch =
        use->parent->kind == NodeKind::subscript ? pitch_of(site, *use->parent) : std::nullopt;
    if (!pitch) {
      return {};
    }
    pitches.insert(pitch->second->value.value_or(0));
    pitch_text = pitch->first.text();
    edits.insert(replace(pitch->first, "(" + plus(pitch->first, padding) + ")"));
  }
  if (pitches.size() != 1 || *pitches.begin() <= 0 || array.type->length % *pitches.begin() != 0) {
    return {};
  }
  const auto length = row_length(site, array);
  const Span last{length.last, length.last};
  if (length.is_whole() && (length.last - 1)->text == "*" && last.text() == pitch_text &&
      length.find("+")->is_end()) {
    edits.insert(replace(last, "(" + plus(last, padding) + ")"));
  } else {
    edits.insert(replace(length, fmt::format("{} / {} * ({} + {})", as_operand(length), pitch_text,
                                             pitch_text, padding)));
  }
  return edits;
}

Edits padded(const Site& site, const Node& array, std::int64_t padding) {
  auto uses = site.nodes(NodeKind::name);
  std::erase_if(uses, [&](const Node* name) { return name->declaration != array.declaration; });
  if (std::ranges::none_of(uses, [&](const Node* use) { return site.is_blamed(*use); })) {
    return {};
  }
  if (array.type->element->kind != TypeKind::array) {
    return with_wider_pitch(site, array, uses, padding);
  }
  // Through a cast, the code relies on where each row starts.
  const auto is_cast = [](const Node* use) {
    const auto& access = whole_access(*use);
    return access.type->kind == TypeKind::array && access.parent->kind == NodeKind::cast;
  };
  const auto length = row_length(site, array);
  return std::ranges::any_of(uses, is_cast) ? Edits{}
                                            : Edits{replace(length, plus(length, padding))};
}

}  // namespace

// A word of padding shifts each row by a bank. Narrow elements and vector accesses need more.
Proposals pad_shared(const Site& site) {
  Proposals proposals;
  for (const std::int64_t padding : {1, 2, 4, 8}) {
    Proposal proposal;
    Strings names;
    for (const auto* array : site.nodes(NodeKind::variable)) {
      if (array->storage == Storage::shared && array->type->length > 0 &&
          !proposal.parts.emplace_back(padded(site, *array, padding)).empty()) {
        names.push_back(array->name);
      }
    }
    proposal.title =
        fmt::format("pad each row of {} by {}", names_text(names), count_of(padding, "element"));
    proposals.push_back(std::move(proposal));
  }
  return proposals;
}

}  // namespace twinptx::rewrites
