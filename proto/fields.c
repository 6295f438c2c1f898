#include "proto/fields.h"

const char *const kind_names[PROTO_KIND_COUNT + 1] = {
    [PROTO_RUN] = "run",           [PROTO_BIND] = "bind",     [PROTO_APPLY] = "apply",
    [PROTO_RELEASE] = "release",   [PROTO_STATUS] = "status", [PROTO_PING] = "ping",
    [PROTO_CANCEL] = "cancel",     [PROTO_CHUNK] = "chunk",   [PROTO_CREDIT] = "credit",
    [PROTO_PROGRESS] = "progress", [PROTO_DONE] = "done"};

#define MEMBER(record, member) offsetof(record, member), sizeof((record *)0)->member
#define MESSAGE(member) MEMBER(proto_message, member)
#define FIGURE(member) MEMBER(proto_figures, member), KIND(DONE), 0
#define HANDLE_KINDS (KIND(APPLY) | KIND(RELEASE))

const field message_fields[] = {
    {"session", FIELD_TEXT, MESSAGE(session), KIND(BIND) | HANDLE_KINDS, KIND(RUN) | KIND(STATUS)},
    {"epoch", FIELD_INTEGER, MESSAGE(epoch), HANDLE_KINDS, KIND(DONE)},
    {"handle", FIELD_INTEGER, MESSAGE(handle), HANDLE_KINDS, KIND(DONE)},
    {"array", FIELD_TEXT, MESSAGE(array), KIND(CHUNK), 0},
    {"offset", FIELD_INTEGER, MESSAGE(offset), KIND(CHUNK), 0},
    {"bytes", FIELD_INTEGER, MESSAGE(bytes), KIND(CREDIT), 0},
    {"fraction", FIELD_REAL, MESSAGE(fraction), KIND(PROGRESS), 0},
    {"status", FIELD_INTEGER, MESSAGE(status), KIND(DONE), 0},
    {"message", FIELD_TEXT, MESSAGE(text), 0, KIND(DONE)},
    {"compute_seconds", FIELD_REAL, MESSAGE(compute_seconds), 0, KIND(DONE)},
    {0},
};

const field figure_fields[] = {
    {"release", FIELD_TEXT, FIGURE(release)},
    {"device", FIELD_TEXT, FIGURE(engine.device)},
    {"description", FIELD_TEXT, FIGURE(engine.description)},
    {"memory_bytes", FIELD_INTEGER, FIGURE(engine.memory_bytes)},
    {"memory_peak", FIELD_INTEGER, FIGURE(engine.memory_peak)},
    {"memory_limit", FIELD_INTEGER, FIGURE(engine.memory_limit)},
    {"cache_plans", FIELD_INTEGER, FIGURE(engine.cache_plans)},
    {"cache_bytes", FIELD_INTEGER, FIGURE(engine.cache_bytes)},
    {"cache_limit", FIELD_INTEGER, FIGURE(engine.cache_limit)},
    {"cache_hits", FIELD_INTEGER, FIGURE(engine.cache_hits)},
    {"cache_misses", FIELD_INTEGER, FIGURE(engine.cache_misses)},
    {"cache_evictions", FIELD_INTEGER, FIGURE(engine.cache_evictions)},
    {"clients", FIELD_INTEGER, FIGURE(clients)},
    {"handles", FIELD_INTEGER, FIGURE(handles)},
    {"jobs_active", FIELD_INTEGER, FIGURE(jobs_active)},
    {"jobs_done", FIELD_INTEGER, FIGURE(jobs_done)},
    {"jobs_failed", FIELD_INTEGER, FIGURE(jobs_failed)},
    {"uptime_seconds", FIELD_REAL, FIGURE(uptime_seconds)},
    {0},
};
