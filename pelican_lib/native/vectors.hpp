// The processor's widest vector, and a view of a matrix that is read a vector at a time.
#pragma once
#include <cstring>
#include <initializer_list>

// Marks what Python calls. `build` hides all else.
#define EXPORTED extern "C" __attribute__((visibility("default")))

#if defined(__AVX512F__)
constexpr int LANES = 16;
#elif defined(__AVX__)
constexpr int LANES = 8;
#else
constexpr int LANES = 4;
#endif
constexpr int ROUND = 32;  // the counts of tokens and of features are multiples of this

typedef float Vec __attribute__((vector_size(4 * LANES)));
typedef int Ints __attribute__((vector_size(4 * LANES)));

template <class V = Vec, class Number>
inline V load(const Number* from) {
  V value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

inline void store(float* to, Vec value) { std::memcpy(to, &value, sizeof value); }
inline Vec every(float value) { return value - Vec{}; }
inline Vec larger(Vec a, Vec b) { return a > b ? a : b; }
inline int round_up(int count, int step) { return (count + step - 1) / step * step; }

// Exactly 0 below exp(-40), since numbers near the smallest float are very slow on some processors.
inline Vec exponential(Vec x) {
  const float whole = 0x1.8p23f;  // adding it rounds to an integer, which lands in the last bits
  x = x > 80.f ? every(80.f) : x;
  const Vec sum = x * 1.44269504f + whole, r = x - (sum - whole) * 0.693147181f;
  Vec series = every(1.f / 720);
  for (float term : {1.f / 120, 1.f / 24, 1.f / 6, 1.f / 2, 1.f, 1.f}) series = series * r + term;
  return x < -40.f ? Vec{} : series * (Vec)(((Ints)sum + 127) << 23);
}

struct Matrix {
  float* data;
  int rows, columns;
  long stride;
  bool turned = false;  // only `multiply` heeds it

  float& operator()(int row, int column) const { return data[row * stride + column]; }
  Vec get(int row, int column) const { return load(&(*this)(row, column)); }
  void set(int row, int column, Vec value) const { store(&(*this)(row, column), value); }
  Matrix T() const { return {data, rows, columns, stride, !turned}; }
  Matrix some_rows(int first, int count) const {
    return {data + first * stride, count, columns, stride};
  }
  Matrix some_columns(int first, int count) const { return {data + first, rows, count, stride}; }
  void clear() const {
    for (int row = 0; row < rows; row++) std::memset(data + row * stride, 0, 4L * columns);
  }
};
