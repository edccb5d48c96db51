#include <gmock/gmock.h>

#include "policy/goldens/ratchet.h"
#include "policy/goldens/store.h"
#include "support/error.h"
#include "unit/named_as_text.h"

namespace twinptx::golden {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// As version 1 wrote it. Every later version must read this.
constexpr std::string_view version_1_facts = R"(# twinptx facts 1
# compiler: clang 22.1.8
copy<1 | 2> | accepts.local-memory 1
copy<1 | 2> | frame_bytes 192
)";

Golden parsed(std::string_view text) {
  Golden golden;
  parse_facts(text, golden);
  return golden;
}

TEST(GoldenFormat, VersionOneIsRewrittenWhole) {
  auto golden = parsed(version_1_facts);
  EXPECT_EQ(golden.facts.at("copy<1 | 2>").at("frame_bytes"), 192);
  golden.header = {"compiler: clang 22.1.8"};
  EXPECT_EQ(format_facts(golden), replace_all(version_1_facts, "facts 1", "facts 2"));
}

TEST(GoldenFormat, ListingsRoundTrip) {
  const Golden golden{.listings = {{"a", "  ret;\n"}, {"b<int>", "  exit;\n"}}};
  Golden read;
  parse_listings(replace_all(format_listings(golden), "\n", "\r\n"), read);
  EXPECT_EQ(read.listings, golden.listings);
}

TEST(GoldenFormat, DigestsRoundTripWithAndWithoutAListing) {
  const Golden golden{.listings = {{"a", "  ret\n"}},
                      .digests = {{"a", {{"initial data", "12"}}}, {"b", {{"SASS", "34"}}}}};
  Golden read;
  parse_listings(format_listings(golden), read);
  EXPECT_EQ(read.digests, golden.digests);
  EXPECT_EQ(read.listings.at("a"), "  ret\n");
}

TEST(GoldenFormat, CrlfAndNoFinalNewlineReadTheSame) {
  EXPECT_EQ(parsed(trim(replace_all(version_1_facts, "\n", "\r\n"))).facts,
            parsed(version_1_facts).facts);
}

TEST(GoldenFormat, DamageIsRefusedWithItsCause) {
  const std::string text(version_1_facts);
  EXPECT_THAT([&] { parsed(text + "<<<<<<< ours\n"); },
              ThrowsMessage<Error>(HasSubstr("conflict")));
  EXPECT_THAT([&] { parsed(text + "k | frame_bytes many\n"); },
              ThrowsMessage<Error>(HasSubstr("line 5")));
  EXPECT_THROW(parsed(replace_all(text, "facts 1", "facts 3")), Error);
  EXPECT_THROW(parsed(""), Error);
}

Drift drift_of(const KernelFacts& old_facts, const KernelFacts& new_facts) {
  return compare_facts(golden_facts(old_facts, {}), golden_facts(new_facts, {}));
}

TEST(Ratchet, RegistersCountOnlyAcrossAnAllocationStep) {
  EXPECT_THAT(drift_of({.registers = 33}, {.registers = 40}).worse, IsEmpty());
  EXPECT_THAT(drift_of({.registers = 40}, {.registers = 41}).worse,
              ElementsAre("registers_at_most 40 to 48"));
  EXPECT_THAT(drift_of({.registers = 41}, {.registers = 40}).better,
              ElementsAre("registers_at_most 48 to 40"));
}

TEST(Ratchet, NarrowerIsWorseAndUnknownIsNoPass) {
  const auto loads = [](int bits) {
    return KernelFacts{.ptx_accesses = AccessCounts{{{Space::global, false, bits}, 1}}};
  };
  EXPECT_THAT(drift_of(loads(128), loads(64)).worse,
              testing::Contains("widest_load_bits 128 to 64"));
  EXPECT_THAT(drift_of({.stack_bytes = 0}, {}).worse, ElementsAre("stack_bytes 0 to unknown"));
}

