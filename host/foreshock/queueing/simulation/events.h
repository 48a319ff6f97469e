/* A network of queues, event by event. cffi reads this file too, so it has no directives. */

typedef struct {
    double arrival_rate, service_mean, service_scv, failure_rate, repair_rate;
    int servers, fails_idle;
    int first_route, routes;
} fs_des_station;

typedef struct {
    double below; /* The sum of the station's shares, up to and including this one. */
    int target;
} fs_des_route;

typedef struct {
    double in_system, in_queue, empty; /* Integrals over time. */
    double served;
} fs_des_tally;

/* Times through the network are counted in 256 even bins an octave, from 2^-32 units to 2^32. */
enum {
    FS_DES_BIN_BITS = 8,
    FS_DES_OCTAVES = 64
};

typedef struct fs_des fs_des;

/* Borrows both tables until fs_des_free. NULL if memory runs out. */
fs_des *fs_des_new(const fs_des_station *stations, int count, const fs_des_route *routes,
                   uint64_t seed);
/* Goes on for `span`, adding to a tally a station and to `bins`. Events, or -1 without memory. */
int64_t fs_des_run(fs_des *world, double span, fs_des_tally *tallies, double *bins);
void fs_des_free(fs_des *world);
