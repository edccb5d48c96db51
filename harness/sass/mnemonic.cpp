#include "sass/mnemonic.h"

#include "support/name_index.h"
#include "support/text.h"

namespace twinptx::sass {
namespace {

constexpr OpcodeInfo opcode_table[] = {
    {},
#define TWINPTX_SASS_OPCODE(name, spelling, results, opcode_class, space) \
  {spelling, results, OpcodeClass::opcode_class, space},
#include "sass/tables/opcodes.def"
#undef TWINPTX_SASS_OPCODE
};

struct ModifierRow {
  std::string_view name;
  int width_bits = 0;
};

constexpr ModifierRow modifier_table[] = {
#define TWINPTX_SASS_MODIFIER(name, spelling, width_bits) {spelling, width_bits},
#include "sass/tables/modifiers.def"
#undef TWINPTX_SASS_MODIFIER
    {},
};
static_assert(std::size(modifier_table) <= 8 * sizeof(Mnemonic::modifiers));

constexpr NameIndex<Opcode, opcode_table> opcode_index;
constexpr NameIndex<Modifier, modifier_table> modifier_index;

}  // namespace

const OpcodeInfo& info_of(Opcode opcode) { return opcode_table[static_cast<std::size_t>(opcode)]; }

Mnemonic parse_mnemonic(std::string_view spelling) {
  Mnemonic mnemonic{.spelling = spelling,
                    .opcode = opcode_index.find(before(spelling, ".")).value_or(Opcode::unknown)};
  bool has_width = false;
  for (auto rest = after(spelling, "."); !rest.empty(); rest = after(rest, ".")) {
    const auto modifier = modifier_index.find(before(rest, ".")).value_or(Modifier::unknown);
    const auto row = static_cast<std::size_t>(modifier);
    mnemonic.modifiers |= std::uint64_t{1} << row;
    if (!has_width && modifier_table[row].width_bits != 0) {
      mnemonic.width_bits = modifier_table[row].width_bits;
      has_width = true;
    }
  }
  return mnemonic;
}

std::optional<Access> memory_access(const Mnemonic& mnemonic) {
  const auto& info = info_of(mnemonic.opcode);
  if (!info.space) {
    return std::nullopt;
  }
  return Access{.space = *info.space,
                .is_store = info.opcode_class == OpcodeClass::store,
                .bits = mnemonic.width_bits};
}

}  // namespace twinptx::sass
