// Products of small matrices. With BF16, both factors are rounded and the sums stay in fp32.
#pragma once
#include <algorithm>
#include <utility>
#include <vector>

#include "../../native/vectors.hpp"

// A lane holds TERMS consecutive terms of a sum: from the rows `down` a column, or `along` a row.
#ifdef BF16
#include <immintrin.h>
constexpr int TERMS = 2;

inline Vec along(const Matrix& m, int row, int column) {
  return (Vec)_mm512_cvtne2ps_pbh(m.get(row, column + LANES), m.get(row, column));
}

inline Vec down(const Matrix& m, int row, int column) {
  const Vec next = row + 1 < m.rows ? m.get(row + 1, column) : Vec{};
  const Ints order = Ints{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * 0x10001 + 0x100000;
  const __m512bh both = _mm512_cvtne2ps_pbh(next, m.get(row, column));
  return (Vec)_mm512_permutexvar_epi16((__m512i)order, (__m512i)both);
}

inline Vec add_product(Vec sum, Vec a, Vec b) {
  return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
}
#else
constexpr int TERMS = 1;
inline Vec along(const Matrix& m, int row, int column) { return m.get(row, column); }
inline Vec down(const Matrix& m, int row, int column) { return m.get(row, column); }
inline Vec add_product(Vec sum, Vec a, Vec b) { return sum + a * b; }
#endif

constexpr int WIDE = LANES == 16 ? 4 : 3;  // vectors across a tile, whose sums fit the registers

// Left alone, GCC reads the vector from memory again for each row of a tile.
inline Vec in_register(Vec value) {
#ifdef __AVX__
  asm("" : "+v"(value));
#endif
  return value;
}

template <int FIRST, int... I>
inline Vec interleave(Vec a, Vec b, std::integer_sequence<int, I...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, (FIRST + I / 2 + I % 2 * LANES)...);
#else
  return __builtin_shuffle(a, b, Ints{(FIRST + I / 2 + I % 2 * LANES)...});
#endif
}

inline void transpose(Vec (&square)[LANES]) {
  constexpr auto lanes = std::make_integer_sequence<int, LANES>{};
#pragma GCC unroll 4
  for (int pass = 0; pass < __builtin_ctz(LANES); pass++) {
    Vec next[LANES];
#pragma GCC unroll 8
    for (int i = 0; i < LANES / 2; i++) {
      next[2 * i] = interleave<0>(square[i], square[i + LANES / 2], lanes);
      next[2 * i + 1] = interleave<LANES / 2>(square[i], square[i + LANES / 2], lanes);
    }
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++) square[i] = next[i];
  }
}

// The left factor, rounded and laid out so that a tile reads it in order.
struct Left {
  const float* data;
  int depth;
  bool turned;

  Left(const Matrix m, int depth) : depth(depth), turned(m.turned) {
    thread_local std::vector<Vec> room;
    room.resize(std::max(room.size(), size_t(turned ? m.columns : m.rows) * depth / LANES));
    Vec* to = room.data();
    data = (const float*)to;
    if (turned)
      for (int k = 0; k < depth; k++)
        for (int i = 0; i < m.columns / LANES; i++) to[i * depth + k] = down(m, k * TERMS, i * LANES);
    else
      for (int i = 0; i < m.rows; i++)
        for (int k = 0; k < depth; k += LANES) *to++ = along(m, i, k * TERMS);
  }

  const float* row(long i) const {
    return data + (turned ? i / LANES * LANES * depth + i % LANES : i * depth);
  }
};

template <int ROWS, int ACROSS>
inline void tile(const Matrix out, int row, const Left& left, const Vec* right, bool add) {
  const long row_step = left.turned ? 1 : left.depth, term_step = left.turned ? LANES : 1;
  const float* a = left.row(row);
  Vec sums[ROWS][ACROSS] = {};
  if (add)
    for (int i = 0; i < ROWS; i++)
      for (int j = 0; j < ACROSS; j++) __builtin_prefetch(&out(row + i, j * LANES), 1);
  for (int k = left.depth; k--; a += term_step, right += ACROSS) {
    Vec b[ACROSS];
#pragma GCC unroll 4
    for (int j = 0; j < ACROSS; j++) b[j] = in_register(right[j]);
#pragma GCC unroll 8
    for (int i = 0; i < ROWS; i++)
#pragma GCC unroll 4
      for (int j = 0; j < ACROSS; j++)
        sums[i][j] = add_product(sums[i][j], every(a[i * row_step]), b[j]);
  }
#pragma GCC unroll 8
  for (int i = 0; i < ROWS; i++)
#pragma GCC unroll 4
    for (int j = 0; j < ACROSS; j++)
      out.set(row + i, j * LANES, add ? sums[i][j] + out.get(row + i, j * LANES) : sums[i][j]);
}

// ACROSS vectors of the product's columns, from `first` on.
template <int ACROSS>
void strip(const Matrix out, const Left left, const Matrix m, int first, bool add) {
  thread_local std::vector<Vec> room;
  room.resize(std::max(room.size(), size_t(left.depth) * ACROSS));
  Vec* right = room.data();
  if (m.turned)
    for (int j = 0; j < ACROSS; j++)
      for (int k = 0; k < left.depth; k += LANES) {
        Vec square[LANES];
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++) square[i] = along(m, first + j * LANES + i, k * TERMS);
        transpose(square);
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++) right[(k + i) * ACROSS + j] = square[i];
      }
  else
    for (int k = 0; k < left.depth; k++)
      for (int j = 0; j < ACROSS; j++) right[k * ACROSS + j] = down(m, k * TERMS, first + j * LANES);

  constexpr int ROWS = LANES == 16 && ACROSS < WIDE ? 8 : 4;
  const Matrix part = out.some_columns(first, ACROSS * LANES);
  int row = 0;
  for (; row + ROWS <= out.rows; row += ROWS) tile<ROWS, ACROSS>(part, row, left, right, add);
  for (; row < out.rows; row++) tile<1, ACROSS>(part, row, left, right, add);
}

// out = a b, or out += a b. `out` may be `a`, or a `b` that is not turned. The length of the sums
// must be a multiple of ROUND, unless they run down the columns of both factors.
inline void multiply(const Matrix out, const Matrix a, const Matrix b, bool add) {
  const Left left(a, round_up(a.turned ? a.rows : a.columns, TERMS) / TERMS);
  int first = 0;
  for (; first + WIDE * LANES <= out.columns; first += WIDE * LANES)
    strip<WIDE>(out, left, b, first, add);
  for (; first + 2 * LANES <= out.columns; first += 2 * LANES) strip<2>(out, left, b, first, add);
  if (first < out.columns) strip<1>(out, left, b, first, add);
}
