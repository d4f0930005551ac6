// A linear layer in 16-bit integers, which AVX2 multiplies twice as fast as floats.
//
// Each stretch of a row, of the inputs and of the weights, is scaled to a length of at most LONGEST
// and rounded, so by Cauchy-Schwarz every dot product fits 32 bits. Sums on the way may wrap round.
// Integers are exact, so Strassen's seven products for eight cost no accuracy.
#pragma once
#include <immintrin.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "../../native/vectors.hpp"

typedef uint32_t Sums __attribute__((vector_size(32)));
constexpr float LONGEST = 45000, LARGEST = 16383;  // two entries must add up within 16 bits
constexpr int STRETCH = 1280, HALF = STRETCH / 2;  // terms that share a scale
constexpr int HIGH = 6, WIDE = 2 * LANES;          // a tile, whose sums fill the registers
constexpr int TILES = 8;                           // that use the weights while they are in cache

// A quarter is one half of the stretch of one of two rows. These are their signs in each factor.
constexpr int OF_INPUTS[7][4] = {{1, 0, 0, 1}, {0, 0, 1, 1},  {1, 0, 0, 0}, {0, 0, 0, 1},
                                 {1, 1, 0, 0}, {-1, 0, 1, 0}, {0, 1, 0, -1}};
constexpr int OF_WEIGHTS[7][4] = {{1, 0, 0, 1}, {1, 0, 0, 0}, {0, 0, 1, -1}, {-1, 1, 0, 0},
                                  {0, 0, 0, 1}, {1, 0, 1, 0}, {0, 1, 0, 1}};

// Round `count` numbers into `to`, and return the factor that undoes their scaling.
inline float round_stretch(const float* from, int count, int16_t* to) {
  Vec squares{}, largest{};
  for (int i = 0; i < count; i += LANES) {
    const Vec square = load(from + i) * load(from + i);
    squares += square, largest = larger(largest, square);
  }
  float sum = 0, top = 0;
  for (int lane = 0; lane < LANES; lane++) sum += squares[lane], top = std::max(top, largest[lane]);
  const float unit = std::max(std::sqrt(sum) / LONGEST, std::sqrt(top) / LARGEST);
  if (!std::isnormal(unit)) return std::fill_n(to, count, 0), unit;  // or it could spoil its partner
  const float scale = 1 / unit;
  for (int i = 0; i < count; i += WIDE) {
    const __m256i both = _mm256_packs_epi32(_mm256_cvtps_epi32(load(from + i) * scale),
                                            _mm256_cvtps_epi32(load(from + i + LANES) * scale));
    _mm256_storeu_si256((__m256i*)(to + i), both);  // shuffled, but alike in both factors
  }
  return unit;
}

// The seven factors that two rounded rows, end to end, make. They go `step` apart.
inline void combine(const int (&signs)[7][4], const int16_t* rows, int half, int16_t* __restrict to,
                    long step) {
#pragma GCC unroll 7
  for (int factor = 0; factor < 7; factor++)
    for (int i = 0; i < half; i++) {
      int16_t sum = 0;
      for (int quarter = 0; quarter < 4; quarter++)
        sum += signs[factor][quarter] * rows[quarter * half + i];
      to[factor * step + i] = sum;
    }
}

// Outputs WIDE apart go together. A factor's WIDE columns lie side by side, two terms to a lane.
EXPORTED void pack(const float* weights, int outputs, int inputs, int32_t* packed, float* units) {
  int16_t rows[2 * STRETCH], factors[7 * HALF];
  for (int first = 0; first < inputs; first += STRETCH, units += outputs) {
    const int count = std::min(STRETCH, inputs - first), pairs = 7 * count / 4;
    for (int column = 0; column < outputs; column += 2 * WIDE, packed += WIDE * pairs)
      for (int lane = 0; lane < WIDE; lane++) {
        for (int side = 0; side < 2; side++) {
          const long output = column + side * WIDE + lane;
          units[output] = round_stretch(weights + output * inputs + first, count, rows + side * count);
        }
        combine(OF_WEIGHTS, rows, count / 2, factors, count / 2);
        for (int pair = 0; pair < pairs; pair++)
          packed[pair * WIDE + lane] = load<int32_t>(factors + 2 * pair);
      }
  }
}

