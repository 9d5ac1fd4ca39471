/* The default warehouse, one run at a time, with no logarithm for nearly all customers. */
#include <math.h>

#include "generator.h"

/* Marsaglia and Tsang's ziggurat for the exponential law. TAIL makes the layers end at height 1. */
#define LAYERS 1024
#define TAIL 9.256164544265545
static double edge[LAYERS + 1], height[LAYERS + 1], scale[LAYERS];
static int64_t inside[LAYERS];

__attribute__((constructor)) static void build_ziggurat(void) {
    const double area = (TAIL + 1) * exp(-TAIL);
    edge[0] = TAIL + 1, edge[1] = TAIL;
    for (int i = 2; i < LAYERS; i++) edge[i] = -log(area / edge[i - 1] + exp(-edge[i - 1]));
    for (int i = 0; i <= LAYERS; i++) height[i] = exp(-edge[i]);
    for (int i = 0; i < LAYERS; i++)
        scale[i] = edge[i] * 0x1p-32, inside[i] = edge[i + 1] / edge[i] * 0x1p32;
}

static inline double unit(word *seed) { return (int64_t)(draw(seed) >> 11) * 0x1p-53; }

/* Uses the top 32 and the low 10 of `bits`. */
static inline double exponential(word bits, word *seed) {
    for (;; bits = draw(seed)) {
        int64_t layer = bits % LAYERS, across = bits >> 32;
        double x = across * scale[layer];
        if (__builtin_expect(across < inside[layer], 1)) return x;
        if (layer == 0) return TAIL - log(1 - unit(seed));
        if (height[layer] + unit(seed) * (height[layer + 1] - height[layer]) < exp(-x)) return x;
    }
}

static inline double normal(word *seed) {
    double x, y, radius;
    do x = 2 * unit(seed) - 1, y = 2 * unit(seed) - 1, radius = x * x + y * y;
    while (radius >= 1 || radius == 0);
    return x * sqrt(-2 * log(radius) / radius);
}

typedef struct {
    double now, unit_hours;
    int64_t stock;
} Shop;

/* Serve customers until `until`, or until stock is under `floor`. One draw makes a customer.
   The gap that crosses `until` is dropped, as the exponential law has no memory. */
static inline void serve(Shop *shop, double until, int64_t floor, word *seed) {
    const int64_t whole = 1 << 22, two = 0.3 * whole, three = 0.7 * whole, four = 0.9 * whole;
    while (shop->stock >= floor) {
        word bits = draw(seed);
        int64_t chance = (uint32_t)bits / LAYERS;
        double gap = 2 * exponential(bits, seed);
        if (shop->now + gap >= until) {
            shop->unit_hours += shop->stock * (until - shop->now), shop->now = until;
            return;
        }
        shop->unit_hours += shop->stock * gap, shop->now += gap;
        /* Four units, less one for each cut above the chance. Comparisons would become branches. */
        shop->stock -= 4 + ((chance - two) >> 63) + ((chance - three) >> 63) + ((chance - four) >> 63);
    }
}

/* The mean profit. */
double runs(int64_t count, word seed) {
    const double horizon = 3600;
    double profit = 0;
    for (int64_t run = 0; run < count; run++) {
        Shop shop = {0, 0, 70};
        int64_t received = shop.stock;
        for (;;) {
            serve(&shop, horizon, 30, &seed);
            if (shop.now == horizon) break;
            int64_t ordered = 100 - shop.stock;
            double lead = fmax(48 + 0.8 * normal(&seed), 0), delivery = shop.now + lead;
            serve(&shop, fmin(delivery, horizon), 1, &seed);  /* an empty shop has nothing to do */
            shop.stock = shop.stock < 0 ? 0 : shop.stock;
            if (delivery >= horizon) break;
            double invoice = 10 + ordered * (ordered >= 50 ? 0.75 : 1);
            profit -= invoice * (1 - 0.0001 * (int)((lead - 48) / 3));
            shop.now = delivery, shop.stock += ordered, received += ordered;
        }
        profit += 2 * (received - shop.stock) - 0.1 * shop.unit_hours;
    }
    return profit / count;
}
