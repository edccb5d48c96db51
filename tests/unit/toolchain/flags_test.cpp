#include <gmock/gmock.h>

#include "support/shell_words.h"
#include "toolchain/flags/nvcc_environment.h"
#include "toolchain/flags/options.h"

namespace twinptx::toolchain {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr auto nvcc = Family::nvcc;
constexpr auto clang = Family::clang;

// Without the defaults that stand in for the other compiler's.
Options translate(std::string_view line, Family from, Family to, const fs::path& folder = "/p") {
  return make_options(parse_flags(split_command(line), from, folder), to,
                      {.family = to, .version = {22}});
}

std::string for_clang(std::string_view line, const fs::path& folder = "/p") {
  return quote_command(translate(line, nvcc, clang, folder).compiler);
}

std::string for_nvcc(std::string_view line) {
  return quote_command(translate(line, clang, nvcc).compiler);
}

Strings archs(std::string_view line, Family spelling = nvcc) {
  return flag_architectures(parse_flags(split_command(line), spelling, "/p"));
}

TEST(Flags, NvccTakesOneOrTwoDashesAndEqualsOrASpace) {
  for (const auto* line :
       {"-Iinc", "-I inc", "-I=inc", "--include-path=inc", "--include-path ./x/../inc"}) {
    EXPECT_EQ(for_clang(line), "-I/p/inc") << line;
  }
  for (const auto* line : {"-isystem=/s", "-isystem /s", "-isystem/s", "-Xcompiler -isystem,/s"}) {
    EXPECT_EQ(for_clang(line), "-isystem /s") << line;
  }
}

TEST(Flags, NvccSplitsListsAtCommasUnlessQuotedOrEscaped) {
  EXPECT_EQ(for_clang("-DA=1,B -I/a,/b"), "-DA=1 -DB -I/a -I/b");
  EXPECT_EQ(for_clang(R"('-DA=1\,2' '-DS="a,b"' -DE=)"), R"(-DA=1,2 '-DS="a,b"' -DE=)");
}

TEST(Flags, FolderWithACommaInItsNameStaysWhole) {
  const TempFolder folder;
  fs::create_directory(folder / "a,b");
  EXPECT_THAT(translate("-Ia,b", nvcc, nvcc, folder.path()).include_folders,
              ElementsAre(folder / "a,b"));
}

TEST(Flags, TranslatesForClang) {
  for (const auto& [line, expected] : std::map<std::string_view, std::string_view>{
           {"-fmad=false", "-ffp-contract=off"},
           {"-use_fast_math",
            "-fgpu-flush-denormals-to-zero -fgpu-approx-transcendentals -fapprox-func"},
           {"-prec-sqrt=true", "-mllvm -nvvm-reflect-add=__CUDA_PREC_SQRT=1"},
           {"-dc", "-fgpu-rdc"},
           {"--std c++20 --default-stream per-thread",
            "-std=c++20 -Xclang -fgpu-default-stream=per-thread "
            "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"},
           {"-Xcompiler=-fPIC,-Wall,-O2 -Xcompiler '-funsigned-char -Iinc'",
            "-Xarch_host -fPIC -funsigned-char -I/p/inc"},
           {"-Xcompiler=-Wp\\\\,-DA", "-DA"},
           {"-O0 --extended-lambda -ccbin g++ -t4 -x cu -c -o a.o -MD -MT a -MF a.d -lineinfo -lm "
            "-Werror all-warnings",
            ""}}) {
    EXPECT_EQ(for_clang(line), expected) << line;
    EXPECT_THAT(translate(line, nvcc, clang).untranslated, ElementsAre()) << line;
  }
}

TEST(Flags, TranslatesForNvcc) {
  for (const auto& [line, expected] : std::map<std::string_view, std::string_view>{
           {"-ffp-contract=off -fgpu-flush-denormals-to-zero", "--fmad=false --ftz=true"},
           {"-std=gnu++2a -fgpu-rdc", "--std=c++20 --relocatable-device-code=true"},
           {"-DA=1,2 -Wp,-UB -Wp,-MD,a.d", "--define-macro=A=1,2 --undefine-macro=B"},
           {"-iquote q -isystem s -include config.h",
            "--include-path=/p/q --system-include=/p/s --pre-include=config.h"},
           {"-O2 -Xarch_host -fPIC", "--compiler-options=-O2 --compiler-options=-fPIC"},
           {"--no-offload-arch=all -x cuda --cuda-path=/c --cuda-gpu-arch=sm_80 -Wall -Wno-x -g -c "
            "-oa.o -MD -MT a -MF "
            "a.d",
            ""}}) {
    EXPECT_EQ(for_nvcc(line), expected) << line;
    EXPECT_THAT(translate(line, clang, nvcc).untranslated, ElementsAre()) << line;
  }
}

TEST(Flags, FlagWithoutAnEquivalentIsReportedAndLeftOut) {
  const auto to_clang =
      translate("--restrict -Ofc max -frobnicate -Xcompiler -fopenmp", nvcc, clang);
  EXPECT_THAT(to_clang.untranslated,
              ElementsAre("-fopenmp", "--restrict", "-Ofc max", "-frobnicate"));
  EXPECT_THAT(to_clang.compiler, ElementsAre());
  const auto to_nvcc = translate("-ffast-math -mllvm -x=1 --sysroot=/r", clang, nvcc);
  EXPECT_THAT(to_nvcc.untranslated, ElementsAre("-ffast-math", "-mllvm -x=1", "--sysroot=/r"));
  EXPECT_THAT(to_nvcc.compiler, ElementsAre());
}

TEST(Flags, ACompilerKeepsItsOwnFlags) {
  EXPECT_THAT(translate("--restrict -Ofc max -frobnicate", nvcc, nvcc).compiler,
              ElementsAre("--restrict", "--Ofast-compile=max", "-frobnicate"));
  EXPECT_EQ(
      quote_command(
          translate("-ffast-math -mllvm -x=1 --sysroot=/r -Wno-register -Werror -Xarch_host -DH",
                    clang, clang)
              .compiler),
      "-ffast-math -mllvm -x=1 --sysroot /r -Wno-register -Xarch_host -DH");
}

TEST(Flags, LinkTimeOptimisationIsReportedForBoth) {
  for (const auto target : {nvcc, clang}) {
    EXPECT_THAT(translate("-dlto -lto", nvcc, target).untranslated, ElementsAre("-dlto", "-lto"));
    EXPECT_THAT(translate("-arch=lto_80", nvcc, target).untranslated, ElementsAre("-arch=lto_80"));
    EXPECT_THAT(translate("-foffload-lto=thin", clang, target).untranslated,
                ElementsAre("-foffload-lto=thin"));
  }
}

TEST(Flags, ClangNeverMisreadsOneOfNvccs) {
  EXPECT_THAT(translate("-use_fast_math -lineinfo -maxrregcount=32", clang, clang).compiler,
              ElementsAre("-fgpu-flush-denormals-to-zero", "-fgpu-approx-transcendentals",
                          "-fapprox-func"));
}

TEST(Flags, OldClangReportsWhatItLacks) {
  const auto flags = parse_flags({"-prec-sqrt=true"}, nvcc, "/p");
  EXPECT_THAT(make_options(flags, nvcc, {.family = clang, .version = {19}}).untranslated,
              ElementsAre("-prec-sqrt=true"));
}

TEST(Flags, ClangOptimisesWhereNvccWouldUnasked) {
  EXPECT_THAT(make_options({}, nvcc, {.family = clang}).compiler, ElementsAre("-O3"));
  EXPECT_THAT(make_options({}, nvcc, {.family = clang}).ptxas, ElementsAre());
  EXPECT_THAT(make_options({}, clang, {.family = clang}).ptxas, ElementsAre("-O0"));
}

TEST(Flags, PtxasGetsWhatTheDriverWouldGiveIt) {
  const auto options =
      translate("-maxrregcount 32 -Xptxas -v,-dlcm=cg,-Werror -rdc=true", nvcc, nvcc);
  EXPECT_THAT(options.ptxas, ElementsAre("--maxrregcount=32", "-dlcm=cg", "--compile-only"));
  EXPECT_THAT(options.ptxas_given, ElementsAre("-dlcm=cg"));
  EXPECT_THAT(translate("-rdc=true -rdc=false -G -dopt=on", nvcc, nvcc).ptxas, ElementsAre());
  EXPECT_THAT(translate("-G", nvcc, nvcc).ptxas, testing::Contains("--device-debug"));
}

TEST(Flags, ArchitecturesComeFromEverySpelling) {
  EXPECT_THAT(archs("--generate-code=arch=compute_80,code=[compute_80,sm_86] -gencode "
                    "arch=compute_90a,code=sm_90a"),
              ElementsAre("sm_80", "sm_86", "sm_90a"));
  EXPECT_THAT(archs(R"(-gencode 'arch=compute_75,code="sm_75,lto_75"')"), ElementsAre("sm_75"));
  EXPECT_THAT(archs("-arch=compute_80 -code=sm_86,sm_89"), ElementsAre("sm_86", "sm_89"));
  EXPECT_THAT(archs("-arch native"), ElementsAre("native"));
  EXPECT_THAT(archs("--cuda-gpu-arch=sm_80 --offload-arch=sm_89,sm_90", clang),
              ElementsAre("sm_80", "sm_89", "sm_90"));
}

TEST(Flags, VirtualArchitectureIsThatOfThePtx) {
  using Pairs = std::map<std::string, std::string>;
  const auto pairs = [](const char* line) { return translate(line, nvcc, clang).ptx_archs; };
  EXPECT_EQ(
      pairs("-gencode arch=compute_80,code=[sm_86,compute_80] -gencode code=sm_90,arch=compute_89"),
      (Pairs{{"sm_80", "sm_80"}, {"sm_86", "sm_80"}, {"sm_90", "sm_89"}}));
  EXPECT_EQ(pairs("-code=sm_86 -arch=compute_75"), (Pairs{{"sm_86", "sm_75"}}));
  EXPECT_EQ(pairs("-gencode arch=compute_80,code=sm_86 -arch=sm_86"), (Pairs{{"sm_86", "sm_86"}}));
}

// The expected values of the next four tests follow `nvcc --dryrun`.
TEST(Flags, LastChoiceWins) {
  EXPECT_EQ(for_clang("-prec-div=false -prec-sqrt=true -default-stream per-thread "
                      "--prec-div=true -prec-sqrt=false -default-stream legacy"),
            "");
  EXPECT_THAT(translate("-fmad=false -fmad=true", nvcc, nvcc).ptxas, ElementsAre());
  EXPECT_EQ(translate("-maxrregcount=32 -Xptxas -maxrregcount=64", nvcc, nvcc).ptxas.back(),
            "--maxrregcount=32");
}

TEST(Flags, PrecisionThatIsAskedForOverrulesFastMath) {
  EXPECT_THAT(for_clang("-ftz=false -prec-div=true -use_fast_math"),
              testing::EndsWith("-fno-gpu-flush-denormals-to-zero -mllvm -nvptx-prec-divf32=2"));
}

TEST(Flags, FrontEndOptionsAreKeptUnlessAboutWarnings) {
  const auto* line =
      "-Xcudafe --diag_suppress=177,550,--unsigned_chars -Xcudafe --diag_warning -Xcudafe 20 "
      "-Xcudafe '--display_error_number --diag_suppress 1'";
  EXPECT_THAT(translate(line, nvcc, nvcc).compiler, ElementsAre("-Xcudafe=--unsigned_chars"));
  EXPECT_THAT(translate(line, nvcc, clang).untranslated, ElementsAre(HasSubstr("unsigned_chars")));
}

TEST(Flags, NvccsEnvironmentJoinsItsCommandLine) {
  setenv("NVCC_PREPEND_FLAGS", R"(-I"/a b" -DS="x y" -arch=sm_75)", 1);
  setenv("NVCC_APPEND_FLAGS", "-maxrregcount=32 -arch=sm_80", 1);
  const auto line = parse_flags({"-I/c", "-arch=sm_90"}, nvcc, "/p");
  const auto options = make_options(with_environment_flags(line, nvcc), nvcc, {});
  const auto flags_of_clang = with_environment_flags(line, clang);
  unsetenv("NVCC_PREPEND_FLAGS");
  unsetenv("NVCC_APPEND_FLAGS");
  EXPECT_THAT(options.include_folders, ElementsAre("/a b", "/c"));
  EXPECT_THAT(options.compiler, testing::Contains(R"(--define-macro=S="x y")"));
  EXPECT_THAT(options.ptxas, ElementsAre("--maxrregcount=32"));
  EXPECT_THAT(flag_words(flags_of_clang), ElementsAre("-I/c", "-arch=sm_80"));
}

TEST(Flags, HostFlagAndItsValueMayComeApart) {
  for (const auto* line :
       {"-Xcompiler -isystem -Xcompiler /s", "-Xcompiler=-isystem -O2 --compiler-options /s",
        "-Xcompiler '-isystem /s'", R"(-Xcompiler ',"-isystem","/s"')",
        "-Xcompiler -Xpreprocessor,-isystem,-Xpreprocessor,/s",
        "-Xcompiler -MD,-MF -Xcompiler a.d,-isystem/s"}) {
    EXPECT_EQ(for_clang(line), "-isystem /s") << line;
    EXPECT_THAT(translate(line, nvcc, clang).untranslated, ElementsAre()) << line;
  }
  EXPECT_EQ(for_clang("-Xcompiler -D -Xcompiler A,--include-directory -Xcompiler i"), "-DA -I/p/i");
  EXPECT_THAT([] { for_clang("-Xcompiler -isystem -O2"); },
              ThrowsMessage<Error>(HasSubstr("-isystem needs a value")));
}

TEST(Flags, HostCompilerKeepsWhatNvccHasNoFlagFor) {
  const auto* line = "-Xcompiler -std=c++17,-iquote,q,--sysroot -Xcompiler /r";
  EXPECT_EQ(for_clang(line), "-std=c++17 -iquote /p/q --sysroot /r");
  EXPECT_EQ(replace_all(join(translate(line, nvcc, nvcc).compiler, " "), "--compiler-options=", ""),
            "-std=c++17 -iquote /p/q --sysroot /r");
}

TEST(Flags, ClangGetsThemInTheOrderThatNvccGivesTheHostCompiler) {
  EXPECT_EQ(for_clang("-I/a -DA -UA -Xcompiler -I/b"), "-I/b -I/a -DA -UA");
}

TEST(Flags, MacrosAreDefinedAndUndefinedInTheirOrder) {
  EXPECT_EQ(for_clang("-DA -UA -UB -DB"), "-DA -UA -UB -DB");
  EXPECT_THAT(translate("-DA -UA", nvcc, nvcc).compiler,
              ElementsAre("--define-macro=A", "--undefine-macro=A"));
}

TEST(Flags, ThoseForThePreprocessorComeLast) {
  for (const auto* line :
       {"-Wp,-UA -DA", "-Xpreprocessor -UA -DA", "-Xpreprocessor -U -Xpreprocessor A -DA"}) {
    EXPECT_THAT(translate(line, clang, clang).compiler, ElementsAre("-DA", "-UA")) << line;
    EXPECT_EQ(for_nvcc(line), "--define-macro=A --undefine-macro=A") << line;
  }
  EXPECT_EQ(for_clang("-Wp,-UA -DA"), "-DA -UA");
  EXPECT_EQ(for_clang("-Xcompiler=-Xpreprocessor,-UA,-DB -DA"), "-DB -DA -UA");
}

TEST(Flags, ClangsOwnFlagAgainstContractionLeavesPtxasAlone) {
  EXPECT_TRUE(ptxas_contracts(translate("-O3 -ffp-contract=off", clang, clang)));
  EXPECT_FALSE(ptxas_contracts(translate("-O3 -ffp-contract=off", clang, nvcc)));
  EXPECT_FALSE(ptxas_contracts(translate("-O3 -ffp-contract=off -fmad=false", clang, clang)));
}

TEST(Flags, ClangsBareLevelIsOne) {
  EXPECT_THAT(translate("-O", clang, clang).ptxas, ElementsAre("-O1"));
}

TEST(Flags, PtxasFlagAndItsValueMayComeApart) {
  const TempFolder folder;
  write_file(folder / "ptxas.rsp", "-dlcm=cg -v");
  EXPECT_THAT(
      translate("-Xptxas -O -Xptxas '1 -optf' -Xptxas ptxas.rsp", nvcc, clang, folder.path()).ptxas,
      ElementsAre("-O", "1", "-dlcm=cg"));
}

TEST(Flags, BuildWithoutOptimisationIsKnownByItsReason) {
  using enum findings::NoOptimization;
  using Row = std::tuple<std::string_view, Family, std::optional<findings::NoOptimization>>;
  for (const auto& [line, family, reason] :
       std::vector<Row>{{"-O0", nvcc, std::nullopt},
                        {"-G", nvcc, device_debug},
                        {"-G -dopt on", nvcc, std::nullopt},
                        {"-Xptxas -O0", nvcc, ptxas_level_zero},
                        {"-Xptxas --opt-level,0", nvcc, ptxas_level_zero},
                        {"-Xptxas -O0,-O2", nvcc, std::nullopt},
                        {"-g -Xarch_host -O2", clang, no_level},
                        {"-O2 -O0", clang, level_zero},
                        {"-O0 -Xarch_device -O1", clang, std::nullopt},
                        {"-O3 -g --cuda-noopt-device-debug", clang, clang_device_debug},
                        {"-O3 -g -g0 --cuda-noopt-device-debug", clang, std::nullopt},
                        {"-O3 -Xcuda-ptxas -O0", clang, ptxas_level_zero}}) {
    EXPECT_EQ(missing_optimization(translate(line, family, family), family), reason) << line;
  }
}

TEST(Flags, NoneIsTakenForALibraryOrDroppedUnsaid) {
  EXPECT_THAT(
      translate("--libomptarget-nvptx-bc-path=/x -include-pch a.pch", clang, nvcc).untranslated,
      ElementsAre("--libomptarget-nvptx-bc-path=/x", "-include-pch a.pch"));
}

TEST(Flags, MissingOrWrongValueIsRefused) {
  EXPECT_THAT([] { for_clang("-I"); }, ThrowsMessage<Error>(HasSubstr("-I needs a value")));
  EXPECT_THAT([] { for_clang("-fmad=maybe"); }, ThrowsMessage<Error>(HasSubstr("true or false")));
}

// The expected values are what `nvcc --dryrun` shows.
TEST(ResponseFiles, NvccHasItsOwnQuoting) {
  const TempFolder folder;
  write_file(folder / "a.rsp", "\xEF\xBB\xBF-I\"/a b\" -I/it's\r\n-optf b.rsp");
  write_file(folder / "b.rsp", R"(-DA=\"x\" -DB=\\\"x\\\" -DC=1\\,2 -DD='c')");
  EXPECT_THAT(translate("--options-file a.rsp", nvcc, clang, folder.path()).compiler,
              ElementsAre("-I/a b", "-I/it's", "-DA=x", "-DB=\"x\"", "-DC=1,2", "-DD='c'"));
}

TEST(ResponseFiles, Utf16IsRefusedWithThatCause) {
  const TempFolder folder;
  write_file(folder / "a.rsp", {"\xFF\xFE-\0G\0", 6});
  EXPECT_THAT([&] { for_clang("@a.rsp", folder.path()); },
              ThrowsMessage<Error>(HasSubstr("UTF-8")));
}

TEST(ResponseFiles, ClangQuotesLikeAShell) {
  const TempFolder folder;
  write_file(folder / "a.rsp", R"(-I'/a b' -DA=\"x\")");
  EXPECT_THAT(translate("@a.rsp", clang, clang, folder.path()).compiler,
              ElementsAre("-I/a b", "-DA=\"x\""));
}

TEST(ResponseFiles, LoopsAndHugeOrMissingFilesAreRefused) {
  const TempFolder folder;
  write_file(folder / "loop", "@loop");
  write_file(folder / "huge", "");
  fs::resize_file(folder / "huge", 5 << 20);
  EXPECT_THAT([&] { for_clang("@loop", folder.path()); },
              ThrowsMessage<Error>(HasSubstr("16 deep")));
  EXPECT_THAT([&] { for_clang("@huge", folder.path()); }, ThrowsMessage<Error>(HasSubstr("4 MiB")));
  EXPECT_THAT([&] { for_clang("-optf gone", folder.path()); },
              ThrowsMessage<Error>(HasSubstr("gone")));
}

}  // namespace
}  // namespace twinptx::toolchain
