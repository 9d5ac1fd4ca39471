/* wyrand (Wang Yi): an addition and one wide product a draw. One stream runs through all trials. */
#pragma once
#include <stdint.h>

typedef uint64_t word;

/* Read `digits` as a fraction, and take off its leading digit in this base: a wide product. */
static inline word next_digit(word *digits, word base) {
    word high;
#ifdef __BMI2__  /* GCC 12 takes a 128-bit integer through the stack */
    __asm__("mulx %3, %0, %1" : "=r"(*digits), "=r"(high) : "d"(base), "r"(*digits));
#else
    unsigned __int128 product = (unsigned __int128)*digits * base;
    *digits = product, high = product >> 64;
#endif
    return high;
}

static inline word draw(word *state) {
    word low = *state += 0xA0761D6478BD642F, high = next_digit(&low, low ^ 0xE7037ED1A0B428DB);
    return high ^ low;
}
