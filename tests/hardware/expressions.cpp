#include "hardware/expressions.h"

#include <map>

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

std::string_view cuda_type(const Column& column) {
  static const std::map<std::string, std::array<std::string_view, 2>> names{
      {"f32", {"float"}},
      {"f64", {"double"}},
      {"u32", {"unsigned"}},
      {"u64", {"unsigned long long"}},
      {"f16", {"__half", "__half2"}},
      {"bf16", {"__nv_bfloat16", "__nv_bfloat162"}}};
  return names.at(column.type).at(column.count - 1);
}

std::string cuda_kernel(const Probe& probe) {
  auto text = fmt::format(R"(
extern "C" __global__ void {0}(const Cell<{1}>* in, Cell<{1}>* out, void*, float single, double twice) {{
  using T = {1};
  const unsigned thread = blockIdx.x * {4} + threadIdx.x;
  in += thread * {2};
  out += thread * {3};
 )",
                          probe.kernel, cuda_type(probe.inputs[0]), probe.inputs.size(),
                          probe.outputs.size(), block_threads);
  for (std::size_t at = 0; at < probe.inputs.size(); ++at) {
    text += fmt::format(" T {} = in[{}].value;", variables[at], at);
  }
  return text + fmt::format("\n  {}\n}}\n", probe.text);
}

}  // namespace

std::vector<Probe> random_expressions(std::uint64_t seed) {
  std::vector<Probe> probes;
  Random random(seed);
  for (std::size_t at = 0; at < expression_count; ++at) {
    const bool is_double = at % 4 == 3;
    const Column column(is_double ? "f64:mid" : "f32:mid");
    probes.push_back({.text = ExpressionWriter(random, is_double).statements(),
                      .kernel = fmt::format("expression{}", at),
                      .inputs = std::vector(variables.size(), column),
                      .outputs = std::vector(2, column),
                      .seed = seed});
  }
  return probes;
}

std::vector<Probe> library_calls(std::string_view text) {
  std::vector<Probe> probes;
  for (const auto line : split_lines(text)) {
    if (line.empty() || line.starts_with('#')) {
      continue;
    }
    const Column column(before(line, " "));
    for (const auto name : split(after(line, " : "), ' ')) {
      const auto call = replace_all(before(after(line, " "), " : "), "@", name);
      probes.push_back({.text = fmt::format("out[0].value = {};  // {}", call, before(line, " ")),
                        .kernel = fmt::format("call{}", probes.size()),
                        .inputs = std::vector(3, column),
                        .outputs = {column},
                        .threads = std::size_t{8} * block_threads});
    }
  }
  return probes;
}

std::string cuda_source(const std::vector<Probe>& probes) {
  std::string source = R"(#include <cuda_bf16.h>
#include <cuda_fp16.h>
template <class T> struct alignas(8) Cell { T value; };
)";
  for (const auto& probe : probes) {
    source += cuda_kernel(probe);
  }
  return source;
}

}  // namespace twinptx::hardware
