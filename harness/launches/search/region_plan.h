// Which regions a launch has, and how each is laid out: as the source declares it, or else as the
// kernel is seen to use what it loads.
#pragma once

#include <map>

#include "launches/subject.h"

namespace twinptx::launches {

class RegionPlan {
 public:
  // The subject must outlive this.
  explicit RegionPlan(const Subject& subject);

  // Adds the region of a pointer among the arguments, and returns its index.
  int add_region(const Field& pointer, KernelLaunch& launch) const;
  // Adds the variables that a host would fill, and the regions to which loaded pointers lead. The
  // last of a chain of those leads back to itself, or with `ends_lists` holds null pointers.
  void add_further_regions(bool ends_lists, KernelLaunch& launch) const;
  // Whether the kernel counts in it, so that a host would have cleared it.
  [[nodiscard]] bool starts_as_zeros(const std::string& region) const;

  // Whether the kernel has been seen to load its integers, and only to copy or mask them.
  [[nodiscard]] bool holds_plain_data(const std::string& region) const;

  // Null unless the kernel has been seen to take the region, or the argument, for a handle.
  [[nodiscard]] const StatedTexture* texture_of(const std::string& name) const;

  // Returns whether the launch should be made anew, as its memory held the wrong kind of value.
  bool learn(const KernelLaunch& launch, const Run& run);

 private:
  struct Shape {
    Layout layout;
    std::vector<std::pair<std::string, TypeId>> pointees;  // of the runs of pointers, in order
  };
  struct Knowledge {
    TypeId type = unknown_type;
    Shape shape;
    std::vector<bool> padding;
    bool is_declared = false;  // and is not to be doubted
    bool is_counter = false;
    UsedAs use = UsedAs::nothing;  // the most demanding that was seen
    std::uint64_t variable_bytes = 0;
    std::map<std::pair<std::int64_t, std::uint32_t>, UsedAs> samples;  // by offset and size
  };

  Knowledge& knowledge_of(const std::string& name, TypeId type) const;
  int add_region(const std::string& name, TypeId type, KernelLaunch& launch) const;
  static bool relearn(const std::string& name, Knowledge& knowledge);
  bool learn_texture(const KernelLaunch& launch, const Run& run);
  bool learn_handle_member(const Region& region, std::int64_t offset);

  const Signature& signature_;
  Strings variables_;
  mutable std::map<std::string, Knowledge> knowledge_;  // by the region's name
  std::map<std::string, StatedTexture> textures_;       // likewise
};

}  // namespace twinptx::launches
