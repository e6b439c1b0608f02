// The interface through which a data-parallel session reaches the other ranks of its job.
#pragma once

#include "core/training/stepper.h"
#include "server/sessions/open_session.h"

namespace tensorweir {

// Any thread may use a StepperFactory.
class StepperFactory {
 public:
  virtual ~StepperFactory() = default;

  virtual int ranks() const = 0;
  // Makes a stepper that splits its rows among the ranks. Its means are over all ranks, and its
  // extras are rank 0's. With `refreshes`, the ranks start from rank 0's values of all variables.
  // Otherwise they keep what their own steps wrote.
  virtual std::unique_ptr<Stepper> MakeStepper(std::shared_ptr<OpenSession> open,
                                               const StepSpec& spec, bool refreshes) = 0;
};

}  // namespace tensorweir
