// The second launch bound asks for so many blocks on a multiprocessor, and so caps the registers.
// The first limits the launches that are allowed, and stays.
#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

// The arguments of the attribute, which may stand in a macro.
std::vector<Span> arguments_of(const Site& site, const Node& kernel, std::string_view attribute) {
  const auto head = site.head_span(kernel);
  for (const auto* word = head.first; head.is_whole() && word <= head.last; ++word) {
    for (const auto* inner = word->text == attribute ? word : site.macro_named(word->text);
         !inner->is_end(); ++inner) {
      if (inner->text == attribute) {
        return parts_within(inner + 1, ",");
      }
    }
  }
  return {};
}

// Of the definition, and then of the prototype.
std::vector<std::vector<Span>> attributes_of(const Site& site, std::string_view attribute,
                                             std::size_t least) {
  std::vector<std::vector<Span>> found;
  for (const auto& function : site.functions()) {
    if (function.is_kernel) {
      found.push_back(arguments_of(site, function.definition, attribute));
    }
    if (function.is_kernel && function.prototype) {
      found.push_back(arguments_of(site, *function.prototype, attribute));
    }
  }
  std::erase_if(found, [&](const auto& arguments) { return arguments.size() < least; });
  return found;
}

Proposal with_value(const std::vector<std::vector<Span>>& attributes, std::size_t position,
                    std::string title, const std::string& value) {
  Edits edits;
  for (const auto& arguments : attributes) {
    edits.insert(replace(arguments[position], value));
  }
  return {std::move(title), {edits}};
}

}  // namespace

// The nearest values come first, so that as many blocks as possible stay.
Proposals launch_bounds(const Site& site) {
  constexpr std::int64_t most_registers = 255;
  Proposals proposals;
  if (const auto bounds = attributes_of(site, "__launch_bounds__", 2); !bounds.empty()) {
    const auto old = bounds[0][1];
    const auto number = parse_integer(old.text());
    for (const int divisor : number ? std::vector<int>{} : std::vector{2, 4}) {
      const auto value = fmt::format("({} + {}) / {}", as_operand(old), divisor - 1, divisor);
      proposals.push_back(with_value(bounds, 1, "ask for " + value + " blocks", value));
    }
    for (auto blocks = number.value_or(2) * 3 / 4; blocks >= 1; blocks = blocks * 3 / 4) {
      proposals.push_back(with_value(
          bounds, 1,
          fmt::format("ask for {} in place of {}", count_of(blocks, "block"), old.text()),
          std::to_string(blocks)));
    }
  }
  if (const auto caps = attributes_of(site, "__maxnreg__", 1); !caps.empty()) {
    const auto old = parse_integer(caps[0][0].text()).value_or(0);
    for (const std::int64_t cap :
         {std::int64_t{64}, std::int64_t{96}, std::int64_t{128}, most_registers}) {
      if (cap > old) {
        proposals.push_back(
            with_value(caps, 0, fmt::format("allow {} registers", cap), std::to_string(cap)));
      }
    }
  }
  return proposals;
}

}  // namespace twinptx::rewrites
