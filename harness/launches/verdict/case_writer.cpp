#include "launches/verdict/case_writer.h"

#include <cstring>

#include "launches/region_textures.h"
#include "launches/verdict/launch_words.h"
#include "model/launch_syntax.h"
#include "model/signature_types.h"
#include "model/symbol_name.h"
#include "support/error.h"
#include "support/hash.h"

namespace twinptx::launches {
namespace {

std::string identifier(std::string_view name) {
  std::string word;
  for (const char c : replace_all(name, "[]", "_pointee")) {
    word += is_word(c) ? c : '_';
  }
  return word;
}

// As which type a region is written out.
struct BufferType {
  std::string_view name;
  std::int64_t bytes = 0;
  bool is_signed = false;
  bool is_float = false;
};

constexpr BufferType words_with_pointers{"unsigned long long", 8};

BufferType buffer_type(const Layout& layout) {
  const auto has_pointers =
      std::ranges::count(layout.runs, DeclaredKind::pointer, &ScalarRun::kind) > 0;
  if (has_pointers) {
    return words_with_pointers;
  }
  if (layout.runs.size() != 1 || layout.runs[0].count * layout.runs[0].bytes != layout.period) {
    return {"unsigned short", 2};
  }
  const auto& run = layout.runs[0];
  if (run.kind == DeclaredKind::ieee && run.bytes >= 4) {
    return {run.bytes == 4 ? "float" : "double", run.bytes, true, true};
  }
  constexpr std::array<std::string_view, 4> with_sign{"signed char", "short", "int", "long long"};
  constexpr std::array<std::string_view, 4> without{"unsigned char", "unsigned short", "unsigned",
                                                    "unsigned long long"};
  const bool is_signed = run.kind == DeclaredKind::signed_integer;
  return {(is_signed ? with_sign : without)[std::countr_zero(run.bytes)], run.bytes, is_signed};
}

class CaseWriter {
 public:
  CaseWriter(const SearchSpace& space, const Trial& trial)
      : subject_(space.subject),
        launch_(trial.launch),
        trial_(trial),
        uses_(uses_of_all_sides(trial)),
        addresses_(region_addresses(trial.launch)) {
    for (std::size_t at = 0; at < uses_.size(); ++at) {
      auto& use = uses_[at];
      use.first = (use.first - granule_bytes + 1) / granule_bytes * granule_bytes;
      use.end = static_cast<std::int64_t>(launch_.regions[at].bytes.value_or(use.end));
      const auto& region = launch_.regions[at];
      types_.push_back(region.maps.empty() ? buffer_type(region.layout) : words_with_pointers);
    }
  }

  std::string body(bool is_exact) && {
    require_no_textures(launch_);
    if (subject_.lead().code().is_cooperative) {
      throw Error("it needs a cooperative launch");
    }
    for (std::size_t at = 0; at < uses_.size(); ++at) {
      declare_buffer(at);
    }
    for (std::size_t at = 0; at < uses_.size(); ++at) {
      copy_values(at);
    }
    write_launch();
    for (std::size_t at = 0; at < uses_.size(); ++at) {
      record_output(at, is_exact);
    }
    return std::move(text_);
  }

 private:
  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    text_ += "  " + fmt::format(format, std::forward<Values>(values)...) + "\n";
  }

  // The suffix keeps it apart from the case's own `c`, and from the kernel.
  [[nodiscard]] std::string buffer_name(std::size_t region) const {
    return identifier(launch_.regions[region].name) + "_buffer";
  }

  [[nodiscard]] std::int64_t length(std::size_t region) const {
    const auto bytes = types_[region].bytes;
    return std::max<std::int64_t>((uses_[region].end - uses_[region].first + bytes - 1) / bytes, 1);
  }