// In assembly, since GCC would run out of registers and keep sums in memory.
inline void add_product(Sums& sum, Ints a, Ints b) {
  Ints product;
  asm("vpmaddwd %2, %3, %1\n\tvpaddd %1, %0, %0" : "+x"(sum), "=x"(product) : "x"(a), "x"(b));
}

// HIGH rows times WIDE columns. On the way it fetches a part of the `next` weights.
__attribute__((noinline)) static void tile(const int16_t* rows, const int32_t* weights, int count,
                                           const int32_t* next, Sums (&result)[HIGH][2]) {
  Sums sums[HIGH][2] = {};
  for (const int16_t* end = rows + count; rows < end; rows += 8, weights += 4 * WIDE, next += 8) {
    __builtin_prefetch(next, 0, 2);
#pragma GCC unroll 4
    for (int pair = 0; pair < 4; pair++) {
      const Ints left = load<Ints>(weights + pair * WIDE);
      const Ints right = load<Ints>(weights + pair * WIDE + LANES);
#pragma GCC unroll 6
      for (int row = 0; row < HIGH; row++) {
        const Ints terms = load<int32_t>(rows + row * HALF + 2 * pair) + Ints{};
        add_product(sums[row][0], terms, left);
        add_product(sums[row][1], terms, right);
      }
    }
  }
#pragma GCC unroll 6
  for (int row = 0; row < HIGH; row++) result[row][0] = sums[row][0], result[row][1] = sums[row][1];
}

inline Vec gelu(Vec x) { return x / (1.f + exponential(-1.595769122f * (x + 0.044715f * x * x * x))); }

// out = in * weights' + bias, and then GELU in its tanh form if `activate`.
EXPORTED void linear(const float* in, int rows, int inputs, int outputs, const int32_t* packed,
                     const float* units, const float* bias, bool activate, float* out) {
  constexpr int BLOCK = 2 * HIGH * TILES, FACTOR = HIGH * TILES * HALF;
  thread_local std::vector<int16_t> factors(7 * FACTOR);
  int16_t rounded[2 * STRETCH] = {};
  float row_units[BLOCK];
  Sums products[7][TILES][HIGH][2];
  for (int first = 0; first < inputs; first += STRETCH, units += outputs) {
    const int count = std::min(STRETCH, inputs - first), panel = WIDE * count / 4;
    const bool finish = activate && first + count == inputs;
    for (int top = 0; top < rows; top += BLOCK) {
      const int height = std::min(BLOCK, rows - top);
      for (int row = 0; row < height; row++) {
        const float* from = in + long(top + row) * inputs + first;
        row_units[row] = round_stretch(from, count, rounded + row % 2 * count);
        if (row % 2 || row + 1 == height)
          combine(OF_INPUTS, rounded, count / 2, &factors[row / 2 * HALF], FACTOR);
      }
      const int32_t* weights = packed + 7L * first * outputs / 8;
      for (int column = 0; column < outputs; column += 2 * WIDE) {
        for (int factor = 0; factor < 7; factor++, weights += panel)
          for (int t = 0; 2 * HIGH * t < height; t++)
            tile(&factors[factor * FACTOR + t * HIGH * HALF], weights, count / 2,
                 weights + panel + t * panel / TILES, products[factor][t]);
        for (int row = 0; row < height; row++)
          for (int part = 0; part < 4; part++) {
            auto m = [&](int i) { return products[i - 1][row / 2 / HIGH][row / 2 % HIGH][part % 2]; };
            const Sums sum = row % 2 ? (part < 2 ? m(2) + m(4) : m(1) - m(2) + m(3) + m(6))
                                     : (part < 2 ? m(1) + m(4) - m(5) + m(7) : m(3) + m(5));
            const int at = column + part * LANES;
            float* to = out + long(top + row) * outputs + at;
            __builtin_prefetch(to + 2 * WIDE, 1);
            const Vec value = load(first ? to : bias + at) +
                              __builtin_convertvector((Ints)sum, Vec) * row_units[row] * load(units + at);
            store(to, finish ? gelu(value) : value);
          }
      }
    }
  }
}