TEST(Ratchet, GenericLoadMayNotNarrowEvenIfItBecomesGlobal) {
  const auto loads = [](Space space, int bits) {
    return KernelFacts{.ptx_accesses = AccessCounts{{{space, false, bits}, 1}}};
  };
  for (const auto space : {Space::generic, Space::global}) {
    EXPECT_THAT(drift_of(loads(Space::generic, 128), loads(space, 32)).worse,
                testing::Contains("widest_load_bits_with_generic 128 to 32"));
    EXPECT_THAT(drift_of(loads(Space::generic, 128), loads(space, 128)).worse, IsEmpty());
  }
}

TEST(Ratchet, CostThatTheGoldenDidNotKnowIsNotAccepted) {
  EXPECT_THAT(drift_of({}, {.spill_store_bytes = 8}).worse,
              ElementsAre("spill_store_bytes unknown to 8"));
  EXPECT_THAT(drift_of({}, {.stack_bytes = 64, .spill_store_bytes = 0}).worse, IsEmpty());
}

TEST(Ratchet, FactIsLostOnlyIfItWasOnceWritten) {
  const auto now = golden_facts({.registers = 8,
                                 .frame_bytes = 0,
                                 .spill_store_bytes = 0,
                                 .spill_load_bytes = 0,
                                 .shared_bytes = 0},
                                {});
  const auto of_cubin = golden_facts({.registers = 8, .frame_bytes = 0, .shared_bytes = 0}, {});
  EXPECT_THAT(lost_facts(of_cubin, now), IsEmpty());
  EXPECT_THAT(lost_facts(golden_facts({}, {}), now), IsEmpty());
  for (const auto& [name, value] : now) {
    auto cut = now;
    cut.erase(name);
    EXPECT_THAT(lost_facts(cut, now), ElementsAre(name));
  }
}

// Which is how a fact that is added to the table meets the goldens from before it.
TEST(Ratchet, FactOfNoGroupThatTheGoldenLacksIsNeitherLostNorWorse) {
  for (const auto fact : facts_in_goldens()) {
    if (fact_info(fact).group == FactGroup::none) {
      const FactValues now{{std::string(name_of(fact)), 64}};
      EXPECT_THAT(lost_facts({}, now), IsEmpty());
      EXPECT_THAT(compare_facts({}, now).worse, IsEmpty());
    }
  }
}

KernelFacts doing(OperationFacts operations) { return {.operations = operations}; }

TEST(Ratchet, SynchronisationMayNotChangeEitherWay) {
  EXPECT_THAT(drift_of(doing({.barriers = 2}), doing({.barriers = 1})).worse,
              ElementsAre("barriers 2 to 1"));
  EXPECT_THAT(drift_of(doing({.device_fences = 1}), doing({.system_fences = 1})).worse,
              ElementsAre("device_fences 1 to 0", "system_fences 0 to 1"));
}

TEST(Ratchet, AgainstAnotherVersionOnlyACountThatMeetsZeroIsWorse) {
  const auto worse = [](std::int64_t before, std::int64_t after) {
    return compare_facts(golden_facts(doing({.barriers = before}), {}),
                         golden_facts(doing({.barriers = after}), {}), GoldenOf::another_version)
        .worse;
  };
  EXPECT_THAT(worse(2, 3), IsEmpty());
  EXPECT_THAT(worse(2, 0), ElementsAre("barriers 2 to 0"));
  EXPECT_THAT(worse(0, 1), ElementsAre("barriers 0 to 1"));
}

TEST(Ratchet, LosingTheLastMatrixInstructionIsWorseAndGainingOneIsBetter) {
  const auto with_mma = doing({.largest_mma_products = 2048});
  EXPECT_THAT(drift_of(with_mma, doing({})).worse, ElementsAre("largest_mma_products 2048 to 0"));
  EXPECT_THAT(drift_of(doing({}), with_mma).better, ElementsAre("largest_mma_products 0 to 2048"));
}

