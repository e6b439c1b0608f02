// An OpenCL driver that poses as any cards. It copies bytes as a card would, but runs no kernel.
//
// MOCK_CARDS lists the cards, a line each: "VENDOR UNITS MEGAHERTZ MIB BLOCK_MIB FREE_MIB". The
// last is what other programs have left of the memory. MOCK_FOLDER gets the file `events`, with a
// line "WHAT CARD" for each build, launch and wait. While it has a file `lost-CARD`, each command
// of that card fails. While it has `pair-builds`, a build waits for a second one to begin, and
// fails if none does.
#include <CL/cl_icd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>
#include <string>
#include <thread>

namespace {

const cl_icd_dispatch* Table();

// Each handle points to one of these. The loader needs the table to come first.
struct Object {
  const cl_icd_dispatch* table = Table();
  struct Card* card = nullptr;
  std::atomic<int> references = 1;
  size_t size = 0;  // Only a buffer has bytes.
  std::unique_ptr<char, decltype(&std::free)> bytes{nullptr, std::free};
  bool is_source = false;  // This marks a program that was not made from a binary.
};

struct Card {
  Object handle;
  size_t number = 0;
  std::string vendor;
  cl_uint units = 0;
  cl_uint megahertz = 0;
  cl_ulong mib = 0;
  cl_ulong block_mib = 0;
  cl_ulong free_mib = 0;
  std::atomic<size_t> used_bytes = 0;
};

std::string Setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  return value == nullptr ? "" : value;
}

std::deque<Card>& Cards() {
  static auto* const cards = [] {
    auto* listed = new std::deque<Card>;
    std::istringstream text(Setting("MOCK_CARDS"));
    for (std::string vendor; text >> vendor;) {
      Card& card = listed->emplace_back();
      card.handle.card = &card;
      card.number = listed->size() - 1;
      card.vendor = vendor;
      text >> card.units >> card.megahertz >> card.mib >> card.block_mib >> card.free_mib;
    }
    return listed;
  }();
  return *cards;
}

cl_platform_id Platform() {
  static auto* const platform = new Object;
  return reinterpret_cast<cl_platform_id>(platform);
}

Object& Of(void* handle) { return *static_cast<Object*>(handle); }

std::filesystem::path File(const std::string& name) { return Setting("MOCK_FOLDER") + "/" + name; }

void Record(const char* what, void* handle) {
  std::ofstream(File("events"), std::ios::app)
      << what + (" " + std::to_string(Of(handle).card->number)) + "\n";
}

// NVIDIA's driver gives this code after a fault, as it does for want of memory.
cl_int Health(void* handle) {
  return exists(File("lost-" + std::to_string(Of(handle).card->number))) ? CL_OUT_OF_RESOURCES
                                                                         : CL_SUCCESS;
}

template <typename Handle>
Handle Make(void* parent, cl_int* error = nullptr) {
  if (error != nullptr) *error = CL_SUCCESS;
  return reinterpret_cast<Handle>(new Object{.card = Of(parent).card});
}

cl_int Enqueue(cl_command_queue queue, cl_event* event) {
  const cl_int health = Health(queue);
  if (health == CL_SUCCESS && event != nullptr) *event = Make<cl_event>(queue);
  return health;
}

// Holds the last three arguments of a query.
struct Reply {
  cl_int Bytes(const void* from, size_t size) const {
    if (needed != nullptr) *needed = size;
    if (to != nullptr && room < size) return CL_INVALID_VALUE;
    if (to != nullptr) std::memcpy(to, from, size);
    return CL_SUCCESS;
  }
  cl_int Text(const std::string& text) const { return Bytes(text.c_str(), text.size() + 1); }
  template <typename T>
  cl_int Value(const T& value) const {
    return Bytes(static_cast<const void*>(&value), sizeof(T));
  }

  size_t room;
  void* to;
  size_t* needed;
};

cl_int DescribePlatform(cl_platform_id, cl_platform_info what, size_t room, void* to,
                        size_t* needed) {
  return Reply{room, to, needed}.Text(what == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                                      : what == CL_PLATFORM_VERSION  ? "OpenCL 1.2 mock"
                                                                     : "Mock");
}

