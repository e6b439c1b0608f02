#include "evaluators/opencl/opencl_driver.h"

#include <utility>
#include <vector>

#include "base/mutex.h"
#include "evaluators/opencl/capabilities.h"
#include "spdlog/spdlog.h"

namespace tensorweir::opencl {
namespace {

using EventOr = absl::StatusOr<std::shared_ptr<gpu::Event>>;
using KernelOr = absl::StatusOr<std::unique_ptr<gpu::DeviceKernel>>;

// A block's handle is its cl_mem.
cl::Buffer BufferOf(void* block) { return cl::Buffer(static_cast<cl_mem>(block), true); }

class Event final : public gpu::Event {
 public:
  // enqueue(event) returns OpenCL's code. `action` is as in Check.
  static EventOr Of(std::string_view action, const auto& enqueue) {
    auto made = std::make_shared<Event>();
    RETURN_IF_ERROR(Check(enqueue(&made->event_), action));
    return made;
  }

  absl::Status Wait() override { return Check(event_.wait(), "run its commands"); }
  bool IsOver() override {
    return event_.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE;
  }

 private:
  cl::Event event_;
};

struct Gate final : gpu::Gate {
  void Open(const absl::Status& outcome) override {
    event.setStatus(outcome.ok() ? CL_COMPLETE : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  }

  cl::UserEvent event;
};

class Kernel final : public gpu::DeviceKernel {
 public:
  Kernel(cl::CommandQueue commands, cl::Program program, cl::Kernel kernel)
      : commands_(std::move(commands)), program_(std::move(program)), kernel_(std::move(kernel)) {}

  absl::Status Launch(std::span<const gpu::Argument> arguments, std::span<void* const> blocks,
                      int64_t first_group, int64_t groups, int64_t group_size) override {
    const MutexLock lock(mutex_);
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      const auto& [buffer, bytes] = arguments[i];
      RETURN_IF_ERROR(Check(
          buffer >= 0 ? kernel_.setArg(i, sizeof(cl_mem), static_cast<const void*>(&blocks[buffer]))
                      : kernel_.setArg(i, bytes.size(), bytes.data()),
          "set a kernel's argument"));
    }
    return Check(commands_.enqueueNDRangeKernel(kernel_, first_group * group_size,
                                                groups * group_size, group_size),
                 "launch a kernel");
  }

  std::string Binary() const override {
    const cl::Program::Binaries binaries = program_.getInfo<CL_PROGRAM_BINARIES>();
    return binaries.empty() ? "" : std::string(binaries[0].begin(), binaries[0].end());
  }

 private:
  const cl::CommandQueue commands_;
  const cl::Program program_;
  Mutex mutex_;  // It is held from setting the arguments until the enqueue.
  cl::Kernel kernel_ ABSL_GUARDED_BY(mutex_);
};

class Driver final : public gpu::Driver {
 public:
  Driver(cl::Device device, cl::Context context, cl::CommandQueue commands)
      : device_(std::move(device)),
        context_(std::move(context)),
        commands_(std::move(commands)),
        options_(BuildOptionsOf(device_)) {}
  ~Driver() override { commands_.finish(); }

  absl::StatusOr<std::shared_ptr<void>> Allocate(int64_t bytes) override {
    const std::string action = absl::StrCat("allocate ", bytes, " bytes");
    cl_int error = CL_SUCCESS;
    const auto block =
        std::make_shared<cl::Buffer>(context_, CL_MEM_READ_WRITE, bytes, nullptr, &error);
    RETURN_IF_ERROR(Check(error, action));
    // Drivers allocate at the first use, which would be in the middle of a run.
    RETURN_IF_ERROR(
        Check(commands_.enqueueMigrateMemObjects({*block}, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED),
              action));
    return std::shared_ptr<void>(block, block->get());
  }

  absl::StatusOr<std::shared_ptr<void>> Pin(int64_t bytes) override {
    cl_int error = CL_SUCCESS;
    const cl::Buffer buffer(context_, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr,
                            &error);
    RETURN_IF_ERROR(Check(error, "pin host memory"));
    void* data = commands_.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                            nullptr, nullptr, &error);
    RETURN_IF_ERROR(Check(error, "map pinned memory"));
    return std::shared_ptr<void>(
        data, [this, buffer](void* mapped) { commands_.enqueueUnmapMemObject(buffer, mapped); });
  }

