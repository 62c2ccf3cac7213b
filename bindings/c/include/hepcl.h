/* hepcl's interface for C. It is generated from bindings/c/src; docs/c.md has its rules. */

#ifndef HEPCL_H
#define HEPCL_H

#include <stddef.h>
#include <stdint.h>

// An open device.
typedef struct hepcl_context hepcl_context;

typedef struct hepcl_hist hepcl_hist;

// A gauge field on a device.
typedef struct hepcl_links hepcl_links;

// A solver, with its own copy of the links.
typedef struct hepcl_solver hepcl_solver;

// A tracker, with the tracks of its last event.
typedef struct hepcl_tracker hepcl_tracker;

// `HEPCL_OK`, or the kind of an error whose message `hepcl_last_error` has.
typedef int hepcl_status;

// Bins that hold their lower edge and not their upper. Start with
// `hepcl_axis axis = {.size = sizeof axis, .bins = ...};`.
typedef struct {
  size_t size;
  size_t bins;
  double low;
  double high;
  // If it is not null, `bins + 1` edges instead of even ones from `low` to `high`.
  const double *edges;
  // Whether the edges from `low` to `high` are even in their logarithms.
  int is_logarithmic;
  // Whether the last bin holds its upper edge too.
  int is_closed;
} hepcl_axis;

// The type of an array's samples.
typedef int hepcl_type;

// An array of samples or weights.
typedef struct {
  const void *values;
  hepcl_type type;
} hepcl_column;

// How a rank's complex numbers lie in memory, with the slowest index first. Even-odd sites are all the
// even ones and then the odd ones, each with x fastest.
typedef int hepcl_order;

typedef int hepcl_action;

typedef int hepcl_method;

// The operator M = A - kappa H, and how to solve it. A member that is zero has its default, so start
// with `hepcl_quark quark = {.size = sizeof quark, .kappa = ...};`.
typedef struct {
  size_t size;
  // 1 / (2 m + 8) for the bare mass m. It has no default.
  double kappa;
  double csw;
  // For open boundaries; by default 1.
  double cf;
  // Whether the quarks are periodic in time, and not antiperiodic.
  int is_periodic;
  hepcl_method method;
  // For each source; by default 100,000.
  size_t most_iterations;
} hepcl_quark;

// A measured point in its sector's frame, in cm.
typedef struct {
  uint16_t sector;
  uint16_t row;
  float y;
  float z;
} hepcl_cluster;

// A track at one place, in a sector's frame and pointing outwards.
typedef struct {
  uint32_t sector;
  float x;
  // y, z, sin phi, dz/ds and q/pT.
  float parameters[5];
  // The lower triangle, row by row.
  float covariance[15];
} hepcl_state;

// Start with `hepcl_track track = {.size = sizeof track};`.
typedef struct {
  size_t size;
  // The indices of its clusters, from the inside out. They last until the tracker's next event.
  const uint32_t *clusters;
  size_t cluster_count;
  float pt;
  float eta;
  float phi;
  int32_t charge;
  float chi2;
  uint32_t degrees_of_freedom;
  float z_offset;
  // Zero without charges.
  float dedx;
  // To the left of the beam line, and along it.
  float closest_approach[2];
  int32_t is_further_turn;
  int32_t flies_inwards;
  hepcl_state inner;
  hepcl_state outer;
} hepcl_track;

#define HEPCL_DOUBLE 0

#define HEPCL_FLOAT 1

#define HEPCL_INT8 2

#define HEPCL_UINT8 3

#define HEPCL_INT16 4

#define HEPCL_UINT16 5

#define HEPCL_INT32 6

#define HEPCL_UINT32 7

#define HEPCL_INT64 8

#define HEPCL_UINT64 9

// Links: t, z, y, x, direction, row, column. Spinors: t, z, y, x, spin, colour.
#define HEPCL_LEXICOGRAPHIC 0

// Links: even-odd site, direction, row, column. Spinors: even-odd site, spin, colour.
#define HEPCL_MILC 1

// Links: four pointers, one for each direction, to even-odd site, row, column. Spinors: even-odd site,
// colour, spin.
#define HEPCL_QDP 2

#define HEPCL_WILSON 0

#define HEPCL_SYMANZIK 1

// BiCGStab, or multigrid if that would finish sooner; CG where they fail.
#define HEPCL_AUTO 0

#define HEPCL_CG 1

#define HEPCL_BICGSTAB 2

#define HEPCL_MULTIGRID 3

#define HEPCL_OK 0

// An argument makes no sense, or is past a limit.
#define HEPCL_INVALID 1

// There is no such device, or it cannot do the job.
#define HEPCL_UNSUPPORTED 2

// The device cannot hold the data. Its context stays usable.
#define HEPCL_OUT_OF_MEMORY 3

// A solver has stopped short of its tolerance.
#define HEPCL_NOT_CONVERGED 4

// Any other error, such as the driver's or another rank's.
#define HEPCL_FAILED 5

