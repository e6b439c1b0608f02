// The files that hold the graph and the tensors of one Session: a durable one, or a snapshot of it.
#pragma once

#include "core/runtime/session.h"
#include "tensorweir/state/session_image.pb.h"

namespace tensorweir {

// What a Session was like when its files were written or read. Empty ones stand for no files.
struct Stamps {
  std::string graph;
  std::string values;
};

std::string GraphName(const state::SessionImage& image);
std::string ValuesName(const state::SessionImage& image);

// Sets the fields of `image` that name these files. The files of `last` serve again for what is
// still as `known` says, and new ones get `number`.
absl::StatusOr<Stamps> WriteSessionFiles(Session& session, const Files& files,
                                         const state::SessionImage& last, const Stamps& known,
                                         int64_t number, state::SessionImage& image,
                                         const StopToken& stop);

// Fills an empty session, which no other thread can see yet.
absl::StatusOr<Stamps> ReadSessionFiles(const state::SessionImage& image, const Files& files,
                                        Session& session);

}  // namespace tensorweir
