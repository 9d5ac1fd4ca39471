/* wyrand (Wang Yi): an addition and one wide product a draw. One stream runs through all trials. */
#pragma once
#include <stdint.h>

typedef uint64_t word;
typedef unsigned __int128 wide;

static inline word draw(word *state) {
    *state += 0xA0761D6478BD642F;
    wide product = (wide)*state * (*state ^ 0xE7037ED1A0B428DB);
    return (word)(product >> 64) ^ (word)product;
}

/* Read `digits` as a fraction, and take off its leading digit in this base. */
static inline word next_digit(word *digits, word base) {
    wide product = (wide)*digits * base;
    *digits = (word)product;
    return product >> 64;
}
