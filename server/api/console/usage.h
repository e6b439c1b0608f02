// Reports how the served models have been called, for the console's tables and histograms.
#pragma once

#include <string>

#include "server/models/serving.h"

namespace tensorweir::console {

// Returns the buckets' bounds, and an entry for each version that a tenant has called. The viewer
// gets the entries of the tenants whose usage it may see, for the models that it may use itself.
std::string ModelUsageJson(Serving& serving, const Tenant& viewer);

}  // namespace tensorweir::console