  // The arguments of c.random that give what it holds. Empty if each value matters.
  [[nodiscard]] std::string random_range(std::size_t at) const {
    const auto& region = launch_.regions[at];
    const auto& contents = region.contents;
    if (!region.maps.empty()) {
      return "";
    }
    if (types_[at].is_float) {
      return contents.low < contents.high ? fmt::format("{}, {}", contents.low, contents.high) : "";
    }
    const auto is_for_floats = [](const ScalarRun& run) { return is_real(run.kind); };
    if (types_[at].name == "unsigned short" &&
        std::ranges::all_of(region.layout.runs, is_for_floats)) {
      return "0x3800, 0x4000";  // moderate as floats of any width
    }
    constexpr std::int64_t many_values = 1 << 20;
    const bool is_of_integers =
        region.layout.runs.size() == 1 && is_integer(region.layout.runs[0].kind);
    if (is_of_integers && types_[at].bytes >= 4 && contents.most - contents.least > many_values) {
      return fmt::format("{}, {}", contents.least, contents.most);
    }
    return "";
  }

  [[nodiscard]] bool has_listed_values(std::size_t at) const {
    const auto& region = launch_.regions[at];
    return uses_[at].is_read &&
           (region.is_variable || !region.contents.is_zero() || types_[at].bytes == 8) &&
           (region.is_variable || random_range(at).empty());
  }

  void declare_buffer(std::size_t at) {
    const auto& region = launch_.regions[at];
    if (region.is_variable || (region.has_slots && uses_[at].granules.empty())) {
      return;
    }
    if (uses_[at].is_read && !region.contents.is_zero() && !has_listed_values(at)) {
      line("auto {} = c.random<{}>({}, {});", buffer_name(at), types_[at].name, length(at),
           random_range(at));
    } else {
      line("auto {} = c.filled<{}>({}, 0);", buffer_name(at), types_[at].name, length(at));
    }
  }

  [[nodiscard]] std::string pointer_expression(std::size_t region, std::int64_t offset) const {
    const auto elements = (offset - uses_[region].first) / types_[region].bytes;
    return fmt::format("{}.data(){}", buffer_name(region),
                       elements != 0 ? fmt::format(" + {}", elements) : "");
  }

