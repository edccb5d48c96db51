// Goldens survive being written and read. CTest fixes the seed; RC_PARAMS=seed=N tries another.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "policy/goldens/ratchet.h"

namespace twinptx::golden {
namespace {

// Pieces of demangled names that resemble the format's own marks.
std::string random_name() {
  const Strings pieces{"k", "::", "<", ">", " | ", "|", "#", "// kernel: ", " 7", "é", "=", ", "};
  const auto chosen = *rc::gen::container<Strings>(rc::gen::elementOf(pieces));
  return "k" + join(chosen, "") + ">";
}

Golden random_golden() {
  Golden golden{.header = {"compiler: nvcc 13.0.88", "flags: " + random_name()}};
  for (int kernels = *rc::gen::inRange(1, 6); kernels > 0; --kernels) {
    const auto name = random_name();
    for (int facts = *rc::gen::inRange(1, 9); facts > 0; --facts) {
      golden.facts[name][*rc::gen::elementOf(names_of(facts_in_goldens()))] =
          *rc::gen::arbitrary<std::int64_t>();
    }
    golden.listings[name] = fmt::format("L0:\n  call {};\n  ret;\n", random_name());
  }
  return golden;
}

TEST(GoldenProperty, RoundTripsWithAnyLineEnd) {
  EXPECT_TRUE(rc::check([] {
    const auto written = random_golden();
    const auto line_end = *rc::gen::element<std::string>("\n", "\r\n", " \n\t\n");
    Golden read;
    parse_facts(replace_all(format_facts(written), "\n", line_end), read);
    parse_listings(replace_all(format_listings(written), "\n", line_end), read);
    RC_ASSERT(read.header == written.header);
    RC_ASSERT(read.facts == written.facts);
    RC_ASSERT(read.listings == written.listings);
  }));
}

}  // namespace
}  // namespace twinptx::golden