  EventOr Read(void* block, int64_t offset, int64_t bytes, void* to) override {
    return Event::Of("read from a device", [&](cl::Event* done) {
      return commands_.enqueueReadBuffer(BufferOf(block), CL_FALSE, offset, bytes, to, nullptr,
                                         done);
    });
  }

  EventOr Write(const void* from, void* block, int64_t offset, int64_t bytes,
                const gpu::Gate* gate) override {
    std::vector<cl::Event> gates;
    if (gate != nullptr) gates.push_back(static_cast<const Gate*>(gate)->event);
    return Event::Of("write to a device", [&](cl::Event* done) {
      return commands_.enqueueWriteBuffer(BufferOf(block), CL_FALSE, offset, bytes, from, &gates,
                                          done);
    });
  }

  absl::StatusOr<std::shared_ptr<gpu::Gate>> MakeGate() override {
    cl_int error = CL_SUCCESS;
    auto gate = std::make_shared<Gate>();
    gate->event = cl::UserEvent(context_, &error);
    RETURN_IF_ERROR(Check(error, "create an event"));
    return gate;
  }

  EventOr Mark() override {
    return Event::Of("mark a queue", [&](cl::Event* done) {
      return commands_.enqueueMarkerWithWaitList(nullptr, done);
    });
  }

  absl::Status Flush() override { return Check(commands_.flush(), "start its commands"); }

  // Drivers have no one code for a fault or a reset, and NVIDIA's is that for want of memory.
  bool Responds() override {
    cl::Event marker;
    cl_int code = commands_.enqueueMarkerWithWaitList(nullptr, &marker);
    if (code == CL_SUCCESS) code = marker.wait();
    return code == CL_SUCCESS || code == CL_OUT_OF_HOST_MEMORY;
  }

  std::string Identity() const override { return IdentityOf(device_); }

  KernelOr Build(const std::string& source, const std::string& kernel) override {
    cl_int error = CL_SUCCESS;
    const cl::Program program(context_, source, /*build=*/false, &error);
    RETURN_IF_ERROR(Check(error, "create a program"));
    const absl::Status status = Check(program.build({device_}, options_.c_str()), "build a kernel");
    if (status.ok()) return KernelOf(program, kernel);
    const std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_);
    spdlog::debug("this program did not build:\n{}\n{}", source, log);
    return absl::Status(status.code(), absl::StrCat(status.message(), ": ", Quote(log)));
  }

  KernelOr Load(std::string_view binary, const std::string& kernel) override {
    cl_int error = CL_SUCCESS;
    const cl::Program program(context_, {device_}, {{binary.begin(), binary.end()}}, nullptr,
                              &error);
    if (error == CL_SUCCESS) error = program.build({device_}, options_.c_str());
    RETURN_IF_ERROR(Check(error, "load a program"));
    return KernelOf(program, kernel);
  }

 private:
  KernelOr KernelOf(const cl::Program& program, const std::string& name) const {
    cl_int error = CL_SUCCESS;
    cl::Kernel kernel(program, name.c_str(), &error);
    RETURN_IF_ERROR(Check(error, "create the kernel " + name));
    return std::make_unique<Kernel>(commands_, program, std::move(kernel));
  }

  const cl::Device device_;
  const cl::Context context_;
  const cl::CommandQueue commands_;
  const std::string options_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<gpu::Driver>> OpenDriver(const cl::Device& device) {
  cl_int error = CL_SUCCESS;
  cl::Context context(device, nullptr, nullptr, nullptr, &error);
  RETURN_IF_ERROR(Check(error, "create a context"));
  cl::CommandQueue commands(context, device, 0, &error);
  RETURN_IF_ERROR(Check(error, "create a queue"));
  return std::make_unique<Driver>(device, std::move(context), std::move(commands));
}

}  // namespace tensorweir::opencl
