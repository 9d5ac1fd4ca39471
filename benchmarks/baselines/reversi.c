/* Reversi on Playout's bitboards and rays, with four directions in a vector. */
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "generator.h"

#define BLACK 0x0000000810000000
#define WHITE 0x0000001008000000

typedef word lanes __attribute__((vector_size(32)));

static lanes rising[64], falling[64];

static inline word any(lanes v) { return v[0] | v[1] | v[2] | v[3]; }

static inline lanes leading_zeros(lanes v) {
#ifdef __AVX512CD__
    return (lanes)_mm256_lzcnt_epi64((__m256i)v);
#else
    for (int i = 0; i < 4; i++) v[i] = __builtin_clzll(v[i]);
    return v;
#endif
}

static inline word legal_moves(word own, word other) {
    const word inner = 0x7E7E7E7E7E7E7E7E;
    const lanes step = {1, 8, 7, 9}, twice = step + step;
    lanes through = (lanes){inner, ~0ULL, inner, inner} & other;
    lanes up = through & (own << step), down = through & (own >> step);
    up |= through & (up << step), down |= through & (down >> step);
    lanes pairs_up = through & (through << step), pairs_down = pairs_up >> step;
    for (int i = 0; i < 2; i++) up |= pairs_up & (up << twice), down |= pairs_down & (down >> twice);
    return any((up << step) | (down >> step)) & ~(own | other);
}

static inline word flips(word own, word other, int square) {
    lanes stops = rising[square] & ~other, before = (stops - 1) & ~stops;
    lanes up = (lanes)(((before + 1) & own) != 0) & before & rising[square];
    lanes stop = ((1ULL << 63) >> leading_zeros((falling[square] & ~other) | 1)) & falling[square] & own;
    return any(up | ((-stop << 1) & falling[square]));
}

/* The last ply is counted in bulk, and nothing is hashed. */
static int64_t perft(word own, word other, int depth) {
    word moves = legal_moves(own, other);
    if (!moves) return !legal_moves(other, own) || depth == 1 ? 1 : perft(other, own, depth - 1);
    if (depth == 1) return __builtin_popcountll(moves);
    int64_t leaves = 0;
    for (; moves; moves &= moves - 1) {
        int square = __builtin_ctzll(moves);
        word flipped = flips(own, other, square);
        word mover = other ^ flipped, waiter = own | flipped | 1ULL << square;
        if (depth == 2) {
            int replies = __builtin_popcountll(legal_moves(mover, waiter));
            leaves += replies ? replies : 1;
        } else {
            leaves += perft(mover, waiter, depth - 1);
        }
    }
    return leaves;
}

static word ray(int square, int across, int down) {
    word squares = 0;
    for (int x = square % 8 + across, y = square / 8 + down; 0 <= x && x < 8 && 0 <= y && y < 8;
         x += across, y += down)
        squares |= 1ULL << (8 * y + x);
    return squares;
}

__attribute__((constructor)) static void build_rays(void) {
    const int across[4] = {1, 0, -1, 1}, down[4] = {0, 1, 1, 1};
    for (int square = 0; square < 64; square++)
        for (int i = 0; i < 4; i++) {
            rising[square][i] = ray(square, across[i], down[i]);
            falling[square][i] = ray(square, -across[i], -down[i]);
        }
}

double perft_from_start(int64_t depth) { return perft(BLACK, WHITE, depth); }

/* `flips` in plain registers, which is quicker when each move waits for the one before. */
static inline word prompt_flips(word own, word other, int square) {
    word flipped = 0;
    for (int i = 0; i < 4; i++) {
        word up = rising[square][i], down = falling[square][i], stops = up & ~other;
        word lowest = stops & -stops & own;
        word highest = ((1ULL << 63) >> __builtin_clzll((down & ~other) | 1)) & down & own;
        flipped |= ((lowest - (lowest != 0)) & up) | ((-highest << 1) & down);
    }
    return flipped;
}

static inline int any_square(word squares, word bits) {
    word rank = next_digit(&bits, __builtin_popcountll(squares));
#ifdef __BMI2__
    return __builtin_ctzll(_pdep_u64(1ULL << rank, squares));
#else
    while (rank--) squares &= squares - 1;
    return __builtin_ctzll(squares);
#endif
}

/* Black's share of wins in random games, one at a time. */
double random_games(int64_t games, word seed) {
    word wins = 0;
    for (int64_t game = 0; game < games; game++) {
        word own = BLACK, other = WHITE;
        int sign = 1;
        for (int passes = 0; passes < 2; sign = -sign) {
            word moves = legal_moves(own, other), mover = own;
            if (moves) {
                int square = any_square(moves, draw(&seed));
                word flipped = prompt_flips(own, other, square);
                mover |= flipped | 1ULL << square, other ^= flipped, passes = 0;
            } else {
                passes++;
            }
            own = other, other = mover;
        }
        wins += sign * (__builtin_popcountll(own) - __builtin_popcountll(other)) > 0;
    }
    return (double)wins / games;
}
