#include "binary/container.h"

#include <lz4.h>
#include <zstd.h>

#include "binary/source_names.h"
#include "unit/binary/bytes.h"

namespace twinptx::binary {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string some_ptx = "// note\n.version 8.5\n.target sm_80\n";

EntryPart zstd_entry(const std::string& plain) {
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
  return {.payload = packed, .flags = 0x8000, .plain_bytes = plain.size()};
}

EntryPart lz4_entry(const std::string& plain) {
  std::string packed(plain.size() + 64, '\0');
  const int size = LZ4_compress_default(plain.data(), packed.data(), static_cast<int>(plain.size()),
                                        static_cast<int>(packed.size()));
  return {.payload = packed.substr(0, static_cast<std::size_t>(size)),
          .flags = 0x2000,
          .plain_bytes = plain.size()};
}

std::string round_trip(const EntryPart& entry) {
  return unpack(parse_fatbins(fatbin_file({entry})).at(0).at(0));
}

// "a.o 2 ptx sm_80" for each piece of code: its member, the number of its unit, and what it is.
Strings contents(const std::string& bytes) {
  Strings found;
  const auto units = find_device_code(bytes);
  for (std::size_t at = 0; at < units.size(); ++at) {
    const auto number = units.size() > 1 ? std::to_string(at + 1) : "";
    for (const auto& code : units[at].code) {
      const auto* kind =
          std::array{"ptx", "cubin", "other"}.at(static_cast<std::size_t>(code.kind));
      found.emplace_back(
          trim(fmt::format("{} {} {} {}", units[at].member, number, kind, code.arch)));
    }
  }
  return found;
}

std::string object_for(std::uint32_t arch) {
  return elf_file({{".nv_fatbin", fatbin_file({{.arch = arch}})}});
}

TEST(Fatbin, PlainZstdAndLz4GiveTheSameText) {
  const auto text = some_ptx + std::string(100000, ' ');
  EXPECT_EQ(round_trip({.payload = text}), text);
  EXPECT_EQ(round_trip(zstd_entry(text + '\0')), text);
  EXPECT_EQ(round_trip(lz4_entry(text + '\0')), text);
}

TEST(Fatbin, PtxLosesItsByteOrderMark) {
  EXPECT_EQ(round_trip({.payload = "\xEF\xBB\xBF" + some_ptx}), some_ptx);
}

TEST(Fatbin, PtxDoesNotEndAtAStrayNul) {
  EXPECT_THAT(error_of([] { round_trip({.payload = some_ptx + '\0' + ".entry k() {}"}); }),
              HasSubstr("damaged"));
}

TEST(Fatbin, WrongSizeOrCutDataIsDamage) {
  for (const auto& entry : {zstd_entry(some_ptx), lz4_entry(some_ptx)}) {
    for (const std::uint64_t size :
         {0UL, entry.plain_bytes - 1, entry.plain_bytes + 1, 1UL << 29}) {
      auto changed = entry;
      changed.plain_bytes = size;
      EXPECT_THAT(error_of([&] { round_trip(changed); }), HasSubstr("damaged")) << size;
    }
    auto cut = entry;
    cut.payload.pop_back();
    EXPECT_THAT(error_of([&] { round_trip(cut); }), HasSubstr("damaged"));
  }
}

TEST(Fatbin, SizeOverTheLimitIsRefused) {
  EXPECT_THAT(error_of([] { round_trip({.flags = 0x8000, .plain_bytes = 1UL << 40}); }),
              HasSubstr("limit is 512 MiB"));
}

TEST(Fatbin, EveryTruncationIsRefused) {
  const auto bytes = fatbin_file({{.payload = some_ptx}});
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(contents(bytes.substr(0, size)), Error) << size;
  }
}

