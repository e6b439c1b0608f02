#include "evaluators/opencl/discovery.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "CL/cl_ext.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace tensorweir::opencl {
namespace {

namespace fs = std::filesystem;

constexpr char kNvidiaLibrary[] = "libnvidia-opencl.so.1";

std::string Setting(const char* name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the environment is set only before threads start.
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// A driver is never closed, since its threads may still run.
absl::StatusOr<void*> OpenLibrary(const std::string& name) {
  if (void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) return library;
  return NotFound(AsText(dlerror()));  // NOLINT(concurrency-mt-unsafe): glibc's is per thread.
}

// Each object of a driver starts with its table of functions, through which the loader calls it. So
// a driver works once it has been asked for its platforms, even if the loader has never opened it.
absl::Status AddPlatforms(void* library, std::vector<cl::Platform>& platforms) {
  const auto find =
      reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
  const auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(
      find == nullptr ? nullptr : find("clIcdGetPlatformIDsKHR"));
  if (list == nullptr) return FailedPrecondition("it is no OpenCL driver");
  cl_uint count = 0;
  RETURN_IF_ERROR(Check(list(0, nullptr, &count), "find its hardware"));
  std::vector<cl_platform_id> ids(count);
  if (count > 0) RETURN_IF_ERROR(Check(list(count, ids.data(), nullptr), "find its hardware"));
  for (cl_platform_id id : ids) {
    if (std::ranges::any_of(platforms, [&](const cl::Platform& known) { return known() == id; }))
      continue;
    // Under version 2 of cl_khr_icd the loader reads a table that the platform is given.
    using SetTable = cl_int (*)(cl_platform_id, void*);
    if (const auto set = reinterpret_cast<SetTable>(find("clIcdSetPlatformDispatchDataKHR")))
      RETURN_IF_ERROR(Check(set(id, *reinterpret_cast<void**>(id)), "set up its platform"));
    platforms.emplace_back(id);
  }
  return absl::OkStatus();
}

void AddUnregistered(std::vector<cl::Platform>& platforms, std::vector<std::string>& notes) {
  const auto add = [&](const std::string& name, const absl::StatusOr<void*>& library) {
    const absl::Status status = library.ok() ? AddPlatforms(*library, platforms) : library.status();
    if (!status.ok())
      notes.push_back(absl::StrCat("cannot use the driver ", Quote(name), ": ", status.message()));
  };
  const std::vector<std::string> named =
      absl::StrSplit(Setting("OCL_ICD_FILENAMES"), ':', absl::SkipEmpty());
  for (const std::string& name : named) add(name, OpenLibrary(name));
  // Whoever sets OCL_ICD_VENDORS has said which drivers to use.
  if (!Setting("OCL_ICD_VENDORS").empty()) return;
  if (const auto library = OpenLibrary(kNvidiaLibrary); library.ok()) add(kNvidiaLibrary, library);
}

// The loader passes over such a driver in silence.
void NoteBrokenRegistrations(std::vector<std::string>& notes) {
  std::string folder = Setting("OCL_ICD_VENDORS");
  if (folder.empty()) folder = Setting("OPENCL_VENDOR_PATH");
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? kSystemVendors : folder, error), end;
       !error && entry != end; entry.increment(error)) {
    std::string name;
    if (entry->path().extension() != ".icd" || !std::getline(std::ifstream(entry->path()), name))
      continue;
    if (const auto library = OpenLibrary(name); !library.ok()) {
      notes.push_back(absl::StrCat("cannot use the driver that ", Quote(entry->path().string()),
                                   " names: ", library.status().message()));
    }
  }
}

}  // namespace

std::vector<cl::Device> FindDevices(bool only_gpus, std::vector<std::string>& notes) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);  // It fails if no driver is registered.
  AddUnregistered(platforms, notes);
  std::vector<cl::Device> found;
  std::vector<std::string> vendors;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(only_gpus ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL, &devices);
    for (const cl::Device& device : devices) {
      found.push_back(device);
      if (IsOfType(device, CL_DEVICE_TYPE_GPU))
        vendors.push_back(device.getInfo<CL_DEVICE_VENDOR>());
    }
  }
  if (vendors.empty()) NoteBrokenRegistrations(notes);
  std::ranges::move(NoteCardsWithoutDriver("/dev", vendors), std::back_inserter(notes));
  return found;
}

std::vector<std::string> NoteCardsWithoutDriver(const fs::path& dev,
                                                std::span<const std::string> vendors) {
  const auto has_node = [&](const char* name) {
    std::error_code ignored;
    return fs::exists(dev / name, ignored);
  };
  const auto has_vendor = [&](std::string_view part) {
    return std::ranges::any_of(
        vendors, [&](const std::string& vendor) { return absl::StrContains(vendor, part); });
  };
  std::vector<std::string> notes;
  if (has_node("nvidiactl") && !has_vendor("NVIDIA")) {
    notes.push_back(absl::StrCat(
        "an NVIDIA card is present, but no OpenCL driver offers it: install ", kNvidiaLibrary,
        ", or give a container NVIDIA_DRIVER_CAPABILITIES=compute,utility"));
  }
  if (has_node("kfd") && !has_vendor("AMD") && !has_vendor("Advanced Micro")) {
    notes.emplace_back(
        "an AMD card is present, but no OpenCL driver offers it: install ROCm's OpenCL runtime, "
        "and let this user open /dev/kfd and /dev/dri");
  }
  return notes;
}

}  // namespace tensorweir::opencl
