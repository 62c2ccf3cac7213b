// The installed library as a host code calls it. With -DWITH_MPI it runs on two ranks.

#include <complex.h>
#include <hepcl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define CHECK(condition)                                                                           \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (printf("line %d: %s\n%s\n", __LINE__, #condition, hepcl_last_error()), exit(1)))
#define OK(call) CHECK((call) == HEPCL_OK)
#define FAILS(call, status, cause) CHECK((call) == (status) && strstr(hepcl_last_error(), cause))

enum { L = 4, T = 8, VOLUME = L * L * L * T };
static const size_t EXTENTS[4] = {L, L, L, T};
static const double TURN = 6.283185307179586, KAPPA = 0.1;
static size_t origin[4], size[4], volume;

static size_t even_odd(size_t site) {
    const size_t parity = (site % L + site / L % L + site / (L * L) % L + site / (L * L * L)) % 2;
    return site / 2 + parity * volume / 2;
}

// U_x = diag(e^ia, e^-ia, 1) with a = 2 pi t / T: a constant field in the x-t plane.
static double complex link_at(size_t site, int mu, int row, int column) {
    const double t = origin[3] + site / (L * L * L), sign = row == 0 ? 1 : row == 1 ? -1 : 0;
    return row != column ? 0 : mu == 0 ? cexp(I * sign * TURN * t / T) : 1;
}

static void links_in_every_order(hepcl_links *links) {
    static double complex plain[VOLUME][4][9], milc[VOLUME][4][9], qdp[4][VOLUME][9];
    void *directions[4] = {qdp[0], qdp[1], qdp[2], qdp[3]};
    for (size_t i = 0; i < volume * 36; i++) {
        milc[even_odd(i / 36)][i / 9 % 4][i % 9] = link_at(i / 36, i / 9 % 4, i % 9 / 3, i % 3);
    }
    OK(hepcl_links_import(links, milc, HEPCL_MILC));
    OK(hepcl_links_export(links, directions, HEPCL_QDP));
    OK(hepcl_links_import(links, directions, HEPCL_QDP));
    OK(hepcl_links_export(links, plain, HEPCL_LEXICOGRAPHIC));
    for (size_t i = 0; i < volume * 36; i++) {
        const double complex right = link_at(i / 36, i / 9 % 4, i % 9 / 3, i % 3);
        CHECK(plain[i / 36][i / 9 % 4][i % 9] == right);
        CHECK(qdp[i / 9 % 4][even_odd(i / 36)][i % 9] == right);
    }

    // A constant field solves the equations of motion, so the flow keeps it.
    double mean, spatial, energy, charge;
    OK(hepcl_links_flow(links, HEPCL_WILSON, 0.05, 2));
    OK(hepcl_links_plaquette(links, &mean, &spatial, NULL));
    OK(hepcl_links_clover(links, &energy, &charge));
    CHECK(fabs(mean - (5 + (1 + 2 * cos(TURN / T)) / 3) / 6) < 1e-12 && fabs(spatial - 1) < 1e-12);
    CHECK(fabs(energy - 2 * pow(sin(TURN / T), 2)) < 1e-12 && fabs(charge) < 1e-12);
    CHECK(hepcl_links_import(links, milc, 7) && strstr(hepcl_last_error(), "no order 7"));
}

// On unit links with periodic quarks, a constant source is an eigenvector.
static void a_solve(hepcl_links *links) {
    static double complex sources[2 * VOLUME * 12], solutions[2 * VOLUME * 12], other[VOLUME * 12];
    hepcl_quark quark = {.size = sizeof quark, .kappa = KAPPA, .is_periodic = 1};
    hepcl_solver *solver;
    OK(hepcl_solver_new(links, &quark, &solver));
    for (size_t i = 0; i < volume * 12; i++) {
        sources[i] = 1 + i % 12;
    }
    sources[volume * 12 + 1] = origin[3] == 0;
    size_t iterations[2];
    double residuals[2];
    OK(hepcl_solver_solve(solver, sources, solutions, 2, HEPCL_MILC, 1e-10, iterations, residuals));
    CHECK(iterations[1] > 5 && residuals[0] <= 1e-10 && residuals[1] <= 1e-10);
    for (size_t i = 0; i < volume * 12; i++) {
        CHECK(cabs(solutions[i] - sources[i] / (1 - 8 * KAPPA)) < 1e-7);
    }
    // The second source has spin 0 and colour 1, which is the fifth number in QDP's order.
    memset(sources, 0, sizeof sources);
    sources[4] = origin[3] == 0;
    OK(hepcl_solver_solve(solver, sources, other, 1, HEPCL_QDP, 1e-10, NULL, NULL));
    for (size_t i = 0; i < volume * 12; i++) {
        CHECK(cabs(other[i / 12 * 12 + i % 3 * 4 + i % 12 / 3] - solutions[volume * 12 + i]) <
              1e-9);
    }
    hepcl_solver_free(solver);

    // An older header's structure ends early, and gets the default: antiperiodic quarks.
    quark.size = offsetof(hepcl_quark, is_periodic);
    OK(hepcl_solver_new(links, &quark, &solver));
    OK(hepcl_solver_solve(solver, sources, sources, 1, HEPCL_QDP, 1e-10, NULL, NULL));
    CHECK(cabs(sources[volume * 12 - 8] - other[volume * 12 - 8]) > 1e-6);
    hepcl_solver_free(solver);
    quark.size = sizeof quark + 8;
    CHECK(hepcl_solver_new(links, &quark, &solver) && strstr(hepcl_last_error(), "quark.size"));
    CHECK(solver == NULL);
}

