// Runs a few lines of PTX as the body of a kernel.
#pragma once

#include <gmock/gmock.h>

#include <cstring>
#include <string>
#include <vector>

#include "emulator/device.h"
#include "support/error.h"
#include "support/text.h"

namespace twinptx::emulator {

struct Shape {
  std::uint32_t blocks = 1;
  std::uint32_t threads = 32;
  std::string declarations;  // at file scope
  Settings settings;
  bool cooperative = false;
  std::optional<Dim3> cluster;
};

// The body finds the address of 1024 zeroed words in %data, that of its own word in %mine, and its
// thread's and block's numbers in %t and %b. What it leaves in %out goes to its word if it says
// "DONE". Each line of the body is that line of k.cu.
class KernelRun {
 public:
  explicit KernelRun(const std::string& body, Shape shape = {})
      : device(std::move(shape.settings)), shape_(std::move(shape)) {
    device.settings().print = [this](std::string_view text) { printed += text; };
    kernel_ = *device.find_kernel(device.load_module(module_text(body)), "k");
    data = device.allocate(4096, MemoryKind::device)->address;
    device.fill(data, 0, 4096, 0);
    result = launch(0);
  }

  LaunchResult launch(Stream stream) {
    return device.launch({.kernel = kernel_,
                          .grid = {shape_.blocks, 1, 1},
                          .block = {shape_.threads, 1, 1},
                          .dynamic_shared_bytes = 64,
                          .parameters = std::as_bytes(std::span(&data, 1)),
                          .stream = stream,
                          .cooperative = shape_.cooperative,
                          .cluster = shape_.cluster});
  }

  std::vector<std::uint32_t> words(std::size_t count) {
    std::vector<std::uint32_t> values(count);
    std::memcpy(values.data(), device.find_allocation(data)->data, count * 4);
    return values;
  }

  // "rule/cause@line: message" for each finding.
  std::vector<std::string> findings() {
    std::vector<std::string> lines;
    for (const auto& finding : device.findings()) {
      lines.push_back(fmt::format("{}/{}@{}: {}", name_of(finding.rule), name_of(finding.cause),
                                  finding.location.line, finding.message));
    }
    return lines;
  }

  Device device;
  Address data = 0;
  LaunchResult result;
  std::string printed;

 private:
  [[nodiscard]] std::string module_text(const std::string& body) const {
    std::string text =
        ".version 8.5\n.target sm_90\n.file 1 \"/src/k.cu\"\n" + shape_.declarations + R"(
      .entry k(.param .u64 argument) {
      .reg .pred %p<8>; .reg .b32 %r<16>, %t, %b, %out; .reg .b64 %rd<8>, %data, %mine;
      ld.param.u64 %data, [argument]; mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x;
      mad.lo.u32 %r0, %b, %ntid.x, %t; mad.wide.u32 %mine, %r0, 4, %data;
      )";
    int number = 0;
    for (auto line : split_lines(trim(body))) {
      text += fmt::format(".loc 1 {} 1\n{}\n", ++number,
                          replace_all(line, "DONE", "st.global.u32 [%mine], %out; ret;"));
    }
    return text + "ret; }";
  }

  Shape shape_;
  KernelHandle kernel_{};
};

}  // namespace twinptx::emulator
