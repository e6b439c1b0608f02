// Gathers the metrics of tenants and of models for Prometheus.
#pragma once

#include <string>

#include "server/models/serving.h"

namespace tensorweir {

// Returns the metrics of the tenants that `viewer` may see, in Prometheus's text format. A model
// has series only for its loaded versions, and for the tenants that have called them, so no request
// can add a label's value.
std::string MetricsFor(Serving& serving, const Tenant& viewer);

}  // namespace tensorweir
