bool probe_wave(int32_t lat_a, int32_t lon_a, int32_t lat_b, int32_t lon_b, uint32_t span_ms);
unsigned probe_zones(int32_t lat_e7, int32_t lon_e7, uint32_t margin_m, uint16_t *zones);
size_t probe_tally_size(void);
/* The intensity that the owner would now announce for the vote's zone, or 0. */
uint8_t probe_vote(void *tally, const uint8_t *frame, size_t size, uint8_t wanted, uint32_t now_ms);
