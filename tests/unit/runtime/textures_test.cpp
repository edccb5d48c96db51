// The hazards of textures and surfaces. Their results are held to a GPU's in tests/cli.
#include <deque>

#include "support/error.h"
#include "support/text.h"
#include "unit/runtime/device_fixture.h"

namespace twinptx::runtime {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

// An array of 8 by 4 floats, with a texture and a surface over it.
class ImageDevice : public LoadedDevice {
 public:
  explicit ImageDevice(bool is_filled = true, const Sampler& sampler = {})
      : array(arrays().allocate_mipmapped({{}, {8, 4}, ArrayShape::surface}, 2).value) {
    const auto& mipmap = *arrays().find_mipmapped(array);
    texture = textures().create_texture({{Resource::Kind::mipmapped_array, array}, sampler}).value;
    surface = textures().create_surface({.array = mipmap.level_arrays.front()}).value;
    if (is_filled) {
      cleared(mipmap.levels.front().start);
    }
  }

  // Thread i of 8 has i in %i, 4 * i in %x, and the middle of texel i in %u. What it leaves in %v0
  // is stored.
  void run(std::string_view body, StreamId stream = legacy_stream) {
    const auto& text = texts_.emplace_back(fmt::format(
        R"(.version 8.5
      .target sm_80
      .entry k(.param .u64 out) {{
        .reg .b64 %texture, %surface, %out; .reg .b32 %i, %x, %v<4>; .reg .f32 %u;
        mov.u64 %texture, {}; mov.u64 %surface, {}; ld.param.u64 %out, [out];
        mov.u32 %i, %tid.x; shl.b32 %x, %i, 2; mov.u32 %v0, %i;
        cvt.rn.f32.u32 %u, %i; fma.rn.f32 %u, %u, 0.125, 0.0625;
        {}
        mad.wide.u32 %out, %i, 4, %out; st.global.u32 [%out], %v0;
      }})",
        texture, surface, replace_all(body, "FETCH", "tex.2d.v4.u32.f32 {%v0, %v1, %v2, %v3},")));
    const auto* const kernel =
        modules().find_kernel(modules().load({.units = {{ptx_code(text)}}}), "k");
    submit(
        stream,
        Launch{kernel->id, {.block = {8, 1, 1}}, parameter_of(memory().allocate_device(32).value)});
  }

  // "rule/cause: message" for each finding.
  Strings troubles() {
    Strings lines;
    for (const auto& finding : findings()) {
      lines.push_back(
          fmt::format("{}/{}: {}", name_of(finding.rule), name_of(finding.cause), finding.message));
    }
    return lines;
  }

  ArrayId array;
  std::uint64_t texture = 0;
  std::uint64_t surface = 0;

 private:
  std::deque<std::string> texts_;
};

Strings troubles_of(std::string_view body, bool is_filled = true) {
  ImageDevice device(is_filled);
  device.run(body);
  return device.troubles();
}

constexpr std::string_view fetch_row = "FETCH [%texture, {%u, 0.125}];";
constexpr std::string_view store_row = "sust.b.2d.b32.trap [%surface, {%x, 0}], %i;";

TEST(Textures, HandleMustBeOfALiveObjectOfTheRightKind) {
  EXPECT_THAT(troubles_of(fetch_row), IsEmpty());
  EXPECT_THAT(troubles_of("mov.u64 %texture, 0; FETCH [%texture, {%u, %u}];"),
              ElementsAre("out-of-bounds/texture: thread 0 of block 0 uses 0x0 as a texture "
                          "object, and there is no such object"));
  EXPECT_THAT(troubles_of("FETCH [%surface, {%u, %u}];"),
              ElementsAre(HasSubstr("uses a surface object as a texture")));
  ImageDevice device;
  device.textures().destroy(device.surface, true);
  device.run(store_row);
  EXPECT_THAT(device.troubles(),
              ElementsAre(HasSubstr("a surface object that has been destroyed")));
}

TEST(Textures, WorkThatWaitsKeepsItsObject) {
  ImageDevice device;
  const auto returned = std::make_shared<Mark>();
  device.submit(legacy_stream, HostFunction{[](Status) {}, returned});
  device.run(fetch_row);
  device.textures().destroy(device.texture, false);
  returned->is_reached = true;
  while (device.run_next_step()) {
  }
  EXPECT_EQ(device.synchronize(), Status::success);
}

