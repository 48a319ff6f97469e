#include "detector/trigger.h"

#define ONE_Q24 (1U << 24)

/* A mainshock can arrive while its foreshock still holds the trigger on. Four times the amplitude
 * of all that came before is a new pick, once the last one's own rise is over. */
#define RETRIGGER_ENERGY_SHIFT 4
#define RETRIGGER_AFTER_WINDOWS 4

/* An S wave puts over four times the vertical's energy on the two horizontals; a P wave, less. */
#define SHEAR_ENERGY_SHIFT 2

/* Split so that 60-bit energies don't overflow. */
static int64_t times_q24(int64_t value, uint32_t factor_q24) {
    return (value >> 24) * factor_q24 + (((value & (ONE_Q24 - 1)) * factor_q24) >> 24);
}

void fs_trigger_init(fs_trigger *trigger, const fs_trigger_settings *settings) {
    *trigger = (fs_trigger){
        .least_lta = (int64_t)settings->floor * settings->floor + 1,
        .inverse_on_q24 = UINT32_MAX / settings->on_q8,
        .inverse_off_q24 = UINT32_MAX / settings->off_q8,
        .sta_samples = settings->sta_samples,
        .lta_samples = settings->lta_samples,
    };
}

bool fs_trigger_armed(const fs_trigger *trigger) {
    return trigger->seen >= trigger->lta_samples / 2;
}

static int64_t background(const fs_trigger *trigger) {
    return trigger->lta > trigger->least_lta ? trigger->lta : trigger->least_lta;
}

uint16_t fs_trigger_ratio_q8(const fs_trigger *trigger) {
    const uint64_t ratio_q8 = (uint64_t)trigger->sta / (((uint64_t)background(trigger) + 255) >> 8);
    return ratio_q8 > UINT16_MAX ? UINT16_MAX : (uint16_t)ratio_q8;
}

static void average(fs_trigger *trigger, int64_t vertical, int64_t horizontal, bool frozen) {
    if (trigger->seen < trigger->lta_samples) {
        /* Plain means until the windows are full, so that neither starts out too low. */
        trigger->lta_weight_q24 = ONE_Q24 / ++trigger->seen;
        if (trigger->seen <= trigger->sta_samples) {
            trigger->sta_weight_q24 = trigger->lta_weight_q24;
        }
    }
    trigger->sta += times_q24(vertical - trigger->sta, trigger->sta_weight_q24);
    trigger->side_sta += times_q24(horizontal - trigger->side_sta, trigger->sta_weight_q24);
    /* A flat line says nothing of the background; learning from it would make noise an event. */
    if (!frozen) {
        trigger->lta += times_q24(vertical - trigger->lta, trigger->lta_weight_q24);
        trigger->side_lta += times_q24(horizontal - trigger->side_lta, trigger->lta_weight_q24);
    }
}

static bool has_jumped(fs_trigger *trigger) {
    if (trigger->sta > trigger->peak) {
        trigger->peak = trigger->sta;
    }
    if (++trigger->since_pick % trigger->sta_samples == 0) {
        trigger->older[1] = trigger->older[0];
        trigger->older[0] = trigger->peak;
    }
    return trigger->since_pick >= RETRIGGER_AFTER_WINDOWS * trigger->sta_samples &&
           trigger->sta >> RETRIGGER_ENERGY_SHIFT > trigger->older[1];
}

static bool exceeds(const fs_trigger *trigger, int64_t sta, int64_t lta, bool was_over) {
    return times_q24(sta, was_over ? trigger->inverse_off_q24 : trigger->inverse_on_q24) >= lta;
}

/* The vertical often hardly shows an S wave, whose time and peak the gateway needs. */
static bool is_shearing(const fs_trigger *trigger) {
    return (trigger->shearing || trigger->side_sta >> SHEAR_ENERGY_SHIFT > trigger->sta) &&
           exceeds(trigger, trigger->side_sta, trigger->side_lta + trigger->least_lta,
                   trigger->shearing);
}

bool fs_trigger_step(fs_trigger *trigger, int64_t vertical, int64_t horizontal, bool frozen) {
    average(trigger, vertical, horizontal, frozen);
    if (!fs_trigger_armed(trigger)) {
        return false;
    }
    const bool was_on = trigger->on;
    trigger->shearing = is_shearing(trigger);
    trigger->on = trigger->shearing || exceeds(trigger, trigger->sta, background(trigger), was_on);
    if (!trigger->on || (was_on && !has_jumped(trigger))) {
        return false;
    }
    trigger->since_pick = 0;
    trigger->peak = trigger->sta;
    return true;
}