void a_histogram(hepcl_context *context) {
    const double edges[] = {0, 1, 10};
    const hepcl_axis axes[] = {
        {.size = sizeof *axes, .bins = 2, .low = 0, .high = 1, .is_closed = 1},
        {.size = sizeof *axes, .bins = 2, .edges = edges}};
    const float x[] = {0.1, 1, 0.5, -1};
    const int16_t y[] = {0, 9, 1, 0};
    const double w[] = {1, 2, 3, 4};
    const hepcl_column columns[] = {{x, HEPCL_FLOAT}, {y, HEPCL_INT16}},
                       weights = {w, HEPCL_DOUBLE};
    double values[4], variances[4];
    hepcl_hist *hist;
    OK(hepcl_hist_new(context, axes, 2, 1, &hist));
    OK(hepcl_hist_fill(hist, columns, &weights, 4));
    OK(hepcl_hist_values(hist, values, variances));
    CHECK(values[0] == 1 && values[1] == 0 && values[2] == 0 && values[3] == 5 &&
          variances[3] == 13);
    FAILS(hepcl_hist_fill(hist, columns, NULL, 4), HEPCL_INVALID, "weight");
    FAILS(hepcl_hist_fill(NULL, columns, NULL, 4), HEPCL_INVALID, "`hist` is null");
    FAILS(hepcl_hist_write(hist, "/no/such/folder.json"), HEPCL_FAILED, "folder.json");
    hepcl_hist_free(hist);
    hepcl_hist_free(NULL);
}

void a_straight_track(hepcl_context *context) {
    const char *settings = "[geometry]\nfield = 0\nregions = [{ rows = 60, x = 80, pitch = 1, "
                           "pad_width = 0.5, margin = 1 }]";
    hepcl_cluster clusters[60];
    float charges[60];
    for (int row = 0; row < 60; row++) {
        clusters[row] = (hepcl_cluster){3, row, 2, 0.75 * (80 + row)}, charges[row] = 50;
    }
    hepcl_tracker *tracker;
    size_t count;
    hepcl_track track = {.size = sizeof track};
    OK(hepcl_tracker_new(context, settings, NULL, 0, NULL, 0, &tracker));
    OK(hepcl_tracker_find(tracker, clusters, charges, 60, &count));
    OK(hepcl_tracker_track(tracker, 0, &track));
    CHECK(count == 1 && track.cluster_count == 60 && track.clusters[59] == 59);
    CHECK(fabs(track.eta - log(2)) < 1e-4 && fabs(track.dedx - 40) < 1e-2 && track.outer.x == 139);
    FAILS(hepcl_tracker_track(tracker, 1, &track), HEPCL_INVALID, "no track 1");
    hepcl_tracker_free(tracker);
}

int main(void) {
    hepcl_context *context;
    FAILS(hepcl_context_open("no such device", &context), HEPCL_UNSUPPORTED, "no such device");
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
    const size_t grid[4] = {1, 1, 1, 2};
    OK(hepcl_context_open_mpi(NULL, MPI_Comm_c2f(MPI_COMM_WORLD), &context));
#else
    const size_t *grid = NULL;
    OK(hepcl_context_open(NULL, &context));
    a_histogram(context);
    a_straight_track(context);
#endif
    hepcl_links *links;
    OK(hepcl_links_new(context, EXTENTS, grid, 64, &links));
    OK(hepcl_links_box(links, origin, size));
    volume = size[0] * size[1] * size[2] * size[3];
    printf("%zu sites on %s\n", volume, hepcl_context_name(context));
    hepcl_context_free(context);
    a_solve(links);
    links_in_every_order(links);
    hepcl_links_free(links);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
