// The compilers here are small scripts.
#include "toolchain/compile.h"

#include <gmock/gmock.h>

#include <set>

#include "support/thread_pool.h"
#include "toolchain/cache/installation.h"
#include "toolchain/depfile.h"
#include "toolchain/device_tools.h"
#include "toolchain/nvcc_shell.h"

namespace twinptx::toolchain {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

// Writes its arguments as the output, and depends on inc/a.h.
constexpr std::string_view working = R"(echo "$@" >"$out"; echo "o: $here/inc/a.h" >"$deps")";

struct FakeTools : testing::Test {
  FakeTools() {
    setenv("TWINPTX_CACHE", (folder / "cache").c_str(), 1);
    write_file(job.source, "source");
    write_file(folder / "inc/a.h", "header");
  }

  // The script knows $here, and the $out and $deps of its command line.
  void install(const fs::path& name, std::string_view script) const {
    write_file(folder / name, fmt::format(R"(#!/bin/sh
here={}; echo >>"$here/starts"
for word; do case $last in -o) out=$word;; -MF) deps=$word;; esac; last=$word; done
{}
)",
                                          folder.path(), script));
    fs::permissions(folder / name, fs::perms::owner_all);
  }

  [[nodiscard]] Compiled compile(std::chrono::seconds timeout = std::chrono::seconds(60)) const {
    Runner runner(1, timeout);
    return compile_ptx(job, runner);
  }

  // Whether compiling starts the compiler.
  [[nodiscard]] bool recompiles() const {
    fs::remove(folder / "starts");
    EXPECT_THAT(compile().output, HasSubstr("k.cu"));
    return is_file(folder / "starts");
  }

  [[nodiscard]] std::string failure(std::string_view script, int seconds = 60) const {
    install("cc", script);
    try {
      return compile(std::chrono::seconds(seconds)).output;
    } catch (const Error& error) {
      return error.what();
    }
  }

  TempFolder folder;
  Job job{.source = folder / "k.cu",
          .compiler = {.family = Family::clang,
                       .program = folder / "cc",
                       .toolkit = {.root = folder / "cuda"}},
          .options = {.include_folders = {folder / "first", folder / "inc"}},
          .archs = {"sm_90"}};
};

TEST_F(FakeTools, FileThatNoDepfileListsIsWatchedToo) {
  install("cc", working);
  write_file(job.source,
             "#if __has_include \\\n (<opt.h>)\n#define TWIN \"twin.h\"\n#include TWIN\n");
  job.options.compiler = {"-Xclang", "lib.bc"};
  const auto before = fs::current_path();
  fs::current_path(folder.path());
  EXPECT_TRUE(recompiles());
  for (const auto* name : {"inc/opt.h", "twin.h", "lib.bc"}) {
    EXPECT_FALSE(recompiles()) << name;
    write_file(folder / name, "new");
    EXPECT_TRUE(recompiles()) << name;
  }
  fs::current_path(before);
}

TEST_F(FakeTools, RepeatStartsNoCompilerUntilSomethingChanges) {
  install("cc", working);
  EXPECT_TRUE(recompiles());
  for (const auto& change : std::vector<std::function<void()>>{
           [&] { write_file(job.source, "edited"); },
           [&] { write_file(folder / "inc/a.h", "edited"); },
           [&] { write_file(folder / "first/a.h", "found before the other"); },
           [&] { job.options.compiler = {"-DA"}; }, [&] { job.archs = {"sm_80"}; },
           [&] { write_file(folder / "cuda/nvvm/libdevice/libdevice.10.bc", "newer"); },
           [&] { setenv("CCC_OVERRIDE_OPTIONS", "+-O1", 1); },
           [&] { install("cc", fmt::format("{} # newer", working)); }}) {
    EXPECT_FALSE(recompiles());
    change();
    EXPECT_TRUE(recompiles());
  }
  unsetenv("CCC_OVERRIDE_OPTIONS");
}

TEST_F(FakeTools, CompilerThatIsInstalledAnewIsTheSame) {
  install("cc", working);
  EXPECT_TRUE(recompiles());
  fs::remove(folder / "cc");
  install("cc", working);
  EXPECT_FALSE(recompiles());
}

