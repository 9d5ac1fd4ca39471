/* The default warehouse, one run at a time, with the very draws of Playout's trials.
   Customers are drawn ahead, so that the compiler takes their logarithms in vectors. */
#include <math.h>
#include <string.h>

#include "generator.h"

#define QUEUE 128

typedef struct {
    word a, b, c, d;
} Stream;

/* Philox4x64-10 gives the state of a xoshiro256++ generator. */
static Stream open_stream(word seed, word trial, word substream) {
    Stream s = {trial, substream, 0, 0};
    for (word round = 0; round < 10; round++) {
        word high_a = next_digit(&s.a, 0xD2E7470EE14C6C93), high_c = next_digit(&s.c, 0xCA5A826395121157);
        s = (Stream){high_c ^ s.b ^ (seed + round * 0x9E3779B97F4A7C15), s.c,
                     high_a ^ s.d ^ round * 0xBB67AE8584CAA73B, s.a};
    }
    return s;
}

static inline word next(Stream *s) {
    word total = s->a + s->d, bits = (total << 23 | total >> 41) + s->a;
    word c = s->c ^ s->a, d = s->d ^ s->b;
    *s = (Stream){s->a ^ d, s->b ^ c, c ^ s->b << 17, d << 45 | d >> 19};
    return bits;
}

static inline double as_double(word bits) { double x; memcpy(&x, &bits, 8); return x; }
static inline word as_word(double x) { word bits; memcpy(&bits, &x, 8); return bits; }

/* Playout's series, with fused multiplications and in a tree, so only the last bit may differ. */
static inline double natural_log(double x) {
    word power = (as_word(x) + as_word(1) - as_word(M_SQRT1_2)) >> 52;
    double near_one = as_double(as_word(x) - (power << 52) + as_word(1));
    double ratio = (near_one - 1) / (near_one + 1), s = ratio * ratio, s2 = s * s, s4 = s2 * s2;
    double low = 2 + 2. / 3 * s + (2. / 5 + 2. / 7 * s) * s2;
    double high = 2. / 9 + 2. / 11 * s + (2. / 13 + 2. / 15 * s) * s2 + (2. / 17 + 2. / 19 * s) * s4;
    return ratio * (low + high * s4) + (as_double(power | as_word(0x1p52)) - (0x1p52 + 1023)) * M_LN2;
}

static inline double normal(Stream *s) {
    double x, y, radius;
    do {
        x = (int64_t)(next(s) >> 11) * 0x1p-52 - 1, y = (int64_t)(next(s) >> 11) * 0x1p-52 - 1;
        radius = x * x + y * y;
    } while (radius >= 1 || radius == 0);
    return x * sqrt(-2 * natural_log(radius) / radius);
}

typedef struct {
    Stream stream;
    _Alignas(64) double gap[QUEUE];
    int64_t wanted[QUEUE];
} Customers;

static __attribute__((noinline)) void draw_customers(Customers *queue) {
    const int64_t two = 0.3 * 0x1p53, three = 0.7 * 0x1p53, four = 0.9 * 0x1p53;
    Stream stream = queue->stream;
#pragma GCC unroll 4
    for (int i = 0; i < QUEUE; i++)
        queue->gap[i] = (int64_t)(next(&stream) >> 11), queue->wanted[i] = next(&stream);
    queue->stream = stream;
    for (int i = 0; i < QUEUE; i++) {
        word chance = (word)queue->wanted[i] >> 11;
        queue->gap[i] = -2 * natural_log(1 - queue->gap[i] * 0x1p-53);
        queue->wanted[i] = 4 - ((chance - two) >> 63) - ((chance - three) >> 63) - ((chance - four) >> 63);
    }
}

typedef struct {
    double now, unit_hours;  /* the times of all sales, less those of all deliveries */
    int64_t stock, place;
} Shop;

/* Serve the customers who come before `until`, while stock is at least `floor`. */
static inline void serve(Shop *shop, Customers *queue, double until, int64_t floor) {
    while (shop->stock >= floor) {
        if (shop->place == QUEUE) draw_customers(queue), shop->place = 0;
        double arrival = shop->now + queue->gap[shop->place];
        if (arrival >= until) return;
        int64_t wanted = queue->wanted[shop->place++];
        int64_t sold = floor > 4 || wanted < shop->stock ? wanted : shop->stock;
        shop->now = arrival, shop->unit_hours += sold * arrival, shop->stock -= sold;
    }
}

/* The mean profit of trials 0 to `count` - 1. A unit is held from its delivery to its sale. */
double runs(int64_t count, word seed) {
    const double horizon = 3600;
    double profit = 0;
    for (int64_t run = 0; run < count; run++) {
        Customers queue;
        queue.stream = open_stream(seed, run, 1);
        Stream leads = open_stream(seed, run, 2);
        Shop shop = {0, 0, 70, QUEUE};
        int64_t received = shop.stock;
        for (;;) {
            double lead = fmax(48 + 0.8 * normal(&leads), 0);
            serve(&shop, &queue, horizon, 30);
            if (shop.stock >= 30) break;
            int64_t ordered = 100 - shop.stock;
            double delivery = shop.now + lead;
            serve(&shop, &queue, fmin(delivery, horizon), 0);
            if (delivery >= horizon) break;
            double invoice = 10 + ordered * (ordered >= 50 ? 0.75 : 1);
            profit -= invoice * (1 - 0.0001 * (int)((lead - 48) / 3));
            shop.unit_hours -= ordered * delivery, shop.stock += ordered, received += ordered;
        }
        profit += 2 * (received - shop.stock) - 0.1 * (shop.unit_hours + shop.stock * horizon);
    }
    return profit / count;
}
