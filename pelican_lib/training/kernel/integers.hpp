// Products in 16-bit integers, which AVX2 and AVX-512 VNNI multiply twice as fast as floats.
//
// Each row of the left factor and each column of the right is scaled to a length of LONGEST and
// rounded, so by Cauchy-Schwarz every sum fits 32 bits. That keeps about 12 bits, where bf16 keeps 8.
#pragma once
#include <immintrin.h>

#include <cmath>

#include "products.hpp"

namespace integers {

// The instructions. They are in assembly where GCC would keep the sums or the products in memory.
#if defined(__AVX512VNNI__) && defined(__AVX512BW__)
constexpr int HIGH = 8;  // a tile's rows
inline Vec root(Vec x) { return _mm512_sqrt_ps(x); }
inline __m512i rounded(Vec x) { return _mm512_cvtps_epi32(x); }
inline Vec packed(Vec a, Vec b) { return (Vec)_mm512_packs_epi32(rounded(a), rounded(b)); }
inline Vec paired(Vec a, Vec b) {
  return (Vec)_mm512_mask_blend_epi16(0xAAAAAAAA, rounded(a), _mm512_slli_epi32(rounded(b), 16));
}
inline void add_pairs(Ints& sum, Ints a, Ints b) {
  asm volatile("vpdpwssd %1, %2, %0" : "+v"(sum) : "v"(a), "v"(b));
}
#else
static_assert(LANES == 8, "With AVX-512 and no VNNI, floats are as fast.");
constexpr int HIGH = 2;
inline Vec root(Vec x) { return _mm256_sqrt_ps(x); }
inline __m256i rounded(Vec x) { return _mm256_cvtps_epi32(x); }
inline Vec packed(Vec a, Vec b) { return (Vec)_mm256_packs_epi32(rounded(a), rounded(b)); }
inline Vec paired(Vec a, Vec b) {
  return (Vec)_mm256_blend_epi16(rounded(a), _mm256_slli_epi32(rounded(b), 16), 0xAA);
}
inline void add_pairs(Ints& sum, Ints a, Ints b) {
  Ints product;
  asm volatile("vpmaddwd %2, %3, %1\n\tvpaddd %1, %0, %0" : "+x"(sum), "=x"(product) : "x"(a), "x"(b));
}
#endif
constexpr int ACROSS = ROUND / LANES;  // the vectors in a row of a tile

constexpr float LONGEST = 32000;
constexpr float TINY = 1e-30f;  // added to a sum of squares, so that a line of zeros has a unit too

// A factor's lines, LANES to a panel. A panel has a vector for each pair of terms, and then one of
// the units that undo the scaling.
struct Panels {
  Vec* data;
  int depth;

  Vec* operator[](int line) const { return data + line / LANES * (depth + 1); }
};

inline Vec unit_of(Vec squares) { return root(squares + TINY) / LONGEST; }

// Two panels at a time, since they share their cache lines.
inline void pack_columns(const Panels to, const Matrix m) {
  for (int first = 0; first < m.columns; first += 2 * LANES) {
    Vec squares[2][2] = {}, scales[2];
    for (int k = 0; k < m.rows; k += 2)
      for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) {
          const Vec x = m.get(k + i, first + j * LANES);
          squares[i][j] += x * x;
        }
    Vec* panels[2] = {to[first], to[first + LANES]};
    for (int j = 0; j < 2; j++)
      scales[j] = 1.f / (panels[j][to.depth] = unit_of(squares[0][j] + squares[1][j]));
    for (int k = 0; k < to.depth; k++)
      for (int j = 0; j < 2; j++)
        panels[j][k] = paired(m.get(2 * k, first + j * LANES) * scales[j],
                              m.get(2 * k + 1, first + j * LANES) * scales[j]);
  }
}

inline void pack_rows(const Panels to, const Matrix m) {
  for (int first = 0; first < m.rows; first += LANES) {
    Vec square[LANES] = {}, sum{};
    for (int k = 0; k < m.columns; k += LANES)
      for (int i = 0; i < LANES; i++) square[i] += m.get(first + i, k) * m.get(first + i, k);
    transpose(square);
    for (int i = 0; i < LANES; i++) sum += square[i];
    Vec* panel = to[first];
    const Vec scales = 1.f / (panel[to.depth] = unit_of(sum));
    for (int k = 0; k < to.depth; k += LANES) {
#pragma GCC unroll 16
      for (int i = 0; i < LANES; i++)
        square[i] = packed(m.get(first + i, 2 * k) * scales[i],
                           m.get(first + i, 2 * k + LANES) * scales[i]);
      transpose(square);
      // `packed` takes two pairs from each of its vectors in turn.
#pragma GCC unroll 16
      for (int i = 0; i < LANES; i++) panel[k + i / 4 * 2 + i % 2 + i / 2 % 2 * LANES / 2] = square[i];
    }
  }
}

inline Panels pack(std::vector<Vec>& room, const Matrix m, bool rows) {
  const int lines = rows ? m.rows : m.columns, depth = (rows ? m.columns : m.rows) / 2;
  room.resize(std::max(room.size(), size_t(lines / LANES) * (depth + 1)));
  const Panels panels{room.data(), depth};
  rows ? pack_rows(panels, m) : pack_columns(panels, m);
  return panels;
}

// `a` points into a panel of the left factor, and `b` at some panels of the right.
__attribute__((noinline)) static void tile(float* out, long stride, const float* a, const Vec* b,
                                           long depth, bool add) {
  Ints sums[HIGH][ACROSS] = {};
  for (int i = 0; i < HIGH; i++)
    for (int j = 0; j < ACROSS; j += 16 / LANES) __builtin_prefetch(out + i * stride + j * LANES, 1);
  const Vec* end = b + depth;
  do {
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++, a += LANES, b++) {
      Ints terms[ACROSS];
#pragma GCC unroll 4
      for (int j = 0; j < ACROSS; j++) terms[j] = (Ints)in_register(b[j * (depth + 1)]);
#pragma GCC unroll 8
      for (int i = 0; i < HIGH; i++) {
        const Ints pair = load<int>(a + i) + Ints{};
#pragma GCC unroll 4
        for (int j = 0; j < ACROSS; j++) add_pairs(sums[i][j], pair, terms[j]);
      }
    }
  } while (b < end);
#pragma GCC unroll 8
  for (int i = 0; i < HIGH; i++, out += stride)
#pragma GCC unroll 4
    for (int j = 0; j < ACROSS; j++) {
      const Vec part = __builtin_convertvector(sums[i][j], Vec) * (a[i] * b[j * (depth + 1)]);
      store(out + j * LANES, add ? part + load(out + j * LANES) : part);
    }
}

// As `multiply`, but every size must be a multiple of ROUND.
inline void multiply(const Matrix out, const Matrix a, const Matrix b, bool add) {
  thread_local std::vector<Vec> rooms[2];
  const Panels left = pack(rooms[0], a, !a.turned), right = pack(rooms[1], b, b.turned);
  for (int column = 0; column < out.columns; column += ACROSS * LANES)
    for (int row = 0; row < out.rows; row += HIGH)
      tile(&out(row, column), out.stride, (float*)left[row] + row % LANES, right[column],
           right.depth, add);
}

}  // namespace integers
