#include "hardware/random_kernels.h"

#include "hardware/random_statements.h"
#include "support/hash.h"
#include "support/text.h"

namespace twinptx::hardware {
namespace {

constexpr unsigned random_block_threads = 64;
constexpr int deepest_nesting = 3;

struct RegisterPool {
  char letter;
  int count;
  std::string_view type;
  std::string_view column;  // of its input; empty if the block has it in common
};

constexpr RegisterPool register_pools[] = {
    {'r', 8, "b32", "u32"},      {'l', 4, "b64", "u64"},     {'h', 2, "b16", "u16"},
    {'f', 4, "f32", "f32:mid"},  {'d', 2, "f64", "f64:mid"}, {'x', 2, "b32", "f16x2:mid"},
    {'p', 3, "pred", "u32:few"}, {'u', 3, "b32", ""},        {'v', 2, "b64", ""}};

constexpr std::string_view module_start = R"(.version 8.7
.target sm_90
.address_size 64
.const .align 4 .u32 table[8] = {3, 0x80000000, 77, 0xffffffff, 0x12345678, 0, 1000, 65536};
.func (.param .b32 result) fold(.param .b32 value, .param .b32 depth) {
.reg .b32 %a, %n, %b; .reg .pred %done;
ld.param.b32 %a, [value]; ld.param.b32 %n, [depth]; setp.eq.u32 %done, %n, 0; @%done bra end;
sub.u32 %n, %n, 1; mul.lo.u32 %b, %a, 0x9e3779b1;
{ .param .b32 x; .param .b32 y; .param .b32 z; st.param.b32 [x], %b; st.param.b32 [y], %n;
call (z), fold, (x, y); ld.param.b32 %b, [z]; }
shr.u32 %b, %b, 3; xor.b32 %a, %a, %b;
end: st.param.b32 [result], %a; ret;
}
)";

// Each thread's 64 bytes of each memory start as copies of its first input.
constexpr std::string_view kernel_start = R"(
.reg .b32 %t<4>, %thread, %sum, %n<4>, %m<4>; .reg .b64 %w<2>, %in, %out, %own, %mine, %stack;
.reg .f32 %g0, %given; .reg .f64 %s0; .reg .b16 %k<2>; .reg .pred %q0;
.shared .align 16 .b8 tile[4096]; .shared .align 4 .u32 totals[4]; .local .align 16 .b8 depot[64];
mov.u32 %t1, %tid.x; mov.u32 %t2, %ctaid.x; mad.lo.u32 %thread, %t2, 64, %t1; mov.u32 %sum, 0;
ld.param.u64 %own, [scratch]; mad.wide.u32 %own, %thread, 64, %own;
cvta.shared.u64 %mine, tile; mad.wide.u32 %mine, %t1, 64, %mine; cvta.local.u64 %stack, depot;
ld.param.b32 %u0, [single]; add.u32 %u1, %t2, 3; mov.u32 %u2, %nctaid.x;
ld.param.b64 %v0, [twice]; cvt.u64.u32 %v1, %u1; mov.u32 %m0, -1;
setp.eq.u32 %q0, %t1, 0; @%q0 st.shared.u32 [totals], 0; @%q0 st.shared.u32 [totals+4], 0;
@%q0 st.shared.u32 [totals+8], 0; bar.sync 0;
)";

// Which threads reach a statement.
struct Context {
  int depth = 0;
  bool has_whole_block = true;
  bool knows_lanes = true;  // %m<depth> is their mask
  std::string leave_loop;   // a label, or empty
};

class KernelWriter {
 public:
  KernelWriter(std::size_t seed, const std::set<std::size_t>& left_out)
      : random_(seed * 0x2545f4914f6cdd1d + 1), left_out_(left_out) {}

  std::string statements(int count, const Context& context) {
    std::string text;
    for (int at = 0; at < count; ++at) {
      const auto number = statements_++;
      const auto next = statement(context);
      text += left_out_.contains(number) ? "" : next;
    }
    return text;
  }

  std::string body() { return statements(random_.between(12, 40), {}); }