TEST_F(FakeTools, HeaderThatHidesAnotherInTheCompilersOwnFoldersStartsIt) {
  install("cc", fmt::format(R"({}
cat >&2 <<END
ignoring nonexistent directory "$here/missing"
#include <...> search starts here:
 $here/local
 $here/inc
End of search list.
a warning
END)",
                            working));
  job.options.include_folders = {};
  write_file(folder / "local/unrelated.h", "");
  EXPECT_EQ(compile().messages, "a warning\n");
  for (const auto* name : {"local/a.h", "missing/b.h"}) {
    EXPECT_FALSE(recompiles()) << name;
    write_file(folder / name, "");
    EXPECT_TRUE(recompiles()) << name;
  }
}

TEST_F(FakeTools, HeaderThatAMacroProbesForOrIncludesIsWatched) {
  install("cc", working);
  write_file(job.source, "#define HAS(x) __has_include(x)\n#if HAS(<b.h>) || HAS(C)\n#include A\n");
  job.options.compiler = {"-DC=\"c.h\""};
  EXPECT_TRUE(recompiles());
  for (const auto* name : {"inc/b.h", "c.h", "a.h"}) {
    EXPECT_FALSE(recompiles()) << name;
    write_file(folder / name, "");
    EXPECT_TRUE(recompiles()) << name;
  }
}

TEST_F(FakeTools, ProbeUnderAnotherNameIsWatched) {
  install("cc", working);
  const std::pair<std::string, std::string> ways[] = {
      {"#define HAS __has_include\n#if HAS(\"b.h\")\n", "-DA"},
      {"#if CALL(__has_include, \"b.h\")\n", "-DA"},
      {"#if HAS(\"b.h\")\n", "-DHAS(x)=__has_include(x)"},
      {"#if HAS(\"b.h\")\n", "--define-macro=HAS=__has_include"}};
  for (const auto& [text, flag] : ways) {
    fs::remove(folder / "b.h");
    write_file(job.source, text);
    job.options.compiler = {flag};
    EXPECT_TRUE(recompiles()) << text << flag;
    EXPECT_FALSE(recompiles()) << text << flag;
    write_file(folder / "b.h", "");
    EXPECT_TRUE(recompiles()) << text << flag;
  }
}

TEST_F(FakeTools, CodeThatSeeksAFileOfUnknownNameIsNeverTakenAsUnchanged) {
  install("cc", working);
  for (const auto* text :
       {"#if __has_include /* or not */ (<b.h>)\n", "#define HAS(x) __has_include(#x)\n",
        "#define HAS(x) __has_include(<x>)\n", "#if __has_embed(<b>)\n", R"(asm(".incbin \"b\"");)",
        R"(asm(".include \"b.s\"");)"}) {
    write_file(job.source, text);
    EXPECT_TRUE(recompiles()) << text;
    EXPECT_TRUE(recompiles()) << text;
  }
  write_file(job.source,
             "#ifndef __has_include /* old */\n#define __has_include(...) 0\n"
             "#define HAS_B __has_include(<b.h>)\n");
  EXPECT_TRUE(recompiles());
  EXPECT_FALSE(recompiles());
}

TEST_F(FakeTools, MovedCheckoutGetsItsOwnPathsUnlessTheCodeHoldsTheOldOnes) {
  install("cc", R"sh(for word; do case $word in *k.cu) source=$word; esac; done
echo ".file 1 \"$source\" $(cat "$source")" >"$out"; echo "o: $source" >"$deps")sh");
  const auto check_out = [&](const char* name, std::string_view text) {
    job.source = folder / name / "k.cu";
    job.options.include_folders.clear();
    write_file(job.source, text);
  };
  check_out("first", "text");
  EXPECT_TRUE(recompiles());
  check_out("second one", "text");
  EXPECT_FALSE(recompiles());
  EXPECT_EQ(compile().output, fmt::format(".file 1 \"{}\" text\n", job.source));
  EXPECT_THAT(compile().dependencies, testing::Each(job.source));

  const auto path = (folder / "first/a.h").string();
  for (const auto& text :
       {"#include \"" + path + '"', join(std::vector<int>(path.begin(), path.end()), ", ")}) {
    check_out("first", text);
    EXPECT_TRUE(recompiles());
    EXPECT_FALSE(recompiles());
    check_out("second one", text);
    EXPECT_TRUE(recompiles());
  }
}

