// The symbols are what nvcc 12.6 to 13.2 and clang 19 to 23 wrote for the same declarations.
#include "model/symbol_name.h"

#include <gtest/gtest.h>

#include "support/text.h"

namespace twinptx {
namespace {

void expect_all_named(std::string_view signature, const Strings& symbols) {
  for (const auto& symbol : symbols) {
    const auto [name, parameters] = canonical_name(symbol);
    EXPECT_EQ(name + parameters, signature) << symbol;
  }
}

TEST(SymbolName, StaticKernelPairsWithAndWithoutRelocatableCode) {
  expect_all_named("st(int*)", {"_Z2stPi", "_ZL2stPi", "_ZL2stPi__intern__87b75cf5fc7ce444",
                                "__nv_static_26__d6d7ae6d_8_names_cu_plain__Z2stPi"});
}

TEST(SymbolName, AnonymousNamespaceLosesItsFolderHash) {
  expect_all_named(
      "(anonymous namespace)::anon(int*)",
      {"_ZN12_GLOBAL__N_14anonEPi", "_ZN37_GLOBAL__N__d6d7ae6d_8_names_cu_plain4anonEPi",
       "__nv_static_26__d6d7ae6d_8_names_cu_plain__ZN37_GLOBAL__N__d6d7ae6d_8_names_cu_"
       "plain4anonEPi"});
}

TEST(SymbolName, EnableIfIsMangledOnlyByClang) {
  expect_all_named("en<int, 0>(int*)",
                   {"_Z2enIiLi0EEvPT_",
                    "_Z2enIiTnNSt9enable_ifIXsr3stdE13is_integral_vIT_EEiE4typeELi0EEvPS1_"});
}

TEST(SymbolName, ConstraintsLeaveNameAndParametersAlone) {
  expect_all_named("con<int>(int*)", {"_Z3conIiEvPT_", "_Z3conITk3NumiEvPT_"});
  expect_all_named("req<int>(int*)", {"_Z3reqIiEvPT_", "_Z3reqIiQ3NumIT_EEvPS0_"});
  expect_all_named("req<int, float>(float*)", {"_Z3reqIifEvPT0_", "_Z3reqIifQ3NumIT0_EEvPS0_"});
}

TEST(SymbolName, StructArgumentLosesItsFinalZeros) {
  expect_all_named("nttp<Cfg{1}>(int*)",
                   {"_Z4nttpIXtl3CfgLi1ELb0EEEEvPi", "_Z4nttpIXtl3CfgLi1EEEEvPi"});
  expect_all_named("nttp<Cfg{}>(int*)", {"_Z4nttpIXtl3CfgLi0ELb0EEEEvPi", "_Z4nttpIXtl3CfgEEEvPi"});
  expect_all_named("nttp<Cfg{0, 10}>(int*)", {"_Z4nttpIXtl3CfgLi0ELi10EEEEvPi"});
}

TEST(SymbolName, LambdaInAStaticFunctionPairs) {
  expect_all_named("each<sl(int*)::'lambda'(int*)>(sl(int*)::'lambda'(int*), int*)",
                   {"_Z4eachIZL2slPiEUlS0_E_EvT_S0___intern__87b75cf5fc7ce444",
                    "_Z4eachIZN35_INTERNAL_d6d7ae6d_8_names_cu_plain2slEPiEUlS1_E_EvT_S1_"});
}

TEST(SymbolName, CubAndThrustLoseTheirVersionAndArchitectures) {
  expect_all_named("cub::EmptyKernel<void>()",
                   {"_ZN3cub17CUB_200500_800_NS11EmptyKernelIvEEvv",
                    "_ZN3cub32CUB_200500___CUDA_ARCH_LIST___NS11EmptyKernelIvEEvv",
                    "_ZN3cub17CUB_300001_SM_90011EmptyKernelIvEEvv",
                    "_ZN3cub16_V_300200_SM_80011EmptyKernelIvEEvv"});
  expect_all_named("thrust::k()", {"_ZN6thrust20THRUST_200500_800_NS1kEv",
                                   "_ZN6thrust23THRUST_300001_SM_900_NS1kEv"});
}

TEST(SymbolName, UsersNamespaceThatLooksAlikeStays) {
  expect_all_named("CUB_MY_NS::k()", {"_ZN9CUB_MY_NS1kEv"});
}

TEST(SymbolName, PlainOrGarbledSymbolIsItsOwnName) {
  for (const auto* symbol : {"saxpy", "_Z", "_Z99x", "__nv_static_99_x", ""}) {
    expect_all_named(symbol, {symbol});
  }
}

TEST(SymbolName, SymbolThatDoublesWithEachArgumentIsLeftMangled) {
  std::string symbol = "_Z1f1AIiE";
  for (const char earlier : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    symbol += fmt::format("S_IS{0}_S{0}_E", earlier);
  }
  expect_all_named(symbol, {symbol});
}

TEST(SymbolName, UnqualifiedNameSkipsArgumentsAndScopes) {
  EXPECT_EQ(unqualified_name("ns::f<a::b<int>>"), "f");
  EXPECT_EQ(unqualified_name("k<int>(std::pair<int, int>*)::tile"), "tile");
}

}  // namespace
}  // namespace twinptx
