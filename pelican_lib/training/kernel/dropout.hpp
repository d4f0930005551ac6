// Dropout whose mask is a hash of the place, so that the way back makes it again and none is kept.
#pragma once
#include "../../native/vectors.hpp"

typedef unsigned Words __attribute__((vector_size(4 * LANES)));

// The constants are those of Chris Wellons's public-domain hash, lowbias32.
template <class Word>
inline Word scrambled(Word x) {
  x = (x ^ x >> 16) * 0x7feb352du;
  x = (x ^ x >> 15) * 0x846ca68bu;
  return x ^ x >> 16;
}

struct Dropout {
  static constexpr bool ACTS = true;
  Words keys;
  unsigned threshold;
  float gain;

  // Each use of dropout in a model is a `site`, with a number of its own.
  Dropout(float rate, unsigned seed, unsigned site)
      : threshold(rate * 0x1p32), gain(1 / (1 - rate)) {
    for (int i = 0; i < LANES; i++) keys[i] = scrambled(seed + site) + i;
  }

  // The rows start far apart in the hash's inputs, at multiples of the golden ratio.
  Vec factor(unsigned row, unsigned column) const {
    return scrambled(keys + (row * 0x9e3779b9u + column)) < threshold ? Vec{} : every(gain);
  }

  // `row` and `column` are where these matrices start in the mask.
  void apply(const Matrix out, const Matrix in, int row = 0, int column = 0) const {
    for (int f = 0; f < in.rows; f++)
      for (int t = 0; t < in.columns; t += LANES)
        out.set(f, t, in.get(f, t) * factor(row + f, column + t));
  }

  void add(const Matrix out, const Matrix in) const {
    for (int f = 0; f < in.rows; f++)
      for (int t = 0; t < in.columns; t += LANES)
        out.set(f, t, out.get(f, t) + in.get(f, t) * factor(f, t));
  }
};

struct KeepAll {
  static constexpr bool ACTS = false;
  Vec factor(unsigned, unsigned) const { return every(1); }
  void apply(const Matrix, const Matrix, int, int) const {}
};
