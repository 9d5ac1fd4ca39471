/* Risk with the standard dice, one battle at a time. */
#include "generator.h"

/* The attacker's mean losses. A round is one draw against Playout's `rules.cuts`. */
double battles(int64_t count, word seed, int64_t armies, const word cuts[4][16]) {
    const word one = 2 * cuts[0][9], two = 2 * cuts[1][9];  /* three dice against two */
    word survivors = 0;
    for (int64_t battle = 0; battle < count; battle++) {
        int64_t attackers = armies, defenders = armies;
        while (attackers >= 3 && defenders >= 2) {
            word bits = draw(&seed);
            int64_t hits = (bits >= one) + (bits >= two);
            attackers += hits - 2, defenders -= hits;
        }
        while (attackers && defenders) {
            word bits = draw(&seed) >> 1;
            int64_t attack = attackers < 3 ? attackers : 3, defence = defenders < 2 ? defenders : 2;
            int64_t pairing = 4 * attack + defence - 5;
            int64_t hits = (bits >= cuts[0][pairing]) + (bits >= cuts[1][pairing]);
            attackers += hits - (attack < defence ? attack : defence), defenders -= hits;
        }
        survivors += attackers;
    }
    return armies - (double)survivors / count;
}
