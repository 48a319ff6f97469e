/* Declarations for cffi. A node is a number, and an id is 16 bytes. */
extern uint32_t bench_now_ms;
extern const uint8_t *(*bench_next_hop)(int node, const uint8_t *key);
extern bool (*bench_send)(int node, const uint8_t *to, const uint8_t *frame, size_t size);
extern void (*bench_route)(int node, const uint8_t *key, const uint8_t *frame, size_t size);
extern void (*bench_deliver)(int node, const uint8_t *frame, size_t size);
extern void (*bench_suspect)(int node, const uint8_t *id);

void bench_boot(int node, const uint8_t *id);
void bench_kill(int node);
void bench_leave_ring(int node);
void bench_stir_ring(int node);
void bench_tick_all(void);
void bench_receive(int node, const uint8_t *frame, size_t size);
int bench_create(int node, const uint8_t *topic);
int bench_subscribe(int node, const uint8_t *topic, bool follows);
void bench_unsubscribe(int node, const uint8_t *topic);
int bench_publish(int node, const uint8_t *topic, const uint8_t *frame, size_t size, uint16_t life);
/* -1 if the node is not in the tree. */
int bench_children(int node, const uint8_t *topic);
uint32_t bench_refused(int node);
/* The next part of a Links report if one is due, else 0. */
size_t bench_links(int node, uint8_t *frame, size_t capacity);
