// Other people's builds, as their build systems and compilers leave them.
#include "cli/samples.h"
#include "cli/workspace.h"

namespace twinptx::test {
namespace {

constexpr std::string_view rdc_caller = R"(
extern __device__ int pick(const int* in);
static __global__ void caller(int* out) { *out = pick(out); }
void launch(int* out) { caller<<<1, 1>>>(out); }
)";

constexpr std::string_view rdc_callee = R"(
__device__ int pick(const int* in) {
  int bins[64] = {};
  for (int k = 0; k < in[0]; ++k) bins[in[k] & 63] += k;
  return bins[in[1] & 63];
}
)";

// "name source arch variant..." for each kernel.
Strings kernel_rows(const Run& run) {
  Strings rows;
  for (const auto& kernel : run.report.at("kernels")) {
    Strings words{kernel["name"], kernel["source"], kernel["arch"]};
    for (const auto& [variant, facts] : kernel["variants"].items()) {
      words.push_back(variant);
    }
    rows.push_back(join(words, " "));
  }
  std::ranges::sort(rows);
  return rows;
}

TEST(Inputs, CMakeBuildInAnAwkwardFolderGivesFlagsAndArchitectures) {
  const Workspace work;
  work.write("my pröj/in c/gain.h", "#define GAIN 2\r\n");
  work.write(
      "my pröj/k.cpp",
      fmt::format("\xEF\xBB\xBF#include \"gain.h\"\r\nstatic_assert(sizeof(NAME) == GAIN + 2);{}",
                  clean_source));
  work.write("my pröj/CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.25)
    set(CMAKE_CUDA_COMPILER_FORCED ON)
    project(p CUDA)
    add_library(k k.cpp)
    set_source_files_properties(k.cpp PROPERTIES LANGUAGE CUDA)
    target_include_directories(k SYSTEM PRIVATE "in c")
    target_compile_definitions(k PRIVATE [[NAME="a b"]])
    target_compile_options(k PRIVATE --restrict -Xcompiler=-Wall,-fPIC))");
  work.tool({"cmake", "-S", "my pröj", "-B", "build", "-G", "Ninja",
             "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_CUDA_ARCHITECTURES=80-virtual;90a-real",
             fmt::format("-DCMAKE_CUDA_COMPILER={}", TWINPTX_NVCC)});
  const auto run = work.report({"compare", "build"});
  ASSERT_THAT(run, EndsWithStatus(0));
  EXPECT_EQ(kernel_rows(run), Strings({"scale my pröj/k.cpp sm_80 clang nvcc",
                                       "scale my pröj/k.cpp sm_90a clang nvcc"}));
  const auto untranslated = run.findings({{"rule", "portability"}, {"variant", "clang"}});
  ASSERT_EQ(untranslated.size(), 1U);
  EXPECT_THAT(untranslated[0]["message"].get<std::string>(),
              testing::HasSubstr("no equivalent of --restrict,"));
}

TEST(Inputs, DatabaseForClangIsLinkedAndBlamesTheOtherFile) {
  const Workspace work;
  work.write("a.cu", rdc_caller);
  work.write("b.cu", rdc_callee);
  work.write("flags.rsp", "-O3 -fgpu-rdc --cuda-gpu-arch=sm_90 -std=gnu++17");
  auto database = Json::array();
  for (const auto* file : {"a.cu", "b.cu"}) {
    database.push_back({{"directory", "."},
                        {"file", file},
                        {"arguments", {"ccache", "clang++", "@flags.rsp", "-c", file}}});
  }
  work.write("compile_commands.json", database.dump());
  const auto whole = work.report({"compare", "."});
  ASSERT_THAT(whole, EndsWithStatus(1));
  EXPECT_EQ(
      whole
          .findings(
              {{"rule", "local-memory"}, {"file", "b.cu"}, {"line", 3}, {"variables", {"bins"}}})
          .size(),
      2U);
  const auto part = work.report({"compare", ".", "a.cu"});
  EXPECT_THAT(part.facts("caller", "clang")["incomplete"].dump(), testing::HasSubstr("pick"));
}

