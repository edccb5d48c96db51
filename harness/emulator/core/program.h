// The code that has been loaded onto a device, and where a front end meets the core.
//
// A front end derives from DeviceFunction for its instruction set, and adds its functions and
// kernels here. Each function is decoded when it is first needed, since a library holds thousands
// that a program never calls. Decoding adds sites and shared variables.
//
// Workers see a const Program, whose members may be called from several threads at once, even while
// one of them decodes. Functions and kernels may be added only between launches, or by kernel_at.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "emulator/core/address_space.h"
#include "emulator/core/code.h"

namespace twinptx::emulator {

// Each function may be decoded in both ways.
enum class Decoding : std::uint8_t {
  usual,
  // For trials that look into a difference: PTX fuses nothing, and follows Worker::perturbation.
  literal,
};

inline constexpr std::size_t most_excerpt_lines = 10;

class DeviceFunction {
 public:
  explicit DeviceFunction(bool is_kernel) : is_kernel_(is_kernel) {}
  virtual ~DeviceFunction() = default;

  [[nodiscard]] bool is_kernel() const { return is_kernel_; }
  [[nodiscard]] virtual std::string_view symbol() const { return ""; }
  // The text of a Site::instruction, after that of the instructions which lead to its value.
  [[nodiscard]] virtual std::vector<std::string> excerpt(std::uint32_t /*instruction*/) const {
    return {};
  }
  // What a pointer to it holds, once it has been added to a Program.
  [[nodiscard]] Address address() const { return address_; }

 private:
  friend class Program;

  // Never runs on two threads at once, even for different functions. Throws Error if the function
  // cannot run at all. An instruction that is not known should throw only when it is reached.
  [[nodiscard]] virtual std::unique_ptr<Code> decode(Decoding decoding) const = 0;

  bool is_kernel_;
  Address address_ = 0;
  mutable std::array<std::atomic<const Code*>, 2> code_{};  // by Decoding
};

struct LoadedKernel {
  KernelInfo info;
  const DeviceFunction* function = nullptr;
};

// All `extern __shared__` arrays are one variable with no name, whose size the launch gives.
struct SharedVariable {
  std::string name;
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
};

class Program {
 public:
  // For front ends, when they load code.
  void add_function(std::unique_ptr<DeviceFunction> function);
  KernelHandle add_kernel(LoadedKernel kernel);

  // For front ends, when they decode. The text of an opcode must outlive the Program.
  Site& add_site(const Location& location, std::string_view opcode);
  const SharedVariable& add_shared_variable(SharedVariable variable);
  // The flag that says that an instruction ran whose bits may differ on a GPU.
  StatusFlags approximation_flag(std::string_view opcode);

  [[nodiscard]] const LoadedKernel& kernel(KernelHandle handle) const {
    return kernels_.at(static_cast<std::size_t>(handle));
  }
  // All but the kernels.
  [[nodiscard]] std::vector<FunctionSymbol> function_symbols() const;
  // Null if none starts there.
  [[nodiscard]] const DeviceFunction* function_at(Address address) const;
  // Throws Error if it cannot be decoded.
  [[nodiscard]] const Code& code_of(const DeviceFunction& function,
                                    Decoding decoding = Decoding::usual) const {
    if (const auto* code =
            function.code_[static_cast<std::size_t>(decoding)].load(std::memory_order_acquire)) {
      return *code;
    }
    return decode_once(function, decoding);
  }
  [[nodiscard]] const Site& site(std::uint32_t number) const;
  // The opcodes behind the flags, sorted.
  [[nodiscard]] std::vector<std::string> approximations(StatusFlags status) const;

  // The kernel that a pointer leads to, for a launch from the device. Only one worker may ask.
  std::function<std::optional<KernelHandle>(Address)> kernel_at;

 private:
  const Code& decode_once(const DeviceFunction& function, Decoding decoding) const;

  std::vector<std::unique_ptr<const DeviceFunction>> functions_;
  std::deque<LoadedKernel> kernels_;

  // Guards all below. Decoding holds it throughout, and takes it again for each site.
  mutable std::recursive_mutex mutex_;
  mutable std::vector<std::unique_ptr<const Code>> decoded_;
  std::vector<std::unique_ptr<Site>> sites_;
  std::set<Location> locations_;
  std::deque<SharedVariable> shared_variables_;
  std::vector<std::string_view> approximate_opcodes_;
};

}  // namespace twinptx::emulator
