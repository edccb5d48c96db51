// What ptxas, readelf and clang print.
#include "binary/dwarf_dump.h"
#include "binary/frame_remarks.h"
#include "binary/ptxas_log.h"
#include "unit/binary/bytes.h"

namespace twinptx::binary {
namespace {

TEST(PtxasLog, CalleeHasItsOwnFiguresUnderEachKernel) {
  const auto log = parse_ptxas_log(R"(ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function 'a' for 'sm_90'
ptxas info    : Function properties for a
    16 bytes stack frame, 8 bytes spill stores, 4 bytes spill loads
ptxas info    : Used 32 registers, used 0 barriers
ptxas info    : Function properties for f
    0 bytes stack frame, 20 bytes spill stores, 20 bytes spill loads
ptxas info    : Compiling entry function 'b' for 'sm_90'
ptxas info    : Function properties for f
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads)");
  const auto* kernel = log.find("a", "a");
  ASSERT_NE(kernel, nullptr);
  EXPECT_EQ(std::tuple(kernel->frame_bytes, kernel->spill_store_bytes, kernel->spill_load_bytes),
            std::tuple(16, 8, 4));
  EXPECT_EQ(log.find("a", "f")->spill_store_bytes, 20);
  EXPECT_EQ(log.find("b", "f")->spill_store_bytes, 0);
  EXPECT_EQ(log.find("b", "b"), nullptr);
}

TEST(PtxasLog, FiguresInAnotherFormAreNotTakenForZero) {
  EXPECT_THAT(error_of([] { parse_ptxas_log("Function properties for k\nstack=16 spill=8"); }),
              testing::HasSubstr("not understood"));
}

TEST(FrameRemarks, SlotsComeInOrderWithTheirVariables) {
  const auto layouts = parse_frame_remarks(R"(/src/k.cu:3:1: remark:
Function: empty [-Rpass-analysis=stack-frame-layout]
/src/k.cu:9:1: remark:
Function: k
Offset: [SP+160], Type: Variable, Align: 8, Size: 4
Offset: [SP+0], Type: Variable, Align: 4, Size: 160
    a @ /src/x/../k.cu:9
    b @ /src/a:b.cu:12 [-Rpass-analysis=stack-frame-layout])");
  ASSERT_EQ(layouts.size(), 1U);
  const auto& slots = layouts.at("k");
  ASSERT_EQ(slots.size(), 2U);
  EXPECT_EQ(std::tuple(slots[0].bytes, slots[1].offset, slots[1].variables.size()),
            std::tuple(160, 160, 0));
  EXPECT_EQ(slots[0].variables.at(0).location, (Location{"/src/k.cu", 9}));
  EXPECT_EQ(slots[0].variables.at(1).name, "b");
  EXPECT_EQ(slots[0].variables.at(1).location, (Location{"/src/a:b.cu", 12}));
}

TEST(DwarfDump, LocalsHaveSizesThroughTypedefsAndArrays) {
  const auto variables = parse_dwarf_dump(R"(
 <0><b>: Abbrev Number: 1 (DW_TAG_compile_unit)
 <1><10>: Abbrev Number: 2 (DW_TAG_variable)
    <11>   DW_AT_name        : (string) global
    <12>   DW_AT_decl_file   : (data1) 1
 <1><20>: Abbrev Number: 3 (DW_TAG_subprogram)
    <21>   DW_AT_decl_line   : (data1) 7
 <2><30>: Abbrev Number: 4 (DW_TAG_formal_parameter)
    <31>   DW_AT_name        : (string) out
    <32>   DW_AT_decl_file   : (data1) 1
    <33>   DW_AT_decl_line   : (data1) 7
    <34>   DW_AT_type        : (ref4) <0x90>
 <2><40>: Abbrev Number: 2 (DW_TAG_variable)
    <41>   DW_AT_name        : (string) tile
    <42>   DW_AT_decl_file   : (data1) 1
    <43>   DW_AT_decl_line   : (data1) 9
    <44>   DW_AT_type        : (ref4) <0x50>, Tile
 <2><48>: Abbrev Number: 0
 <1><50>: Abbrev Number: 5 (DW_TAG_typedef)
    <51>   DW_AT_type        : (ref4) <0x60>
 <1><60>: Abbrev Number: 6 (DW_TAG_array_type)
    <61>   DW_AT_type        : (ref4) <0x80>, float
 <2><70>: Abbrev Number: 7 (DW_TAG_subrange_type)
    <71>   DW_AT_count       : (data1) 3
 <2><78>: Abbrev Number: 8 (DW_TAG_subrange_type)
    <79>   DW_AT_upper_bound : (data4) 0x4
 <1><80>: Abbrev Number: 9 (DW_TAG_base_type)
    <81>   DW_AT_byte_size   : (data1) 4
 <1><90>: Abbrev Number: 10 (DW_TAG_pointer_type))",
                                          {{1, "/src/k.cu"}});
  ASSERT_EQ(variables.size(), 2U);
  const auto& out = variables[0];
  const auto& tile = variables[1];
  EXPECT_EQ(std::tuple(out.name, out.bytes, out.is_pointer, out.is_parameter),
            std::tuple("out", 8, true, true));
  EXPECT_EQ(std::tuple(tile.name, tile.bytes, tile.is_aggregate, tile.function_line),
            std::tuple("tile", 60, true, 7));
  EXPECT_EQ(tile.location, (Location{"/src/k.cu", 9}));
}

}  // namespace
}  // namespace twinptx::binary
