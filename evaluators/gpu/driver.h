// All that the evaluator of a GPU needs of a driver's API.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/gpu/launch_list.h"

namespace tensorweir::gpu {

// An event tells when a command is over.
class Event {
 public:
  virtual ~Event() = default;
  // Fails if the command did.
  virtual absl::Status Wait() = 0;
  virtual bool IsOver() = 0;
};

// A gate holds back a command until the host opens it.
class Gate {
 public:
  virtual ~Gate() = default;
  // An error fails the command.
  virtual void Open(const absl::Status& outcome) = 0;
};

// This is the kernel of a program that has been built. Any thread may launch it.
class DeviceKernel {
 public:
  virtual ~DeviceKernel() = default;

  // Enqueues some of the work-groups of a launch. `blocks` has a handle for each numbered buffer.
  virtual absl::Status Launch(std::span<const Argument> arguments, std::span<void* const> blocks,
                              int64_t first_group, int64_t groups, int64_t group_size) = 0;
  // Returns what Driver::Load takes, or "" if the driver gives nothing.
  virtual std::string Binary() const = 0;
};

// A driver stands for one device with one queue, which runs commands in order. Any thread may call
// it. A want of memory is RESOURCE_EXHAUSTED. Nothing that it returns may outlive it.
class Driver {
 public:
  virtual ~Driver() = default;

  // Returns the handle of a new block. It may enqueue a command. Dropping the handle frees the
  // block once the commands that use it are over.
  virtual absl::StatusOr<std::shared_ptr<void>> Allocate(int64_t bytes) = 0;
  // Returns host memory that the device can copy from and to while the host goes on.
  virtual absl::StatusOr<std::shared_ptr<void>> Pin(int64_t bytes) = 0;

  // These two enqueue a copy. The `gate` may be null, and otherwise comes from MakeGate.
  virtual absl::StatusOr<std::shared_ptr<Event>> Read(void* block, int64_t offset, int64_t bytes,
                                                      void* to) = 0;
  virtual absl::StatusOr<std::shared_ptr<Event>> Write(const void* from, void* block,
                                                       int64_t offset, int64_t bytes,
                                                       const Gate* gate) = 0;
  virtual absl::StatusOr<std::shared_ptr<Gate>> MakeGate() = 0;
  // Returns an event that follows all commands so far.
  virtual absl::StatusOr<std::shared_ptr<Event>> Mark() = 0;
  // Has the device start on the commands so far.
  virtual absl::Status Flush() = 0;
  // Returns whether the device still runs commands.
  virtual bool Responds() = 0;

  // Spells out all that a binary depends on, apart from its source.
  virtual std::string Identity() const = 0;
  virtual absl::StatusOr<std::unique_ptr<DeviceKernel>> Build(const std::string& source,
                                                              const std::string& kernel) = 0;
  virtual absl::StatusOr<std::unique_ptr<DeviceKernel>> Load(std::string_view binary,
                                                             const std::string& kernel) = 0;
};

}  // namespace tensorweir::gpu
