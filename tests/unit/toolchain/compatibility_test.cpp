// The clang here is a small script.
#include "toolchain/compatibility.h"

#include <gmock/gmock.h>

namespace twinptx::toolchain {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

struct Compatibility : testing::Test {
  // `cases` are those of a shell's `case` over the arguments. `refuse WORDS` reports one error.
  [[nodiscard]] CompilerRun build(std::string_view source, std::string_view cases) const {
    write_file(job.source, source);
    const auto script = fmt::format(R"(echo >>starts; refuse() {{ echo "error: $1" >&2; exit 1; }}
                                       case "$*" in {} esac)",
                                    cases);
    const Command plain{.arguments = {"sh", "-c", script, "clang"}, .directory = folder.path()};
    return run_clang(plain, folder / "out", job, run_process);
  }

  [[nodiscard]] std::size_t starts() const { return read_file(folder / "starts").size(); }

  TempFolder folder;
  Job job{.source = folder / "k.cu",
          .compiler = {.family = Family::clang,
                       .toolkit = {.root = folder / "cuda", .version = {12, 6, 85}}}};
};

TEST_F(Compatibility, SourceThatBuildsWithoutMacrosGetsNone) {
  const auto run = build("__NVCC__ __CUDACC_VER_MAJOR__", "*nvcc_compat*) ;; *) refuse __stcs;;");
  EXPECT_EQ(run.outcome.status, 0);
  EXPECT_THAT(run.portability.macros, IsEmpty());
  EXPECT_THAT(join(run.command.arguments, " "), Not(HasSubstr("__CUDACC")));
}

TEST_F(Compatibility, VersionsComeTogetherAndBeforeTheIdentity) {
  const auto run = build("__NVCC__ __CUDACC_VER_MAJOR__", "*VER_MINOR__=6*) ;; *) refuse old;;");
  EXPECT_THAT(run.portability.macros, ElementsAre("__CUDACC_VER_MAJOR__=12"));
  EXPECT_THAT(join(run.command.arguments, " "), Not(HasSubstr("identity")));
}

TEST_F(Compatibility, MacroInTheUsersHeaderCountsAndInTheToolkitsDoesNot) {
  write_file(folder / "mine.h", "__NVCC__");
  write_file(folder / "cuda/include/theirs.h", "__CUDACC_RELAXED_CONSTEXPR__");
  const auto run = build("", R"(*identity*) ;;
    *compat*) ls "$PWD"/mine.h "$PWD"/cuda/include/* >"$CC_PRINT_HEADERS_FILE"; refuse no;;
    *) refuse no;;)");
  EXPECT_THAT(run.portability.macros, ElementsAre("__NVCC__=1"));
}

TEST_F(Compatibility, SourceThatNamesNoMacroIsTriedTwice) {
  const auto run = build("MY__NVCC__", "*) refuse typo;;");
  EXPECT_EQ(starts(), 2);
  EXPECT_THAT(run.hint, IsEmpty());
  EXPECT_THAT(join(run.command.arguments, " "), Not(HasSubstr("nvcc_compat")));
}

TEST_F(Compatibility, MacroIsNamedIfItChangesTheErrors) {
  const auto run = build("__NVCC__", "*identity*) refuse for_nvcc;; *) refuse for_others;;");
  EXPECT_THAT(run.outcome.err, HasSubstr("for_nvcc"));
  EXPECT_THAT(run.hint, HasSubstr("__NVCC__"));
  EXPECT_THAT(build("__NVCC__", "*) refuse typo;;").hint, IsEmpty());
}

TEST_F(Compatibility, MacroThatCannotBeHadIsNamed) {
  constexpr std::string_view source = "__CUDACC_RDC__ __CUDACC_DEBUG__";
  constexpr std::string_view cases = "*RDC__=1*) ;; *) refuse no;;";
  EXPECT_THAT(build(source, cases).hint,
              AllOf(HasSubstr("__CUDACC_RDC__"), HasSubstr("__CUDACC_DEBUG__")));
  job.options.relocatable = true;
  EXPECT_EQ(build(source, cases).outcome.status, 0);
}

TEST_F(Compatibility, FunctionWithNoDefinitionIsNamedWhoeverNoticesIt) {
  for (const auto* plain : {"echo '.extern .func _ZL3nanPKc' >out",
                            "refuse \"Unresolved extern function _ZL3nanPKc\""}) {
    const auto run = build("", fmt::format("*nvcc_compat*) ;; *) {};;", plain));
    EXPECT_THAT(run.portability.errors, HasSubstr("'nan' has no definition"));
  }
}

}  // namespace
}  // namespace twinptx::toolchain
