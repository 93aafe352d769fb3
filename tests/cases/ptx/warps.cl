// The warp instructions of inline PTX. Each work-item sets one bit for each mismatch.
// `cl_khr_subgroups` selects the devices with sub-groups of 32.
/*!
[config]
name: warps
require_device_extensions: cl_khr_subgroups

[test]
name: instructions
kernel_name: instructions
global_size: 64 0 0
local_size: 64 0 0
arg_out: 0 buffer uint[64] repeat 0
!*/

#define CHECK(text, input, expected) \
    asm volatile(text : "=r"(actual) : "r"(input)); \
    mismatches = mismatches << 1 | actual != (expected)
#define WITH_PREDICATE(text) "{ .reg .pred p; setp.ne.u32 p, %1, 0; " text " selp.u32 %0, 1, 0, p; }"

kernel void instructions(global uint *out) {
    uint id = get_local_id(0), lane = id % 32, first = id - lane, actual, mismatches = 0;
    CHECK("mov.u32 %0, %%laneid;", id, lane);
    CHECK("mov.u32 %0, %%lanemask_lt;", id, (1u << lane) - 1);
    CHECK("mov.u32 %0, %%lanemask_ge;", id, ~0u << lane);
    CHECK("activemask.b32 %0;", id, ~0u);
    CHECK("shfl.sync.up.b32 %0, %1, 3, 0, -1;", id, lane < 3 ? id : id - 3);
    CHECK("shfl.sync.down.b32 %0, %1, 3, 31, -1;", id, lane > 28 ? id : id + 3);
    CHECK("shfl.sync.down.b32 %0, %1, 3, 0x181f, -1;", id, lane % 8 > 4 ? id : id + 3);
    CHECK("shfl.sync.bfly.b32 %0, %1, 17, 31, -1;", id, id ^ 17);
    CHECK("shfl.sync.idx.b32 %0, %1, 5, 31, -1;", id, first + 5);
    CHECK("shfl.sync.idx.b32 %0, %1, 13, 0x181f, -1;", id, id / 8 * 8 + 5);
    CHECK(WITH_PREDICATE("shfl.sync.up.b32 %0|p, %1, 3, 0, -1;"), id, lane >= 3);
    CHECK(WITH_PREDICATE("vote.sync.any.pred p, p, -1;"), (uint)(id == 40), id >= 32);
    CHECK(WITH_PREDICATE("vote.sync.all.pred p, p, -1;"), id, id >= 32);
    CHECK(WITH_PREDICATE("vote.sync.uni.pred p, !p, -1;"), (uint)(id == 40), id < 32);
    CHECK("{ .reg .pred p; setp.lt.u32 p, %1, 36; vote.sync.ballot.b32 %0, p, -1; }", id, id < 32 ? ~0u : 15);
    out[id] = mismatches;
}
