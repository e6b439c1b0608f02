// Clearing what servers that were killed left on the disk.
#pragma once

#include <string>
#include <thread>

namespace tensorweir {

// Clears the system's temporary files before it returns. The thread goes through `data_dir`, which
// may be large or empty. What a live server is writing is left alone.
std::jthread ClearLitter(const std::string& data_dir);

}  // namespace tensorweir
