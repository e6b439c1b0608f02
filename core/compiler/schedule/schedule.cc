#include "core/compiler/schedule/schedule.h"

#include "core/compiler/schedule/activations.h"
#include "core/compiler/schedule/bind.h"
#include "core/compiler/schedule/fuse.h"
#include "core/compiler/schedule/operand_copies.h"
#include "core/compiler/schedule/tile.h"
#include "core/compiler/schedule/transfers.h"
#include "core/compiler/schedule/waves.h"

namespace tensorweir {

absl::Status Schedule(Program& program, const Environment& environment, Plan& plan) {
  const Optimizations& enabled = environment.options.optimizations;
  RETURN_IF_ERROR(environment.stop.Check());
  if (enabled.fuse) {
    Fuse(program);
    Tile(program, environment);
    ElideOperandCopies(program);
    if (enabled.matmul_epilogues) FuseActivations(program);
  }
  if (environment.devices.size() > 1) InsertTransfers(program);
  const std::vector<Bond> bonds = enabled.fuse && environment.devices.size() > 1
                                      ? FormWaves(program, environment)
                                      : std::vector(program.instructions.size(), Bond::kNone);
  ASSIGN_OR_RETURN(const MemoryPlan memory, PlanMemory(program, bonds, enabled.in_place));
  return Bind(program, bonds, memory, environment, plan);
}

}  // namespace tensorweir