  [[nodiscard]] std::size_t statement_count() const { return statements_; }

 private:
  std::string statement(const Context& context) {
    const auto kind = random_.below(100);
    if (kind < 10 && context.depth < deepest_nesting) {
      return nested(context);
    }
    if (kind < 12 && !context.leave_loop.empty()) {
      return fmt::format("{}@%q0 bra {};\n", condition(), context.leave_loop);
    }
    // The whole block recurses to one depth. Or else a GPU's results depend on its timing, and it
    // may hang: see vote_after_recursion_bad in kernels/hazards/ptxas_faults.cu.
    if (kind < 13) {
      return filled(
                 "and.b32 %t0, <u, 3; { .param .b32 x; .param .b32 y; .param .b32 z; st.param.b32 "
                 "#x$, <r; "
                 "st.param.b32 #y$, %t0; call ") +
             "(z), fold, (x, y); " + filled("ld.param.b32 >r, #z$; }\n");
    }
    auto text = filled(plain_statement(kind, context)) + ";\n";
    if (random_.below(2) == 0) {  // or else what is overwritten later would be dead code
      text += filled("mad.lo.u32 %sum, %sum, 33, <r;\n");
    }
    return replace_all(text, "%members", fmt::format("%m{}", context.depth));
  }

  std::string_view plain_statement(std::uint64_t kind, const Context& context) {
    if (kind < 23) {
      return random_.pick(memory_statements);
    }
    if (kind < 28 && context.knows_lanes) {
      return random_.pick(masked_warp_statements);
    }
    if (kind < 30 && context.has_whole_block) {
      return random_.pick(whole_warp_statements);
    }
    if (kind < 32 && context.has_whole_block) {
      return random_.pick(block_statements);
    }
    if (kind < 39 && context.has_whole_block) {
      return random_.pick(uniform_statements);
    }
    return kind < 56 ? random_.pick(float_statements) : random_.pick(integer_statements);
  }

  // Sets %q0.
  std::string condition() {
    return filled(random_.below(2) == 0
                      ? "mov.pred %q0, <p; "
                      : "and.b32 %t0, <r, (1|3|16|0x80000000); setp.ne.u32 %q0, %t0, 0; ");
  }

  std::string new_label() { return fmt::format("L{}", labels_++); }

  std::string inner(const Context& context) { return statements(random_.between(1, 5), context); }

  std::string nested(const Context& outer) {
    const auto kind = random_.below(10);
    if (kind < 5) {
      return branches(outer, kind == 0);
    }
    return kind < 9 ? loop(outer, kind == 5) : cases(outer);
  }

  // A ballot names all the lanes of its mask, so inside it no lane may leave a loop.
  Context within(const Context& outer, bool is_uniform) {
    Context context = outer;
    ++context.depth;
    context.has_whole_block = outer.has_whole_block && is_uniform;
    context.knows_lanes = outer.knows_lanes && (context.has_whole_block || random_.below(2) == 0);
    return context;
  }

  // Sets the inner mask to the lanes of the outer one in which the predicate holds.
  static std::string ballot(const Context& context, std::string_view predicate, int among) {
    if (!context.knows_lanes) {
      return "";
    }
    return fmt::format("vote.sync.ballot.b32 %m{}, {}, %m{}; ", context.depth, predicate, among);
  }

  std::string branches(const Context& outer, bool is_uniform) {
    const auto context = within(outer, is_uniform);
    const auto other = new_label();
    const auto end = new_label();
    auto text = is_uniform ? filled("setp.(lt|ge).(u32|s32) %q0, <u, ?u; ") : condition();
    text += ballot(context, "%q0", outer.depth);
    text += fmt::format("@!%q0 bra {};\n{}bra {};\n{}:\n", other, inner(context), end, other);
    if (context.knows_lanes) {
      text += fmt::format("xor.b32 %m{0}, %m{0}, %m{1};\n", context.depth, outer.depth);
    }
    text += random_.below(2) == 0 ? inner(context) : "";
    return text + end + ":\n";
  }

