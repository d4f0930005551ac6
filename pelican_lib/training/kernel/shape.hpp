// A model's sizes, and how its weights and activations are laid out.
#pragma once
#include "attention.hpp"

struct Shape {  // as in `binding.py`
  int vocabulary, width, hidden, heads, layers, capacity;
  bool gpt2;  // or else it is the recipe `fast`
  float epsilon, dropout;
  const int* windows;   // for each layer; 0 is a global one, which doesn't rotate
  const float* angles;  // for each place, a head's cosines and then its sines
};

// Cuts one matrix after another from a run of numbers.
struct Cutter {
  float* data;
  long used = 0;

  Matrix next(int rows, int columns, long stride) {
    used += rows * stride;
    return {data ? data + used - rows * stride : nullptr, rows, columns, stride};
  }
  Matrix next(int rows, int columns) { return next(rows, columns, columns); }
};

// Cuts matrices with a column for each token. Each has the same place, whatever their count.
struct RoomCutter : Cutter {
  const int capacity, tokens;

  RoomCutter(const Shape& s, float* numbers, int tokens)
      : Cutter{numbers, NEAR}, capacity(s.capacity), tokens(tokens) {}

  // An odd count of cache lines, so that the rows don't compete for the same few.
  Matrix rows(int count) { return next(count, tokens, capacity + NEAR + 16); }
};

struct Normed {
  Matrix out, factor;
};

inline Head head_of(const Shape& s, int number, const Matrix qkv, const Matrix out) {
  const int size = s.width / s.heads;
  auto part = [&](int which) { return qkv.some_rows(which * s.width + number * size, size); };
  return {part(0), part(1), part(2), out.some_rows(number * size, size)};
}
