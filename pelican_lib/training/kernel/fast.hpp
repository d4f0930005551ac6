// The recipe `fast`, forwards and backwards. `training/plain.py` is the same model, for reading.
#pragma once
#include "layers.hpp"
#include "shape.hpp"

namespace fast {

struct Weights {
  struct Block {
    Matrix qkv, output, gate_up, down;
  };
  Matrix embedding, head;
  std::vector<Block> blocks;

  Weights(const Shape& s, float* numbers) {
    Cutter cut{numbers};
    embedding = cut.next(s.vocabulary, s.width);
    for (int layer = 0; layer < s.layers; layer++)
      blocks.push_back({cut.next(3 * s.width, s.width), cut.next(s.width, s.width),
                        cut.next(2 * s.hidden, s.width), cut.next(s.width, s.hidden)});
    head = cut.next(s.vocabulary, s.width);
  }
};

// The activations of a pass.
struct Room {
  struct Block {
    Normed first, second;
    Matrix qkv, mixed, attention, gate_up;
  };
  Matrix x, angles, logits, hidden, d_normed, d_qkv, d_scores;
  Normed last;
  std::vector<Block> blocks;
  float* scores;
  long size;

  Room(const Shape& s, float* numbers, int tokens) {
    RoomCutter cut(s, numbers, tokens);
    auto rows = [&](int count) { return cut.rows(count); };
    auto normed = [&] { return Normed{rows(s.width), rows(1)}; };
    for (int layer = 0; layer < s.layers; layer++)
      blocks.push_back({normed(), normed(), rows(3 * s.width), rows(s.width), rows(s.heads * NEAR),
                        rows(2 * s.hidden)});
    x = rows(s.width), angles = rows(s.width / s.heads), last = normed();
    logits = rows(s.vocabulary), hidden = rows(s.hidden);
    d_normed = rows(s.width), d_qkv = rows(3 * s.width), d_scores = rows(NEAR);
    scores = cut.next(2 * s.capacity, QUERIES).data;
    size = cut.used;
  }
};

class Pass {
  const Shape& s;
  const Weights w, grad;
  const Room room;
  const int size = s.width / s.heads;
  const int* places;
  std::vector<int> reach;

  Sight sight(int window) {
    reach.assign(room.x.columns + NEAR, 0);
    for (int t = 0; t < room.x.columns; t++)
      reach[t] = window ? std::min(places[t], window - 1) : places[t];
    const int farthest = *std::max_element(reach.begin(), reach.end());
    return {reach.data(), round_up(farthest + 1, 4), 1 / std::sqrt(float(size))};
  }

  void forward(int layer) {
    const auto& [first, second, qkv, mixed, attention, gate_up] = room.blocks[layer];
    const Weights::Block& m = w.blocks[layer];
    normalise(first.out, first.factor, room.x, s.epsilon);
    dense(qkv, m.qkv, first.out, SET);
    if (s.windows[layer]) rotate(qkv.some_rows(0, 2 * s.width), room.angles, 1);
    const Sight seen = sight(s.windows[layer]);
    for (int i = 0; i < s.heads; i++)
      if (seen.span > NEAR)
        far::forward(head_of(s, i, qkv, mixed), seen, room.scores);
      else
        near::forward(head_of(s, i, qkv, mixed), seen, attention.some_rows(i * NEAR, NEAR));
    dense(room.x, m.output, mixed, ADD);

    normalise(second.out, second.factor, room.x, s.epsilon);
    dense(gate_up, m.gate_up, second.out, SET);
    gate(room.hidden, gate_up);
    dense(room.x, m.down, room.hidden, ADD);
  }

  // From the gradient `d` of a matrix's output, to that of the matrix and of the residual stream.
  void back_through_norm(const Matrix m, const Matrix d_m, const Matrix d, const Normed& n) {
    dense(d_m, d, n.out.T(), ADD);
    dense(room.d_normed, m.T(), d, SET);
    normalise_back(room.x, room.d_normed, n.out, n.factor, room.d_scores);
  }

  // On the way back, `room.x` is the gradient of the residual stream.
  void backward(int layer) {
    const auto& [first, second, qkv, mixed, attention, gate_up] = room.blocks[layer];
    const Weights::Block &m = w.blocks[layer], &d_m = grad.blocks[layer];
    dense(room.hidden, m.down.T(), room.x, SET);
    gate_back(room.hidden, gate_up);
    dense(d_m.down, room.x, room.hidden.T(), ADD);
    back_through_norm(m.gate_up, d_m.gate_up, gate_up, second);

    dense(d_m.output, room.x, mixed.T(), ADD);
    dense(room.d_normed, m.output.T(), room.x, SET);
    const Sight seen = sight(s.windows[layer]);
    for (int i = 0; i < s.heads; i++) {
      const Head h = head_of(s, i, qkv, mixed), d_h = head_of(s, i, room.d_qkv, room.d_normed);
      if (seen.span > NEAR)
        far::backward(h, d_h, seen, room.scores);
      else
        near::backward(h, d_h, seen, attention.some_rows(i * NEAR, NEAR), room.d_scores);
    }
    if (s.windows[layer]) rotate(room.d_qkv.some_rows(0, 2 * s.width), room.angles, -1);
    back_through_norm(m.qkv, d_m.qkv, room.d_qkv, first);
  }

 public:
  Pass(const Shape& s, float* weights, float* gradient, float* room, const int* places, int count)
      : s(s), w(s, weights), grad(s, gradient), room(s, room, count), places(places) {}

  double learn(const int* tokens, const int* targets, float weight) {
    for (int t = 0; t < room.x.columns; t++) {
      for (int f = 0; f < s.width; f++) room.x(f, t) = w.embedding(tokens[t], f);
      for (int f = 0; f < size; f++) room.angles(f, t) = s.angles[long(places[t]) * size + f];
    }
    for (int layer = 0; layer < s.layers; layer++) forward(layer);
    normalise(room.last.out, room.last.factor, room.x, s.epsilon);
    multiply(room.logits, w.head, room.last.out, SET);  // the vocabulary has any size
    const double loss = cross_entropy(room.logits, targets, weight);

    room.x.clear();
    multiply(grad.head, room.logits, room.last.out.T(), ADD);
    multiply(room.d_normed, w.head.T(), room.logits, SET);
    normalise_back(room.x, room.d_normed, room.last.out, room.last.factor, room.d_scores);
    for (int layer = s.layers; layer--;) backward(layer);
    for (int t = 0; t < room.x.columns; t++)
      for (int f = 0; f < s.width; f++) grad.embedding(tokens[t], f) += room.x(f, t);
    return loss;
  }
};

}  // namespace fast
