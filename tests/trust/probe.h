/* Declarations for cffi. An end is a channel with its settings. */
void probe_hash(const uint8_t *key, const uint8_t *bytes, size_t size, size_t cut, uint8_t *digest,
                size_t digest_size);
size_t probe_end_size(void);
int probe_boot(void *end, const uint8_t *block, size_t size, uint32_t epoch, uint32_t now_ms);
void probe_tick(void *end, uint32_t now_ms);
void probe_skip_to(void *end, uint64_t sequence);
size_t probe_seal(void *end, const uint8_t *to, const uint8_t *frame, size_t size, int64_t utc_ms,
                  uint8_t *out);
int probe_open(void *end, const uint8_t *payload, size_t size, int64_t utc_ms, uint8_t *out);
void probe_counts(const void *end, uint32_t *counts);
size_t probe_password(const void *end, uint8_t *out);
