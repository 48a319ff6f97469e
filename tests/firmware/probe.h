/* Declarations for cffi. */
size_t probe_reencode(const uint8_t *frame, size_t size, uint8_t *out, size_t capacity);
int probe_settings(const uint8_t *block, size_t size);
void probe_detect(const uint8_t *block, size_t size, const int32_t *rows, size_t count,
                  int32_t *found);
