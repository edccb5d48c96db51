// The instructions that do more than compute: the decoder of each, and the modifiers that it knows.
#include "emulator/ptx/decoder.h"
#include "emulator/ptx/operations/opcode.h"
#include "ptx/instruction.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

struct Family {
  void (*decode)(Decoder&);
  // Lists with blanks between. A name that ends in '*' stands for all that start so.
  std::array<std::string_view, 4> modifiers{};
};

constexpr std::string_view spaces =
    ".global .local .const .param .param::entry .param::func .shared .shared::cta .shared::cluster";
constexpr std::string_view orders =
    ".weak .volatile .mmio .relaxed .acquire .release .acq_rel .cta .cluster .gpu .sys";
constexpr std::string_view widths_and_caches =
    ".v2 .v4 .v8 .ca .cg .cs .lu .cv .nc .wb .wt .L1::* .L2::*";

const Family* family_of(const ptx::Instruction& instruction) {
  constexpr Family hint{[](Decoder&) {}, {"*"}};
  constexpr Family load{decode_load, {spaces, orders, widths_and_caches}};
  constexpr Family atomic{decode_atomic,
                          {spaces, orders, widths_and_caches,
                           ".add .inc .dec .min .max .and .or .xor .cas .exch .noftz"}};
  constexpr Family barrier{decode_barrier,
                           {".cta .warp .sync .arrive .red .popc .and .or .aligned"}};
  constexpr Family fence{decode_fence,
                         {spaces, orders,
                          ".sc .gl .proxy .alias .async .async::generic .tensormap::generic "
                          ".mbarrier_init .sync_restrict::*"}};
  constexpr Family matrix_move{decode_matrix_move,
                               {spaces, ".sync .aligned .m8n8 .x1 .x2 .x4 .trans"}};
  // Never destroyed: a program may launch a kernel from the destructor of a static object.
  static const auto* const families = new std::unordered_map<std::string_view, Family>{
      {"activemask", {decode_active_mask}},
      {"alloca", {decode_stack_change, {".local"}}},
      {"applypriority", hint},
      {"atom", atomic},
      {"bar", barrier},
      {"barrier", barrier},
      {"bra", {decode_branch, {".uni"}}},
      {"brkpt", {decode_trap}},
      {"brx", {decode_branch, {".idx .uni"}}},
      {"call", {decode_call, {".uni"}}},
      {"cp",
       {decode_async_copy,
        {spaces, ".async .ca .cg .L2::* .commit_group .wait_group .wait_all",
         ".mbarrier .arrive .noinc"}}},
      {"createpolicy", hint},
      {"cvta", {decode_convert_address, {spaces, ".to"}}},
      {"discard", hint},
      {"elect", {decode_elect, {".sync"}}},
      {"exit", {[](Decoder& decoder) { decoder.emit(Flow::exit); }}},
      {"fence", fence},
      {"griddepcontrol", hint},  // launches never overlap here
      {"isspacep", {decode_is_space, {spaces}}},
      {"ld", load},
      {"ldmatrix", matrix_move},
      {"ldu", load},
      {"match", {decode_match, {".sync .any .all"}}},
      {"mbarrier",
       {decode_mbarrier,
        {spaces, orders, ".init .inval .arrive .arrive_drop .noComplete",
         ".test_wait .try_wait .parity .pending_count"}}},
      {"membar", fence},
      {"nanosleep", {decode_sleep}},
      {"pmevent", hint},
      {"prefetch", hint},
      {"prefetchu", hint},
      {"red", atomic},
      {"redux", {decode_reduce, {".sync .add .min .max .and .or .xor"}}},
      {"ret", {[](Decoder& decoder) { decoder.emit(Flow::leave); }, {".uni"}}},
      {"shfl", {decode_shuffle, {".sync .up .down .bfly .idx"}}},
      {"st", {decode_store, load.modifiers}},
      {"stackrestore", {decode_stack_change}},
      {"stacksave", {decode_stack_change}},
      {"stmatrix", matrix_move},
      {"trap", {decode_trap}},
      {"vote", {decode_vote, {".sync .all .any .uni .ballot"}}},
      {"wmma",
       {decode_fragment_move,
        {spaces, ".load .store .a .b .c .d .sync .aligned .row .col .m8n* .m16n* .m32n*"}}},
  };
  const auto family = families->find(ptx::base_opcode(instruction));
  return family == families->end() || ptx::has_modifier(instruction, ".mma") ? nullptr
                                                                             : &family->second;
}

bool knows(const Family& family, std::string_view modifier) {
  return std::ranges::any_of(family.modifiers, [&](std::string_view list) {
    return std::ranges::any_of(split(list, ' '), [&](std::string_view name) {
      return name.ends_with('*') ? modifier.starts_with(before(name, "*")) : modifier == name;
    });
  });
}

}  // namespace

bool decode_in_family(Decoder& decoder) {
  const auto* family = family_of(decoder.instruction());
  if (family == nullptr) {
    return false;
  }
  family->decode(decoder);  // first, since it may have a better reason to refuse
  for (const auto modifier : semantics::Opcode(decoder.instruction().spelling).modifiers) {
    if (!knows(*family, modifier)) {
      throw Error("the modifier {} is not known", modifier);
    }
  }
  return true;
}

}  // namespace twinptx::emulator
