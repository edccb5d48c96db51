#include "emulator/semantics/system_calls.h"

#include <cstdio>

#include "emulator/core/access.h"
#include "emulator/core/faults.h"
#include "emulator/core/heap.h"
#include "support/text.h"

namespace twinptx::emulator::semantics {
namespace {

constexpr int widest_field = 1 << 16;

// One thread's view of a call.
struct Caller {
  Warp& warp;
  const Site& site;  // reads one byte
  unsigned lane;
  const SystemArguments& arguments;

  [[nodiscard]] std::uint64_t argument(std::size_t index) const { return arguments.at(index); }

  [[nodiscard]] std::uint64_t number_at(Address address, unsigned bytes) const {
    std::uint64_t value = 0;
    for (unsigned at = 0; at < bytes; ++at) {
      value |= std::to_integer<std::uint64_t>(read_byte(warp, site, lane, address + at)) << 8 * at;
    }
    return value;
  }
  [[nodiscard]] std::string text_at(Address address,
                                    std::size_t longest = std::string::npos) const {
    std::string text;
    while (text.size() < longest) {
      const auto character = static_cast<char>(number_at(address + text.size(), 1));
      if (character == 0) {
        break;
      }
      text += character;
    }
    return text;
  }
  void print(std::string_view text) const {
    if (const auto& sink = warp.grid->settings.print) {
      sink(text);
    }
  }
};

// The C library takes time and memory for all of a width or a precision, though the text is cut.
std::string with_bounded_numbers(std::string_view specification) {
  constexpr std::string_view digits = "0123456789";
  std::string bounded;
  while (!specification.empty()) {
    // A leading zero is a flag.
    const auto start =
        std::min(specification.find_first_of(digits.substr(1)), specification.size());
    bounded += specification.substr(0, start);
    specification.remove_prefix(start);
    const auto number = specification.substr(0, specification.find_first_not_of(digits));
    if (!number.empty()) {
      bounded +=
          std::to_string(std::min(parse_integer<int>(number).value_or(widest_field), widest_field));
    }
    specification.remove_prefix(number.size());
  }
  return bounded;
}

// printf's conversions, on arguments that the caller has packed with their natural alignment.
class Formatter {
 public:
  explicit Formatter(const Caller& caller) : caller_(caller), next_(caller.argument(1)) {}

  std::string format(std::string_view rest) {
    std::string text;
    while (true) {
      text += before(rest, "%");
      rest = after(rest, "%");
      const auto end = rest.find_first_not_of("-+ #0123456789.*hlzjt");
      if (end == std::string_view::npos) {
        return text;
      }
      text += convert(rest.substr(0, end), rest[end]);
      rest.remove_prefix(end + 1);
    }
  }
  [[nodiscard]] unsigned arguments() const { return arguments_; }

 private:
  std::uint64_t take(unsigned bytes) {
    ++arguments_;
    next_ = round_up(next_, bytes) + bytes;
    return caller_.number_at(next_ - bytes, bytes);
  }

  // Reads no further than the precision, as such a string need not end.
  std::string take_string(std::string_view specification) {
    const auto address = take(8);
    if (address == 0) {
      return "(null)";
    }
    const auto precision = leading_integer<std::size_t>(after(specification, "."));
    return caller_.text_at(address, precision.value_or(widest_field));
  }

  template <class T>
  static std::string print(const std::string& specification, T value) {
    // The C library, and not fmt: its spelling of %a, %p and NaN is the one that users expect.
    const int size = std::snprintf(nullptr, 0, specification.c_str(), value);
    std::string text(std::clamp(size, 0, widest_field), '\0');
    std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
    return text;
  }

  std::string convert(std::string_view options, char conversion) {
    std::string head = "%";
    for (const char option : options.substr(0, options.find_first_of("hlzjt"))) {
      if (option == '*') {
        head += std::to_string(static_cast<int>(take(4)));
      } else {
        head += option;
      }
    }
    head = with_bounded_numbers(head);
    if (contains("diouxX", {&conversion, 1})) {
      if (options.find_first_of("lzjt") != std::string_view::npos) {
        return print(head + "ll" + conversion, static_cast<unsigned long long>(take(8)));
      }
      head.append(std::min<std::size_t>(std::ranges::count(options, 'h'), 2), 'h');
      return print(head + conversion, static_cast<unsigned>(take(4)));
    }
    if (contains("aAeEfFgG", {&conversion, 1})) {
      return print(head + conversion, std::bit_cast<double>(take(8)));
    }
    switch (conversion) {
      case 'c':
        return print(head + 'c', static_cast<int>(take(4)));
      case 'p':
        return print(head + 'p', reinterpret_cast<void*>(take(8)));
      case 's':
        return print(head + 's', take_string(head).c_str());
      case '%':
        return "%";
      default:
        return fmt::format("%{}{}", options, conversion);
    }
  }

  const Caller& caller_;
  Address next_;
  unsigned arguments_ = 0;
};

std::uint64_t call_printf(const Caller& caller) {
  if (caller.argument(0) == 0) {
    return all_lanes;
  }
  Formatter formatter(caller);
  caller.print(formatter.format(caller.text_at(caller.argument(0))));
  return formatter.arguments();
}

std::uint64_t call_assert(const Caller& caller) {
  auto& warp = caller.warp;
  const auto condition = caller.text_at(caller.argument(0));
  const auto thread =
      findings::position_in(warp.grid->launch.block, warp.index * warp_size + caller.lane);
  if (const auto& sink = warp.grid->settings.print_error) {
    sink(fmt::format("{}:{}: {}: block: [{}], thread: [{}] Assertion `{}` failed.\n",
                     caller.text_at(caller.argument(1)), static_cast<Word>(caller.argument(2)),
                     caller.text_at(caller.argument(3)), join(warp.block->index, ","),
                     join(thread, ","), condition));
  }
  stop_launch(warp, Fault::assertion,
              {.rule = Rule::kernel_abort,
               .cause = Cause::assertion,
               .values = findings::DeviceAssertion{thread_of(warp, caller.lane), condition}});
}

std::uint64_t call_malloc(const Caller& caller) {
  return heap_allocate(caller.warp, caller.argument(0));
}

std::uint64_t call_free(const Caller& caller) {
  heap_free(caller.warp, caller.lane, caller.argument(0));
  return 0;
}

struct SystemCall {
  std::string_view name;
  std::uint64_t (*run)(const Caller& caller);
};

constexpr SystemCall system_calls[] = {
    {"vprintf", call_printf},
    {"__assertfail", call_assert},
    {"malloc", call_malloc},
    {"free", call_free},
};

static_assert(std::size(system_calls) == system_call_count);

}  // namespace

std::optional<std::size_t> find_system_call(std::string_view name) {
  const auto* const found = std::ranges::find(system_calls, name, &SystemCall::name);
  if (found == std::end(system_calls)) {
    return std::nullopt;
  }
  return found - std::begin(system_calls);
}

std::uint64_t run_system_call(std::size_t number, Warp& warp, const Site& site, unsigned lane,
                              const SystemArguments& arguments) {
  assert(number < system_call_count && site.bytes == 1 && site.reads);
  return system_calls[number].run({warp, site, lane, arguments});
}

}  // namespace twinptx::emulator::semantics
