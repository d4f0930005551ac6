// One head's attention and its gradient. A column is a token, so a vector holds several queries.
#pragma once
#include "dense.hpp"
#include "dropout.hpp"

constexpr int NEAR = 32;     // up to this span, shifting the keys is quicker than multiplying blocks
constexpr int QUERIES = 64;  // in a block

struct Head {
  Matrix query, key, value, out;
};

// Several sequences lie end to end. Token t sees itself and the `reach[t]` tokens before it.
// Reading runs up to NEAR columns past either end of a row, and finds finite numbers there.
struct Sight {
  const int* reach;
  int span;  // more than every reach, and a multiple of 4
  float scale;
};

// Replaces each of `count` vectors by exp(scale * (it - the largest)), and returns 1 / their sum.
inline Vec exponentiate(float* first, int count, long step, float scale, Vec top) {
  Vec sum{};
  for (int i = 0; i < count; i++) {
    const Vec e = exponential((load(first + i * step) - top) * scale);
    store(first + i * step, e);
    sum += e;
  }
  return 1.f / sum;
}

namespace near {

// For each distance, the product of a's column with b's column that lies so far before it.
inline void compare(Vec* out, const Matrix a, const Matrix b, int t, int span) {
  for (int back = 0; back < span; back += 4) {
    Vec sums[4] = {};
    for (int f = 0; f < a.rows; f++)
      for (int i = 0; i < 4; i++) sums[i] += a.get(f, t) * b.get(f, t - back - i);
    for (int i = 0; i < 4; i++) out[back + i] = sums[i];
  }
}

// The weighted sum of the columns before t (for a `direction` of -1) or after it.
inline void mix(const Matrix out, const Vec* weights, const Matrix m, int t, int span, int direction) {
  for (int f = 0; f < m.rows; f += 8) {
    Vec sums[8] = {};
    for (int d = 0; d < span; d++)
      for (int i = 0; i < 8; i++) sums[i] += weights[d] * m.get(f + i, t + direction * d);
    for (int i = 0; i < 8; i++) out.set(f + i, t, sums[i]);
  }
}

// `kept` gets the weights, with a row for each distance.
inline void forward(const Head h, const Sight s, const Matrix kept) {
  for (int t = 0; t < h.out.columns; t += LANES) {
    Vec w[NEAR], top = every(-1e30f);
    compare(w, h.query, h.key, t, s.span);
    for (int d = 0; d < s.span; d++)
      top = larger(top, w[d] = d <= load<Ints>(s.reach + t) ? w[d] : every(-1e30f));
    const Vec share = exponentiate((float*)w, s.span, LANES, s.scale, top);
    for (int d = 0; d < s.span; d++) kept.set(d, t, w[d] *= share);
    mix(h.out, w, h.value, t, s.span, -1);
  }
}

inline void backward(const Head h, const Head grad, const Sight s, const Matrix kept,
                     const Matrix scores) {
  Vec w[NEAR];
  for (int t = 0; t < h.out.columns; t += LANES) {
    Vec mean{};
    compare(w, grad.out, h.value, t, s.span);
    for (int d = 0; d < s.span; d++) mean += kept.get(d, t) * w[d];
    for (int d = 0; d < s.span; d++) scores.set(d, t, w[d] = kept.get(d, t) * (w[d] - mean) * s.scale);
    mix(grad.query, w, h.key, t, s.span, -1);
  }
  auto from_later_queries = [&](const Matrix out, const Matrix weights, const Matrix m) {
    for (int t = 0; t < out.columns; t += LANES) {
      for (int d = 0; d < s.span; d++)
        w[d] = d <= load<Ints>(s.reach + t + d) ? weights.get(d, t + d) : Vec{};
      mix(out, w, m, t, s.span, 1);
    }
  };
  from_later_queries(grad.key, scores, h.query);
  from_later_queries(grad.value, kept, grad.out);
}

}  // namespace near

namespace far {

// Some queries and the keys that they see. `weights` has a row for each key, and is not kept.
struct Block {
  int first, count, first_key, keys;
  Matrix weights;
  Vec shares[QUERIES / LANES];  // these turn the weights into a softmax

  Block(const Head& h, const Sight s, int first, float* room)
      : first(first), count(std::min(QUERIES, h.out.columns - first)) {
    first_key = (first - s.reach[first]) / ROUND * ROUND;
    keys = first + count - first_key;
    weights = {room, keys, count, QUERIES};
    dense(weights, seen(h.key).T(), own(h.query), SET);
    for (int t = 0; t < count; t += LANES) {
      Ints place;
      for (int i = 0; i < LANES; i++) place[i] = first + t + i - first_key;
      const Ints earliest = place - load<Ints>(s.reach + first + t);
      const Matrix w = weights;
      Vec top = every(-1e30f);
      for (int k = 0; k < w.rows; k++) {
        if (k < earliest[LANES - 1] || k > place[0])
          w.set(k, t, (earliest <= k) & (k <= place) ? w.get(k, t) : every(-1e30f));
        top = larger(top, w.get(k, t));
      }
      shares[t / LANES] = exponentiate(&w(0, t), keys, QUERIES, s.scale, top);
    }
  }

  Matrix own(const Matrix m) const { return m.some_columns(first, count); }
  Matrix seen(const Matrix m) const { return m.some_columns(first_key, keys); }
  void normalise(const Matrix m) const {
    for (int f = 0; f < m.rows; f++)
      for (int t = 0; t < count; t += LANES) m.set(f, t, m.get(f, t) * shares[t / LANES]);
  }
};

// `drop` acts on the weights, with a row for each key of the pass.
template <class Drop = KeepAll>
void forward(const Head h, const Sight s, float* room, const Drop drop = {}) {
  for (int first = 0; first < h.out.columns; first += QUERIES) {
    const Block b(h, s, first, room);
    drop.apply(b.weights, b.weights, b.first_key, first);
    dense(b.own(h.out), b.seen(h.value), b.weights, SET);
    b.normalise(b.own(h.out));
  }
}

// It changes `grad.out`.
template <class Drop = KeepAll>
void backward(const Head h, const Head grad, const Sight s, float* room, const Drop drop = {}) {
  grad.key.clear(), grad.value.clear();
  for (int first = 0; first < h.out.columns; first += QUERIES) {
    const Block b(h, s, first, room);
    const Matrix weights = b.weights, d_out = b.own(grad.out), out = b.own(h.out);
    const Matrix scores{room + b.keys * QUERIES, b.keys, b.count, QUERIES};
    b.normalise(d_out);
    dense(scores, b.seen(h.value).T(), d_out, SET);
    for (int t = 0; t < b.count; t += LANES) {
      Vec mean{};
      for (int f = 0; f < out.rows; f++) mean += d_out.get(f, t) * out.get(f, t);
      for (int k = 0; k < scores.rows; k++) {
        const Vec weight = weights.get(k, t), kept = drop.factor(b.first_key + k, first + t);
        scores.set(k, t, weight * (kept * scores.get(k, t) - mean) * s.scale);
        if (Drop::ACTS) weights.set(k, t, weight * kept);
      }
    }
    dense(b.seen(grad.value), d_out, weights.T(), ADD);
    dense(b.own(grad.query), b.seen(h.key), scores, SET);
    dense(b.seen(grad.key), b.own(h.query), scores.T(), ADD);
  }
}

}  // namespace far