  std::string loop(const Context& outer, bool is_uniform) {
    auto context = within(outer, is_uniform);
    const auto top = new_label();
    const auto end = new_label();
    context.leave_loop = context.knows_lanes || context.has_whole_block ? "" : end;
    auto text = fmt::format(
        "and.b32 %n{0}, {1}; mov.b32 %m{0}, %m{2};\n{3}:\nsetp.ne.u32 %q0, %n{0}, 0; ",
        context.depth, filled(is_uniform ? "(<u|5), (3|7)" : "<r, (3|7)"), outer.depth, top);
    text += ballot(context, "%q0", context.depth);
    text += fmt::format("@!%q0 bra {};\n{}", end, inner(context));
    return text + fmt::format("sub.u32 %n{0}, %n{0}, 1; bra {1};\n{2}:\n", context.depth, top, end);
  }

  std::string cases(const Context& outer) {
    auto context = within(outer, false);
    context.knows_lanes = false;
    const std::array labels{new_label(), new_label(), new_label(), new_label()};
    const auto end = new_label();
    auto text = fmt::format("{0}_table: .branchtargets {1};\n{2} brx.idx %t0, {0}_table;\n", end,
                            join(labels, ", "), filled("and.b32 %t0, <r, 3;"));
    for (const auto& label : labels) {
      text += fmt::format("{}:\n{}", label, statements(1, context));
      text += random_.below(4) == 0 ? "" : fmt::format("bra {};\n", end);
    }
    return text + end + ":\n";
  }

  std::string constant(char letter) {
    constexpr std::uint64_t edges[] = {
        0,          1,          2,           3,      8,      16,          31,        32,
        255,        256,        1000,        0x7fff, 0x8000, 0xffff,      0x10000,   0x7fffffff,
        0x80000000, 0xffffffff, 0x100000000, ~0ULL,  ~1ULL,  ~0ULL << 63, ~0ULL >> 1};
    constexpr std::string_view reals[] = {"0.0",   "1.0", "-1.0",  "0.5",  "2.0",
                                          "-3.25", "0.1", "1e-30", "1e30", "8.0"};
    if (letter == 'n') {
      return std::to_string(random_.below(random_.below(8) == 0 ? 70 : 32));
    }
    if (letter == 'f' || letter == 'd') {
      return std::string(random_.pick(reals));
    }
    const auto bits = random_.below(4) == 0 ? random_.next() : random_.pick(edges);
    const int width = letter == 'h' ? 16 : 32;
    return fmt::format("{:#x}",
                       letter == 'l' || letter == 'v' ? bits : bits & ((1ULL << width) - 1));
  }

  std::string operand(char role, char letter) {
    if (role == '?' && (letter == 'n' || random_.below(2) == 0)) {
      return constant(letter);
    }
    const auto* const pool = std::ranges::find(register_pools, letter, &RegisterPool::letter);
    return fmt::format("%{}{}", letter, random_.below(pool->count));
  }

  // See random_statements.h.
  std::string filled(std::string_view pattern) {
    const auto common_choice = random_.below(60);
    std::string text;
    while (!pattern.empty()) {
      const char next = pattern.front();
      pattern.remove_prefix(1);
      if (next == '(' || next == '[') {
        const std::string_view end = next == '(' ? ")" : "]";
        const auto choices = split(before(pattern, end), '|');
        text +=
            filled(next == '(' ? random_.pick(choices) : choices[common_choice % choices.size()]);
        pattern = after(pattern, end);
      } else if (next == '<' || next == '>' || next == '?') {
        text += operand(next, pattern.front());
        pattern.remove_prefix(1);
      } else {
        text += next;
      }
    }
    return replace_all(replace_all(text, "#", "["), "$", "]");
  }

  Random random_;
  const std::set<std::size_t>& left_out_;
  std::size_t statements_ = 0;
  std::size_t labels_ = 0;
};

std::string load_register(const RegisterPool& pool, const std::string& name, std::size_t column) {
  if (pool.letter == 'p') {
    return fmt::format("ld.global.u32 %t0, [%in+{}]; setp.lt.u32 {}, %t0, 2;\n", 8 * column, name);
  }
  return fmt::format("ld.global.{} {}, [%in+{}];\n", pool.type, name, 8 * column);
}

