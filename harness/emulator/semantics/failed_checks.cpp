#include "emulator/semantics/failed_checks.h"

#include <bit>

#include "emulator/core/access.h"
#include "emulator/core/faults.h"
#include "model/findings/undefined_behaviour.h"
#include "support/files.h"

namespace twinptx::emulator::semantics {
namespace {

using findings::CheckedOperand;
using findings::CheckedOperation;

struct CheckHandler {
  std::string_view name;
  CheckedOperation operation;
};

constexpr std::string_view check_handler_prefix = "__ubsan_handle_";

constexpr CheckHandler check_handlers[] = {
    {"add_overflow", CheckedOperation::addition},
    {"sub_overflow", CheckedOperation::subtraction},
    {"mul_overflow", CheckedOperation::product},
    {"negate_overflow", CheckedOperation::negation},
    {"divrem_overflow", CheckedOperation::division},
    {"shift_out_of_bounds", CheckedOperation::shift},
    {"out_of_bounds", CheckedOperation::subscript},
    {"float_cast_overflow", CheckedOperation::conversion},
    {"load_invalid_value", CheckedOperation::load},
    {"invalid_builtin", CheckedOperation::assumption},
    {"builtin_unreachable", CheckedOperation::unreachable},
    {"missing_return", CheckedOperation::function_end},
};

std::string checked_integer_text(std::uint64_t value, unsigned bits, bool is_signed) {
  const unsigned unused = 64 - bits;
  if (is_signed) {
    return std::to_string(static_cast<std::int64_t>(value << unused) >> unused);
  }
  return std::to_string(value << unused >> unused);
}

std::string checked_real_text(std::uint64_t value, unsigned bits) {
  if (bits == 32) {
    return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(value)));
  }
  return bits == 64 ? fmt::format("{}", std::bit_cast<double>(value)) : "";
}

// One thread's view of a handler's `data`.
struct CheckData {
  Warp& warp;
  const Site& site;
  unsigned lane;
  Address start;

  [[nodiscard]] std::uint64_t number_at(Address address, unsigned bytes) const {
    std::uint64_t value = 0;
    for (unsigned at = 0; at < bytes; ++at) {
      value |= std::to_integer<std::uint64_t>(read_byte(warp, site, lane, address + at)) << 8 * at;
    }
    return value;
  }
  [[nodiscard]] std::string text_at(Address address) const {
    std::string text;
    while (const auto character = static_cast<char>(number_at(address + text.size(), 1))) {
      text += character;
    }
    return text;
  }

  [[nodiscard]] std::string file_name() const {
    const auto address = number_at(start, 8);
    return address == 0 ? "" : text_at(address);
  }

  // Of the type with that place in `data`.
  [[nodiscard]] CheckedOperand operand(unsigned place, std::optional<std::uint64_t> value) const {
    constexpr std::uint64_t integer_kind = 0;
    constexpr std::uint64_t real_kind = 1;
    const auto descriptor = number_at(start + 16 + Address{8} * place, 8);
    const auto kind = number_at(descriptor, 2);
    const auto info = static_cast<unsigned>(number_at(descriptor + 2, 2));
    CheckedOperand operand{std::string(before(after(text_at(descriptor + 4), "'"), "'"))};
    if (kind == integer_kind && info / 2 <= 7) {
      operand.bits = 1U << (info / 2);
      if (value && operand.bits <= 64) {
        operand.value = checked_integer_text(*value, operand.bits, info % 2 == 1);
      }
    } else if (kind == real_kind) {
      operand.bits = info;
      operand.value = value ? checked_real_text(*value, info) : "";
    }
    return operand;
  }
};

findings::FailedCheck read_failed_check(CheckedOperation operation, const CheckData& data,
                                        std::uint64_t first, std::uint64_t second) {
  findings::FailedCheck check{thread_of(data.warp, data.lane), operation};
  switch (operation) {
    case CheckedOperation::addition:
    case CheckedOperation::subtraction:
    case CheckedOperation::product:
    case CheckedOperation::division:
      check.left = data.operand(0, first);
      check.right = data.operand(0, second);
      break;
    case CheckedOperation::shift:
      check.left = data.operand(0, first);
      check.right = data.operand(1, second);
      break;
    case CheckedOperation::subscript:
      check.left = data.operand(0, std::nullopt);
      check.right = data.operand(1, first);
      break;
    case CheckedOperation::conversion:
      check.left = data.operand(0, first);
      check.right = data.operand(1, std::nullopt);
      break;
    case CheckedOperation::negation:
    case CheckedOperation::load:
      check.left = data.operand(0, first);
      break;
    case CheckedOperation::assumption:
    case CheckedOperation::unreachable:
    case CheckedOperation::function_end:
      break;
  }
  return check;
}

// A site has the innermost line of the user's that led to it, and so another file than the check
// if that is a library's. Libraries rely on what the GPU does in lanes whose results they drop.
bool is_users_check(CheckedOperation operation, const CheckData& data) {
  const fs::path file = data.site.location->file;
  const auto holds_it = [&](const std::string& folder) {
    return path_within(file, folder).has_value();
  };
  const auto checked_file = data.file_name();
  // std::array and its like only pass on their caller's index.
  const bool is_callers_index =
      operation == CheckedOperation::subscript && is_one_of(checked_file, {"array", "array.h"});
  return (is_callers_index || file.filename() == checked_file) &&
         std::ranges::none_of(data.warp.grid->settings.system_folders, holds_it);
}

}  // namespace

std::optional<std::size_t> find_check_handler(std::string_view name) {
  if (!name.starts_with(check_handler_prefix)) {
    return std::nullopt;
  }
  name.remove_prefix(check_handler_prefix.size());
  const auto* const found = std::ranges::find(check_handlers, name, &CheckHandler::name);
  if (found == std::end(check_handlers)) {
    return std::nullopt;
  }
  return found - std::begin(check_handlers);
}

void run_check_handler(std::size_t number, Warp& warp, const Site& site, Mask lanes,
                       const SystemArguments& arguments) {
  assert(number < std::size(check_handlers) && site.bytes == 1 && site.reads);
  const auto operation = check_handlers[number].operation;
  const CheckData data{warp, site, first_lane(lanes), arguments[0]};
  if (!is_users_check(operation, data)) {
    return;
  }
  for_each_lane(lanes, [&](unsigned /*lane*/) {
    report(warp, Rule::undefined_behaviour, Severity::error, site, [&] {
      const auto check = read_failed_check(operation, data, arguments[1], arguments[2]);
      return Finding{.cause = cause_of(check), .values = check};
    });
  });
}

}  // namespace twinptx::emulator::semantics
