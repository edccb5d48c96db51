#include "launches/subject.h"

#include <cassert>

#include "launches/search/shapes.h"

namespace twinptx::launches {
namespace {

// The working tree's come first.
std::vector<std::size_t> sides_in_order(const KernelOrder& order, const LaunchOrders& orders) {
  std::vector<std::size_t> indices;
  for (const bool is_base : {false, true}) {
    for (std::size_t at = 0; at < orders.sides.size(); ++at) {
      if (orders.sides[at].is_base == is_base && !order.sides[at].symbol.empty()) {
        indices.push_back(at);
      }
    }
  }
  assert(!indices.empty() && !orders.sides[indices[0]].is_base);
  return indices;
}

}  // namespace

Subject::Subject(const KernelOrder& order, const LaunchOrders& orders,
                 std::deque<SideModules>& modules)
    : name(order.name) {
  for (const auto at : sides_in_order(order, orders)) {
    const auto& side = orders.sides[at];
    const auto& source = order.sides[at];
    auto code = read_kernel_code(modules[at].modules(), source.symbol, side.system_folders);
    if (!side.has_ptx) {
      mark_as_outline(code);
      not_checked.push_back(
          fmt::format("races under {}, whose code comes with no PTX", side.variant));
    }
    const auto own = read_signature(code, source, side.is_base ? orders.base_types : orders.types);
    if (sides.empty()) {
      signature = own;
      sites = source.sites;
    }
    // A fixed launch has bytes for its arguments, and no fields.
    const bool has_fields = orders.settings.goal != Goal::replay;
    auto places = has_fields ? place_fields(signature, own) : std::vector<Placement>();
    if (!places) {
      not_checked.push_back(
          fmt::format("{} against {}, under which it takes other parameters", name, side.variant));
    } else if (side.is_base && !takes_same_blocks(lead().code(), sites, code, source.sites)) {
      not_checked.push_back(
          fmt::format("{} against {}, which launches it in other blocks", name, side.variant));
    } else {
      sides.emplace_back(modules[at], std::move(code), signature.fields, std::move(*places));
      orders_of_sides.push_back(at);
    }
  }
}

std::optional<std::size_t> Subject::base_of(std::size_t side) const {
  for (std::size_t other = 0; other < sides.size(); ++other) {
    if (std::cmp_equal(orders_of_sides[other], sides[side].order().base_side)) {
      return other;
    }
  }
  return std::nullopt;
}

}  // namespace twinptx::launches
