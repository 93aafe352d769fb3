// A preloaded stub of Intel's i915 kernel driver, for which Debian packages no DRM shim. It
// describes the GPU whose PCI id is in I915_STUB_DEVICE_ID, and executes nothing.
//
// A sparse memfd is both the render node and the GPU's memory. A buffer's handle is its offset in
// that file, in units of ALLOCATION_UNIT.
#define _GNU_SOURCE
#include <errno.h>
#include <i915_drm.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xf86drm.h>

#define ALLOCATION_UNIT (1ull << 20)
#define ADDRESS_SPACE_BYTES (1ull << 48)
#define MEMORY_BYTES (16ull << 30)
#define ARC_PCI_ID_PREFIX 0x56
// Newer than the headers of libdrm.
#define PARAM_PXP_STATUS 58

static char node_path[64];
static drmPciDeviceInfo pci_device = {.vendor_id = 0x8086};

int drmGetDevices2(uint32_t flags, drmDevicePtr devices[], int capacity) {
    static char *nodes[DRM_NODE_MAX] = {[DRM_NODE_RENDER] = node_path};
    static drmPciBusInfo pci_bus = {.dev = 2};
    static drmDevice device = {.nodes = nodes, .available_nodes = 1 << DRM_NODE_RENDER,
                               .bustype = DRM_BUS_PCI, .businfo.pci = &pci_bus,
                               .deviceinfo.pci = &pci_device};
    if (node_path[0] == 0) {
        int memory = memfd_create("i915-stub", 0);
        if (ftruncate(memory, 1ull << 42) != 0) return -errno;
        snprintf(node_path, sizeof node_path, "/proc/self/fd/%d", memory);
        pci_device.device_id = strtoul(getenv("I915_STUB_DEVICE_ID"), NULL, 16);
    }
    if (capacity > 0) devices[0] = &device;
    return 1;
}

int drmGetDevice2(int fd, uint32_t flags, drmDevicePtr *device) {
    return drmGetDevices2(flags, device, 1) - 1;
}

void drmFreeDevice(drmDevicePtr *device) {}
void drmFreeDevices(drmDevicePtr devices[], int count) {}

static uint32_t allocate_handle(uint64_t size) {
    static atomic_uint next_unit = 1;
    return atomic_fetch_add(&next_unit, size / ALLOCATION_UNIT + 1);
}

// A query is made twice: for its size, and then for its data.
static void answer_query(struct drm_i915_query_item *item) {
    union {
        struct drm_i915_query_topology_info topology;
        struct drm_i915_query_engine_info engines;
        struct drm_i915_query_memory_regions memory;
        char bytes[256];
    } reply = {.bytes = {0}};
    switch (item->query_id) {
    case DRM_I915_QUERY_TOPOLOGY_INFO:
    case DRM_I915_QUERY_GEOMETRY_SUBSLICES:
        // One slice of three subslices with eight execution units each, as bit masks.
        reply.topology = (struct drm_i915_query_topology_info){
            .max_slices = 1, .max_subslices = 3, .max_eus_per_subslice = 8,
            .subslice_offset = 1, .subslice_stride = 1, .eu_offset = 2, .eu_stride = 1};
        memcpy(reply.bytes + sizeof reply.topology, (uint8_t[]){1, 7, 255, 255, 255}, 5);
        break;
    case DRM_I915_QUERY_ENGINE_INFO:
        reply.engines.num_engines = 1;
        reply.engines.engines[0].engine.engine_class = I915_ENGINE_CLASS_RENDER;
        break;
    case DRM_I915_QUERY_MEMORY_REGIONS:
        // The second region is an Arc card's own memory.
        reply.memory.num_regions = pci_device.device_id >> 8 == ARC_PCI_ID_PREFIX ? 2 : 1;
        for (uint32_t i = 0; i < reply.memory.num_regions; i++) {
            reply.memory.regions[i] = (struct drm_i915_memory_region_info){
                .region.memory_class = i == 0 ? I915_MEMORY_CLASS_SYSTEM : I915_MEMORY_CLASS_DEVICE,
                .probed_size = MEMORY_BYTES, .probed_cpu_visible_size = MEMORY_BYTES,
                .unallocated_size = MEMORY_BYTES, .unallocated_cpu_visible_size = MEMORY_BYTES};
        }
        break;
    default:
        item->length = -EINVAL;
        return;
    }
    if (item->length != 0) memcpy((void *)item->data_ptr, &reply, sizeof reply);
    item->length = sizeof reply;
}

