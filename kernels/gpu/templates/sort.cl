// Each pass leaves the positions of a row's keys in sorted runs of the length `run`, and stores the
// first `keep`.

// A strict order: NaN comes last, and ties go by position.
bool precedes(global const T* row, index_t i, index_t j, bool downwards) {
  const T a = row[i];
  const T b = row[j];
  if (a < b || b < a) return (a < b) != downwards;
#if FLOATS
  if ((a != a) != (b != b)) return b != b;
#endif
  return i < j;
}

#define TAKE_ELEMENT                                    \
  TAKE_ITEM;                                            \
  index_t row = item;                                   \
  const index_t place = take(&row, row_length);         \
  const index_t start = place & -run;                   \
  const index_t end = min(start + run, SIZE(row_length)); \
  global const T* own_keys = keys + row * SIZE(row_length)

#ifdef KERNEL_sort_runs
KERNEL sort_runs(PARAMETERS) {
  TAKE_ELEMENT;
  index_t rank = start;
  for (index_t other = start; other < end; ++other)
    rank += precedes(own_keys, other, place, descending);
  if (rank < keep) out[row * keep + rank] = place;
}
#endif

// An element moves up by the number of those in the other half of its run that precede it.
#ifdef KERNEL_merge_runs
KERNEL merge_runs(PARAMETERS) {
  TAKE_ELEMENT;
  global const long* own_order = order + row * SIZE(row_length);
  const index_t middle = min(start + run / 2, end);
  const bool is_first = place < middle;
  const index_t other = is_first ? middle : start;
  index_t low = other;
  for (index_t high = is_first ? end : middle; low < high;) {
    const index_t probe = low + (high - low) / 2;
    if (precedes(own_keys, own_order[probe], own_order[place], descending)) {
      low = probe + 1;
    } else {
      high = probe;
    }
  }
  const index_t rank = (is_first ? place : start + place - middle) + low - other;
  if (rank < keep) out[row * keep + rank] = own_order[place];
}
#endif