TEST(Container, EntriesHaveKindAndArchitecture) {
  EXPECT_THAT(contents(fatbin_file({{.kind = 2, .flags = 0x100000},
                                    {.arch = 100, .flags = 0x200000},
                                    {.kind = 8, .flags = 0x8000}})),
              ElementsAre("cubin sm_90a", "ptx sm_100f", "other sm_90"));
}

TEST(Container, BareCodeNamesItsOwnArchitecture) {
  EXPECT_THAT(contents(some_ptx), ElementsAre("ptx sm_80"));
  EXPECT_THAT(contents(".version 8.5\r\n\t.target texmode_independent, sm_90a\r\n"),
              ElementsAre("ptx sm_90a"));
  EXPECT_THAT(contents(cubin_file()), ElementsAre("cubin sm_90"));
  EXPECT_THAT(error_of([] { contents("int main() {}"); }), HasSubstr("no PTX, cubin"));
}

TEST(Container, EachFatbinOfALibraryIsAUnit) {
  const auto both = fatbin_file({{.arch = 80}}) + std::string(8, '\0') + fatbin_file({{}});
  EXPECT_THAT(contents(elf_file({{".nv_fatbin", both}})),
              ElementsAre("1 ptx sm_80", "2 ptx sm_90"));
  EXPECT_THAT(contents(elf_file({{".text", "host"}})), ElementsAre());
}

TEST(Container, UnitHasTheSourceThatTheSymbolsName) {
  const auto file = [](std::uint32_t name) { return Elf64_Sym{name, STT_FILE, 0, SHN_ABS}; };
  const auto wrapper = [](std::uint64_t at) { return Elf64_Sym{0, STT_OBJECT, 0, 3, at, 24}; };
  const Elf64_Sym linkers_own{0, STT_OBJECT, 0, 3};
  const auto library = elf_file(
      {{".strtab", {"\0a.cu\0b.cu", 11}},
       {".symtab", bytes_of(file(1), wrapper(24), file(6), wrapper(0), file(0), linkers_own),
        SHT_SYMTAB, 1},
       {".nvFatBinSegment", std::string(48, '\0')},
       {".nv_fatbin", fatbin_file({{}}) + fatbin_file({{}})}});
  const auto units = find_device_code(library);
  EXPECT_EQ(units.at(0).source, "b");
  EXPECT_EQ(units.at(1).source, "a");
  EXPECT_EQ(source_stem("tmpxft_0000058c_00000000-6_my-scan_2.compute_90.cudafe1.cpp"),
            "my-scan_2");
  EXPECT_EQ(source_stem("/src/v1.2/scan.cu"), "scan");
}

TEST(Container, NoCubinHidesAnotherOfItsArchitecture) {
  EXPECT_THAT(contents(fatbin_file({{.kind = 2}, {}, {.kind = 2}, {.kind = 2, .arch = 80}})),
              ElementsAre("1 cubin sm_90", "1 ptx sm_90", "1 cubin sm_80", "2 cubin sm_90"));
}

TEST(Container, LinkedProgramDoesNotListItsRelocatableCodeAgain) {
  const SectionPart relocatable{"__nv_relfatbin", fatbin_file({{}})};
  const SectionPart linked{".nv_fatbin", fatbin_file({{.kind = 2}})};
  EXPECT_THAT(contents(elf_file({relocatable})), ElementsAre("ptx sm_90"));
  EXPECT_THAT(contents(elf_file({relocatable, linked}, {.e_type = ET_DYN})),
              ElementsAre("cubin sm_90"));
}

TEST(Container, ClangsOffloadSectionIsRead) {
  const auto image = cubin_file();
  const auto binary =
      bytes_of(0xAD10FF10U, 1U, 64 + image.size(), 24UL, 0UL, 0UL, 0UL, 64UL, image.size()) + image;
  EXPECT_THAT(contents(elf_file({{".llvm.offloading", binary + binary}})),
              ElementsAre("1 cubin sm_90", "2 cubin sm_90"));
  EXPECT_THAT(error_of([&] {
                contents(elf_file({{".llvm.offloading", patched(binary, 0, 'x') + binary}}));
              }),
              HasSubstr("damaged"));
}

