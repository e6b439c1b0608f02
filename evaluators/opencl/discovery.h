// Finds the machine's OpenCL devices, and says why a driver or a card gives none.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "evaluators/opencl/bindings.h"

namespace tensorweir::opencl {

inline constexpr char kSystemVendors[] = "/etc/OpenCL/vendors";

// Returns the devices of the registered drivers, of those in OCL_ICD_FILENAMES, and of NVIDIA's,
// which containers often have without its registration. It adds to `notes` what stood in the way.
std::vector<cl::Device> FindDevices(bool only_gpus, std::vector<std::string>& notes);

// Returns a note for each kind of card that has a node in `dev`, but whose maker is not among the
// `vendors` of the devices that were found.
std::vector<std::string> NoteCardsWithoutDriver(const std::filesystem::path& dev,
                                                std::span<const std::string> vendors);

}  // namespace tensorweir::opencl