TEST_F(FakeTools, ScriptThatAlwaysStartsOneCompilerIsAskedOnce) {
  fs::copy_file("/bin/echo", folder / "nvcc");
  install("wrapper", fmt::format(R"(exec {} "$@")", folder / "nvcc"));
  for (const bool is_first : {true, false}) {
    Runner runner(1, std::chrono::seconds(60));
    EXPECT_EQ(ask_compiler(folder / "wrapper", {"hello"}, runner), "hello\n");
    EXPECT_EQ(fs::remove(folder / "starts"), is_first);
  }
}

TEST_F(FakeTools, DriverIsAskedAgainOnlyIfItsSettingsChange) {
  fs::create_directories(folder / "bin");
  fs::copy_file("/bin/echo", folder / "bin/clang");
  write_file(folder / "bin/clang.cfg", "@more");
  const auto fingerprint = [&] {
    Cache cache(folder / "cache", 1 << 20);
    return driver_fingerprint(folder / "bin/clang", cache);
  };
  std::set<std::string> seen{fingerprint()};
  for (const auto* name : {"bin/more", "bin/x86_64.cfg", "lib/libLLVM.so.22", "bin/nvcc.profile"}) {
    EXPECT_FALSE(seen.insert(fingerprint()).second) << name;
    write_file(folder / name, "new");
    EXPECT_TRUE(seen.insert(fingerprint()).second) << name;
  }
}

TEST_F(FakeTools, NewFileThatTheCompilerWouldFindStartsIt) {
  install("cc", working);
  write_file(job.source, "#include <bits/own.h>\n#if __has_include( \"tuned.h\")\n");
  write_file(folder / "inc/a.h", "# include \"b.h\"\n#if LIB_HAS_INCLUDE(<x/y.h>)");
  job.options.include_folders = {folder / "first", folder / "other"};
  job.options.compiler = {fmt::format("--config={}", folder / "flags.cfg")};
  write_file(folder / "flags.cfg", "old");
  EXPECT_TRUE(recompiles());
  for (const auto* name : {"first/bits/own.h", "tuned.h", "inc/b.h", "other/x/y.h", "flags.cfg"}) {
    write_file(folder / "inc/unrelated.h", name);
    EXPECT_FALSE(recompiles()) << name;
    write_file(folder / name, "");
    EXPECT_TRUE(recompiles()) << name;
  }
}

TEST_F(FakeTools, SourceThatReadsTheClockIsNeverTakenAsUnchanged) {
  install("cc", working);
  write_file(folder / "inc/a.h", "const char* built = __DATE__;");
  EXPECT_TRUE(recompiles());
  EXPECT_TRUE(recompiles());
}

TEST_F(FakeTools, ProbeForAHeaderThatAMacroNamesIsNeverTakenAsUnchanged) {
  install("cc", working);
  write_file(folder / "inc/a.h", "#if defined(__has_include)\n#define HAS(x) __has_include(x)\n");
  EXPECT_TRUE(recompiles());
  EXPECT_FALSE(recompiles());
  write_file(folder / "inc/a.h", "#if __has_include(<a.h>) && __has_include (TUNING)\n");
  EXPECT_TRUE(recompiles());
  EXPECT_TRUE(recompiles());
}

TEST_F(FakeTools, HeaderReplacedDuringTheCompileIsNotTrustedThoughItsDateIsOld) {
  write_file(folder / "older.h", "not what was read");
  install("cc",
          fmt::format(R"({}; sleep 0.02; mv "$here/older.h" "$here/inc/a.h" || true)", working));
  EXPECT_TRUE(recompiles());
  EXPECT_TRUE(recompiles());
}