// A fault in hepcl. The handles of that call can only be freed.
#define HEPCL_INTERNAL 6

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Opens "auto" (as does null), "host", "gpu", "cpu", "amd", "nvidia", "intel", an index, or part of
// a name.
hepcl_status hepcl_context_open(const char *selector, hepcl_context **context);

// The same for all ranks of a communicator, which is given as `MPI_Comm_c2f(communicator)`. Each takes
// the next device on its machine. This, and all that is done with its links and solvers, is collective.
hepcl_status hepcl_context_open_mpi(const char *selector,
                                    int communicator,
                                    hepcl_context **context);

// The device's name, which lasts as long as the context.
const char *hepcl_context_name(const hepcl_context *context);

// What was made with it stays usable.
void hepcl_context_free(hepcl_context *context);

// A histogram of `count` axes. If it `is_weighted`, every fill needs weights.
hepcl_status hepcl_hist_new(const hepcl_context *context,
                            const hepcl_axis *axes,
                            size_t count,
                            int is_weighted,
                            hepcl_hist **hist);

// Adds `len` samples, from a column for each axis. `weights` is null or one more.
hepcl_status hepcl_hist_fill(hepcl_hist *hist,
                             const hepcl_column *columns,
                             const hepcl_column *weights,
                             size_t len);

// Gives each bin's count or sum of weights, and its variance, with the last axis fastest. Samples
// outside the bins are left out.
hepcl_status hepcl_hist_values(const hepcl_hist *hist, double *values, double *variances);

// Writes it with its flow bins as UHI's JSON, which Python's `hist` opens.
hepcl_status hepcl_hist_write(const hepcl_hist *hist, const char *path);

hepcl_status hepcl_hist_clear(hepcl_hist *hist);

void hepcl_hist_free(hepcl_hist *hist);

// Unit links on a lattice with the four `extents` x, y, z, t. They and their spinors are `float`s or
// `double`s, for 32 or 64 `bits`. `grid` has the ranks along each direction, which are numbered with x
// fastest; null chooses it.
hepcl_status hepcl_links_new(const hepcl_context *context,
                             const size_t *extents,
                             const size_t *grid,
                             int bits,
                             hepcl_links **links);

// Gives this rank's sites: four numbers each for their first corner and their extents.
hepcl_status hepcl_links_box(const hepcl_links *links, size_t *origin, size_t *extents);

// Replaces this rank's links.
hepcl_status hepcl_links_import(hepcl_links *links, const void *numbers, hepcl_order order);

// Copies this rank's links to `numbers`. It is not collective.
hepcl_status hepcl_links_export(const hepcl_links *links, void *numbers, hepcl_order order);

// The mean of Re tr P / 3 over all plaquettes, the spatial ones and the temporal ones.
hepcl_status hepcl_links_plaquette(const hepcl_links *links,
                                   double *mean,
                                   double *spatial,
                                   double *temporal);

// The clover's mean energy density E and its topological charge, with MILC's sign.
hepcl_status hepcl_links_clover(const hepcl_links *links, double *energy, double *charge);

// Takes that many steps of gradient flow, in place.
hepcl_status hepcl_links_flow(hepcl_links *links, hepcl_action action, double step, size_t steps);

void hepcl_links_free(hepcl_links *links);

// Later changes to the links do not reach it.
hepcl_status hepcl_solver_new(const hepcl_links *links,
                              const hepcl_quark *quark,
                              hepcl_solver **solver);

// Solves M x = b for `count` sources, one after another in `sources`, in the DeGrand-Rossi basis. On
// success each true residual |b - M x| / |b| is within the tolerance; otherwise `solutions` stay as they
// were. `iterations` and `residuals` get a number for each source.
hepcl_status hepcl_solver_solve(hepcl_solver *solver,
                                const void *sources,
                                void *solutions,
                                size_t count,
                                hepcl_order order,
                                double tolerance,
                                size_t *iterations,
                                double *residuals);

void hepcl_solver_free(hepcl_solver *solver);

// The message of this thread's last error, in UTF-8. It lasts until the thread's next error.
const char *hepcl_last_error(void);

// `settings` is the text of a file for `hepcl track --settings`, or null for ALICE's chamber. The maps
// are that many points of (r, phi, z, dr, dphi, dz) and of (r, z, br, bz); no points are no map.
hepcl_status hepcl_tracker_new(const hepcl_context *context,
                               const char *settings,
                               const float *distortions,
                               size_t distortion_points,
                               const float *field,
                               size_t field_points,
                               hepcl_tracker **tracker);

// Finds the tracks of an event or a time frame of `len` clusters, and gives their number. `charges` is
// null, or has one for each cluster.
hepcl_status hepcl_tracker_find(hepcl_tracker *tracker,
                                const hepcl_cluster *clusters,
                                const float *charges,
                                size_t len,
                                size_t *tracks);

// Gives one track of the last event.
hepcl_status hepcl_tracker_track(const hepcl_tracker *tracker, size_t index, hepcl_track *track);

void hepcl_tracker_free(hepcl_tracker *tracker);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* HEPCL_H */
