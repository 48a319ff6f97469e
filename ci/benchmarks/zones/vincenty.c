/* The three-cities model as one would write it by hand: a geodesic for each predicate. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define RADIANS (3.14159265358979323846 / 180)
#define A 6378137.0
#define F (1 / 298.257223563)
#define B (A * (1 - F))

/* Vincenty's inverse method (1975). No point of the workload is near an antipode. */
static double distance_m(double lat1, double lon1, double lat2, double lon2) {
    const double tan1 = (1 - F) * tan(lat1 * RADIANS);
    const double tan2 = (1 - F) * tan(lat2 * RADIANS);
    const double cos1 = 1 / sqrt(1 + tan1 * tan1);
    const double cos2 = 1 / sqrt(1 + tan2 * tan2);
    const double sin1 = tan1 * cos1;
    const double sin2 = tan2 * cos2;
    const double apart = (lon2 - lon1) * RADIANS;
    double lambda = apart;
    for (int i = 0; i < 100; i++) {
        const double sin_lambda = sin(lambda);
        const double cos_lambda = cos(lambda);
        const double east = cos2 * sin_lambda;
        const double north = cos1 * sin2 - sin1 * cos2 * cos_lambda;
        const double s = sqrt(east * east + north * north);
        if (s == 0) {
            return 0;
        }
        const double c = sin1 * sin2 + cos1 * cos2 * cos_lambda;
        const double sigma = atan2(s, c);
        const double sin_alpha = cos1 * east / s;
        const double cos2_alpha = 1 - sin_alpha * sin_alpha;
        const double m = cos2_alpha == 0 ? 0 : c - 2 * sin1 * sin2 / cos2_alpha;
        const double k = F / 16 * cos2_alpha * (4 + F * (4 - 3 * cos2_alpha));
        const double before = lambda;
        lambda = apart + (1 - k) * F * sin_alpha * (sigma + k * s * (m + k * c * (2 * m * m - 1)));
        if (fabs(lambda - before) < 1e-12) {
            const double u = cos2_alpha * (A * A - B * B) / (B * B);
            const double a = 1 + u / 16384 * (4096 + u * (-768 + u * (320 - 175 * u)));
            const double b = u / 1024 * (256 + u * (-128 + u * (74 - 47 * u)));
            const double last = b / 6 * m * (4 * s * s - 3) * (4 * m * m - 3);
            return B * a * (sigma - b * s * (m + b / 4 * (c * (2 * m * m - 1) - last)));
        }
    }
    return NAN;
}

/* Writes a bit for each label, in the labels' sorted order. */
void route_with_vincenty(const double *lats, const double *lons, size_t count, int32_t *masks) {
    for (size_t i = 0; i < count; i++) {
        int32_t mask = distance_m(55.755841, 37.617563, lats[i], lons[i]) <= 30e3;
        mask |= (distance_m(55.755841, 37.617563, lats[i], lons[i]) <= 200e3) << 1;
        if (distance_m(55.030194, 82.920447, lats[i], lons[i]) <= 30e3) {
            mask |= 1 << 2;
            mask |= (distance_m(55.177972, 82.973500, lats[i], lons[i]) <= 3.6e3) << 3;
        }
        masks[i] = mask | (distance_m(59.939090, 30.315831, lats[i], lons[i]) <= 30e3) << 4;
    }
}

/* The floor for any router: read each point and write a word. */
void route_nowhere(const double *lats, const double *lons, size_t count, int32_t *masks) {
    for (size_t i = 0; i < count; i++) {
        masks[i] = lats[i] > lons[i];
    }
}
