// Philox 4x32-10, turned into numbers as kernels/cpu/random/random.cc does.

uint4 philox(ulong key, ulong low, ulong high) {
  uint4 x = (uint4)((uint)low, (uint)(low >> 32), (uint)high, (uint)(high >> 32));
  uint2 keys = (uint2)((uint)key, (uint)(key >> 32));
  for (int i = 0; i < 10; ++i, keys += (uint2)(0x9E3779B9u, 0xBB67AE85u)) {
    x = (uint4)(mul_hi(0xCD9E8D57u, x.z) ^ x.y ^ keys.x, 0xCD9E8D57u * x.z,
                mul_hi(0xD2511F53u, x.x) ^ x.w ^ keys.y, 0xD2511F53u * x.x);
  }
  return x;
}

// Number i of a block.
#if BITS && PER_BLOCK == 2
#define NUMBER(i) (words[2 * i] | (ulong)words[2 * i + 1] << 32)
#elif BITS
#define NUMBER(i) words[i]
#elif STEPS
#define NUMBER(i) ((float)(words[i] % STEPS) / STEPS)
#elif PER_BLOCK == 2
#define NUMBER(i) \
  (as_double((ulong)(0x3FF00000 | (words[2 * i] & 0xFFFFF)) << 32 | words[2 * i + 1]) - 1)
#else
#define NUMBER(i) (as_float(0x3F800000 | (words[i] & 0x7FFFFF)) - 1)
#endif

// A work-item fills what one block yields. Where values may be rejected, it has many blocks to
// draw.
KERNEL draw(PARAMETERS) {
  TAKE_ITEM;
  index_t next = item * PER_BLOCK;
  const index_t end = min(next + PER_BLOCK, size);
  for (ulong skip = (ulong)item * (TRUNCATED ? 64 * PER_BLOCK : 1); next < end; ++skip) {
    const ulong low = state[1] + skip;
    const uint4 block = philox(state[0], low, state[2] + (low < skip));
    const uint words[] = {block.x, block.y, block.z, block.w};
    for (int i = 0; i < PER_BLOCK && next < end; ++i) {
#if NORMAL
      const int pair = i & ~1;
      const int partner = pair + 1;
      const REAL radius = sqrt(-2 * log(fmax(NUMBER(pair), (REAL)1 / 10000000)));
      const REAL turn = 2 * NUMBER(partner);
      const REAL value = radius * (i == pair ? sinpi(turn) : cospi(turn));
      if (!TRUNCATED || fabs(value) < 2) out[next++] = CONVERT(value);
#else
      out[next++] = CONVERT(NUMBER(i));
#endif
    }
  }
}
