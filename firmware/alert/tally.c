#include "alert/tally.h"

#include "alert/intensity.h"
#include "base/timing.h"

/* For the time that votes take to arrive, for late picks, and for rounded places. */
#define SLACK_MS 1000U
#define VOTE_LASTS_MS 60000U

typedef uint32_t vote_set; /* a bit for each place in `votes` */

static uint32_t peaked_ms(const fs_vote *vote) {
    return vote->picked_ms + vote->rising_ms;
}

/* One station may pick the P wave and another only the S wave, so it is the stretches of growing
 * shaking that are compared. */
static bool agree(const fs_vote *a, const fs_vote *b) {
    const int32_t a_later_ms = (int32_t)(a->picked_ms - peaked_ms(b));
    const int32_t b_later_ms = (int32_t)(b->picked_ms - peaked_ms(a));
    const int32_t gap_ms = a_later_ms > b_later_ms ? a_later_ms : b_later_ms;
    return gap_ms <= (int32_t)SLACK_MS ||
           fs_wave_could_take(a->place, b->place, (uint32_t)gap_ms - SLACK_MS);
}

static vote_set voters_of(const fs_tally *tally, unsigned verdict) {
    vote_set voters = 0;
    for (unsigned i = 0; i < FS_TALLY_VOTES; i++) {
        voters |= (tally->votes[i].zones >> verdict & 1U) << i;
    }
    return voters;
}

/* FS_TALLY_VOTES if there is none. */
static unsigned strongest_of(const fs_tally *tally, vote_set among) {
    unsigned best = FS_TALLY_VOTES;
    for (unsigned i = 0; i < FS_TALLY_VOTES; i++) {
        if ((among >> i & 1U) != 0 &&
            (best == FS_TALLY_VOTES || tally->votes[i].intensity > tally->votes[best].intensity)) {
            best = i;
        }
    }
    return best;
}

static vote_set agreeing_with(const fs_tally *tally, unsigned member, vote_set among) {
    vote_set agreeing = 0;
    for (unsigned i = 0; i < FS_TALLY_VOTES; i++) {
        if (i != member && (among >> i & 1U) != 0 &&
            agree(&tally->votes[member], &tally->votes[i])) {
            agreeing |= 1U << i;
        }
    }
    return agreeing;
}

/* Adds the strongest vote that agrees with all so far until there are `wanted`, and returns the
 * least intensity among them, or 0. */
static uint8_t gather(const fs_tally *tally, unsigned member, vote_set among, unsigned wanted) {
    uint8_t least = tally->votes[member].intensity;
    for (; wanted > 1; wanted--) {
        among = agreeing_with(tally, member, among);
        member = strongest_of(tally, among);
        if (member == FS_TALLY_VOTES) {
            return 0;
        }
        least = tally->votes[member].intensity < least ? tally->votes[member].intensity : least;
    }
    return least;
}

/* The intensity that `wanted` stations, `voter` among them, agree on. Each partner is tried in
 * turn, so that a strong stray vote can't stand in the way of the true ones. */
static uint8_t agreed_intensity(const fs_tally *tally, unsigned voter, vote_set among,
                                unsigned wanted) {
    const uint8_t own = tally->votes[voter].intensity;
    if (wanted <= 1) {
        return own;
    }
    among = agreeing_with(tally, voter, among);
    uint8_t best = 0;
    while (among != 0 && best < own) {
        const unsigned partner = strongest_of(tally, among);
        if (tally->votes[partner].intensity <= best) {
            break;
        }
        const uint8_t found = gather(tally, partner, among, wanted - 1);
        best = found > best ? found : best;
        among &= ~(1U << partner);
    }
    return best < own ? best : own;
}

static vote_set grown_since(const fs_tally *tally, uint32_t since_ms) {
    vote_set grown = 0;
    for (unsigned i = 0; i < FS_TALLY_VOTES; i++) {
        grown |= (vote_set)fs_due(peaked_ms(&tally->votes[i]), since_ms) << i;
    }
    return grown;
}

/* A verdict is replaced by a stronger one or, after a rest, by one on newer shaking alone. */
static void decide(fs_tally *tally, unsigned index, unsigned voter,
                   const fs_wire_settings *settings, uint32_t now_ms) {
    fs_verdict *verdict = &tally->verdicts[index];
    vote_set voters = voters_of(tally, index);
    uint8_t intensity = agreed_intensity(tally, voter, voters, settings->alert_stations);
    if (intensity <= verdict->intensity) {
        voters &= grown_since(tally, verdict->decided_ms);
        if (now_ms - verdict->decided_ms < fs_verdict_rest_ms(settings) ||
            (voters >> voter & 1U) == 0) {
            return;
        }
        intensity = agreed_intensity(tally, voter, voters, settings->alert_stations);
    }
    if (intensity == 0) {
        return;
    }
    if (fs_intensity_passes(verdict->intensity, intensity, settings->alert_intensity)) {
        verdict->is_urgent = true;
    } else if (verdict->owed == 0) {
        verdict->is_urgent = false;
    }
    if (verdict->owed == 0) {
        verdict->decided_ms = now_ms;
    }
    verdict->intensity = intensity;
    verdict->owed = verdict->sides;
}

static unsigned strength_of_zone(const fs_tally *tally, unsigned verdict) {
    const unsigned strongest = strongest_of(tally, voters_of(tally, verdict));
    return strongest == FS_TALLY_VOTES ? 0 : tally->votes[strongest].intensity;
}

