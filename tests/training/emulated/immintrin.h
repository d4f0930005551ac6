// The three bf16 instructions that the kernel uses, in plain C++ after Intel's manual.
#pragma once
#include <cstdint>

typedef uint16_t __m512bh __attribute__((vector_size(64)));
typedef __m512bh __m512i;

__attribute__((noinline)) inline __m512bh _mm512_cvtne2ps_pbh(Vec high, Vec low) {
  __m512bh out;
  for (int i = 0; i < 32; i++) {
    const uint32_t bits = i < 16 ? ((Ints)low)[i] : ((Ints)high)[i - 16];
    out[i] = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
  return out;
}

__attribute__((noinline)) inline __m512i _mm512_permutexvar_epi16(__m512i order, __m512i from) {
  __m512i out;
  for (int i = 0; i < 32; i++) out[i] = from[order[i] % 32];
  return out;
}

__attribute__((noinline)) inline Vec _mm512_dpbf16_ps(Vec sum, __m512bh a, __m512bh b) {
  const Ints x = (Ints)a, y = (Ints)b;
  return sum + (Vec)(x << 16) * (Vec)(y << 16) + (Vec)(x & -65536) * (Vec)(y & -65536);
}
