// These narrow a matmul's weights, [depth, n] with any strides, to a dense array.
#define WEIGHT(k, column) in[by_depth(k) + (column) * column_stride]

#ifdef KERNEL_pack_bfloat16
KERNEL pack_bfloat16(PARAMETERS) {
  TAKE_ITEM;
  index_t k = item;
  const index_t column = take(&k, n);
  out[item] = to_bfloat16(WEIGHT(k, column));
}
#endif

// Each work-item takes a column. One that has an infinity or a NaN gets a scale of NaN, and one of
// integers that fit gets a scale of one.
#ifdef KERNEL_pack_int8
KERNEL pack_int8(PARAMETERS) {
  TAKE_ITEM;
  float magnitude = 0;
  bool is_finite = true;
  bool is_exact = true;
  for (index_t k = 0; k < depth; ++k) {
    const float x = WEIGHT(k, item);
    magnitude = fmax(magnitude, fabs(x));
    is_finite = is_finite && isfinite(x);
    is_exact = is_exact && x == convert_char_sat_rte(x);
  }
  // The inverse of a smaller magnitude would overflow.
  const float inverse = is_exact ? 1 : magnitude > 1e-35f ? 127 / magnitude : 0;
  ((global float*)out)[item] = !is_finite ? NAN : is_exact ? 1 : magnitude / 127;
  for (index_t k = 0; k < depth; ++k)
    out[(SCALE_ROWS + k) * count + item] = convert_char_sat_rte(WEIGHT(k, item) * inverse);
}
#endif
