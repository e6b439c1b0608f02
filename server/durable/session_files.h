// Writes and reads the graph and the tensors of one Session, which is a durable session or a
// published copy of one.
#pragma once

#include "core/runtime/session.h"
#include "tensorweir/state/session_image.pb.h"

namespace tensorweir {

// These identify a Session's state when its files were written or read. An empty one means that
// there is no file yet.
struct Fingerprints {
  std::string graph;
  std::string values;
  std::map<std::string, std::string> tensors;  // These are as the `versions` of Contents.
};

std::string GraphName(const state::SessionImage& snapshot);
std::string ValuesName(const state::SessionImage& snapshot);

// Writes the files, and sets the fields of `snapshot` that name them. The files of `last` are
// reused where the fingerprint is still as in `known`, and new ones get `number`. `taken` is
// called once the session's state has been taken, before the disk is waited for.
absl::StatusOr<Fingerprints> WriteSessionFiles(
    Session& session, const Files& files, const state::SessionImage& last,
    const Fingerprints& known, int64_t number, state::SessionImage& snapshot, const StopToken& stop,
    absl::FunctionRef<void()> taken = [] {});

// Fills an empty session, which no other thread can see yet.
absl::StatusOr<Fingerprints> ReadSessionFiles(const state::SessionImage& snapshot,
                                              const Files& files, Session& session);

}  // namespace tensorweir
