// Autotuning: finds by trial the tile with which a device multiplies large matrices fastest.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "evaluators/gpu/gpu_evaluator.h"

namespace tensorweir::gpu {

// Gives the device the tile that `folder` has under `identity`. If there is none, a thread measures
// it and keeps it there, and meanwhile only the binding of a large matmul waits. So no program is
// built for a tile that is later given up. An empty `folder` keeps nothing.
//
// The result takes the place of `device`. Dropping it stops the thread.
std::shared_ptr<Evaluator> Tune(std::shared_ptr<GpuEvaluator> device,
                                const std::filesystem::path& folder, const std::string& identity);

}  // namespace tensorweir::gpu
