// GPT-2, forwards and backwards. `layouts.py` folds each norm's gain and bias into the next layer.
#pragma once
#include "layers.hpp"
#include "shape.hpp"

namespace gpt2 {

struct Linear {
  Matrix weight, bias;
};

struct Weights {
  struct Block {
    Linear qkv, output, up, down;
  };
  Matrix embedding, positions;
  Linear head;
  std::vector<Block> blocks;

  Weights(const Shape& s, float* numbers) {
    Cutter cut{numbers};
    auto linear = [&](int out, int in) { return Linear{cut.next(out, in), cut.next(1, out)}; };
    embedding = cut.next(s.vocabulary, s.width), positions = cut.next(s.capacity, s.width);
    for (int layer = 0; layer < s.layers; layer++)
      blocks.push_back({linear(3 * s.width, s.width), linear(s.width, s.width),
                        linear(s.hidden, s.width), linear(s.width, s.hidden)});
    head = linear(s.vocabulary, s.width);
  }
};

// The activations of a pass.
struct Room {
  struct Block {
    Normed first, second;
    Matrix qkv, mixed, up;
  };
  Matrix x, branch, logits, hidden, d_normed, d_qkv, spare;
  Normed last;
  std::vector<Block> blocks;
  float* scores;
  long size;

  Room(const Shape& s, float* numbers, int tokens) {
    RoomCutter cut(s, numbers, tokens);
    auto rows = [&](int count) { return cut.rows(count); };
    auto normed = [&] { return Normed{rows(s.width), rows(1)}; };
    for (int layer = 0; layer < s.layers; layer++)
      blocks.push_back({normed(), normed(), rows(3 * s.width), rows(s.width), rows(s.hidden)});
    x = rows(s.width), branch = rows(s.width), last = normed();
    logits = rows(s.vocabulary), hidden = rows(s.hidden);
    d_normed = rows(s.width), d_qkv = rows(3 * s.width), spare = rows(1);
    scores = cut.next(2 * s.capacity, QUERIES).data;
    size = cut.used;
  }
};

class Pass {
  const Shape& s;
  const Weights w, grad;
  const Room room;
  const int* places;
  const unsigned seed;
  const Sight sight{places, s.capacity, 1 / std::sqrt(float(s.width / s.heads))};

  // The sites are the embedding, and then in each layer its heads and its two branches.
  Dropout dropout(int layer, int site) const {
    return {s.dropout, seed, unsigned(1 + layer * (s.heads + 2) + site)};
  }

  // The residual stream is read through norms alone, so it may lose its mean for good.
  void norm(const Normed& n) {
    centre(room.x, room.spare);
    normalise(n.out, n.factor, room.x, s.epsilon);
  }

  // From `room.d_normed`. On the way back, `room.x` is the gradient of the residual stream.
  void norm_back(const Normed& n) {
    centre(room.d_normed, room.spare);
    normalise_back(room.x, room.d_normed, n.out, n.factor, room.spare);
  }

  static void linear(const Matrix out, const Linear& m, const Matrix in) {
    fill_with_bias(out, m.bias);
    dense(out, m.weight, in, ADD);
  }

  static void learn_linear(const Linear& d_m, const Matrix d_out, const Matrix in) {
    bias_back(d_m.bias, d_out);
    dense(d_m.weight, d_out, in.T(), ADD);
  }

  void forward(int layer) {
    const auto& [first, second, qkv, mixed, up] = room.blocks[layer];
    const Weights::Block& m = w.blocks[layer];
    norm(first);
    linear(qkv, m.qkv, first.out);
    for (int i = 0; i < s.heads; i++)
      far::forward(head_of(s, i, qkv, mixed), sight, room.scores, dropout(layer, i));
    linear(room.branch, m.output, mixed);
    dropout(layer, s.heads).add(room.x, room.branch);

    norm(second);
    linear(up, m.up, second.out);
    gelu(room.hidden, up);
    linear(room.branch, m.down, room.hidden);
    dropout(layer, s.heads + 1).add(room.x, room.branch);
  }

  void backward(int layer) {
    const auto& [first, second, qkv, mixed, up] = room.blocks[layer];
    const Weights::Block &m = w.blocks[layer], &d_m = grad.blocks[layer];
    dropout(layer, s.heads + 1).apply(room.branch, room.x);
    dense(room.hidden, m.down.weight.T(), room.branch, SET);
    gelu_back(room.hidden, up);
    learn_linear(d_m.down, room.branch, room.hidden);
    learn_linear(d_m.up, up, second.out);
    dense(room.d_normed, m.up.weight.T(), up, SET);
    norm_back(second);

    dropout(layer, s.heads).apply(room.branch, room.x);
    learn_linear(d_m.output, room.branch, mixed);
    dense(room.d_normed, m.output.weight.T(), room.branch, SET);
    for (int i = 0; i < s.heads; i++)
      far::backward(head_of(s, i, qkv, mixed), head_of(s, i, room.d_qkv, room.d_normed), sight,
                    room.scores, dropout(layer, i));
    learn_linear(d_m.qkv, room.d_qkv, first.out);
    dense(room.d_normed, m.qkv.weight.T(), room.d_qkv, SET);
    norm_back(first);
  }

 public:
  Pass(const Shape& s, float* weights, float* gradient, float* room, const int* places, int count,
       unsigned seed)
      : s(s), w(s, weights), grad(s, gradient), room(s, room, count), places(places), seed(seed) {}

  double learn(const int* tokens, const int* targets, float weight) {
    const Dropout of_embedding(s.dropout, seed, 0);
    for (int t = 0; t < room.x.columns; t++)
      for (int f = 0; f < s.width; f++)
        room.x(f, t) = w.embedding(tokens[t], f) + w.positions(places[t], f);
    of_embedding.apply(room.x, room.x);
    for (int layer = 0; layer < s.layers; layer++) forward(layer);
    norm(room.last);
    fill_with_bias(room.logits, w.head.bias);
    multiply(room.logits, w.head.weight, room.last.out, ADD);  // the vocabulary has any size
    const double loss = cross_entropy(room.logits, targets, weight);

    room.x.clear();
    bias_back(grad.head.bias, room.logits);
    multiply(grad.head.weight, room.logits, room.last.out.T(), ADD);
    multiply(room.d_normed, w.head.weight.T(), room.logits, SET);
    norm_back(room.last);
    for (int layer = s.layers; layer--;) backward(layer);
    of_embedding.apply(room.x, room.x);
    for (int t = 0; t < room.x.columns; t++)
      for (int f = 0; f < s.width; f++)
        grad.embedding(tokens[t], f) += room.x(f, t), grad.positions(places[t], f) += room.x(f, t);
    return loss;
  }
};

}  // namespace gpt2