TEST_F(FakeTools, OtherCompilerBehindTheSameWrapperIsNoticed) {
  install("nvcc", R"(cat "$here/version"; printf '#$ _HERE_=/c/bin\n#$ TOP=/c\n')");
  install("cc", working);
  for (const std::string version : {"12.6", "13.0"}) {
    write_file(folder / "version", fmt::format("Cuda compilation tools, V{}.1\n", version));
    Runner runner(1, std::chrono::seconds(60));
    const auto compiler = find_compiler(folder / "nvcc", runner);
    EXPECT_EQ(compiler.label(), "nvcc-" + version);
    job.compiler.identity = compiler.identity;
    EXPECT_TRUE(recompiles());
  }
}

TEST_F(FakeTools, HeaderThatTheCompilerMisnamesIsNeverTakenAsUnchanged) {
  install("cc", replace_all(working, "a.h", "back/slash.h"));
  EXPECT_TRUE(recompiles());
  EXPECT_TRUE(recompiles());
}

TEST_F(FakeTools, EachWayOfFailingIsSaid) {
  EXPECT_THAT(failure("echo 'k.cu:1: no good' >&2; exit 2"), HasSubstr("k.cu:1: no good"));
  EXPECT_THAT(failure("exit 3"), HasSubstr("it printed nothing"));
  EXPECT_THAT(failure(fmt::format("{}; kill -SEGV $$", working)), HasSubstr("signal 11"));
  EXPECT_THAT(failure("sleep 600", 1), HasSubstr("ran out of time"));
  EXPECT_THAT(failure("true"), HasSubstr("wrote no output"));
  EXPECT_THAT(failure(R"(touch "$out" "$deps")"), HasSubstr("wrote no output"));
}

TEST_F(FakeTools, CompatibilityHeaderIsUsedOnlyAfterAFailure) {
  install("cc", working);
  EXPECT_THAT(compile().output, Not(HasSubstr("nvcc_compat.cuh")));
  install("cc",
          fmt::format("case $* in *nvcc_compat*) {};; *) echo 'error: __stcs' >&2; exit 1; esac",
                      working));
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(compile().portability.errors, "error: __stcs\n");
  }
}

TEST_F(FakeTools, PtxasThatWritesNothingIsAnError) {
  install("ptxas", "true");
  Runner runner(1, std::chrono::seconds(60));
  EXPECT_THAT([&] { assemble("ptx", {.bin = folder.path()}, "sm_90", {}, runner); },
              ThrowsMessage<Error>(HasSubstr("wrote no output")));
}

TEST_F(FakeTools, PtxOfANewerToolkitGetsAHint) {
  install("ptxas", "echo 'fatal : Unsupported .version 9.2' >&2; exit 255");
  Runner runner(1, std::chrono::seconds(60));
  try {
    assemble("ptx", {.bin = folder.path()}, "sm_90", {}, runner);
    FAIL();
  } catch (const Error& error) {
    EXPECT_THAT(error.hint(), HasSubstr("newer CUDA toolkit"));
  }
}

TEST_F(FakeTools, RunnerKeepsToItsJobLimit) {
  install("alone", R"(mkdir "$here/lock" && sleep 0.05 && rmdir "$here/lock")");
  Runner runner(1, std::chrono::seconds(60));
  ThreadPool(4).parallel_for(
      4, [&](std::size_t) { EXPECT_EQ(runner.run({{folder / "alone"}}).status, 0); });
}

TEST_F(FakeTools, CompilerIsIdentifiedByWhatItPrints) {
  Runner runner(1, std::chrono::seconds(60));
  install(
      "wrapper",
      R"(echo 'Cuda compilation tools, release 12.6, V12.6.85'; printf '#$ _HERE_=/c/bin\n#$ TOP=/c/bin/..\n')");
  const auto compiler = find_compiler(folder / "wrapper", runner);
  EXPECT_EQ(std::tuple(compiler.label(), compiler.toolkit.root), std::tuple("nvcc-12.6", "/c"));
  install("old", "echo 'Debian clang version 14.0.6'");
  EXPECT_THAT([&] { find_compiler(folder / "old", runner); },
              ThrowsMessage<Error>(HasSubstr("too old")));
  install("other", "echo 'gcc 12'");
  EXPECT_THAT([&] { find_compiler(folder / "other", runner); },
              ThrowsMessage<Error>(HasSubstr("neither nvcc nor clang")));
  EXPECT_THAT([&] { find_compiler(folder / "none", runner); },
              ThrowsMessage<Error>(HasSubstr("not found")));
}