cl_int DescribeCard(cl_device_id device, cl_device_info what, size_t room, void* to,
                    size_t* needed) {
  const Card& card = *Of(device).card;
  const Reply reply{room, to, needed};
  // clang-format off
  switch (what) {
    case CL_DEVICE_NAME:                return reply.Text(card.vendor + " card");
    case CL_DEVICE_VENDOR:              return reply.Text(card.vendor);
    case CL_DEVICE_VERSION:             return reply.Text(card.vendor == "Old" ? "OpenCL 1.1 mock" : "OpenCL 1.2 mock");
    case CL_DRIVER_VERSION:             return reply.Text("1");
    case CL_DEVICE_PROFILE:             return reply.Text("FULL_PROFILE");
    case CL_DEVICE_PLATFORM:            return reply.Value(Platform());
    case CL_DEVICE_TYPE:                return reply.Value<cl_device_type>(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_MAX_COMPUTE_UNITS:   return reply.Value(card.units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return reply.Value(card.megahertz);
    case CL_DEVICE_GLOBAL_MEM_SIZE:     return reply.Value(card.mib << 20);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:  return reply.Value(card.block_mib << 20);
    case CL_DEVICE_LOCAL_MEM_SIZE:      return reply.Value<cl_ulong>(48 << 10);
    case CL_DEVICE_MAX_PARAMETER_SIZE:  return reply.Value<size_t>(4352);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return reply.Value<size_t>(1024);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return reply.Value<size_t[3]>({1024, 1024, 64});
    case CL_DEVICE_SINGLE_FP_CONFIG:
    case CL_DEVICE_DOUBLE_FP_CONFIG:    return reply.Value<cl_device_fp_config>(CL_FP_INF_NAN);
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:       return reply.Value<cl_bool>(CL_TRUE);
    default:                            return CL_INVALID_VALUE;
  }
  // clang-format on
}

// Every program's binary is one byte.
cl_int DescribeProgram(cl_program, cl_program_info what, size_t room, void* to, size_t* needed) {
  if (what == CL_PROGRAM_BINARY_SIZES) return Reply{room, to, needed}.Value<size_t>(1);
  if (what != CL_PROGRAM_BINARIES) return CL_INVALID_VALUE;
  if (to != nullptr) **static_cast<char**>(to) = 'b';
  return CL_SUCCESS;
}

cl_int Build(cl_program program) {
  static std::atomic<int> begun = 0;
  if (!Of(program).is_source) return Health(program);
  Record("build", program);
  if (!exists(File("pair-builds"))) return Health(program);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  for (++begun; begun < 2; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    if (std::chrono::steady_clock::now() > deadline) return CL_BUILD_PROGRAM_FAILURE;
  }
  return CL_SUCCESS;
}

cl_mem Allocate(cl_context context, cl_mem_flags flags, size_t size, void*, cl_int* error) {
  Card& card = *Of(context).card;
  const size_t on_card = (flags & CL_MEM_ALLOC_HOST_PTR) != 0 ? 0 : size;
  *error = on_card > card.block_mib << 20                    ? CL_INVALID_BUFFER_SIZE
           : card.used_bytes + on_card > card.free_mib << 20 ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                                                             : Health(context);
  if (*error != CL_SUCCESS) return nullptr;
  auto* const buffer = Make<cl_mem>(context);
  Of(buffer).size = on_card;
  Of(buffer).bytes.reset(static_cast<char*>(std::calloc(size, 1)));
  card.used_bytes += on_card;
  return buffer;
}

void AddObjects(cl_icd_dispatch& t) {
  const auto retain = [](auto handle) -> cl_int {
    ++Of(handle).references;
    return CL_SUCCESS;
  };
  const auto release = [](auto handle) -> cl_int {
    if (--Of(handle).references > 0) return CL_SUCCESS;
    Of(handle).card->used_bytes -= Of(handle).size;
    delete &Of(handle);
    return CL_SUCCESS;
  };
  t.clRetainDevice = t.clReleaseDevice = [](cl_device_id) { return CL_SUCCESS; };
  std::tie(t.clRetainContext, t.clReleaseContext) = std::pair(retain, release);
  std::tie(t.clRetainCommandQueue, t.clReleaseCommandQueue) = std::pair(retain, release);
  std::tie(t.clRetainMemObject, t.clReleaseMemObject) = std::pair(retain, release);
  std::tie(t.clRetainProgram, t.clReleaseProgram) = std::pair(retain, release);
  std::tie(t.clRetainKernel, t.clReleaseKernel) = std::pair(retain, release);
  std::tie(t.clRetainEvent, t.clReleaseEvent) = std::pair(retain, release);

  t.clGetPlatformInfo = DescribePlatform;
  t.clGetDeviceInfo = DescribeCard;
  t.clGetDeviceIDs = [](auto, cl_device_type type, cl_uint room, cl_device_id* to, cl_uint* count) {
    const size_t offered = (type & CL_DEVICE_TYPE_GPU) != 0 ? Cards().size() : 0;
    if (count != nullptr) *count = offered;
    for (size_t i = 0; i < offered && i < room; ++i)
      to[i] = reinterpret_cast<cl_device_id>(&Cards()[i].handle);
    return offered > 0 ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
  };
  t.clCreateContext = [](auto, auto, const cl_device_id* devices, auto, auto, cl_int* error) {
    return Make<cl_context>(devices[0], error);
  };
  t.clCreateCommandQueue = [](cl_context context, auto, auto, cl_int* error) {
    return Make<cl_command_queue>(context, error);
  };
  t.clCreateBuffer = Allocate;
  t.clCreateUserEvent = [](cl_context context, cl_int* error) {
    return Make<cl_event>(context, error);
  };
}

void AddPrograms(cl_icd_dispatch& t) {
  t.clCreateProgramWithSource = [](cl_context context, auto, auto, auto, cl_int* error) {
    auto* const program = Make<cl_program>(context, error);
    Of(program).is_source = true;
    return program;
  };
  t.clCreateProgramWithBinary = [](cl_context context, auto, auto, auto, auto, auto,
                                   cl_int* error) { return Make<cl_program>(context, error); };
  t.clBuildProgram = [](cl_program program, auto...) { return Build(program); };
  t.clGetProgramInfo = DescribeProgram;
  t.clGetProgramBuildInfo = [](auto, auto, auto, size_t room, void* to, size_t* needed) {
    return Reply{room, to, needed}.Text("");
  };
  t.clCreateKernel = [](cl_program program, auto, cl_int* error) {
    return Make<cl_kernel>(program, error);
  };
  t.clSetKernelArg = [](auto...) { return CL_SUCCESS; };
}

// Each command is over by the time that its call returns.
void AddCommands(cl_icd_dispatch& t) {
  t.clEnqueueReadBuffer = [](auto queue, cl_mem from, auto, size_t offset, size_t size, void* to,
                             auto, auto, cl_event* event) {
    std::memcpy(to, Of(from).bytes.get() + offset, size);
    return Enqueue(queue, event);
  };
  t.clEnqueueWriteBuffer = [](auto queue, cl_mem to, auto, size_t offset, size_t size,
                              const void* from, auto, auto, cl_event* event) {
    std::memcpy(Of(to).bytes.get() + offset, from, size);
    return Enqueue(queue, event);
  };
  t.clEnqueueMapBuffer = [](auto queue, cl_mem buffer, auto, auto, size_t offset, auto, auto, auto,
                            cl_event* event, cl_int* error) -> void* {
    *error = Enqueue(queue, event);
    return Of(buffer).bytes.get() + offset;
  };
  t.clEnqueueNDRangeKernel = [](auto queue, auto, auto, auto, auto, auto, auto, auto,
                                cl_event* event) {
    Record("launch", queue);
    return Enqueue(queue, event);
  };
  t.clEnqueueUnmapMemObject = [](auto queue, auto, auto, auto, auto, cl_event* event) {
    return Enqueue(queue, event);
  };
  t.clEnqueueMigrateMemObjects = [](auto queue, auto, auto, auto, auto, auto, cl_event* event) {
    return Enqueue(queue, event);
  };
  t.clEnqueueMarkerWithWaitList = [](auto queue, auto, auto, cl_event* event) {
    return Enqueue(queue, event);
  };
  t.clFlush = t.clFinish = [](cl_command_queue queue) { return Health(queue); };
  t.clWaitForEvents = [](cl_uint, const cl_event* events) {
    Record("wait", events[0]);
    return Health(events[0]);
  };
  t.clGetEventInfo = [](auto, auto, size_t room, void* to, size_t* needed) {
    return Reply{room, to, needed}.Value<cl_int>(CL_COMPLETE);
  };
  t.clSetUserEventStatus = [](auto...) { return CL_SUCCESS; };
}

const cl_icd_dispatch* Table() {
  static const cl_icd_dispatch table = [] {
    cl_icd_dispatch filled{};
    AddObjects(filled);
    AddPrograms(filled);
    AddCommands(filled);
    return filled;
  }();
  return &table;
}

cl_int ListPlatforms(cl_uint room, cl_platform_id* to, cl_uint* count) {
  if (count != nullptr) *count = 1;
  if (room > 0) *to = Platform();
  return CL_SUCCESS;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  if (std::strcmp(name, "clGetPlatformInfo") == 0) return reinterpret_cast<void*>(DescribePlatform);
  return std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? reinterpret_cast<void*>(ListPlatforms)
                                                          : nullptr;
}
