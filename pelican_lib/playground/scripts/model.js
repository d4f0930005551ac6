// The whole model, one token at a time. The tests hold its logits to PyTorch's.

/**
 * @typedef {Record<"norm1" | "q" | "k" | "v" | "o" | "norm2" | "gate" | "up" | "down",
 *   Float32Array>} Block
 * @typedef {{heads: number, window: number, theta: number, epsilon: number, local: boolean[],
 *   embedding: Float32Array, blocks: Block[], norm: Float32Array, head: Float32Array}} Network
 */

/** A model that has read some tokens, and keeps the key and the value of each. */
export class Reader {
  /** @param {Network} network */
  constructor(network) {
    this.network = network;
    /** @type {{key: Float32Array, value: Float32Array}[][]} */
    this.cache = network.blocks.map(() => []);
    /** @type {number[][][]} Where the last token looked, by layer and head. */
    this.attention = [];
  }

  /** The logits of whatever comes after one more token. @param {number} token */
  read(token) {
    const { embedding, blocks, local, norm, head, epsilon } = this.network;
    const x = embedding.slice(token * norm.length, (token + 1) * norm.length);
    this.attention = [];
    blocks.forEach((block, layer) => {
      const found = this.attend(normalise(x, block.norm1, epsilon), layer, local[layer]);
      addTo(x, multiply(block.o, found));
      const h = normalise(x, block.norm2, epsilon);
      const up = multiply(block.up, h);
      const gated = multiply(block.gate, h).map((g, i) => (up[i] * g) / (1 + Math.exp(-g)));
      addTo(x, multiply(block.down, gated));
    });
    return multiply(head, normalise(x, norm, epsilon));
  }

  /**
   * A local layer sees the last few tokens, and knows where they stand. A global one sees them
   * all, and knows only what they say.
   * @param {Float32Array} h @param {number} layer @param {boolean} isLocal
   */
  attend(h, layer, isLocal) {
    const { blocks, heads, window, theta } = this.network;
    const [block, past, size] = [blocks[layer], this.cache[layer], h.length / heads];
    const [query, key, value] = [block.q, block.k, block.v].map((matrix) => multiply(matrix, h));
    if (isLocal) for (const each of [query, key]) rotate(each, past.length, size, theta);
    past.push({ key, value });

    const seen = isLocal ? past.slice(-window) : past;
    const found = new Float32Array(h.length);
    this.attention[layer] = [];
    for (let start = 0; start < h.length; start += size) {
      const scores = seen.map((t) => dot(query, start, t.key, start, size) / Math.sqrt(size));
      const weights = softmax(scores);
      for (let place = 0; place < seen.length; place++) {
        const [weight, { value }] = [weights[place], seen[place]];
        for (let i = start; i < start + size; i++) found[i] += weight * value[i];
      }
      this.attention[layer].push(weights);
    }
    return found;
  }
}

/** @param {number[]} scores */
export function softmax(scores) {
  const top = Math.max(...scores);
  const raised = scores.map((score) => Math.exp(score - top));
  const total = raised.reduce((a, b) => a + b);
  return raised.map((each) => each / total);
}

/**
 * Turn each pair of a head's numbers by an angle that grows with the position.
 * @param {Float32Array} x @param {number} position @param {number} size @param {number} theta
 */
function rotate(x, position, size, theta) {
  for (let i = 0; i < size / 2; i++) {
    const angle = position * theta ** ((-2 * i) / size);
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    for (let a = i, b = i + size / 2; a < x.length; a += size, b += size) {
      [x[a], x[b]] = [x[a] * cos - x[b] * sin, x[b] * cos + x[a] * sin];
    }
  }
}

/** @param {Float32Array} x @param {Float32Array} gain @param {number} epsilon */
function normalise(x, gain, epsilon) {
  const spread = Math.sqrt(dot(x, 0, x, 0, x.length) / x.length + epsilon);
  return x.map((each, i) => (gain[i] * each) / spread);
}

/**
 * Nearly all the time goes here. Four rows at once let the processor overlap their sums.
 * @param {Float32Array} matrix Its rows, end to end. @param {Float32Array} x
 */
function multiply(matrix, x) {
  const n = x.length;
  const y = new Float32Array(matrix.length / n);
  let row = 0;
  for (; row + 4 <= y.length; row += 4) {
    let [a, b, c, d] = [0, 0, 0, 0];
    for (let i = 0, at = row * n; i < n; i++, at++) {
      a += matrix[at] * x[i];
      b += matrix[at + n] * x[i];
      c += matrix[at + 2 * n] * x[i];
      d += matrix[at + 3 * n] * x[i];
    }
    y[row] = a;
    y[row + 1] = b;
    y[row + 2] = c;
    y[row + 3] = d;
  }
  for (; row < y.length; row++) y[row] = dot(matrix, row * n, x, 0, n);
  return y;
}

/**
 * @param {Float32Array} a @param {number} fromA @param {Float32Array} b @param {number} fromB
 * @param {number} count
 */
function dot(a, fromA, b, fromB, count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += a[fromA + i] * b[fromB + i];
  return sum;
}

/** @param {Float32Array} x @param {Float32Array} change */
function addTo(x, change) {
  for (let i = 0; i < x.length; i++) x[i] += change[i];
}