// Every optional capability of the kernel driver is present, except those that need more replies.
static int get_parameter(int parameter) {
    if (parameter == I915_PARAM_CHIPSET_ID) return pci_device.device_id;
    if (parameter == I915_PARAM_CS_TIMESTAMP_FREQUENCY) return 12000000;
    if (parameter == I915_PARAM_MMAP_GTT_VERSION) return 4;
    return parameter != I915_PARAM_PERF_REVISION && parameter != PARAM_PXP_STATUS;
}

// Requests that only change the GPU's state succeed without effect.
static void handle_request(unsigned long request, void *argument) {
#define ARGUMENT(type) ((struct drm_##type *)argument)
    switch (_IOC_NR(request)) {
    case _IOC_NR(DRM_IOCTL_VERSION):
        if (ARGUMENT(version)->name != NULL) {
            char *texts[] = {ARGUMENT(version)->name, ARGUMENT(version)->date, ARGUMENT(version)->desc};
            for (int i = 0; i < 3; i++) memcpy(texts[i], "i915", 4);
        }
        ARGUMENT(version)->name_len = ARGUMENT(version)->date_len = ARGUMENT(version)->desc_len = 4;
        break;
    case _IOC_NR(DRM_IOCTL_GET_CAP):
        ARGUMENT(get_cap)->value = 1;
        break;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE):
        ARGUMENT(syncobj_create)->handle = 1;
        break;
    case _IOC_NR(DRM_IOCTL_I915_GETPARAM):
        *ARGUMENT(i915_getparam)->value = get_parameter(ARGUMENT(i915_getparam)->param);
        break;
    case _IOC_NR(DRM_IOCTL_I915_QUERY):
        for (uint32_t i = 0; i < ARGUMENT(i915_query)->num_items; i++)
            answer_query((struct drm_i915_query_item *)ARGUMENT(i915_query)->items_ptr + i);
        break;
    // The extended request has the same leading fields.
    case _IOC_NR(DRM_IOCTL_I915_GEM_CREATE):
    case _IOC_NR(DRM_IOCTL_I915_GEM_CREATE_EXT):
        ARGUMENT(i915_gem_create)->handle = allocate_handle(ARGUMENT(i915_gem_create)->size);
        break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_MMAP_OFFSET):
        ARGUMENT(i915_gem_mmap_offset)->offset = ARGUMENT(i915_gem_mmap_offset)->handle * ALLOCATION_UNIT;
        break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_CREATE):
        ARGUMENT(i915_gem_context_create)->ctx_id = 1;
        break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM):
        if (ARGUMENT(i915_gem_context_param)->param == I915_CONTEXT_PARAM_GTT_SIZE)
            ARGUMENT(i915_gem_context_param)->value = ADDRESS_SPACE_BYTES;
        break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_GET_APERTURE):
        ARGUMENT(i915_gem_get_aperture)->aper_size = ADDRESS_SPACE_BYTES;
        break;
    }
}

// The C library declares ioctl as variadic, so this definition gets the symbol by another name.
int intercept_ioctl(int fd, unsigned long request, void *argument) __asm__("ioctl");

int intercept_ioctl(int fd, unsigned long request, void *argument) {
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE) return syscall(SYS_ioctl, fd, request, argument);
    // Mesa detects the probe flag of this request by the error for a size of zero.
    if (request == DRM_IOCTL_I915_GEM_USERPTR) {
        errno = EINVAL;
        return -1;
    }
    handle_request(request, argument);
    return 0;
}
