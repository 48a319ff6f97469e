/* Declarations for cffi: the MQTT client alone. */
size_t probe_size(void);
void probe_init(void *client, uint8_t brokers, uint32_t seed, uint32_t now_ms);
void probe_tick(void *client, const char *user, const char *password, uint32_t now_ms);
/* 1 for a new session, 2 for a message, whose payload is then copied out. */
int probe_receive(void *client, uint8_t byte, uint32_t now_ms, uint8_t *payload, size_t *size);
size_t probe_transmit(void *client, uint8_t *out, size_t capacity);
int probe_subscribe(void *client, const char *filter);
int probe_publish(void *client, const char *topic, const uint8_t *payload, size_t size, int how);
int probe_online(void *client);
int probe_refusal(void *client);
uint32_t probe_malformed(void *client);
