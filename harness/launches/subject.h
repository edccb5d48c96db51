// One kernel under all the variants that can take the same launches.
#pragma once

#include <deque>

#include "launches/run/side.h"

namespace twinptx::launches {

// Its sides point into it, so it stays where it was made.
struct Subject {
  Subject(const KernelOrder& order, const LaunchOrders& orders, std::deque<SideModules>& modules);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  ~Subject() = default;

  // The first variant of the working tree. Launches are made for its signature.
  [[nodiscard]] const Side& lead() const { return sides.front(); }
  // The same variant at the base, if the launches fit it.
  [[nodiscard]] std::optional<std::size_t> base_of(std::size_t side) const;

  std::string name;
  Signature signature;
  std::vector<Side> sides;
  std::vector<std::size_t> orders_of_sides;  // in LaunchOrders::sides
  std::vector<LaunchSite> sites;             // where the working tree launches it
  Strings not_checked;                       // about the variants that are left out
};

}  // namespace twinptx::launches
