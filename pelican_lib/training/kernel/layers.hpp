// What the model does to each token alone, and the gradients of that. A column is a token.
#pragma once
#include <cmath>

#include "../../native/vectors.hpp"

// `factor` gets one row: what each column of x was multiplied by.
inline void normalise(const Matrix out, const Matrix factor, const Matrix x, float epsilon) {
  factor.clear();
  for (int f = 0; f < x.rows; f++)
    for (int t = 0; t < x.columns; t += LANES)
      factor.set(0, t, factor.get(0, t) + x.get(f, t) * x.get(f, t));
  for (int t = 0; t < x.columns; t++) factor(0, t) = 1 / std::sqrt(factor(0, t) / x.rows + epsilon);
  for (int f = 0; f < x.rows; f++)
    for (int t = 0; t < x.columns; t += LANES) out.set(f, t, x.get(f, t) * factor.get(0, t));
}

// Adds to `d_x`, and uses up one row of `spare`.
inline void normalise_back(const Matrix d_x, const Matrix d_out, const Matrix out,
                           const Matrix factor, const Matrix spare) {
  spare.some_rows(0, 1).clear();
  for (int f = 0; f < out.rows; f++)
    for (int t = 0; t < out.columns; t += LANES)
      spare.set(0, t, spare.get(0, t) + d_out.get(f, t) * out.get(f, t));
  const float each = 1.f / out.rows;
  for (int f = 0; f < out.rows; f++)
    for (int t = 0; t < out.columns; t += LANES) {
      const Vec across = d_out.get(f, t) - out.get(f, t) * spare.get(0, t) * each;
      d_x.set(f, t, d_x.get(f, t) + across * factor.get(0, t));
    }
}

// Takes each column's mean from it, and uses up one row of `spare`.
inline void centre(const Matrix x, const Matrix spare) {
  spare.some_rows(0, 1).clear();
  for (int f = 0; f < x.rows; f++)
    for (int t = 0; t < x.columns; t += LANES) spare.set(0, t, spare.get(0, t) + x.get(f, t));
  const float each = 1.f / x.rows;
  for (int f = 0; f < x.rows; f++)
    for (int t = 0; t < x.columns; t += LANES) x.set(f, t, x.get(f, t) - spare.get(0, t) * each);
}

// `bias` has one row, with a number for each row of `out`.
inline void fill_with_bias(const Matrix out, const Matrix bias) {
  for (int f = 0; f < out.rows; f++)
    for (int t = 0; t < out.columns; t += LANES) out.set(f, t, every(bias(0, f)));
}

inline void bias_back(const Matrix d_bias, const Matrix d_out) {
  for (int f = 0; f < d_out.rows; f++) {
    Vec sum{};
    for (int t = 0; t < d_out.columns; t += LANES) sum += d_out.get(f, t);
    float total = 0;
    for (int i = 0; i < LANES; i++) total += sum[i];
    d_bias(0, f) += total;
  }
}

// `angles` holds a head's cosines and then its sines. A `sign` of -1 gives the gradient.
inline void rotate(const Matrix x, const Matrix angles, float sign) {
  const int half = angles.rows / 2;
  for (int head = 0; head < x.rows; head += angles.rows)
    for (int f = 0; f < half; f++)
      for (int t = 0; t < x.columns; t += LANES) {
        const Vec a = x.get(head + f, t), b = x.get(head + half + f, t);
        const Vec cosine = angles.get(f, t), sine = angles.get(half + f, t) * sign;
        x.set(head + f, t, a * cosine - b * sine);
        x.set(head + half + f, t, b * cosine + a * sine);
      }
}

inline Vec sigmoid(Vec x) { return 1.f / (1.f + exponential(-x)); }

// `both` holds the gates' rows and then the rows that they let through.
inline void gate(const Matrix out, const Matrix both) {
  for (int f = 0; f < out.rows; f++)
    for (int t = 0; t < out.columns; t += LANES) {
      const Vec g = both.get(f, t);
      out.set(f, t, g * sigmoid(g) * both.get(out.rows + f, t));
    }
}

// In place: `both` turns into its gradient, and `hidden` from the output's gradient into the output.
inline void gate_back(const Matrix hidden, const Matrix both) {
  for (int f = 0; f < hidden.rows; f++)
    for (int t = 0; t < hidden.columns; t += LANES) {
      const Vec g = both.get(f, t), up = both.get(hidden.rows + f, t), d = hidden.get(f, t);
      const Vec s = sigmoid(g), open = g * s;
      hidden.set(f, t, open * up);
      both.set(f, t, d * up * (s + open * (1.f - s)));
      both.set(hidden.rows + f, t, d * open);
    }
}

// GPT-2's GELU is x (1 + tanh u) / 2, which is x sigmoid(2u). These are the terms of 2u.
constexpr float LINEAR = 1.59576912f, CUBIC = LINEAR * 0.044715f;

inline void gelu(const Matrix out, const Matrix in) {
  for (int f = 0; f < out.rows; f++)
    for (int t = 0; t < out.columns; t += LANES) {
      const Vec x = in.get(f, t);
      out.set(f, t, x * sigmoid(x * (LINEAR + CUBIC * x * x)));
    }
}

// In place, as `gate_back` is.
inline void gelu_back(const Matrix hidden, const Matrix in) {
  for (int f = 0; f < hidden.rows; f++)
    for (int t = 0; t < hidden.columns; t += LANES) {
      const Vec x = in.get(f, t), s = sigmoid(x * (LINEAR + CUBIC * x * x)), out = x * s;
      in.set(f, t, hidden.get(f, t) * (s + out * (1.f - s) * (LINEAR + 3 * CUBIC * x * x)));
      hidden.set(f, t, out);
    }
}

// The summed loss of the columns that have a target. `logits` turns into `weight` times its gradient.
inline double cross_entropy(const Matrix logits, const int* targets, float weight) {
  double loss = 0;
  for (int t = 0; t < logits.columns; t += LANES) {
    Vec top = logits.get(0, t), sum{};
    for (int word = 1; word < logits.rows; word++) top = larger(top, logits.get(word, t));
    for (int i = 0; i < LANES; i++)
      if (targets[t + i] >= 0) loss += top[i] - logits(targets[t + i], t + i);
    for (int word = 0; word < logits.rows; word++) {
      logits.set(word, t, exponential(logits.get(word, t) - top));
      sum += logits.get(word, t);
    }
    const Vec share = load<Ints>(targets + t) >= 0 ? weight / sum : Vec{};
    for (int word = 0; word < logits.rows; word++) logits.set(word, t, logits.get(word, t) * share);
    for (int i = 0; i < LANES; i++)
      if (targets[t + i] >= 0) loss += std::log(sum[i]), logits(targets[t + i], t + i) -= weight;
  }
  return loss;
}
