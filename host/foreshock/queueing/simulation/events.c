#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "draw.h"
#include "events.h"

typedef struct {
    double done; /* On the station's clock, which stops during repairs. */
    double born;
} job;

typedef struct {
    const fs_des_station *is;
    double arrival, flip; /* When the next outside job, and the next failure or repair, are due. */
    double lost;          /* How far the station's clock is behind. */
    double tallied;
    bool down;
    job *serving; /* A heap, soonest first. */
    size_t busy;
    double *waiting; /* A ring of birth times; `room` is 0 or a power of two. */
    size_t head, queued, room;
} station;

struct fs_des {
    station *stations;
    const fs_des_route *routes;
    size_t count;
    double *due;     /* By station. */
    size_t *soonest; /* A tournament of stations: the winner at 1, the leaves from `count` on. */
    double now;
    uint64_t stream;
    fs_des_tally *tallies;
    double *bins;
    bool exhausted;
};

static void schedule(fs_des *world, size_t index) {
    const station *at = &world->stations[index];
    double due = at->busy && !at->down ? at->serving[0].done + at->lost : HUGE_VAL;
    due = at->arrival < due ? at->arrival : due;
    due = at->flip < due ? at->flip : due;
    world->due[index] = due;
    for (size_t node = world->count + index; node > 1; node /= 2) {
        size_t rival = world->soonest[node ^ 1];
        double rival_due = world->due[rival];
        index = rival_due < due ? rival : index;
        due = rival_due < due ? rival_due : due;
        world->soonest[node / 2] = index;
    }
}

static void tally(fs_des *world, size_t index) {
    station *at = &world->stations[index];
    fs_des_tally *sums = &world->tallies[index];
    double span = world->now - at->tallied;
    sums->in_system += span * (double)(int64_t)(at->busy + at->queued);
    sums->in_queue += span * (double)(int64_t)at->queued;
    sums->empty += span * (at->busy == 0);
    at->tallied = world->now;
}

static void start(fs_des *world, station *at, double born) {
    double work = at->is->service_mean * draw_service(&world->stream, at->is->service_scv);
    /* A repair's whole length is in `lost` from its start, so work counts from its end. */
    job fresh = {(at->down ? at->flip : world->now) - at->lost + work, born};
    size_t hole = at->busy++;
    for (; hole && fresh.done < at->serving[(hole - 1) / 2].done; hole = (hole - 1) / 2) {
        at->serving[hole] = at->serving[(hole - 1) / 2];
    }
    at->serving[hole] = fresh;
}

static double take_finished(station *at) {
    double born = at->serving[0].born;
    job last = at->serving[--at->busy];
    size_t hole = 0;
    for (size_t child = 1; child < at->busy; child = 2 * hole + 1) {
        child += child + 1 < at->busy && at->serving[child + 1].done < at->serving[child].done;
        if (last.done <= at->serving[child].done) {
            break;
        }
        at->serving[hole] = at->serving[child];
        hole = child;
    }
    at->serving[hole] = last;
    return born;
}

static bool widen(station *at) {
    size_t room = at->room ? 2 * at->room : 64;
    double *ring = realloc(at->waiting, room * sizeof *ring);
    if (!ring) {
        return false;
    }
    memcpy(ring + at->room, ring, at->head * sizeof *ring);
    at->waiting = ring;
    at->room = room;
    return true;
}

static void admit(fs_des *world, station *at, double born) {
    if (!at->is->fails_idle && !at->busy) {
        at->flip = world->now + draw_wait(&world->stream, at->is->failure_rate);
    }
    if (at->busy < (size_t)at->is->servers) {
        start(world, at, born);
    } else if (at->queued < at->room || widen(at)) {
        at->waiting[(at->head + at->queued++) & (at->room - 1)] = born;
    } else {
        world->exhausted = true;
    }
}

