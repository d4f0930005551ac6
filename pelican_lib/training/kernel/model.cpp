// What Python calls.
#include "fast.hpp"
#include "gpt2.hpp"

EXPORTED long room_needed(const Shape* s) {
  return s->gpt2 ? gpt2::Room(*s, nullptr, 0).size : fast::Room(*s, nullptr, 0).size;
}

// Adds `weight` times the summed loss's gradient to `gradient`, and returns that sum. `text` has
// three rows of `count` numbers: the tokens, their targets and their places in their sequences.
EXPORTED double learn(const Shape* s, float* weights, float* gradient, float* room, const int* text,
                      int count, float weight, unsigned seed) {
  const int *targets = text + count, *places = targets + count;
  if (s->gpt2)
    return gpt2::Pass(*s, weights, gradient, room, places, count, seed).learn(text, targets, weight);
  return fast::Pass(*s, weights, gradient, room, places, count).learn(text, targets, weight);
}

// `muon.orthogonalise`, in place.
EXPORTED void orthogonalise(float* numbers, int count, int rows, int columns) {
  const int side = std::min(rows, columns);
  const bool tall = rows > columns;
  std::vector<Vec> spare(2 * side * side / LANES);
  Cutter cut{numbers}, small{(float*)spare.data()};
  const Matrix gram = small.next(side, side), step = small.next(side, side);
  while (count--) {
    const Matrix x = cut.next(rows, columns);
    Vec squares{};
    float sum = 0;
    for (int i = 0; i < rows * columns; i += LANES) squares += x.get(0, i) * x.get(0, i);
    for (int i = 0; i < LANES; i++) sum += squares[i];
    const float shrink = 1 / std::max(std::sqrt(sum), 1e-7f);
    for (int i = 0; i < rows * columns; i += LANES) x.set(0, i, x.get(0, i) * shrink);
    for (int turn = 0; turn < 5; turn++) {
      tall ? dense(gram, x.T(), x, SET) : dense(gram, x, x.T(), SET);
      dense(step, gram, gram, SET);
      for (int i = 0; i < side * side; i += LANES)
        step.set(0, i, 2.0315f * step.get(0, i) - 4.7750f * gram.get(0, i));
      for (int i = 0; i < side; i++) step(i, i) += 3.4445f;
      tall ? dense(x, x, step, SET) : dense(x, step, x, SET);
    }
  }
}