// A NaN becomes 7. Each output fills its cell's lower bytes.
std::string store_register(const RegisterPool& pool, const std::string& name, std::size_t column) {
  std::string text;
  if (pool.letter == 'f' || pool.letter == 'd') {
    text =
        fmt::format("setp.num.{0} %q0, {1}, {1}; selp.{0} {1}, {1}, 7.0, %q0; ", pool.type, name);
  } else if (pool.letter == 'x') {
    text = fmt::format("set.eq.u32.f16x2 %t0, {0}, {0}; and.b32 {0}, {0}, %t0; ", name);
  } else if (pool.letter == 'p') {
    return fmt::format("selp.u32 %t0, 1, 0, {}; st.global.u32 [%out+{}], %t0;\n", name, 8 * column);
  }
  return text + fmt::format("st.global.{} [%out+{}], {};\n", pool.type, 8 * column, name);
}

std::string fill_memories() {
  std::string text = "mov.f32 %given, %f0;\n";
  for (const auto* memory : {"%own", "%mine", "%stack"}) {
    for (int offset = 0; offset < 64; offset += 16) {
      text += fmt::format("st.v4.u32 [{}+{}], {{%r0, %r1, %r2, %r{}}}; ", memory, offset,
                          3 + offset / 16);
    }
  }
  return text + "\n";
}

std::string kernel_text(Probe& probe, const std::string& body) {
  std::string declarations;
  std::string loads;
  std::string stores = "st.global.u32 [%out], %sum;\n";
  probe.outputs.emplace_back("u64");
  for (const auto& pool : register_pools) {
    declarations += fmt::format(".reg .{} %{}<{}>; ", pool.type, pool.letter, pool.count);
    for (int at = 0; at < pool.count; ++at) {
      const auto name = fmt::format("%{}{}", pool.letter, at);
      if (!pool.column.empty()) {
        loads += load_register(pool, name, probe.inputs.size());
        probe.inputs.emplace_back(pool.column);
      }
      stores += store_register(pool, name, probe.outputs.size());
      probe.outputs.emplace_back("u64");
    }
  }
  return fmt::format(
      ".visible .entry {}(.param .u64 in, .param .u64 out, .param .u64 scratch, .param .f32 "
      "single, "
      ".param .f64 twice) {{\n{}{}ld.param.u64 %in, [in]; mad.wide.u32 %in, %thread, {}, %in;\n"
      "ld.param.u64 %out, [out]; mad.wide.u32 %out, %thread, {}, %out;\n{}{}// The random "
      "part.\n{}// The results.\n{}ret;\n}}\n",
      probe.kernel, declarations, kernel_start, 8 * probe.inputs.size(), 8 * probe.outputs.size(),
      loads, fill_memories(), body, stores);
}

}  // namespace

RandomKernel random_kernel(std::size_t seed, const std::set<std::size_t>& left_out) {
  KernelWriter writer(seed, left_out);
  Probe probe{.text = fmt::format("random kernel {}", seed),
              .kernel = fmt::format("random{}", seed),
              .threads = std::size_t{2} * random_block_threads,
              .block = random_block_threads,
              .seed = seed};
  const auto text = kernel_text(probe, writer.body());
  return {{std::string(module_start) + text, {probe}}, writer.statement_count()};
}

Batch random_batch(const std::vector<std::size_t>& seeds) {
  Batch batch{std::string(module_start)};
  for (const auto seed : seeds) {
    const auto kernel = random_kernel(seed).batch;
    batch.ptx += kernel.ptx.substr(module_start.size());
    batch.probes.push_back(kernel.probes.front());
  }
  return batch;
}

int level_of_batch(std::size_t number) { return std::min(static_cast<int>(number % 10), 3); }

std::uint64_t digest_of(const std::vector<std::uint64_t>& outputs) {
  return hash64({reinterpret_cast<const char*>(outputs.data()), 8 * outputs.size()});
}

}  // namespace twinptx::hardware