/* A double's exponent and leading bits are the bin. */
static void leave(fs_des *world, double born) {
    double time = world->now - born;
    int64_t bits = 0;
    memcpy(&bits, &time, sizeof bits);
    int64_t bin =
        (bits >> (52 - FS_DES_BIN_BITS)) - ((1023 - FS_DES_OCTAVES / 2) << FS_DES_BIN_BITS);
    int64_t last = (FS_DES_OCTAVES << FS_DES_BIN_BITS) - 1;
    bin = bin < 0 ? 0 : bin;
    world->bins[bin > last ? last : bin] += 1;
}

static void pass_on(fs_des *world, const fs_des_station *from, double born) {
    double choice = draw_uniform(&world->stream);
    for (int route = from->first_route; route < from->first_route + from->routes; route++) {
        if (choice < world->routes[route].below) {
            size_t target = (size_t)world->routes[route].target;
            tally(world, target);
            admit(world, &world->stations[target], born);
            schedule(world, target);
            return;
        }
    }
    leave(world, born);
}

static void finish(fs_des *world, station *at) {
    double born = take_finished(at);
    if (at->queued) {
        start(world, at, at->waiting[at->head]);
        at->head = (at->head + 1) & (at->room - 1);
        at->queued--;
    } else if (!at->is->fails_idle && !at->busy) {
        at->flip = HUGE_VAL;
    }
    pass_on(world, at->is, born);
}

static void flip(fs_des *world, station *at) {
    at->down = !at->down;
    double span = draw_wait(&world->stream, at->down ? at->is->repair_rate : at->is->failure_rate);
    at->flip = world->now + span;
    at->lost += at->down ? span : 0;
}

static void step(fs_des *world, size_t index) {
    station *at = &world->stations[index];
    world->now = world->due[index];
    tally(world, index);
    if (at->arrival == world->now) {
        at->arrival += draw_wait(&world->stream, at->is->arrival_rate);
        admit(world, at, world->now);
    } else if (at->flip == world->now) {
        flip(world, at);
    } else {
        world->tallies[index].served += 1;
        finish(world, at);
    }
    schedule(world, index);
}

int64_t fs_des_run(fs_des *world, double span, fs_des_tally *tallies, double *bins) {
    double end = world->now + span;
    int64_t events = 0;
    world->tallies = tallies;
    world->bins = bins;
    for (; world->due[world->soonest[1]] < end && !world->exhausted; events++) {
        step(world, world->soonest[1]);
    }
    world->now = end;
    for (size_t index = 0; index < world->count; index++) {
        tally(world, index);
    }
    return world->exhausted ? -1 : events;
}

static bool open_stations(fs_des *world, const fs_des_station *stations) {
    for (size_t index = 0; index < world->count; index++) {
        world->soonest[world->count + index] = index;
    }
    for (size_t node = world->count - 1; node; node--) {
        world->soonest[node] = world->soonest[2 * node];
    }
    for (size_t index = 0; index < world->count; index++) {
        station *at = &world->stations[index];
        at->is = &stations[index];
        at->arrival = draw_wait(&world->stream, at->is->arrival_rate);
        at->flip = draw_wait(&world->stream, at->is->fails_idle ? at->is->failure_rate : 0);
        at->serving = calloc((size_t)at->is->servers, sizeof *at->serving);
        if (!at->serving) {
            return false;
        }
        schedule(world, index);
    }
    return true;
}

fs_des *fs_des_new(const fs_des_station *stations, int count, const fs_des_route *routes,
                   uint64_t seed) {
    fs_des *world = count > 0 ? malloc(sizeof *world) : NULL;
    if (!world) {
        return NULL;
    }
    *world = (fs_des){.routes = routes, .count = (size_t)count, .stream = seed};
    world->stations = calloc(world->count, sizeof *world->stations);
    world->due = calloc(world->count, sizeof *world->due);
    world->soonest = calloc(2 * world->count, sizeof *world->soonest);
    if (world->stations && world->due && world->soonest && open_stations(world, stations)) {
        return world;
    }
    fs_des_free(world);
    return NULL;
}

void fs_des_free(fs_des *world) {
    for (size_t index = 0; world->stations && index < world->count; index++) {
        free(world->stations[index].serving);
        free(world->stations[index].waiting);
    }
    free(world->stations);
    free(world->due);
    free(world->soonest);
    free(world);
}
