// Attention in fp32 that reads the keys and values where they lie. A vector holds several queries.
#pragma once
#include <algorithm>
#include <cstdint>
#include <vector>

#include "../../native/vectors.hpp"

constexpr int ACROSS = 3, QUERIES = ACROSS * LANES;
struct Lanes {  // a number for each query
  Vec part[ACROSS];
};

// out[i] = the sum over j of number(i, j) * lanes[j], for four values of i.
template <class Number>
inline void mix(Number number, const Lanes* lanes, int count, Lanes* out) {
  Vec sums[4][ACROSS] = {};
#pragma GCC unroll 2
  for (int j = 0; j < count; j++) {
    Lanes read = lanes[j];
    asm("" : "+x"(read.part[0]), "+x"(read.part[1]), "+x"(read.part[2]));  // or GCC rereads them
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
#pragma GCC unroll 3
      for (int v = 0; v < ACROSS; v++) sums[i][v] += number(i, j) * read.part[v];
  }
#pragma GCC unroll 4
  for (int i = 0; i < 4; i++) out[i] = {{sums[i][0], sums[i][1], sums[i][2]}};
}

// `query` and `out` are (queries, heads, width), and `keys` and `values` (heads / group, known,
// width). Only the `count` keys at `seen` take part, and `mask` is (queries, count).
EXPORTED void attend(const float* query, int queries, int heads, int width, const float* keys,
                     const float* values, int group, int known, const int64_t* seen, int count,
                     const float* mask, float scale, float* out) {
  const int runs = (queries + QUERIES - 1) / QUERIES;
  std::vector<Lanes> turned(width), scores(count + 3), masks(runs * count);
  for (int q = 0; q < queries; q++)
    for (int j = 0; j < count; j++)
      ((float*)&masks[q / QUERIES * count + j])[q % QUERIES] = mask[long(q) * count + j];
  for (int head = 0; head < heads; head++)
    for (int first = 0; first < queries; first += QUERIES) {
      const long start = long(head / group) * known * width;
      const int here = std::min(QUERIES, queries - first);
      auto place = [&](int q) { return (long(first + q) * heads + head) * width; };
      for (int q = 0; q < here; q++)
        for (int f = 0; f < width; f++) ((float*)&turned[f])[q] = query[place(q) + f] * scale;
      for (int j = 0; j < count; j += 4) {
        const float* key[4];
        for (int i = 0; i < 4; i++) {
          const long row = start + seen[std::min(j + i, count - 1)] * width;
          key[i] = keys + row;
          for (int f = 0; f < width; f += 16) __builtin_prefetch(values + row + f, 0, 2);
        }
        mix([&](int i, int f) { return key[i][f]; }, turned.data(), width, &scores[j]);
      }
      Lanes total{};
      for (int v = 0; v < ACROSS; v++) {
        Vec top = every(-1e30f);
        for (int j = 0; j < count; j++)
          top = larger(top, scores[j].part[v] += masks[first / QUERIES * count + j].part[v]);
        for (int j = 0; j < count; j++)
          total.part[v] += scores[j].part[v] = exponential(scores[j].part[v] - top);
      }
      for (int f = 0; f < width; f += 4)
        mix([&](int i, int j) { return (values + start + f)[seen[j] * width + i]; }, scores.data(),
            count, &turned[f]);
      for (int q = 0; q < here; q++) {
        const float share = 1 / ((float*)&total)[q];
        for (int f = 0; f < width; f++) out[place(q) + f] = ((float*)&turned[f])[q] * share;
      }
    }
}
