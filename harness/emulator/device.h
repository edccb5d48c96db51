// An emulated GPU: what a CUDA runtime needs from the emulator.
//
// Work is done at once, in the order of the calls. Streams and events only say which work was
// ordered, for the race check. A Device is not thread-safe.
//
// A fault in the program is a Finding. What the emulator cannot do, such as an unknown instruction
// or a passed limit, throws Error with the kernel and the source line.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/code_tools.h"
#include "model/counts.h"
#include "model/finding.h"
#include "model/schedule.h"
#include "model/stored_as.h"

namespace twinptx::emulator {

using Address = std::uint64_t;
using Dim3 = std::array<std::uint32_t, 3>;

// Where each kind of generic address starts. Linux puts none of a process's own memory there.
inline constexpr Address shared_window = 0x1100'0000'0000;
inline constexpr Address local_window = 0x1200'0000'0000;
inline constexpr Address constant_window = 0x1300'0000'0000;
inline constexpr Address parameter_window = 0x1400'0000'0000;
inline constexpr Address function_window = 0x1500'0000'0000;
inline constexpr Address variable_window = 0x1600'0000'0000;
inline constexpr Address heap_window = 0x1800'0000'0000;
inline constexpr Address device_window = 0x2000'0000'0000;
inline constexpr Address windows_end = 0x5000'0000'0000;

// The variable in which the blocks of a cooperative launch meet.
inline constexpr std::string_view grid_workspace_name = "grid workspace";
// And those that hold the values of a graph's conditional nodes.
inline constexpr std::string_view condition_name = "conditional handle";

class Listener;
struct ChildLaunch;
struct ChildWork;
struct Lineage;
struct Textures;

struct Settings {
  std::uint64_t seed = 0;            // 0 runs blocks, warps and lanes in order; others permute them
  RunOrder order = RunOrder::usual;  // any other needs the seed 0
  bool is_other_schedule = false;    // than the one that was asked for, which a race then says
  bool check_races = true;
  bool check_overlaps = false;      // the races of dependent launches, in SASS too
  int flag_schedules = 0;           // how many others a launch with flags is tried under, for races
  bool check_uninitialized = true;  // bounds, alignment and deadlocks are always checked
  bool track_stores = false;        // for Device::last_store
  bool log_pages = false;           // for Device::take_touched_pages
  bool checks_sass = false;         // for Device::add_sass
  bool counts = false;              // for LaunchResult::counts
  // LaunchResult leaves out approximations that reach no result, which takes further runs to tell.
  // With checks_sass it may be set later.
  bool drops_idle_approximations = false;
  bool contract = true;  // fuse `mul` with `add` and `sub`, as ptxas does
  bool unfuse = false;   // fuse nothing, and run each `fma` as a `mul` and an `add`
  // Backward branches and calls that one warp may take in one launch before it is a runaway.
  std::uint64_t loop_limit = 100'000'000;
  std::uint64_t memory_limit_bytes = std::uint64_t{16} << 30;  // of all live allocations
  std::uint64_t shadow_limit_bytes = std::uint64_t{8} << 30;   // of the race check's own memory
  std::uint64_t heap_bytes = 8 << 20;                          // for malloc in kernels
  std::uint64_t stack_limit_bytes = 512 << 10;                 // of one thread
  // What machine code gets beyond its known frames, if it has recursion or alloca.
  std::uint64_t open_stack_bytes = 4 << 10;
  std::uint64_t used_device_addresses = 0;      // by a Device before this one
  unsigned multiprocessors = 4;                 // for %smid and %nsmid
  std::vector<std::string> system_folders;      // findings name the user's line, not one in these
  std::function<void(std::string_view)> print;  // receives the output of printf
  std::function<void(std::string_view)> print_error;  // and this that of assert
  CodeTools tools;                                    // for machine code
  // It hears of each event before the checks do, and must outlive the Device.
  Listener* observer = nullptr;
};

enum class MemoryKind : std::uint8_t {
  device,       // the host cannot dereference it
  managed,      // for this kind and the next two, the address is a host pointer
  pinned,       // cudaMallocHost
  registered,   // the program's own memory
  variable,     // __device__
  constant,     // __constant__
  heap,         // from malloc in a kernel
  region,       // from Device::map_region
  open_region,  // likewise, and its size is not that of anything in the program
};

struct Allocation {
  Address address = 0;
  std::uint64_t bytes = 0;
  MemoryKind kind = MemoryKind::device;
  std::byte* data = nullptr;  // the contents; going through this pointer bypasses all checks
  std::uint64_t number = 0;   // from 1, in the order of allocate and register_host; else 0
  std::string name;           // a variable's name in the PTX, or a region's
  bool is_whole_space =
      false;  // it holds all the variables that SASS has there, and `name` says so
};

struct FunctionSymbol {
  Address address = 0;  // what a pointer to the function holds
  std::string symbol;
};

enum class ModuleHandle : std::uint32_t {};
enum class KernelHandle : std::uint32_t {};

struct KernelInfo {
  struct Parameter {
    std::uint32_t offset = 0;
    std::uint32_t bytes = 0;
  };
  std::string symbol;
  std::string name;  // demangled, without parameters
  std::vector<Parameter> parameters;
  std::uint32_t parameter_bytes = 0;
  std::uint32_t shared_bytes = 0;                   // static
  std::uint32_t local_bytes = 0;                    // of the kernel's own frame
  std::uint32_t registers = 0;                      // of machine code
  std::optional<std::uint32_t> max_threads;         // .maxntid
  std::optional<Dim3> required_block;               // .reqntid
  std::optional<Dim3> cluster;                      // .reqnctapercluster
  std::optional<std::uint32_t> max_cluster_blocks;  // .maxclusterrank
  bool needs_cluster = false;                       // .explicitcluster
};

// Any number names a stream, and all are independent: the runtime expresses the default stream's
// implicit ordering with record and wait.
using Stream = std::uint64_t;

// A point in the order of work: for each stream that matters, how much of its work lies before.
struct ClockNode;
struct RunningLaunches;
struct Event {
  std::shared_ptr<const ClockNode> root;
  std::shared_ptr<const RunningLaunches> running;  // those before it that may not have ended
};

// How far a launch has come.
enum class LaunchPoint : std::uint8_t {
  end,
  trigger,            // each block has run griddepcontrol.launch_dependents, or has exited
  block_start,        // each block has begun
  launch_completion,  // likewise, and a griddepcontrol.wait behind it waits for nothing
};

struct Launch {
  KernelHandle kernel{};
  Dim3 grid{1, 1, 1};  // the caller has checked these against the device's limits
  Dim3 block{1, 1, 1};
  std::uint32_t dynamic_shared_bytes = 0;
  std::span<const std::byte> parameters;  // laid out as KernelInfo says
  Stream stream = 0;
  bool cooperative = false;
  std::optional<Dim3> cluster;  // in blocks; without it, the size that the kernel asks for
  bool checks_sass = true;      // if the kernel's module has any
  bool may_pause = false;       // if it seems to wait for the host to change memory
  bool is_dependent = false;    // it may begin at the trigger of the stream's previous launch
  bool signals_start = false;   // an event will be recorded for a point before its trigger
  // Without it the kernel cannot call the runtime. With it, the caller must use take_children.
  std::function<bool(const ChildLaunch&)> accepts_child;
  std::vector<Address> conditions;  // from add_condition, for the handles from 1 of its graph
  std::shared_ptr<const Lineage> lineage;  // of one that a kernel has made
  const Textures* textures = nullptr;      // they outlive the launch
};

// What ended a launch early. Each comes with a finding of severity `error`.
enum class Fault : std::uint8_t {
  none,
  illegal_address,
  misaligned_address,
  illegal_instruction,  // a bad call target, or a collective with a wrong mask
  stack_overflow,
  assertion,
  trap,
  deadlock,  // or a runaway loop
};

// Whether a launch has stopped short of its end, to let the host go on.
enum class Pause : std::uint8_t {
  none,
  after_progress,
  idle,  // it has written nothing since the last one
};

struct LaunchResult {
  Pause pause = Pause::none;  // the rest holds only without one
  Fault fault = Fault::none;
  bool approximate = false;                 // an instruction ran whose bits may differ on a GPU
  bool contracted = false;                  // an `fma` ran, or a `mul` and `add` that ptxas fuses
  std::vector<std::string> approximations;  // the opcodes behind `approximate`, sorted
  bool has_run_sass = false;                // after the PTX, now or in an earlier launch
  std::string unchecked_sass;               // why it was not held to the PTX, if it was meant to be
  bool has_read_clock = false;
  OrderChosenBy order_chosen_by = OrderChosenBy::nothing;
  bool has_untried_order = false;      // it has flags, and the opposite order was past the budget
  std::optional<LaunchCounts> counts;  // of a module from load_cubin
};

struct Machine;

class Device {
 public:
  explicit Device(Settings settings);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  // May be changed between launches, except for the checks and the flags that follow them.
  Settings& settings();