  [[nodiscard]] std::string value_text(const BufferType& type, const std::byte* bytes) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes, type.bytes);
    if (type.is_float) {
      const auto value = type.bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                         : std::bit_cast<double>(bits);
      return fmt::format("{:#.{}g}{}", value, type.bytes == 4 ? 9 : 17, type.bytes == 4 ? "f" : "");
    }
    for (std::size_t region = 0; region < addresses_.size() && type.bytes == 8; ++region) {
      if (const auto offset = bits - addresses_[region]; offset < region_bytes_after) {
        const bool is_used = std::cmp_less(offset, uses_[region].end);
        return is_used ? fmt::format("(unsigned long long)({})",
                                     pointer_expression(region, static_cast<std::int64_t>(offset)))
                       : "0";
      }
    }
    const auto unused_bits = 64 - 8 * type.bytes;
    return type.is_signed
               ? std::to_string(static_cast<std::int64_t>(bits << unused_bits) >> unused_bits)
               : fmt::format("{}u", bits);
  }

  [[nodiscard]] std::string list_text(std::size_t at, std::int64_t first, std::int64_t end) const {
    constexpr std::size_t widest_line = 96;
    const auto& type = types_[at];
    std::vector<std::byte> bytes(end - first + 8);
    fill_region(launch_.regions[at], first, bytes, addresses_);
    std::string text = fmt::format("std::vector<{}>{{", type.name);
    std::size_t column = widest_line;
    for (std::int64_t offset = 0; offset < end - first; offset += type.bytes) {
      const auto value = value_text(type, &bytes[offset]) + ",";
      const bool starts_line = column + value.size() >= widest_line;
      text += (starts_line ? "\n      " : " ") + value;
      column = (starts_line ? 6 : column + 1) + value.size();
    }
    return text + "}";
  }

  void copy_values(std::size_t at) {
    constexpr std::size_t most_granules = 4096;
    const auto& region = launch_.regions[at];
    const auto granules = has_listed_values(at) ? uses_[at].granules : std::vector<std::int64_t>{};
    if (granules.size() > most_granules) {
      throw Error("it would list over 1 MiB of what {} holds", region.name);
    }
    for (std::size_t next = 0; next < granules.size();) {
      const auto first = granules[next] * granule_bytes;
      do {
        ++next;
      } while (next < granules.size() && granules[next] == granules[next - 1] + 1);
      const auto end = std::min((granules[next - 1] + 1) * granule_bytes, uses_[at].end);
      if (region.is_variable) {
        line("c.check(cudaMemcpyToSymbol({}, {}.data(), {}, {}));", region.name,
             list_text(at, first, end), end - first, first);
      } else {
        line("c.check(cudaMemcpy({}, {}.data(), {}, cudaMemcpyHostToDevice));",
             pointer_expression(at, first), list_text(at, first, end), end - first);
      }
    }
  }

  [[nodiscard]] std::string field_expression(std::size_t at) const {
    const auto& field = subject_.signature.fields[at];
    const auto& argument = launch_.arguments[at];
    if (field.kind == DeclaredKind::pointer) {
      return argument.region == no_region ? "nullptr"
                                          : pointer_expression(argument.region, argument.integer);
    }
    const auto text = number_text(field, argument);
    return field.kind == DeclaredKind::unsigned_integer && argument.integer < 0 ? text + "u" : text;
  }

  // With the type that has its size, for a struct's bytes.
  [[nodiscard]] std::string typed_expression(std::size_t at) const {
    const auto& field = subject_.signature.fields[at];
    if (field.kind == DeclaredKind::pointer || field.kind == DeclaredKind::boolean) {
      return field_expression(at);
    }
    if (is_real(field.kind) && field.place.bytes == 2) {
      return fmt::format("(unsigned short){:#x}",
                         real_bits(launch_.arguments[at].real, field.kind, 2));
    }
    return fmt::format(
        "({}){}", buffer_type({field.place.bytes, {{0, 1, field.place.bytes, field.kind}}}).name,
        field_expression(at));
  }

  // Whether its value converts to the parameter as it stands.
  [[nodiscard]] bool is_plain(const Field& field, std::size_t at,
                              const std::string& spelled) const {
    if (field.kind == DeclaredKind::pointer) {
      const auto region = launch_.arguments[at].region;
      const auto element =
          replace_all(replace_all(before(spelled, "*"), " const", ""), "unsigned int", "unsigned");
      return std::ranges::count(spelled, '*') == 1 &&
             (region == no_region || element == types_[region].name || element == "void");
    }
    return is_one_of(
        spelled, {"int", "unsigned int", "long", "unsigned long", "long long", "unsigned long long",
                  "short", "unsigned short", "float", "double", "bool"});
  }

  // A tensor map goes as the words that the driver would give it. The first is its address.
  void set_tensor_map(const std::string& name, const Field& field) {
    const auto map = std::ranges::find(launch_.maps, field.name, &LaunchMap::name);
    if (map == launch_.maps.end()) {
      return;
    }
    line("{}.set({}, {});  // {}", name, field.place.offset, pointer_expression(map->region, 0),
         join(map_words(*map), " "));
    const auto bits = map_bits(*map, addresses_);
    for (std::size_t word = 2; word < bits.size(); ++word) {
      if (bits[word] != 0) {
        line("{}.set({}, {:#x}u);", name, field.place.offset + 4 * word, bits[word]);
      }
    }
  }

  std::string argument_expression(std::uint32_t parameter, const std::string& spelled) {
    const auto& signature = subject_.signature;
    auto name = identifier(signature.parameter_names[parameter]) + "_argument";
    std::vector<std::size_t> fields;
    for (std::size_t at = 0; at < signature.fields.size(); ++at) {
      if (signature.fields[at].place.parameter == parameter) {
        fields.push_back(at);
      }
    }
    const bool is_scalar = fields.size() == 1 && !signature.fields[fields[0]].is_tensor_map();
    if (is_scalar && is_plain(signature.fields[fields[0]], fields[0], spelled)) {
      return field_expression(fields[0]);
    }
    if (is_scalar &&
        signature.fields[fields[0]].place.bytes == signature.parameter_bytes[parameter]) {
      return fmt::format("twinptx::Argument<{}>().set(0, {})", signature.parameter_bytes[parameter],
                         typed_expression(fields[0]));
    }
    line("twinptx::Argument<{}> {};", signature.parameter_bytes[parameter], name);
    for (const auto at : fields) {
      if (signature.fields[at].is_tensor_map()) {
        set_tensor_map(name, signature.fields[at]);
        continue;
      }
      line("{}.set({}, {});  // {}", name, signature.fields[at].place.offset, typed_expression(at),
           signature.fields[at].name);
    }
    return name;
  }

  void write_launch() {
    auto spelled = spelled_parameters(subject_.lead().code().entry().name);
    spelled.resize(subject_.signature.parameter_bytes.size());
    Strings arguments;
    for (std::uint32_t at = 0; at < spelled.size(); ++at) {
      arguments.push_back(argument_expression(at, spelled[at]));
    }
    const auto expression = kernel_expression(subject_.lead().code().entry().name);
    if (!expression) {
      throw Error("C++ cannot name it, as it takes a lambda");
    }
    const auto& kernel = *expression;
    const auto shared_bytes = shared_bytes_of(trial_);
    if (shared_bytes > unasked_shared_bytes) {
      line("c.check(cudaFuncSetAttribute({}, cudaFuncAttributeMaxDynamicSharedMemorySize, {}));",
           kernel, shared_bytes);
    }
    if (launch_.cluster != single_block) {
      for (const auto& statement : cluster_config_lines(kernel, launch_.grid, launch_.block,
                                                        launch_.cluster, shared_bytes)) {
        line("{}", statement);
      }
      arguments.insert(arguments.begin(), kernel);
      line("c.check(cudaLaunchKernelEx(&config, {}));", join(arguments, ",\n      "));
      return;
    }
    const auto list = join(arguments, ", ");
    line("{}<<<{}, {}{}>>>({});", kernel, shape_expression(launch_.grid),
         shape_expression(launch_.block), shared_bytes > 0 ? fmt::format(", {}", shared_bytes) : "",
         list.size() > 70 ? "\n      " + join(arguments, ",\n      ") : list);
  }

  void record_output(std::size_t at, bool is_exact) {
    const auto& region = launch_.regions[at];
    const auto* tolerance = !is_exact && types_[at].is_float
                                ? ", twinptx::relative(1e-3) | twinptx::absolute(1e-3)"
                                : "";
    if (!uses_[at].is_written) {
      return;
    }
    if (region.is_variable) {
      line("std::vector<{}> {}({});", types_[at].name, buffer_name(at), length(at));
      line("c.check(cudaMemcpyFromSymbol({}.data(), {}, {}));", buffer_name(at), region.name,
           uses_[at].end);
    }
    line("c.output(\"{}\", {}{});", region.name, buffer_name(at), tolerance);
  }

  const Subject& subject_;
  const KernelLaunch& launch_;
  const Trial& trial_;
  std::vector<RegionUse> uses_;
  std::vector<std::uint64_t> addresses_;
  std::vector<BufferType> types_;  // by region
  std::string text_;
};

}  // namespace

std::string case_text(const SearchSpace& space, const Trial& trial, const LaunchReport& report,
                      std::size_t number) {
  const auto& kernel = space.subject.name;
  auto name = identifier(unqualified_name(kernel));
  if (name != kernel) {
    name += "_" + digest(kernel).substr(0, 4);
  }
  const bool is_exact = report.verdict != LaunchVerdict::contraction &&
                        report.verdict != LaunchVerdict::atomic_order &&
                        report.verdict != LaunchVerdict::approximation &&
                        report.verdict != LaunchVerdict::within_tolerance;
  return fmt::format("// {}\nTWINPTX_CASE({}_{}, c) {{\n{}}}\n", launch_text(report), name, number,
                     CaseWriter(space, trial).body(is_exact));
}

}  // namespace twinptx::launches
