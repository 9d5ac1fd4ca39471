/* Playout's perft in C: four directions in a vector, the last ply counted in bulk, no hashing. */
#include <stdint.h>
#ifdef __AVX512CD__
#include <immintrin.h>
#endif

typedef uint64_t word;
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

int64_t perft_from_start(int depth) {
    const int across[4] = {1, 0, -1, 1}, down[4] = {0, 1, 1, 1};
    for (int square = 0; square < 64; square++)
        for (int i = 0; i < 4; i++) {
            rising[square][i] = ray(square, across[i], down[i]);
            falling[square][i] = ray(square, -across[i], -down[i]);
        }
    return perft(0x0000000810000000, 0x0000001008000000, depth);
}