TEST(Textures, FreedArrayIsNoticed) {
  ImageDevice device;
  EXPECT_EQ(device.free_array(device.array), Status::success);
  device.run(fetch_row);
  EXPECT_THAT(device.troubles(), ElementsAre(StartsWith("out-of-bounds/use-after-free")));
}

TEST(Textures, AnotherShapeGivesZerosAndAWarning) {
  ImageDevice device;
  device.run("tex.3d.v4.u32.f32 {%v0, %v1, %v2, %v3}, [%texture, {%u, %u, %u, %u}];");
  EXPECT_THAT(device.troubles(), ElementsAre(HasSubstr("takes a 2D texture for a 3D one")));
  EXPECT_EQ(device.synchronize(), Status::success);
}

// The codes are an H200's.
TEST(Textures, SurfaceAccessMustBeAlignedAndUnderTrapInRange) {
  EXPECT_THAT(troubles_of("sust.b.2d.b32.zero [%surface, {%x, %i}], %i;"), IsEmpty());
  ImageDevice beyond;
  beyond.run("sust.b.2d.b32.trap [%surface, {%x, %i}], %i;");
  EXPECT_THAT(beyond.troubles(),
              ElementsAre("out-of-bounds/surface: thread 4 of block 0 writes 4 bytes at (16, 4) of "
                          "a surface whose size is (32, 4), with x in bytes"));
  EXPECT_EQ(beyond.synchronize(), Status::illegal_address);
  ImageDevice askew;
  askew.run("suld.b.2d.b32.zero %v0, [%surface, {%i, 0}];");
  EXPECT_THAT(askew.troubles(), ElementsAre(StartsWith("misaligned/surface: thread 1")));
  EXPECT_EQ(askew.synchronize(), Status::misaligned_address);
}

TEST(Textures, OnlyTexelsThatCountMustBeWritten) {
  EXPECT_THAT(troubles_of(fetch_row, false), ElementsAre(StartsWith("uninitialized-read")));
  ImageDevice device(false, {.filters = true});
  device.run(store_row);
  device.run(fetch_row);
  EXPECT_THAT(device.troubles(), IsEmpty());
  device.run("FETCH [%texture, {%u, 0.13}];");
  EXPECT_THAT(device.troubles(), ElementsAre(StartsWith("uninitialized-read")));
}

TEST(Textures, FetchNeedNotSeeAStoreOfItsLaunch) {
  EXPECT_THAT(troubles_of(fmt::format("{} bar.sync 0; {}", store_row, fetch_row)),
              ElementsAre(StartsWith("data-race/non-coherent-load")));
  EXPECT_THAT(troubles_of(fmt::format("{} FETCH [%texture, {{%u, 0.375}}];", store_row)),
              IsEmpty());
}

TEST(Textures, SurfacesRaceAsGlobalMemoryDoes) {
  constexpr std::string_view load_neighbour =
      "xor.b32 %x, %x, 4; suld.b.2d.b32.trap %v0, [%surface, {%x, 0}];";
  EXPECT_THAT(troubles_of(fmt::format("{} {}", store_row, load_neighbour)),
              ElementsAre(StartsWith("data-race")));
  EXPECT_THAT(troubles_of(fmt::format("{} bar.sync 0; {}", store_row, load_neighbour)), IsEmpty());
  EXPECT_THAT(troubles_of("sured.b.add.2d.u32.trap [%surface, {0, 0}], %i;"), IsEmpty());
}

TEST(Textures, StreamsRaceThroughAnArray) {
  for (const bool waits : {false, true}) {
    ImageDevice device;
    device.run(store_row, device.non_blocking_stream());
    if (waits) {
      device.synchronize();
    }
    device.run(fetch_row, device.non_blocking_stream());
    EXPECT_EQ(device.has_race(), !waits);
  }
}

TEST(Textures, AnisotropicFilteringIsRefused) {
  constexpr std::string_view by_gradients =
      "tex.grad.2d.v4.u32.f32 {%v0, %v1, %v2, %v3}, [%texture, {%u, %u}], {%u, %u}, {%u, %u};";
  ImageDevice anisotropic(true, {.anisotropy = 4});
  anisotropic.run(fetch_row);
  EXPECT_THROW(anisotropic.run(by_gradients), Error);
}

}  // namespace
}  // namespace twinptx::runtime
