// The spellings are those of nvdisasm 13.0, for sm_80 to sm_120.
#include "sass/operation.h"

#include <gtest/gtest.h>

namespace twinptx::sass {
namespace {

Operation performed_by(std::string_view spelling) { return operation_of(parse_mnemonic(spelling)); }

TEST(SassOperation, SizeIsThatOfThePtxInstruction) {
  const std::pair<std::string_view, int> sizes[] = {
      {"LDGSTS.E", 32},         {"LDGSTS.E.BYPASS.128", 128}, {"LDSM.16.M88", 32},
      {"LDSM.16.MT88.2", 64},   {"STSM.16.M88.4", 128},       {"HMMA.1688.F16", 1024},
      {"HMMA.16816.F16", 2048}, {"IMMA.8816.S8.S8", 1024},    {"DMMA.884", 256},
      {"DMMA.8x8x4", 256},      {"HGMMA.64x8x16.F16", 8192}};
  for (const auto& [spelling, size] : sizes) {
    EXPECT_EQ(performed_by(spelling).size, size) << spelling;
  }
}

TEST(SassOperation, FenceAndAtomicHaveTheirScope) {
  EXPECT_EQ(performed_by("MEMBAR.SC.CTA").scope, MemoryScope::block);
  EXPECT_EQ(performed_by("ATOMG.E.MAX.STRONG.SM").scope, MemoryScope::block);
  EXPECT_EQ(performed_by("MEMBAR.ALL.GPU").scope, MemoryScope::device);
  EXPECT_EQ(performed_by("REDG.E.ADD.64.STRONG.SYS").scope, MemoryScope::system);
  EXPECT_EQ(performed_by("ATOMS.ADD").kind, OperationKind::shared_atomic);
}

TEST(SassOperation, SynchronisationHasTheKindOfItsPtx) {
  using enum OperationKind;
  const std::pair<std::string_view, OperationKind> kinds[] = {
      {"REDAS.ADD", shared_atomic},
      {"UREDGR.E.ADD.NA.STRONG.GPU", atomic},
      {"SURED.D.BA.1D.ADD.STRONG.SYS.TRAP", atomic},
      {"STAS", barrier},
      {"SYNCS.EXCH.64", barrier},
      {"UTCBAR", barrier},
      {"UTMACMDFLUSH", wait},
      {"SYNCS.CCTL.IV", other}};
  for (const auto& [spelling, kind] : kinds) {
    EXPECT_EQ(performed_by(spelling).kind, kind) << spelling;
  }
  EXPECT_TRUE(performed_by("UTMACMDFLUSH").is_commit);
  EXPECT_TRUE(performed_by("USTGR.E.NA.STRONG.GPU").writes_memory);
}

TEST(SassOperation, BulkReductionIsNoPlainCopy) {
  EXPECT_TRUE(performed_by("UBLKRED.G.S.ADD").is_reduction);
  EXPECT_TRUE(performed_by("UTMAREDG.1D.ADD").is_reduction);
  EXPECT_FALSE(performed_by("UBLKCP.G.S").is_reduction);
}

TEST(SassOperation, OnlyWhatOutlivesTheBlockIsAWrite) {
  for (const auto* spelling : {"STG.E", "ST.E.64", "RED.E.ADD.STRONG.GPU", "UBLKCP.G.S"}) {
    EXPECT_TRUE(performed_by(spelling).writes_memory) << spelling;
  }
  for (const auto* spelling : {"STS", "STL.128", "ATOMS.ADD", "UBLKCP.S.G", "HFMA2.MMA"}) {
    EXPECT_FALSE(performed_by(spelling).writes_memory) << spelling;
  }
}

}  // namespace
}  // namespace twinptx::sass
