#include "experiments/reduce/main_writer.h"

#include <cmath>

#include "model/launch_syntax.h"
#include "model/signature_types.h"
#include "model/symbol_name.h"
#include "support/error.h"

namespace twinptx::experiments::reduce {
namespace {

using launches::FixedBytes;
using launches::FixedPointer;

constexpr std::uint32_t shared_bytes_without_asking = 48 << 10;

// The 4 bytes with this index.
std::uint32_t half_word(const FixedBytes& bytes, std::size_t at) {
  return static_cast<std::uint32_t>(bytes.words[at / 2] >> at % 2 * 32);
}

template <class Real>
std::optional<std::string> real_literal(Real value, std::string_view suffix) {
  if (!std::isfinite(value)) {
    return std::nullopt;
  }
  const auto text = fmt::format("{}", value);
  const bool is_whole = text.find_first_of(".e") == std::string::npos;
  return fmt::format("{}{}{}", text, is_whole ? "." : "", suffix);
}

// Nothing unless the type is a plain number.
std::optional<std::string> number_literal(std::uint64_t bits, const std::string& type) {
  if (type == "float") {
    return real_literal(std::bit_cast<float>(static_cast<std::uint32_t>(bits)), "f");
  }
  if (type == "double") {
    return real_literal(std::bit_cast<double>(bits), "");
  }
  if (type == "int") {
    return std::to_string(static_cast<std::int32_t>(bits));
  }
  if (type == "unsigned int") {
    return fmt::format("{}u", bits);
  }
  if (is_one_of(type, {"bool", "char", "signed char", "unsigned char", "short", "unsigned short",
                       "long", "unsigned long", "long long", "unsigned long long"})) {
    return fmt::format("({}){}{}", type, bits, bits >> 63 != 0 ? "u" : "");
  }
  return std::nullopt;
}

class MainWriter {
 public:
  MainWriter(const std::string& symbol, const launches::FixedLaunch& launch,
             const launches::Replayed& replayed)
      : symbol_(symbol), launch_(launch), replayed_(replayed), types_(spelled_parameters(symbol)) {
    types_.resize(launch.arguments.size());
    for (const auto& buffer : launch.buffers) {
      auto name = buffer.name;
      std::ranges::replace_if(name, std::not_fn(is_word), '_');
      names_.push_back(is_in(name, names_) ? name + std::to_string(names_.size()) : name);
    }
  }

  std::string run() && {
    for (std::size_t at = 0; at < launch_.buffers.size(); ++at) {
      allocate(at);
    }
    for (std::size_t at = 0; at < launch_.buffers.size(); ++at) {
      copy_in(at);
    }
    write_launch();
    write_result(replayed_.sides.at(1).difference);
    return fmt::format("int main() {{\n{}}}\n", text_);
  }

 private:
  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    text_ += "  " + fmt::format(format, std::forward<Values>(values)...) + "\n";
  }

  [[nodiscard]] bool is_allocated(std::size_t buffer) const {
    return !launch_.buffers[buffer].is_variable && launch_.buffers[buffer].contents.size > 0;
  }

  // A kernel that touches no byte of a buffer may still test its pointer.
  [[nodiscard]] std::string address(const FixedPointer& pointer) const {
    if (!is_allocated(pointer.buffer)) {
      return std::to_string((pointer.buffer + 1) * 256 + pointer.offset);
    }
    const auto name = names_[pointer.buffer] + "_gpu";
    return pointer.offset == 0 ? name : fmt::format("({} + {})", name, pointer.offset);
  }

  void write_array(std::string_view type, const std::string& name, const Strings& values) {
    constexpr std::size_t widest_line = 98;
    auto row = fmt::format("static {} {}[{}] = {{", type, name, values.size());
    for (const auto& value : values) {
      const auto word = value + (&value == &values.back() ? "" : ",");
      if (row.size() + word.size() + 3 > widest_line) {
        line("{}", std::exchange(row, "   "));
      }
      row += (row.ends_with('{') ? "" : " ") + word;
    }
    line("{}}};", row);
  }

  void write_words(const std::string& name, const FixedBytes& bytes) {
    Strings values;
    for (const auto word : bytes.words) {
      values.push_back(printed_text(word));
    }
    for (const auto& pointer : bytes.pointers) {
      values[pointer.word] = "(unsigned long long)" + address(pointer);
    }
    write_array("unsigned long long", name, values);
  }

  // As the parameter that leads to it has it, if that is a type of 4 bytes.
  [[nodiscard]] std::string element_type(std::size_t buffer) const {
    for (std::size_t at = 0; at < types_.size(); ++at) {
      const auto& pointers = launch_.arguments[at].pointers;
      const auto type = replace_all(types_[at], " const", "");
      if (!pointers.empty() && pointers[0].buffer == buffer &&
          is_one_of(type, {"float*", "int*"})) {
        return std::string(before(type, "*"));
      }
    }
    return "unsigned";
  }

  void write_values(const std::string& name, const FixedBytes& bytes, std::string type) {
    const auto count = 2 * bytes.words.size();
    for (std::size_t at = 0; at < count; ++at) {
      type = number_literal(half_word(bytes, at), type) ? type : "unsigned";
    }
    Strings values;
    for (std::size_t at = 0; at < count; ++at) {
      const auto bits = half_word(bytes, at);
      values.push_back(number_literal(bits, type).value_or(printed_text(bits)));
    }
    write_array(type, name, values);
  }

