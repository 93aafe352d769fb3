//! Holds back a launch that was submitted ahead. `src/scheduler/gate.rs` describes the protocol.

enum { PENDING, RUN, SKIP };

typedef struct {
    uint decision;
    /// The arguments of the indirect dispatch that follows.
    uint group_counts[3];
} Control;

kernel void gate(volatile global Control *control, volatile global uint *verdict, ulong poll_count) {
    uint decision = PENDING;
    for (uint i = 0; i < poll_count && decision == PENDING; i++) decision = control->decision;
    if (decision != RUN) {
        for (int axis = 0; axis < 3; axis++) control->group_counts[axis] = 0;
    }
    *verdict = decision == RUN ? RUN : SKIP;
}
