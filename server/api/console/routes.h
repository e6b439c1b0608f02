// Serves the console: its files at / and /console/NAME, and its calls at /console/api/METHOD.
#pragma once

#include "server/models/serving.h"
#include "server/rpc/rest_call.h"
#include "server/rpc/service.h"

namespace tensorweir::console {

// Returns whether one of the two functions below is to answer this path.
bool OwnsPath(std::string_view path);

// Returns the file that the request asks for, if it does. The files are the same for everybody.
std::optional<HttpReply> FileReply(const HttpRequest& request);

// Most calls are methods of `graph_service`, with its messages in protobuf's JSON.
absl::StatusOr<RestCall> Route(Serving& serving, const Service& graph_service,
                               const HttpRequest& request);

// Adds the headers that confine a page to the console's own files, and keep replies out of caches.
void AddPolicy(HttpReply& reply);

}  // namespace tensorweir::console
