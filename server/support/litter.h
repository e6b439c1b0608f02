// Removes the temporary files that servers left on the disk when they were killed.
#pragma once

#include <string>
#include <thread>

namespace tensorweir {

// Clears the system's temporary folder before it returns. The returned thread goes through
// `data_dir`, which may be large or empty. What a live server is writing is left alone.
std::jthread ClearLitter(const std::string& data_dir);

}  // namespace tensorweir
