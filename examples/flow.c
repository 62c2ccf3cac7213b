// A host code that hands hepcl its links in MILC's order, and has them flowed and measured.
//
//     cc flow.c $(pkg-config --cflags --libs hepcl) -lm

#include <complex.h>
#include <hepcl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { L = 4, LINKS = 4 * L * L * L * L };

static void check(hepcl_status status) {
    if (status != HEPCL_OK) {
        fprintf(stderr, "hepcl: %s\n", hepcl_last_error());
        exit(1);
    }
}

int main(void) {
    // Random links in a U(1) subgroup of SU(3).
    static double complex numbers[LINKS][3][3];
    for (int link = 0; link < LINKS; link++) {
        const double complex phase = cexp(I * rand() / (double)RAND_MAX);
        numbers[link][0][0] = phase, numbers[link][1][1] = conj(phase), numbers[link][2][2] = 1;
    }

    hepcl_context *context;
    hepcl_links *links;
    check(hepcl_context_open("auto", &context));
    check(hepcl_links_new(context, (size_t[]){L, L, L, L}, NULL, 64, &links));
    check(hepcl_links_import(links, numbers, HEPCL_MILC));
    for (int step = 1; step <= 5; step++) {
        double plaquette, energy, charge;
        check(hepcl_links_flow(links, HEPCL_WILSON, 0.02, 5));
        check(hepcl_links_plaquette(links, &plaquette, NULL, NULL));
        check(hepcl_links_clover(links, &energy, &charge));
        printf("t %.1f: plaquette %.6f, E %.6f, Q %.3f\n", 0.1 * step, plaquette, energy, charge);
    }
    check(hepcl_links_export(links, numbers, HEPCL_MILC));
    hepcl_links_free(links);
    hepcl_context_free(context);
}
