// `cl_intel_subgroups`. Each work-item counts its mismatches, which holds for any sub-group size.
/*!
[config]
name: intel-sub-groups
require_device_extensions: cl_intel_subgroups
need_image_support: true

[test]
name: shuffles
kernel_name: shuffles
global_size: 64 0 0
local_size: 64 0 0
arg_out: 0 buffer int[64] repeat 0

[test]
name: buffer blocks
kernel_name: buffer_blocks
global_size: 64 0 0
local_size: 64 0 0
arg_out: 0 buffer int[64] repeat 0
arg_in: 1 buffer uint[256] random

[test]
name: image blocks
kernel_name: image_blocks
arg_out: 0 buffer uint[3] 0x06050403 0x0e0d0c0b 0xc0003c00
arg_in: 1 image uchar4 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 image_type 2d image_width 2 \
    image_height 2 image_channel_order BGRA image_channel_data_type UNORM_INT8
arg_in: 2 image ushort 0x3c00 0xc000 image_type 2d image_width 2 image_height 1 \
    image_channel_order R image_channel_data_type HALF_FLOAT
arg_out: 3 image char4 1 2 3 -4 5 6 7 8 image_type 2d image_width 1 image_height 2 \
    image_channel_order RGBA image_channel_data_type SIGNED_INT8
!*/

kernel void shuffles(global int *out) {
    uint lane = get_sub_group_local_id(), size = get_max_sub_group_size();
    out[get_global_id(0)] = (intel_sub_group_shuffle((uint2)(0, lane), size - 1 - lane).y != size - 1 - lane) +
        (intel_sub_group_shuffle_xor((float)lane, 1u) != (lane ^ 1)) +
        (intel_sub_group_shuffle_down(lane, lane + size, 3u) != lane + 3) +
        (intel_sub_group_shuffle_up((long)lane, (long)lane + size, 3u) != lane + size - 3);
}

kernel void buffer_blocks(global int *out, global uint *data) {
    uint lane = get_sub_group_local_id(), size = get_max_sub_group_size();
    global uint *block = data + 4 * size * get_sub_group_id();
    uint4 words = intel_sub_group_block_read4(block);
    int mismatches = (words.x != block[lane]) + (words.w != block[lane + 3 * size]);
    intel_sub_group_block_write2(block, words.wz);
    out[get_global_id(0)] = mismatches + (block[lane] != words.w) + (block[lane + size] != words.z);
}

kernel void image_blocks(global uint *out, read_only image2d_t bytes, read_only image2d_t halves,
                         write_only image2d_t written) {
    vstore2(intel_sub_group_block_read2(bytes, (int2)(2, 0)), 0, out);
    out[2] = intel_sub_group_block_read(halves, (int2)(0, 0));
    intel_sub_group_block_write2(written, (int2)(0, 0), (uint2)(0xfc030201, 0x08070605));
}