  // Lays out and initialises the variables. Functions are decoded when they are first needed.
  ModuleHandle load_module(std::string ptx);
  // Likewise for the units of one device link, which share their `.extern` and `.weak` names.
  std::vector<ModuleHandle> link_modules(std::vector<std::string> units);
  // Gives those modules the cubin that was made from them. After each launch of their PTX, the SASS
  // runs too and is held to it: see assembler/inquiry.h. Needs checks_sass.
  void add_sass(const std::vector<ModuleHandle>& modules, std::string cubin);
  // A module whose SASS is what runs. Races are not checked in it.
  ModuleHandle load_cubin(std::string cubin);
  std::optional<KernelHandle> find_kernel(ModuleHandle module, std::string_view symbol);
  const KernelInfo& kernel_info(KernelHandle kernel);
  // A __device__, __constant__ or __managed__ variable, or null.
  const Allocation* find_variable(ModuleHandle module, std::string_view symbol);

  // `kind` is device, managed or pinned. Null past the memory limit. Addresses of device memory
  // depend only on the sizes asked for so far, and are not used again.
  const Allocation* allocate(std::uint64_t bytes, MemoryKind kind);
  // For a graph's device memory, which comes and goes at one reserved address. Work that is not
  // ordered after this races with it. Null past the memory limit.
  const Allocation* allocate_at(Address address, std::uint64_t bytes, Stream stream);
  // A word that cudaGraphSetConditional can set: see Launch::conditions.
  const Allocation& add_condition();
  std::uint32_t read_condition(Address word, Stream stream);
  // Null if the range overlaps an allocation.
  const Allocation* register_host(void* pointer, std::uint64_t bytes);
  // Puts the caller's memory at the address of `region`, where nothing may be yet.
  void map_region(const Allocation& region);
  // The start of so many device addresses, which no allocation will get.
  Address reserve(std::uint64_t bytes);
  // Makes `storage` an allocation of device memory at reserved addresses. It counts as written.
  const Allocation& map(Address address, std::uint64_t bytes, std::shared_ptr<void> storage,
                        bool read_only);
  // `storage` holds the allocation that starts there from now on. Others may write to it, so it
  // counts as written.
  void replace_storage(Address address, std::shared_ptr<void> storage);
  // Drops the regions, the kernels' heap, the findings and the clock. Variables keep their values.
  void restart();
  // Frees or unregisters. False unless a live allocation starts there.
  bool release(Address address);
  // Like release, and work in other streams that is not ordered before it races with it.
  bool release_async(Address address, Stream stream);
  // The live allocation that holds `address`, or null.
  const Allocation* find_allocation(Address address);
  // The live ones, variables too, oldest first.
  std::vector<const Allocation*> allocations();
  std::uint64_t allocated_bytes();
  // How far from heap_window the addresses reach that kernels have got from malloc.
  std::uint64_t heap_extent();
  // Likewise from device_window.
  std::uint64_t device_extent();
  // Of all loaded modules, but for their kernels.
  std::vector<FunctionSymbol> function_symbols();

