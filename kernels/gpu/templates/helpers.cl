// The elementwise table's larger helpers.

ulong raise(ulong factor, ulong exponent) {
  ulong result = 1;
  for (; exponent > 0; exponent >>= 1, factor *= factor) result *= exponent & 1 ? factor : 1;
  return result;
}
#define integer_power(a, b) raise(a, b > 0 ? b : 0)

#if FLOAT64
typedef double precise_t;
#else
typedef float precise_t;
#endif

// Reflects to positive arguments, steps up to 10, and ends with the asymptotic series.
precise_t digamma(precise_t x) {
  const precise_t one = 1;
  precise_t sum = 0;
  if (x <= 0) {
    if (x == floor(x)) return NAN;
    const precise_t pi = acos(-one);
    sum = -pi / tan(pi * (x - rint(x)));
    x = 1 - x;
  }
  for (; x < 10; x += 1) sum -= 1 / x;
  const precise_t z = 1 / (x * x);
  const precise_t terms[] = {one / 12,  one * -691 / 32760, one / 132, -one / 240,
                             one / 252, -one / 120,         one / 12};
  precise_t series = 0;
  for (int i = 0; i < 7; ++i) series = (series + terms[i]) * z;
  return sum + log(x) - one / 2 / x - series;
}
