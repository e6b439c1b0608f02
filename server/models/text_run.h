// Runs a request of texts on a served Hugging Face model.
#pragma once

#include "server/sessions/sessions.h"

namespace tensorweir {

// Returns what Session::Run would for a request whose results have a row for each text, and no
// axis for its tokens. It tokenizes first, and then runs texts of like length together. So little
// time goes to padding, the activations do not grow with the number of texts, and other callers'
// texts can join the same batches.
RunResult RunTexts(Meter& meter, OpenSession& open, const RunRequest& request,
                   const StopToken& stop);

}  // namespace tensorweir
