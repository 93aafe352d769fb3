//! An image's size and format, and images and samplers from handles.

static INTRINSIC(Image(Size, D2Array, Float)) int3 __read_only_size_D2Array(uint index);
static INTRINSIC(Image(Size, D3, Float)) int3 __read_only_size_D3(uint index);
static INTRINSIC(Image(StorageSize, D2Array, Float)) int3 __storage_size_D2Array(uint index);
static INTRINSIC(Image(StorageSize, D3, Float)) int3 __storage_size_D3(uint index);

/// The size along each coordinate. Only the third does not fit in the handle.
#define SIZE(DIM, image, KIND) JOIN(SIZE_, DIM)(image, KIND)
#define SIZE_Buffer(image, KIND) (int3)(get_buffer_image_width(image), 1, 1)
#define SIZE_D1(image, KIND) (int3)(get_width_and_height(image), 1)
#define SIZE_D1Array SIZE_D1
#define SIZE_D2 SIZE_D1
#define SIZE_D2Array(image, KIND) \
    (int3)(get_width_and_height(image), __##KIND##_size_D2Array(get_descriptor_index(image)).z)
#define SIZE_D3(image, KIND) (int3)(get_width_and_height(image), __##KIND##_size_D3(get_descriptor_index(image)).z)

#define QUERIES(NAME, DIM, AXES, N, ACCESS, KIND) \
    static int3 get_image_extent(ACCESS NAME##_t image) { return SIZE(DIM, as_ulong(image), KIND); } \
    ACCESS_##ACCESS int get_image_width(ACCESS NAME##_t image) { return get_image_extent(image).x; } \
    ACCESS_##ACCESS int get_image_channel_order(ACCESS NAME##_t image) { \
        return get_channel_order(as_ulong(image)); \
    } \
    ACCESS_##ACCESS int get_image_channel_data_type(ACCESS NAME##_t image) { \
        return get_channel_type(as_ulong(image)); \
    } \
    JOIN(QUERIES_, DIM)(ACCESS_##ACCESS, ACCESS NAME##_t) \
    REQUIRES(cl_vulcl_image_handles) ACCESS NAME##_t vulcl_##ACCESS##_##NAME(ulong handle) { \
        return (ACCESS NAME##_t)handle; \
    }

#define QUERIES_Buffer(FEATURE, IMAGE)
#define QUERIES_D1(FEATURE, IMAGE)
#define QUERIES_D1Array(FEATURE, IMAGE) \
    FEATURE size_t get_image_array_size(IMAGE image) { return get_image_extent(image).y; }
#define QUERIES_D2(FEATURE, IMAGE) \
    FEATURE int get_image_height(IMAGE image) { return get_image_extent(image).y; } \
    FEATURE int2 get_image_dim(IMAGE image) { return get_image_extent(image).xy; }
#define QUERIES_D2Array(FEATURE, IMAGE) \
    QUERIES_D2(FEATURE, IMAGE) \
    FEATURE size_t get_image_array_size(IMAGE image) { return get_image_extent(image).z; }
#define QUERIES_D3(FEATURE, IMAGE) \
    FEATURE int get_image_height(IMAGE image) { return get_image_extent(image).y; } \
    FEATURE int get_image_depth(IMAGE image) { return get_image_extent(image).z; } \
    FEATURE int4 get_image_dim(IMAGE image) { return (int4)(get_image_extent(image), 0); }

#define QUERIES_OF_EACH_ACCESS(...) \
    QUERIES(__VA_ARGS__, read_only, read_only) \
    QUERIES(__VA_ARGS__, write_only, storage) \
    QUERIES(__VA_ARGS__, read_write, storage)
FOR_IMAGES(QUERIES_OF_EACH_ACCESS)
FOR_DEPTH_IMAGES(QUERIES_OF_EACH_ACCESS)

REQUIRES(cl_vulcl_image_handles) sampler_t vulcl_sampler(ulong handle) {
    return (sampler_t)get_embedded_sampler(handle);
}
