// Properties of listings over random kernels. CTest fixes the seed; RC_PARAMS=seed=N tries another.
#include <rapidcheck.h>

#include "unit/ptx/parsed.h"

namespace twinptx::ptx {
namespace {

constexpr int register_count = 8;

int random_below(int end) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, end)); }

// The form, then three register numbers, then a constant.
using Step = std::array<int, 5>;

std::vector<Step> random_steps() {
  std::vector<Step> steps(static_cast<std::size_t>(1 + random_below(20)));
  for (auto& step : steps) {
    step = {random_below(5), random_below(register_count), random_below(register_count),
            random_below(register_count), random_below(100)};
  }
  return steps;
}

// Register n is written as (n * scale + shift) % 97, which is a renaming for any scale below 97.
std::string kernel_of(const std::vector<Step>& steps, int scale = 1, int shift = 0) {
  constexpr std::array forms{"add.s32 %r{0}, %r{1}, {3};", "ld.global.u32 %r{0}, [%rd{1}+{3}];",
                             "st.shared.v2.u32 [%rd{0}+-{3}], {{%r{1}, %r{2}}};",
                             "setp.lt.s32 %p{0}|%p{1}, %r{2}, {3}; @!%p{0} bra L{4};",
                             "mad.lo.s32 %r{0}, %r{1}, %r{2}, {3};"};
  const auto renamed = [&](int number) { return (number * scale + shift) % 97; };
  auto body = fmt::format("L{}:\n", shift);
  for (const auto& [form, a, b, c, constant] : steps) {
    body += fmt::format(fmt::runtime(forms.at(static_cast<std::size_t>(form))), renamed(a),
                        renamed(b), renamed(c), constant, shift);
  }
  return kernel_with(body);
}

TEST(PtxProperty, NormalisingIsIdempotent) {
  EXPECT_TRUE(rc::check([] {
    const auto once = listed(kernel_of(random_steps()));
    RC_ASSERT(listed(kernel_with(replace_all(join(once, ";\n"), ":;", ":") + ";")) == once);
  }));
}

TEST(PtxProperty, ListingEqualsItselfUnderRenaming) {
  EXPECT_TRUE(rc::check([] {
    const auto steps = random_steps();
    RC_ASSERT(listed(kernel_of(steps, 1 + random_below(96), random_below(97))) ==
              listed(kernel_of(steps)));
  }));
}

TEST(PtxProperty, ChangedOperandIsNoticed) {
  EXPECT_TRUE(rc::check([] {
    // The first steps mention every register, so that no later change can be a mere renaming.
    std::vector<Step> steps;
    for (int number = 0; number < register_count; ++number) {
      append(steps, {{1, number, number}, {3, number, number}});
    }
    const auto tail = random_steps();
    append(steps, tail);
    auto changed = steps;
    auto& step = changed[steps.size() - 1 -
                         static_cast<std::size_t>(random_below(static_cast<int>(tail.size())))];
    auto& operand = step.at(std::array{1U, 2U, 4U}.at(static_cast<std::size_t>(random_below(3))));
    operand = (operand + 1) % register_count;
    RC_ASSERT(listed(kernel_of(changed)) != listed(kernel_of(steps)));
  }));
}

}  // namespace
}  // namespace twinptx::ptx
