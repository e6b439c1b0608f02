// Selects Highway's targets. Each file that is compiled once for each instruction set includes this
// before Highway. The best set that the processor has is picked at run time.
#pragma once

// Each target adds to the build time, and these gain nothing over their neighbours here.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
