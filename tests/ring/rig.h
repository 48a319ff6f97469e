/* Declarations for cffi. Bare overlays, whose frames Python carries. */
typedef void (*rig_sender)(unsigned node, const uint8_t *to, const uint8_t *frame, size_t size);
typedef void (*rig_receiver)(unsigned node, const uint8_t *frame, size_t size);

void rig_connect(rig_sender send, rig_receiver deliver);
void rig_boot(unsigned node, const uint8_t *id, int32_t lon_e7, uint32_t now_ms);
void rig_tick(const uint8_t *is_on, unsigned count, uint32_t now_ms);
void rig_receive(unsigned node, const uint8_t *frame, size_t size, uint32_t now_ms);
void rig_route(unsigned node, const uint8_t *key, uint32_t number, uint32_t now_ms);
void rig_introduce(unsigned node, unsigned contact, uint32_t now_ms);
void rig_leave(unsigned node, uint32_t now_ms);
void rig_move(unsigned node, int32_t lon_e7, uint32_t now_ms);
/* Writes the peers' ids in clockwise order, and returns how many. */
unsigned rig_peers(unsigned node, uint8_t *ids);
unsigned rig_hops(unsigned node, unsigned hop, unsigned rule);
size_t rig_state_size(void);
