/* Runs the agent: its news to and from other nodes, and its warnings. Private to node/. */
#ifndef FS_NODE_WARNING_H
#define FS_NODE_WARNING_H

#include "node/node.h"

void fs_warning_init(fs_node *node);
/* Mixes something that varies between boots into the mark on our news, until that is in use. */
void fs_warning_stir(fs_node *node, uint32_t noise);
/* Starts a step with `level`, or FS_AGENT_MISSING. What it reports is dated `time_ms`, which is
 * local while the clock is unset. The prediction is made at `predict_ms`, to give the leaders' news
 * of this step time to arrive. */
void fs_warning_step(fs_node *node, int16_t level, int64_t time_ms, uint32_t predict_ms);
void fs_warning_hear(fs_node *node, const fs_id *sender, const fs_wire_news *heard);
void fs_warning_tick(fs_node *node, uint32_t now_ms);

#endif
