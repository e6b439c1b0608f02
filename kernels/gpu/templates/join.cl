// In a joined launch, each kernel becomes a function. It is given the launch's local memory as
// `pool`, and the number of work-groups that belong to the parts before it as `skipped`.
#undef PARAMETERS
#undef KERNEL
#undef SKIPPED
#undef SHARED
#define KERNEL static __attribute__((always_inline)) void
#define SKIPPED skipped
#define SHARED(type, name, rows, columns, start) \
  local type(*name)[columns] = (local type(*)[columns])((local type*)pool + (start))
