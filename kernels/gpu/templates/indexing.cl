// The host has checked the indices.

#ifdef KERNEL_gather
KERNEL gather(PARAMETERS) {
  TAKE_ITEM;
  index_t outer = item;
  const index_t column = take(&outer, width);
  const index_t row = indices[take(&outer, listed)];
  out[item] = table[table_offset + (outer * rows + row) * SIZE(width) + column];
}
#endif

#ifdef KERNEL_scatter_serial
KERNEL scatter_serial(PARAMETERS) {
  TAKE_ITEM;
  for (index_t i = 0; i < listed; ++i) {
    if (indices[i] < 0) continue;
    const index_t target = indices[i] * SIZE(width) + item;
    out[target] = COMBINE(out[target], updates[i * SIZE(width) + item]);
  }
}
#endif

// `order` sorts the indices. The first of each run of equal ones applies them all.
#ifdef KERNEL_scatter_sorted
KERNEL scatter_sorted(PARAMETERS) {
  TAKE_ITEM;
  const index_t column = take(&item, width);
  const long row = indices[order[item]];
  if (row < 0 || (item > 0 && indices[order[item - 1]] == row)) return;
  T value = out[row * SIZE(width) + column];
  for (; item < listed && indices[order[item]] == row; ++item)
    value = COMBINE(value, updates[order[item] * SIZE(width) + column]);
  out[row * SIZE(width) + column] = value;
}
#endif

// A work-item has one column of one stretch's table. The first table begins with the old values.
#ifdef KERNEL_scatter_stretches
KERNEL scatter_stretches(PARAMETERS) {
  TAKE_ITEM;
  const index_t column = take(&item, width);
  global T* own = tables + item * rows * SIZE(width) + column;
  for (index_t row = 0; row < rows; ++row)
    own[row * SIZE(width)] = item == 0 ? start[row * SIZE(width) + column] : NEUTRAL;
  for (index_t i = item * stretch; i < min((item + 1) * stretch, listed); ++i) {
    if (indices[i] < 0) continue;
    const index_t target = indices[i] * SIZE(width);
    own[target] = COMBINE(own[target], updates[i * SIZE(width) + column]);
  }
}
#endif

// `order` sorts the values, and keeps equal ones in their order.
#ifdef KERNEL_first_occurrence
KERNEL first_occurrence(PARAMETERS) {
  TAKE_ITEM;
  index_t low = 0;
  for (index_t high = count; low < high;) {
    const index_t probe = low + (high - low) / 2;
    if (values[order[probe]] < values[item]) {
      low = probe + 1;
    } else {
      high = probe;
    }
  }
  out[item] = order[low];
}
#endif