TEST(Ratchet, LoadThatBecomesAsynchronousMayNotNarrow) {
  auto plain = doing({});
  plain.ptx_accesses = AccessCounts{{{Space::global, false, 128}, 1}};
  const auto copying = [](std::int64_t bits) {
    auto facts = doing({.narrowest_async_load_bits = bits, .widest_async_load_bits = bits});
    facts.ptx_accesses.emplace();
    return facts;
  };
  EXPECT_THAT(drift_of(plain, copying(128)).worse, IsEmpty());
  EXPECT_THAT(drift_of(plain, copying(32)).worse, testing::Contains("widest_load_bits 128 to 32"));
}

TEST(Ratchet, GoldenWithNoOperationsStillSeesTheLastStoreGo) {
  const FactValues golden{{"narrowest_store_bits", 32}, {"widest_store_bits", 32}};
  const auto busy = golden_facts(doing({.writes_memory = 1, .barriers = 3}), {});
  EXPECT_THAT(compare_facts(golden, busy).worse, IsEmpty());
  EXPECT_THAT(lost_facts(golden, busy), IsEmpty());
  EXPECT_THAT(compare_facts(golden, golden_facts(doing({}), {})).worse,
              ElementsAre("writes_memory 1 to 0"));
}

TEST(Ratchet, ArraysOfAnUnboundedStackMayNotGrow) {
  EXPECT_THAT(drift_of({.depot_bytes = 32}, {.depot_bytes = 8000}).worse,
              ElementsAre("depot_bytes 32 to 8000"));
  const FactValues older{{"frame_bytes", 0}, {"stack_bytes", 0}, {"accepts.local-memory", 1}};
  EXPECT_THAT(compare_facts(older, golden_facts({.frame_bytes = 0}, {})).worse, IsEmpty());
}

TEST(Ratchet, AnAtomicDoesNotMakeUpForTheLastStore) {
  auto after = doing({.has_effects = 1, .writes_memory = 1, .device_atomics = 1});
  after.ptx_accesses.emplace();
  auto before = after;
  before.ptx_accesses = AccessCounts{{{Space::global, true, 128}, 1}};
  EXPECT_THAT(drift_of(before, after).worse, ElementsAre("widest_store_bits 128 to 0"));
}

TEST(Ratchet, OneFindingMoreThanTheDebtIsNotAccepted) {
  Finding one{.rule = Rule::fp64, .severity = Severity::warning};
  Finding two = one;
  const auto debt = golden_facts({}, {&one});
  accept_known_findings(debt, golden_facts({}, {&one, &two}), {&one, &two});
  EXPECT_EQ(one.severity, Severity::warning);
  accept_known_findings(debt, debt, {&one});
  EXPECT_EQ(one.severity, Severity::note);
}

TEST(GoldenStore, NearestVersionIsOfTheSameCompilerAndVariant) {
  using Shelf = VariantFolder;
  const auto nearest_shelf = nearest_variant_folder;
  const TempFolder folder;
  for (const Shelf& shelf :
       {Shelf{"clang", 19, 1}, {"clang", 23, 1}, {"clang", 22, 1, "fast"}, {"nvcc", 22, 1}}) {
    write_golden(folder.path(), {shelf, "sm_90", "k.cu"}, parsed(version_1_facts));
  }
  EXPECT_EQ(nearest_shelf(folder.path(), {"clang", 22, 1}, "sm_90"), (Shelf{"clang", 23, 1}));
  EXPECT_EQ(nearest_shelf(folder.path(), {"clang", 21, 1}, "sm_90"), (Shelf{"clang", 19, 1}));
  EXPECT_EQ(nearest_shelf(folder.path(), {"clang", 22, 1}, "sm_80"), std::nullopt);
}

}  // namespace
}  // namespace twinptx::golden
