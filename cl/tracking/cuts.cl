// `Cuts` and `Round` of the Rust interface, which describes them.

typedef struct {
    uint row_step;
    uint first_row;
    uint seed_hits;
    float y_slope;
    float z_slope;
} Round;

typedef struct {
    float link_residual;
    float seed_chi2;
    float tolerance;
    float scattering;
    float hit_chi2;
    float miss_penalty;
    float give_up;
    float foreign_penalty;
    uint least_hits;
    uint least_stiff_hits;
    float join_chi2;
    float outlier_chi2;
    float loop_distance;
    float mass;
} Cuts;
