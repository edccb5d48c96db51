#include "model/findings/portability.h"

namespace twinptx::findings {
namespace {

struct OneSidedError {
  std::string_view sign;  // a part of the compiler's message
  std::string_view cure;
};

constexpr std::string_view percent_sign_error = "invalid % escape";

// As nvcc 13.0 and clang 22 word them. The first that matches counts.
constexpr OneSidedError one_sided_errors[] = {
    // clang's
    {percent_sign_error,
     "in an asm statement with operands, double the % of each register's name, as in %%laneid"},
    {"invalid input constraint 'C'",
     "only nvcc has the constraint \"C\": write an asm statement for each string and choose with "
     "`if constexpr`, or join string literals in a macro"},
    {"loop to follow '#pragma", "put the pragma on the line just above its loop"},
    {"initialization is not supported for __shared__",
     "give the type an empty default constructor and no member initialisers, and set its members "
     "in the kernel; nvcc does not run the initialiser either"},
    {"reference to __host__ function",
     "make the callee __host__ __device__, or put the call under `#ifndef __CUDA_ARCH__`"},
    {"reference to __device__ function",
     "make the callee __host__ __device__, or put the call under `#ifdef __CUDA_ARCH__`"},
    {"__cuda_builtin_",
     "threadIdx and its kin have types of their own in clang: copy one as `uint3 t = threadIdx;` "
     "or `dim3 d = blockDim;`, and not with auto or by reference"},
    {"use 'template' keyword", "write `template` before the member's name: t.template get<0>()"},
    {"missing 'template' keyword",
     "write `template` before the member's name: t.template get<0>()"},
    {"missing 'typename'", "write `typename` before the dependent name"},
    {"neither visible in the template definition", "declare the function above the template"},
    {"explicit qualification required to use member", "write `this->` before the member's name"},
    {"cannot jump from", "put braces round the declaration that the jump passes"},
    {"attribute only applies to", "move the attribute in front of the declaration's type"},
    {"is not an integer constant", "make the argument a constant expression of an integer type"},
    // nvcc's
    {"symbolic operand reference not supported",
     "number the operands of the asm statement, as %0 and %1, instead of naming them"},
    {"asm constraint letter 'i'", "write the constraint \"n\" for a constant"},
    {"asm constraint letter 'm'",
     "pass the address with the constraint \"l\", write the operand as [%1], and add the clobber "
     "\"memory\""},
    {"asm constraint letter",
     R"(both compilers take "h", "r", "l", "f", "d" and "n" as constraints)"},
    {"does not match type/size implied by constraint",
     "match the constraint to the operand: \"h\", \"r\" and \"l\" take integers of 16, 32 and 64 "
     "bits, \"l\" a pointer, \"f\" a float and \"d\" a double; cast a bool or a char to int"},
    {"an asm operand must be an integral constant expression",
     R"(pass the value of an "n" operand as a template argument, or use "r")"},
    {"clobber constraint is not supported",
     "drop that clobber, and keep instructions that share the carry in one asm statement"},
    {"--expt-relaxed-constexpr",
     "pass --expt-relaxed-constexpr, or call the function of cuda::std, or one that is __device__"},
    {"--extended-lambda", "pass --extended-lambda, or use a struct with a __device__ operator()"},
    {"has already been defined",
     "nvcc cannot overload on __host__ and __device__: write one __host__ __device__ function, "
     "with `#ifdef __CUDA_ARCH__` inside"},
    {"identifier \"__nvvm_", "call CUDA's own intrinsic, or write the instruction as inline PTX"},
    {"identifier \"__builtin_",
     "call CUDA's own intrinsic, such as __popc, __clz, __brev, __byte_perm or __funnelshift_l"},
    {"is undefined in device code",
     "declare the variable __device__ or __constant__, or copy its value to a local constexpr"},
    {"contains a vector", "use CUDA's vector types, such as float4, member by member"},
    {"operations on vector types", "use CUDA's vector types, such as float4, member by member"},
    {"expression must have a constant value",
     "use a constexpr value; warpSize is none under nvcc, so write 32"},
    // ptxas's, where only one compiler has inlined or unrolled an asm statement twice
    {"Duplicate definition of",
     "put { and } round the text of the asm statement, so that each copy has its own names"},
};

constexpr OneSidedHint clang_ignores[] = {
    {"maxnreg", "'maxnreg' ignored", "__maxnreg__", "its kernel has no cap on registers",
     "write __launch_bounds__(THREADS, BLOCKS) in its place, which allows a thread 65536 / "
     "(THREADS * BLOCKS) registers, or pass -maxrregcount"},
    {"local_maxnreg", "'local_maxnreg' ignored", "__local_maxnreg__",
     "the function has no cap on registers", "pass -maxrregcount for the whole file"},
    {"__block_size__", "'block_size' ignored", "__block_size__",
     "the kernel's block is whatever its launch says",
     "give the block at the launch, and write __launch_bounds__ and __cluster_dims__"},
    {"__cluster_dims__", "cluster_dims' ignored", "__cluster_dims__", "the kernel has no clusters",
     "launch it with cudaLaunchKernelEx and cudaLaunchAttributeClusterDimension"},
    {"__grid_constant__", "grid_constant' ignored", "__grid_constant__",
     "each thread may copy the parameter", "pass a pointer, or use a __constant__ variable"},
    {"__managed__", "'managed' attribute ignored", "__managed__",
     "the host sees no kernel's writes",
     "use cudaMallocManaged, or a __device__ variable and cudaMemcpyFromSymbol"},
    {"__inline_hint__", "'nv_inline_hint' ignored", "__inline_hint__",
     "the function may stay a call", "write __forceinline__"},
    {"__nv_pure__", "'nv_pure' ignored", "__nv_pure__", "it may repeat calls of the function",
     "write __attribute__((pure))"},
    {"nv_abi", "unknown pragma ignored", "#pragma nv_abi", "the call keeps the usual convention",
     "clang has nothing like it: inline the callee, or put the pragma under `#ifndef __clang__`"},
};

constexpr std::string_view unknown_pragma = "pragma";
constexpr std::string_view fusing_cure =
    "write __fmul_rn and __fadd_rn, which neither compiler fuses, or pass -fmad=false";

constexpr OneSidedHint nvcc_ignores[] = {
    {"nounroll", unknown_pragma, "#pragma nounroll", "it may unroll the loop",
     "write `#pragma unroll 1`"},
    {"clang loop", unknown_pragma, "#pragma clang loop", "it treats the loop as any other",
     "write `#pragma unroll`, `#pragma unroll N`, or `#pragma unroll 1` to keep the loop"},
    {"GCC unroll", unknown_pragma, "#pragma GCC unroll", "it treats the loop as any other",
     "write `#pragma unroll N`"},
    {"unroll_and_jam", unknown_pragma, "#pragma unroll_and_jam", "it treats the loop as any other",
     "write `#pragma unroll N`"},
    {"clang fp", unknown_pragma, "#pragma clang fp", "its results may differ in the last bit",
     fusing_cure},
    {"FP_CONTRACT", unknown_pragma, "#pragma STDC FP_CONTRACT",
     "its results may differ in the last bit", fusing_cure},
};

// "%laneid" for each name on the line that has one percent sign.
Strings names_with_one_percent(std::string_view line) {
  Strings names;
  while (contains(line, "%")) {
    line = after(line, "%");
    if (line.starts_with('%')) {
      line.remove_prefix(1);
    } else if (!line.empty() && is_word(line[0]) && !is_digit(line[0])) {
      const auto* const end = std::ranges::find_if_not(line, is_word);
      add_unique(names, "%" + std::string(line.begin(), end));
    }
  }
  return names;
}

// With 256 threads, the least number of blocks that leaves a thread no more than `registers`.
std::string launch_bounds_example(int registers) {
  constexpr int registers_of_thread_place = 65536 / 256;
  constexpr int most_blocks = 8;
  const int blocks = (registers_of_thread_place + registers - 1) / registers;
  if (blocks > most_blocks) {
    return "";
  }
  return fmt::format("for blocks of 256 threads, __launch_bounds__(256, {}) allows at most {}",
                     blocks, count_of(registers, "register"));
}

}  // namespace

std::span<const OneSidedHint> hints_ignored_by_clang() { return clang_ignores; }

std::span<const OneSidedHint> hints_ignored_by_nvcc() { return nvcc_ignores; }

std::string portable_spelling(std::string_view error, std::string_view source_line) {
  const auto names = names_with_one_percent(before(after(source_line, "\""), "\""));
  if (contains(error, percent_sign_error) && !names.empty()) {
    return fmt::format(
        "write %{} for {}, which both compilers take; in an asm statement with "
        "operands, a single % starts an operand",
        join(names, " and %"), join(names, " and "));
  }
  const auto* const known = std::ranges::find_if(
      one_sided_errors, [&](const OneSidedError& row) { return contains(error, row.sign); });
  return known == std::end(one_sided_errors) ? "" : std::string(known->cure);
}

Sentences describe(const RejectedSource& rejected, const Finding& finding) {
  auto hint = portable_spelling(rejected.error, finding.source_line);
  if (hint.empty()) {
    hint =
        "correct it as the message says, or give each compiler its own spelling under "
        "`#ifdef __clang__`";
  }
  return {.message = fmt::format("{} rejects what {} accepts: {}", rejected.compiler,
                                 rejected.other, rejected.error),
          .hint = hint};
}

Sentences describe(const CompilerCrash& crash) {
  Sentences sentences{
      .message =
          fmt::format("{} crashes on this source, which {} builds", crash.compiler, crash.other),
      .hint =
          "a crash is the compiler's fault: write that code in another way, or try another "
          "version with --with"};
  if (!crash.activity.empty()) {
    sentences.details.push_back("its last words: " + crash.activity);
  }
  return sentences;
}

Sentences describe(const IgnoredHint& ignored, const Finding& finding) {
  const auto& hint = ignored.hint;
  Sentences sentences{
      .message = fmt::format("{} ignores {}, so {}", ignored.compiler, hint.spelling, hint.loss),
      .hint = std::string(hint.cure)};
  const auto cap = leading_integer<int>(after(finding.source_line, "__maxnreg__("));
  if (hint.word == "maxnreg" && cap > 0 && cap < 256) {
    if (const auto example = launch_bounds_example(cap.value_or(1)); !example.empty()) {
      sentences.hint += "; " + example;
    }
  }
  return sentences;
}

}  // namespace twinptx::findings
