// LeakSanitizer asks for this by name. PoCL's kernel compiler does not free its regions.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __lsan_default_suppressions() { return "leak:pocl::ParallelRegion\n"; }