TEST(Inputs, EveryKindOfReadyMadeFileGivesTheSameFacts) {
  const Workspace work;
  work.write("k.cu", indexed_source);
  work.write("main.cpp", "int main() {}");
  work.tool({TWINPTX_NVCC, "-arch=sm_90", "-Xcompiler=-fPIC", "-c", "k.cu", "--keep"});
  const auto fatbinary = real_path(TWINPTX_NVCC).replace_filename("fatbinary");
  for (const std::string mode : {"speed", "size"}) {
    work.tool({fatbinary, "--create=" + mode + ".fatbin", "--compress-all",
               "--compress-mode=" + mode, "--image3=kind=elf,sm=90,file=k.sm_90.cubin"});
  }
  work.tool({"ar", "rc", "k.a", "k.o"});
  work.tool({"ar", "rcT", "thin.a", "k.o"});
  work.tool({"g++", "-shared", "k.o", "-o", "k.so.1"});
  work.tool(
      {"g++", "main.cpp", "k.o", "-Wl,--unresolved-symbols=ignore-all", "-s", "-o", "program"});
  const auto run =
      work.report({"compare", "--facts-only", "k.ptx", "k.sm_90.cubin", "k.fatbin", "speed.fatbin",
                   "size.fatbin", "k.o", "k.a", "thin.a", "k.so.1", "program"});
  ASSERT_THAT(run, EndsWithStatus(0));
  ASSERT_EQ(run.report["kernels"].size(), 10U);
  for (const auto& kernel : run.report["kernels"]) {
    EXPECT_EQ(kernel["variants"]["prebuilt"]["frame_bytes"], 256) << kernel["source"];
  }
  work.write("cut.a", work.read("k.a").substr(0, 2000));
  const auto damaged = work.report({"compare", "--facts-only", "cut.a", "k.o"});
  EXPECT_THAT(damaged, EndsWithStatus(2));
  EXPECT_EQ(kernel_rows(damaged), Strings{"count k.o sm_90 prebuilt"});
}

TEST(Inputs, NameWithShellSyntaxIsBuiltAndNeverRun) {
  const Workspace work;
  const std::string folder = "it's, $(touch ran)";
  const std::string source = folder + "/q\"`touch ran`.cu";
  work.write(folder + "/beside.h", "#include <below.h>");
  work.write(folder + "/inc/below.h", "");
  work.write(source, fmt::format("#include \"beside.h\"{}", indexed_source));
  const auto run = work.report({"compare", source, "--", "-I", folder + "/inc"});
  ASSERT_THAT(run, EndsWithStatus(1));
  EXPECT_EQ(
      run.findings({{"rule", "local-memory"}, {"file", source}, {"variables", {"bins"}}}).size(),
      2U);
  const auto macro = work.run({"compare", source, "--with", "nvcc", "--", "-DA=$(touch ran)"});
  EXPECT_THAT(macro, EndsWithStatus(2));
  EXPECT_THAT(macro.out + macro.err, testing::HasSubstr("shell syntax"));
  const auto inherited =
      work.shell(R"sh(NVCC_APPEND_FLAGS='-DA=$(touch ran)' "$0" compare . --with nvcc)sh");
  EXPECT_THAT(inherited, EndsWithStatus(2));
  EXPECT_THAT(inherited.out + inherited.err, testing::HasSubstr("shell syntax"));
  EXPECT_FALSE(fs::exists(work.path() / "ran"));
}

TEST(Inputs, CodeThatOnlyNvccAcceptsBuildsWithAFinding) {
  const Workspace work;
  work.write("k.cu", R"(#include <omp.h>
    __global__ void stream(float* v) { register int i = threadIdx.x; __stcs(v, __tanhf(__ldlu(v + i))); }
    int host(size_t a, float x) { return min(a, size_t{1}) + umax(1, 2) + isfinite(x) + clock(); })");
  const auto run = work.report({"compare", "k.cu", "--with", "clang"});
  ASSERT_THAT(run, EndsWithStatus(0));
  EXPECT_EQ(run.findings({{"rule", "portability"}, {"file", "k.cu"}}).size(), 1U);
}

