#include "binary/cubin.h"

#include "binary/elf.h"
#include "unit/binary/bytes.h"

namespace twinptx::binary {
namespace {

using testing::HasSubstr;

KernelFacts facts_of(const CubinParts& parts) {
  return parse_cubin(cubin_file(parts)).kernels.at(0).facts;
}

std::string arch_of(const CubinParts& parts) { return parse_cubin(cubin_file(parts)).arch; }

TEST(Cubin, ListsKernelsAndNotOtherFunctions) {
  const auto bytes = cubin_file();
  const auto kernels = parse_cubin(bytes).kernels;
  ASSERT_EQ(kernels.size(), 1U);
  EXPECT_EQ(std::tuple(kernels[0].symbol, kernels[0].symbol_index, kernels[0].code),
            std::tuple("k", 1, "code"));
  EXPECT_EQ(
      kernels[0].facts,
      (KernelFacts{.registers = 40, .frame_bytes = 192, .shared_bytes = 0, .named_barriers = 0}));
}

TEST(Cubin, StackUnderRecursionIsUnknown) {
  const auto usual = CubinParts().info;
  EXPECT_EQ(facts_of({.info = usual + record(0x12, 1, 200)}).stack_bytes, 200);
  EXPECT_EQ(facts_of({.info = usual + record(0x12, 1, 0xffffffff)}).stack_bytes, std::nullopt);
}

TEST(Cubin, KernelHasBoundsSpillsAndExternalCalls) {
  const auto bytes = cubin_file(
      {.more = {{".nv.info.k", record(0x05, 32, 4, 2) + std::string("\x03\x1b\x40\0", 4) +
                                   record(0x55, 1, 16, 2, 32, 1, 48) + record(0x0f, 2)}}});
  const auto kernel = parse_cubin(bytes).kernels.at(0);
  EXPECT_EQ(kernel.facts.launch_bound_threads, 256);
  EXPECT_EQ(kernel.facts.register_cap, 64);
  EXPECT_EQ(kernel.spill_sites, 2);
  EXPECT_THAT(kernel.external_calls, testing::ElementsAre("f"));
}

TEST(Cubin, SharedMemoryLeavesOutTheSystemsReserve) {
  const std::vector<SectionPart> shared{{".nv.shared.k", std::string(1100, 0), SHT_NOBITS}};
  EXPECT_EQ(facts_of({.more = shared}).shared_bytes, 76);
  EXPECT_EQ(facts_of({.flags = 80 << 8, .more = shared}).shared_bytes, 1100);
  EXPECT_EQ(facts_of({.type = ET_REL, .more = shared}).shared_bytes, 1100);
}

TEST(Cubin, ArchitectureIsReadInBothAbis) {
  EXPECT_EQ(arch_of({.abi = 7, .flags = 0x50055a}), "sm_90");
  EXPECT_EQ(arch_of({.abi = 7, .flags = 0x5a0d5a}), "sm_90a");
  EXPECT_EQ(arch_of({.flags = 0x6006402}), "sm_100");
  EXPECT_EQ(arch_of({.flags = 0x6006402, .more = {{".nv.compat", {"\x02\x09\x01\0", 4}}}}),
            "sm_100a");
}

TEST(Cubin, MissingFiguresAreUnknown) {
  EXPECT_EQ(facts_of({.info = record(0x11, 1, 8)}).registers, std::nullopt);
  EXPECT_EQ(facts_of({.info = record(0x11, 1, 8)}).frame_bytes, 8);
  EXPECT_EQ(facts_of({.info = record(0x2f, 1, 40)}).frame_bytes, std::nullopt);
  EXPECT_EQ(facts_of({.info = ""}).stack_bytes, std::nullopt);
}

TEST(Cubin, EmptySectionOfAKernelIsNoMemory) {
  EXPECT_EQ(facts_of({.more = {{".k", "", SHT_NOBITS, 0, 3}}}).shared_bytes, 0);
}

TEST(Cubin, KernelThatLostItsSymbolOrASectionIsDamage) {
  const auto bytes =
      cubin_file({.more = {{".nv.constant0.k", "bank"}, {".nv.shared.k", "1", SHT_NOBITS, 0, 3}}});
  const auto error_with = [&](const std::string& from, const std::string& to) {
    return error_of([&] { parse_cubin(replace_all(bytes, from, to)); });
  };
  const auto symbol = [](std::uint8_t other) { return bytes_of(Elf64_Sym{1, STT_FUNC, other, 3}); };
  EXPECT_EQ(error_with("bank", "BANK"), "no error");
  EXPECT_THAT(error_with(symbol(0x10), symbol(0)), HasSubstr("no symbol for k"));
  EXPECT_THAT(error_with(".nv.info.k", ".nv.info.x"), HasSubstr("no .nv.info for k"));
  EXPECT_THAT(error_with(".nv.shared.k", ".nv.shared.x"), HasSubstr("memory of an unknown kind"));
  EXPECT_THAT(error_with(".shstrtab", "shifted\x01\x02"), HasSubstr("no names"));
  EXPECT_THAT(error_with(".text.k", ".text.x"), HasSubstr("no .text for k"));
  EXPECT_THAT(error_with(record(0x1c, 0), std::string(8, '\0')), HasSubstr("unknown format"));
}

TEST(Cubin, EveryTruncationIsRefused) {
  const auto bytes = cubin_file();
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(parse_cubin(bytes.substr(0, size)), Error) << size;
  }
}

TEST(Elf, LargeCountsStandInTheFirstSectionHeader) {
  auto bytes = elf_file({{".a", "text"}});
  const auto table = bytes.size() - 3 * sizeof(Elf64_Shdr);
  bytes = patched(bytes, offsetof(Elf64_Ehdr, e_shnum), std::uint32_t{SHN_XINDEX} << 16);
  bytes = patched(bytes, table, Elf64_Shdr{.sh_size = 3, .sh_link = 2});
  EXPECT_EQ(parse_elf(bytes).sections.at(1).bytes, "text");
}

TEST(Elf, OtherClassesAreRefused) {
  EXPECT_THAT(error_of([] { parse_elf(patched(elf_file({}), EI_CLASS, '\1')); }),
              HasSubstr("64-bit"));
}

}  // namespace
}  // namespace twinptx::binary