  // Either side may be plain host memory. Both return false, having done nothing, if a range leaves
  // its allocation or is device memory that is not allocated.
  bool copy(Address to, Address from, std::uint64_t bytes, Stream stream);
  bool fill(Address to, std::uint8_t value, std::uint64_t bytes, Stream stream);

  LaunchResult launch(const Launch& launch);
  // Goes on with the launch that has paused. Until that has ended, there may be no other launch, no
  // copy, fill or release, and no wait for everything.
  LaunchResult resume(bool may_pause);
  // What the threads of the launch that ended last have launched: see core/child_work.h.
  std::vector<ChildWork> take_children();

  // Any point but the end is that of the stream's last work, which must be a launch.
  Event record(Stream stream, LaunchPoint point = LaunchPoint::end);
  // Orders the stream's later work after the event.
  void wait(Stream stream, const Event& event);
  // A dependent launch that comes next in the stream starts no earlier than any other.
  void end_overlap(Stream stream);
  // The host has waited for the event, or for everything: all later work is ordered after it.
  void synchronize(const Event& event);
  void synchronize();
  // For the advice of a race: the stream runs nodes of the graph with this number, which is not 0.
  void assign_to_graph(Stream stream, std::uint64_t graph);
  // The stream gets no more work, and need not be remembered.
  void forget(Stream stream);

  // One flag for each byte of the range, which lies in one allocation: has anything written it?
  // Always true for memory that the host can write directly, and without check_uninitialized.
  std::vector<bool> written(Address address, std::uint64_t bytes);
  // Makes the allocation that starts there count as unwritten again.
  void forget_writes(Address address);
  // Since the last call, by address. Needs log_pages.
  std::vector<TouchedPage> take_touched_pages();
  // The line of the latest store by a kernel to this byte. Needs track_stores.
  std::optional<Location> last_store(Address address);
  // Everything so far, with repeats counted. `source`, `arch` and `variant` are left empty.
  std::vector<Finding> findings();

 private:
  std::unique_ptr<Machine> machine_;
};

}  // namespace twinptx::emulator