TEST(Inputs, BuiltInsOfNvccMeanTheSameUnderClang) {
  const Workspace work;
  work.write("swap.cu", "__global__ void swap(unsigned* v) { *v = __nv_bswap32(*v); }");
  work.write("atom.cu", R"(__global__ void least(long* v) {
    __nv_atomic_min(v, -1, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_BLOCK); })");
  const auto run = work.report({"compare", "swap.cu", "atom.cu", "--with", "clang", "--listings"});
  ASSERT_THAT(run, EndsWithStatus(0));
  EXPECT_EQ(run.findings({{"rule", "portability"}}).size(), 2U);
  EXPECT_THAT(run.report["listings"].dump(),
              testing::AllOf(testing::HasSubstr("prmt.b32"),
                             testing::HasSubstr("atom.release.cta.min.s64")));
}

TEST(Inputs, VirtualArchitectureSetsCudaArch) {
  const Workspace work;
  work.write("k.cu", fmt::format("#if __CUDA_ARCH__ == 800{}#endif\n", clean_source));
  const auto run = work.report({"compare", "k.cu", "--", "-gencode=arch=compute_80,code=sm_86"});
  ASSERT_THAT(run, EndsWithStatus(0));
  EXPECT_EQ(kernel_rows(run), Strings{"scale k.cu sm_86 clang nvcc"});
}

TEST(Inputs, DebugBuildIsMeasuredAsItIs) {
  const Workspace work;
  work.write("k.cu", indexed_source);
  const auto run = work.report({"compare", "k.cu", "--with", "nvcc", "--", "-G"});
  EXPECT_EQ(run.findings({{"rule", "local-memory"}, {"variables", {"bins"}}}).size(), 1U)
      << run.out << run.err;
}

TEST(Inputs, KernelsPairHoweverTheyAreMangled) {
  const Workspace work;
  work.write("k.cu", R"(#include <type_traits>
    struct Tile { int rows; bool padded; };
    template <class T> concept Number = std::is_arithmetic_v<T>;
    static __global__ void fixed(int* p) { *p = 1; }
    namespace { __global__ void hidden(int* p) { *p = 2; } }
    template <class T, std::enable_if_t<sizeof(T) == 4, int> = 0> __global__ void chosen(T* p) { *p = 3; }
    template <class T> requires Number<T> __global__ void twice(T* p) { *p = 4; }
    template <class T> requires Number<T> __global__ void twice(T* p, T v) { *p = v; }
    template <Tile tile> __global__ void tiled(int* p) { *p = tile.rows; }
    template <class F> __global__ void each(F f, int* p) { f(p); }
    static void launch(int* p) {
      fixed<<<1, 1>>>(p); hidden<<<1, 1>>>(p); chosen<<<1, 1>>>(p);
      twice<<<1, 1>>>(p); twice<<<1, 1>>>(p, 1); tiled<Tile{1, false}><<<1, 1>>>(p);
      each<<<1, 1>>>([] __device__(int* q) { *q = 5; }, p);
      each<<<1, 1>>>([] __device__(int* q) { *q = 6; }, p);
    }
    int main() { launch(nullptr); })");
  for (const auto* linkage : {"-rdc=false", "-rdc=true"}) {
    const auto run =
        work.report({"compare", "k.cu", "--", "-std=c++20", "--extended-lambda", linkage});
    ASSERT_THAT(run, EndsWithStatus(0));
    EXPECT_THAT(kernel_rows(run),
                testing::AllOf(testing::SizeIs(8), testing::Each(testing::EndsWith("clang nvcc"))));
  }
}

}  // namespace
}  // namespace twinptx::test