  void allocate(std::size_t at) {
    const auto& contents = launch_.buffers[at].contents;
    if (!is_allocated(at)) {
      return;
    }
    line("char* {}_gpu;", names_[at]);
    line("cudaMalloc(&{}_gpu, {});", names_[at], contents.size);
    if (contents.size > 8 * contents.words.size()) {
      line("cudaMemset({}_gpu, 0, {});", names_[at], contents.size);
    }
  }

  void copy_in(std::size_t at) {
    const auto& buffer = launch_.buffers[at];
    const auto& contents = buffer.contents;
    const auto bytes = std::min<std::uint64_t>(contents.size, 8 * contents.words.size());
    const auto name = names_[at] + "_data";
    if (bytes == 0) {
      return;
    }
    if (contents.pointers.empty()) {
      write_values(name, contents, element_type(at));
    } else {
      write_words(name, contents);
    }
    if (buffer.is_variable) {
      line("cudaMemcpyToSymbol({}, {}, {});", variable_expression(buffer.name), name, bytes);
    } else {
      line("cudaMemcpy({}_gpu, {}, {}, cudaMemcpyHostToDevice);", names_[at], name, bytes);
    }
  }

  static std::string variable_expression(const std::string& name) {
    return replace_all(name, "(anonymous namespace)::", "");
  }

  [[nodiscard]] std::optional<std::string> plain_argument(std::size_t at) const {
    const auto& argument = launch_.arguments[at];
    const auto& type = types_[at];
    if (!type.ends_with('*') || contains(type, "(")) {
      return argument.words.size() == 1 ? number_literal(argument.words[0], type) : std::nullopt;
    }
    const auto value = argument.pointers.empty() ? std::to_string(argument.words[0])
                                                 : address(argument.pointers[0]);
    return fmt::format("({}){}", type, value);
  }

  // With a struct among the parameters, all are passed as their bytes.
  void write_launch_by_bytes(const std::string& kernel) {
    Strings names;
    for (const auto& argument : launch_.arguments) {
      write_words(names.emplace_back(fmt::format("argument_{}", names.size())), argument);
    }
    line("void* arguments[] = {{{}}};", names.empty() ? "nullptr" : join(names, ", "));
    if (launch_.cluster != launches::single_block) {
      for (const auto& statement : cluster_config_lines(kernel, launch_.grid, launch_.block,
                                                        launch_.cluster, replayed_.shared_bytes)) {
        line("{}", statement);
      }
      line("cudaLaunchKernelExC(&config, (void*){}, arguments);", kernel);
      return;
    }
    line("cudaLaunch{}Kernel((void*){}, {}, {}, arguments, {}, 0);",
         replayed_.is_cooperative ? "Cooperative" : "", kernel, shape_expression(launch_.grid),
         shape_expression(launch_.block), replayed_.shared_bytes);
  }

  void write_launch() {
    const auto kernel = kernel_expression(symbol_);
    if (!kernel) {
      throw Error("no `main` can launch {} by itself, as it takes a lambda",
                  canonical_name(symbol_).name)
          .hint("replace the lambda by a struct with an operator()");
    }
    const auto shared_bytes = replayed_.shared_bytes;
    if (shared_bytes > shared_bytes_without_asking) {
      line("cudaFuncSetAttribute({}, cudaFuncAttributeMaxDynamicSharedMemorySize, {});", *kernel,
           shared_bytes);
    }
    Strings arguments;
    for (std::size_t at = 0; at < types_.size(); ++at) {
      if (auto argument = plain_argument(at)) {
        arguments.push_back(std::move(*argument));
      }
    }
    if (arguments.size() < types_.size() || replayed_.is_cooperative ||
        launch_.cluster != launches::single_block) {
      write_launch_by_bytes(*kernel);
      return;
    }
    line("{}<<<{}, {}{}>>>({});", *kernel, shape_expression(launch_.grid),
         shape_expression(launch_.block), shared_bytes > 0 ? fmt::format(", {}", shared_bytes) : "",
         join(arguments, ", "));
  }

  void write_result(const launches::FixedDifference& value) {
    if (value.bytes == 0) {
      line("cudaDeviceSynchronize();");
      line("puts(cudaGetErrorString(cudaGetLastError()));");
      return;
    }
    const std::size_t at =
        std::ranges::find(launch_.buffers, value.buffer, &launches::FixedBuffer::name) -
        launch_.buffers.begin();
    line("unsigned long long result = 0;");
    if (at < launch_.buffers.size() && is_allocated(at)) {
      line("cudaMemcpy(&result, {}, {}, cudaMemcpyDeviceToHost);", address({0, at, value.offset}),
           value.bytes);
    } else {
      line("cudaMemcpyFromSymbol(&result, {}, {}, {});", variable_expression(value.buffer),
           value.bytes, value.offset);
    }
    line("if (cudaError_t error = cudaGetLastError()) return puts(cudaGetErrorString(error)), 1;");
    line(R"(printf("0x%llx\n", result);  // wanted: {})", printed_text(value.expected_bits));
  }

  const std::string& symbol_;
  const launches::FixedLaunch& launch_;
  const launches::Replayed& replayed_;
  Strings types_;  // of the parameters; empty where the symbol does not say
  Strings names_;  // by buffer
  std::string text_;
};

}  // namespace

std::string main_text(const std::string& symbol, const launches::FixedLaunch& launch,
                      const launches::Replayed& replayed) {
  return MainWriter(symbol, launch, replayed).run();
}

std::string printed_text(std::uint64_t bits) { return fmt::format("{:#x}", bits); }

}  // namespace twinptx::experiments::reduce