/* FS_TALLY_ZONES if every place is taken by a zone that shakes harder. */
static unsigned verdict_for(fs_tally *tally, const fs_wire_zone_pick *pick) {
    unsigned weakest = 0;
    for (unsigned i = 0; i < FS_TALLY_ZONES; i++) {
        if (tally->verdicts[i].sides != 0 && tally->verdicts[i].zone == pick->zone) {
            return i;
        }
        if (strength_of_zone(tally, i) < strength_of_zone(tally, weakest)) {
            weakest = i;
        }
    }
    if (strength_of_zone(tally, weakest) > pick->intensity) {
        return FS_TALLY_ZONES;
    }
    for (unsigned i = 0; i < FS_TALLY_VOTES; i++) {
        tally->votes[i].zones &= (uint8_t)~(1U << weakest);
    }
    tally->verdicts[weakest] = (fs_verdict){.zone = pick->zone};
    return weakest;
}

/* The strongest `wanted` of every zone. */
static vote_set deciding_votes(const fs_tally *tally, unsigned wanted) {
    vote_set deciding = 0;
    for (unsigned verdict = 0; verdict < FS_TALLY_ZONES; verdict++) {
        vote_set left = voters_of(tally, verdict);
        for (unsigned taken = 0; taken < wanted && left != 0; taken++) {
            const vote_set strongest = 1U << strongest_of(tally, left);
            deciding |= strongest;
            left &= ~strongest;
        }
    }
    return deciding;
}

/* The station's own place, or else a free one, the weakest that decides nothing, or one weaker
 * than `vote`; of equals the oldest. FS_TALLY_VOTES if there is none. */
static unsigned place_for(fs_tally *tally, const fs_vote *vote, unsigned wanted) {
    for (unsigned i = 0; i < FS_TALLY_VOTES; i++) {
        if (tally->votes[i].zones != 0 && tally->votes[i].station == vote->station) {
            return i;
        }
    }
    const vote_set deciding = deciding_votes(tally, wanted);
    unsigned best = FS_TALLY_VOTES;
    unsigned least = 1U << 8 | vote->intensity;
    uint32_t oldest_ms = peaked_ms(vote);
    for (unsigned i = 0; i < FS_TALLY_VOTES; i++) {
        const fs_vote *other = &tally->votes[i];
        const unsigned worth = other->zones == 0 ? 0 : (deciding >> i & 1U) << 8 | other->intensity;
        if (worth < least || (worth == least && !fs_due(peaked_ms(other), oldest_ms))) {
            best = i;
            least = worth;
            oldest_ms = peaked_ms(other);
        }
    }
    if (best < FS_TALLY_VOTES) {
        tally->votes[best].zones = 0;
    }
    return best;
}

/* Returns whether `vote` said anything new. */
static bool merge(fs_vote *held, const fs_vote *vote) {
    if (held->zones == 0 || fs_due(vote->picked_ms, held->picked_ms + SLACK_MS)) {
        *held = *vote;
        return true;
    }
    if (fs_due(held->picked_ms, vote->picked_ms + SLACK_MS) && vote->intensity < held->intensity) {
        return false; /* an earlier pick's, overtaken on its way */
    }
    const bool is_new = (held->zones & vote->zones) == 0 || vote->intensity > held->intensity;
    held->zones |= vote->zones;
    /* The copy that came fastest tells the time best. */
    if (fs_due(held->picked_ms, vote->picked_ms)) {
        held->picked_ms = vote->picked_ms;
    }
    if (vote->intensity > held->intensity) {
        held->intensity = vote->intensity;
        held->rising_ms = vote->rising_ms;
    }
    return is_new;
}

void fs_tally_count(fs_tally *tally, const fs_wire_zone_pick *pick,
                    const fs_wire_settings *settings, uint32_t now_ms) {
    const unsigned index = verdict_for(tally, pick);
    if (index == FS_TALLY_ZONES) {
        return;
    }
    fs_verdict *verdict = &tally->verdicts[index];
    const unsigned side = 1U << pick->side % FS_ZONE_SIDES;
    if (verdict->intensity > 0 && (verdict->sides & side) == 0) {
        verdict->owed |= side & 3U;
    }
    verdict->sides |= side & 3U;

    const uint32_t *id = pick->station.word;
    const fs_vote vote = {
        .station = id[0] ^ id[1] ^ id[2] ^ id[3],
        .picked_ms = now_ms - pick->age_ms,
        .place = fs_place_of((fs_position){pick->lat_e7, pick->lon_e7}),
        .rising_ms = pick->rising_ms,
        .intensity = pick->intensity,
        .zones = (uint8_t)(1U << index),
    };
    const unsigned voter = place_for(tally, &vote, settings->alert_stations);
    if (voter < FS_TALLY_VOTES && merge(&tally->votes[voter], &vote)) {
        decide(tally, index, voter, settings, now_ms);
    }
}

void fs_tally_expire(fs_tally *tally, const fs_wire_settings *settings, uint32_t now_ms) {
    for (unsigned i = 0; i < FS_TALLY_VOTES; i++) {
        fs_vote *vote = &tally->votes[i];
        if (vote->zones != 0 && fs_due(now_ms, peaked_ms(vote) + VOTE_LASTS_MS)) {
            vote->zones = 0;
        }
    }
    for (unsigned i = 0; i < FS_TALLY_ZONES; i++) {
        fs_verdict *verdict = &tally->verdicts[i];
        if (verdict->sides != 0 &&
            now_ms - verdict->decided_ms >= settings->alert_lifetime_s * 1000U) {
            verdict->intensity = 0;
            verdict->owed = 0;
            verdict->unreported = 0;
        }
    }
}
