#include "hardware/expressions.h"

#include "support/text.h"

namespace twinptx::hardware {
namespace {

constexpr std::size_t expression_count = 1000;
constexpr std::string_view variables = "abcdef";

// Writes a few statements: temporaries that may be shared or stored, and a result.
class ExpressionWriter {
 public:
  ExpressionWriter(Random& random, bool is_double)
      : random_(random), suffix_(is_double ? "" : "f") {}

  std::string statements() {
    std::string text;
    for (const auto count = random_.below(4); temporaries_ < count; ++temporaries_) {
      text += fmt::format("T t{} = {}; ", temporaries_, tree(random_.between(1, 2)));
    }
    if (temporaries_ > 0 && random_.below(3) == 0) {
      text += fmt::format("out[1].value = t{}; ", random_.below(temporaries_));
    }
    return text + fmt::format("out[0].value = {};", tree(random_.between(2, 4)));
  }

 private:
  std::string leaf() {
    constexpr std::string_view literals[] = {"0.5", "2.0", "3.0",   "1.0",
                                             "0.1", "1.7", "0.333", "10.0"};
    const auto roll = random_.below(20);
    if (roll < 2) {
      return fmt::format("{}{}", random_.pick(literals), suffix_);
    }
    if (roll == 2) {
      return suffix_.empty() ? "twice" : "single";
    }
    if (roll < 9 && temporaries_ > 0) {
      return fmt::format("t{}", random_.below(temporaries_));
    }
    return {random_.pick(variables)};
  }

  std::string tree(int depth) {
    struct Form {
      int weight;  // of 100
      std::string_view pattern;
    };
    constexpr Form forms[] = {{36, "(_ * _)"},        {22, "(_ + _)"},       {22, "(_ - _)"},
                              {5, "(_ / _)"},         {4, "(-_)"},           {2, "fabs#(_)"},
                              {2, "sqrt#(fabs#(_))"}, {1, "fmin#(_, _)"},    {1, "fmax#(_, _)"},
                              {2, "fma#(_, _, _)"},   {3, "(_ < 0 ? _ : _)"}};
    if (depth == 0) {
      return leaf();
    }
    const auto* form = std::begin(forms);
    for (int roll = random_.between(0, 99); roll >= form->weight; ++form) {
      roll -= form->weight;
    }
    std::string text;
    for (const char c : replace_all(form->pattern, "#", suffix_)) {
      text += c == '_' ? tree(random_.below(4) == 0 ? 0 : depth - 1) : std::string{c};
    }
    return text;
  }

  Random& random_;
  std::string_view suffix_;
  std::uint64_t temporaries_ = 0;
};

std::string expression_kernel(const Probe& probe, std::string_view type) {
  auto text = fmt::format(R"(
extern "C" __global__ void {0}(const Cell<{1}>* in, Cell<{1}>* out, void*, float single, double twice) {{
  using T = {1};
  in += threadIdx.x * {2};
  out += threadIdx.x * {3};
 )",
                          probe.kernel, type, probe.inputs.size(), probe.outputs.size());
  for (std::size_t at = 0; at < variables.size(); ++at) {
    text += fmt::format(" T {} = in[{}].value;", variables[at], at);
  }
  return text + fmt::format("\n  {}\n}}\n", probe.text);
}

}  // namespace

Expressions random_expressions(std::uint64_t seed) {
  Expressions all{.source = "template <class T> struct alignas(8) Cell { T value; };\n"};
  Random random(seed);
  for (std::size_t at = 0; at < expression_count; ++at) {
    const bool is_double = at % 4 == 3;
    const Column column(is_double ? "f64:mid" : "f32:mid");
    const Probe probe{.text = ExpressionWriter(random, is_double).statements(),
                      .kernel = fmt::format("expression{}", at),
                      .inputs = std::vector(variables.size(), column),
                      .outputs = std::vector(2, column),
                      .seed = seed};
    all.source += expression_kernel(probe, is_double ? "double" : "float");
    all.probes.push_back(probe);
  }
  return all;
}

}  // namespace twinptx::hardware