TEST(NvccShield, AwkwardPathsAreReplacedByLinksAndRevealedAgain) {
  const TempFolder scratch;
  NvccShield shield(scratch.path());
  EXPECT_EQ(shield.option("--include-path=/with space/é"), "--include-path=/with space/é");
  for (const auto* path : {"/d$(echo X)", "/`x`", "/a,b", "/it's", "/a\"b", "/caf\xE9"}) {
    const auto option = shield.option(fmt::format("--include-path={}", path));
    EXPECT_EQ(fs::read_symlink(after(option, "=")), path);
    EXPECT_EQ(shield.reveal(option), fmt::format("--include-path={}", path));
  }
  EXPECT_EQ(shield.reveal(read_file(shield.source("/src/d$(echo X).cu").at(0))),
            "#include </src/d$(echo X).cu>\n");
}

TEST(NvccShield, SourceWithAQuotationMarkGetsAnotherNameAndKeepsItsNeighbours) {
  const TempFolder scratch;
  NvccShield shield(scratch.path());
  const auto arguments = shield.source("/src/q\"t.cu");
  EXPECT_THAT(read_file(arguments.at(0)), Not(HasSubstr("\"")));
  EXPECT_EQ(shield.reveal(read_file(arguments.at(0)), true), "#include </src/q\\\"t.cu>\n");
  EXPECT_EQ(shield.reveal(arguments.at(1)), "--include-path=/src");
}

TEST(NvccShield, PlainLinkToAnAwkwardSourceIsHiddenToo) {
  const TempFolder scratch;
  NvccShield shield(scratch.path());
  write_file(scratch / "d$(echo X).cu", "");
  fs::create_symlink("d$(echo X).cu", scratch / "k.cu");
  EXPECT_THAT(shield.source(scratch / "k.cu"), ElementsAre(scratch / "source.cu"));
  EXPECT_THAT(shield.source("/a,b.cu"), ElementsAre("/a,b.cu"));
  EXPECT_THAT(shield.source("/a,b.cu", true), ElementsAre(scratch / "source.cu"));
}

TEST(NvccShield, ValuesAreEscapedOrRefused) {
  NvccShield shield("/scratch");
  EXPECT_EQ(shield.option(R"(--define-macro=A="a, b")"), R"(--define-macro=A=\"a\, b\")");
  EXPECT_EQ(shield.option("--compiler-options=-fsanitize=a,b"),
            R"(--compiler-options=-fsanitize=a\,b)");
  EXPECT_EQ(shield.option("--compiler-bindir=/my tools/g++"), "--compiler-bindir=/my tools/g++");
  for (const auto* option : {"--define-macro=A=$(x)", "--define-macro=A=`x`",
                             "--compiler-options=;x", "--compiler-bindir=/a/g;x", "--std=a|b"}) {
    EXPECT_THAT([&] { shield.option(option); }, ThrowsMessage<Error>(HasSubstr("shell syntax")))
        << option;
  }
}

TEST(Depfile, ReadsBothCompilersAndItself) {
  EXPECT_THAT(parse_depfile("k.o : k.cu \\\n    o#d$\\ x:y/h.h\n\nh.h:\n"),
              ElementsAre("k.cu", "o#d$ x:y/h.h"));
  EXPECT_THAT(parse_depfile("k.o: k.cu o\\#d$$\\ x:y/h.h"), ElementsAre("k.cu", "o#d$ x:y/h.h"));
  EXPECT_THAT(parse_depfile(format_depfile("a b", {"$# é", "b"})), ElementsAre("$# é", "b"));
}

}  // namespace
}  // namespace twinptx::toolchain