TEST(Container, ClangsBitcodeHasTheArchitectureOfItsEntry) {
  const auto binary = bytes_of(0xAD10FF10U, 1U, 93UL, 24UL, 0UL, 64UL, 1UL, 91UL, 2UL, 80UL, 85UL) +
                      std::string("arch\0sm_90\0BC", 13);
  EXPECT_THAT(contents(elf_file({{".llvm.offloading", binary}})), ElementsAre(HasSubstr("sm_90")));
}

TEST(Archive, MembersKeepLongAndRepeatedNamesApart) {
  const auto archive = "!<arch>\n" + archive_member("/", bytes_of(0U)) +
                       archive_member("//", "a_rather_long_name.cu.o/\n") +
                       archive_member("/0", object_for(75)) +
                       archive_member("a.o/", object_for(80)) +
                       archive_member("a.o/", object_for(90)) + archive_member("notes.txt/", "odd");
  EXPECT_THAT(contents(archive), ElementsAre("a.o 1 ptx sm_80", "a.o 2 ptx sm_90",
                                             "a_rather_long_name.cu.o 3 ptx sm_75"));
}

TEST(Archive, ThinOneHasItsMembersRead) {
  const auto object = object_for(80);
  const auto archive =
      "!<thin>\n" + archive_member("//", "sub/a.o/\n") + archive_member("/0", object).substr(0, 60);
  const auto units = find_device_code(archive, [&](std::string_view path) {
    EXPECT_EQ(path, "sub/a.o");
    return std::string_view(object);
  });
  EXPECT_EQ(units.at(0).member, "a.o");
  EXPECT_EQ(units.at(0).code.at(0).arch, "sm_80");
}

TEST(Archive, CutBetweenMembersShowsByItsIndex) {
  const auto first = archive_member("a.o/", object_for(80));
  const auto second_at = static_cast<std::uint32_t>(8 + 68 + first.size());
  const auto index = bytes_of(__builtin_bswap32(1), __builtin_bswap32(second_at));
  const auto cut = "!<arch>\n" + archive_member("/", index) + first;
  EXPECT_THAT(contents(cut + archive_member("b.o/", object_for(90))), testing::SizeIs(2));
  EXPECT_THAT(error_of([&] { contents(cut); }), HasSubstr("truncated"));
}

TEST(Archive, MemberWhoseCodeCannotBeReadIsNotSkipped) {
  const auto with = [](const std::string& member) {
    return error_of([&] {
      contents("!<arch>\n" + archive_member("a.o/", object_for(80)) +
               archive_member("b.o/", member));
    });
  };
  EXPECT_THAT(with(patched(object_for(90), 1, 'x')), HasSubstr("its member b.o"));
  EXPECT_THAT(with(elf_file({{".nv_fatbim", "x"}, {".nvFatBinSegment", "x"}})),
              HasSubstr("damaged"));
  EXPECT_THAT(with(elf_file({{".gnu.lto_.symtab.1", "__cudaRegisterFatBinary"}})),
              HasSubstr("link-time"));
  EXPECT_THAT(with("BC\xC0\xDE __cudaRegisterFatBinary"), HasSubstr("link-time"));
  EXPECT_EQ(with("BC\xC0\xDE host code"), "no error");
}

TEST(Archive, DamageIsRefused) {
  EXPECT_THAT(error_of([] { contents("!<arch>\n" + std::string(60, 'x')); }), HasSubstr("damaged"));
  EXPECT_THAT(error_of([] { contents("!<arch>\n" + archive_member("/9", "")); }),
              HasSubstr("damaged"));
  EXPECT_THAT(error_of([] { contents("!<arch>\n" + archive_member("a/", "1234").substr(0, 62)); }),
              HasSubstr("truncated"));
}

}  // namespace
}  // namespace twinptx::binary
