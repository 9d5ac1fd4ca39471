/* Pig, one game at a time. */
#include "generator.h"

/* Mean turns, by the table of Playout's `chain.long_steps`: one lookup for several dice. */
double solitaire(int64_t games, word seed, const uint32_t *table, word width, int64_t steps) {
    word turns = 0;
    for (int64_t game = 0; game < games; game++) {
        word state = width;
        do {  /* a test after each draw is mispredicted less than one after each step */
            word digits = draw(&seed), counts = 0;
            for (int step = 0; step < steps; step++) {
                word entry = (table + next_digit(&digits, width))[state];
                state = entry >> 8, counts += entry;
            }
            turns += counts >> 4 & 15;
        } while (state);
    }
    return (double)turns / games;
}

typedef struct {
    word lacks, other_lacks, pot, seat;  /* the points that the mover and the other side lack */
} Duel;

/* These two are in assembly because the compiler would branch on the dice, at two thirds the speed. */
static inline void roll(Duel *game, word above_one) {
    game->pot += above_one + 1;
#ifdef __x86_64__
    __asm__("test %1, %1; cmovz %1, %0" : "+r"(game->pot) : "r"(above_one) : "cc");
#else
    game->pot *= above_one != 0;
#endif
}

/* End the turn if the pot is lost, which makes `pot - 1` wrap round, or if it reaches `hold`. */
static inline void decide(Duel *game, word hold) {
    Duel next = {game->other_lacks, game->lacks - game->pot, 0, game->seat ^ 1};
#ifdef __x86_64__
    __asm__("cmp %4, %5; cmovae %1, %0; cmovae %6, %1; cmovae %7, %2; cmovae %8, %3"
            : "+&r"(game->lacks), "+&r"(game->other_lacks), "+&r"(game->pot), "+&r"(game->seat)
            : "r"(hold - 1), "r"(game->pot - 1), "r"(next.other_lacks), "r"(next.pot), "r"(next.seat)
            : "cc");
#else
    if (game->pot - 1 >= hold - 1) *game = next;
#endif
}

/* The first player's share of wins, when both hold at `hold`. Only the game's end is a branch. */
double duel(int64_t games, word seed, word hold, word goal) {
    word losses = 0;
    for (int64_t played = 0; played < games; played++) {
        Duel game = {goal, goal, 0, 0};
        for (;;) {
            word digits = draw(&seed);
#pragma GCC unroll 12
            for (int die = 0; die < 12; die++) {
                roll(&game, next_digit(&digits, 6));
                if (game.pot >= game.lacks) goto won;
                decide(&game, hold);
            }
        }
    won:
        losses += game.seat;
    }
    return 1 - (double)losses / games;
}
