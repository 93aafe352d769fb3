/* A Vulkan driver that forwards to the library DRIVER, but reports its CPUs as discrete GPUs and
 * its GPUs as CPUs. It declares the few Vulkan types that it needs, so it builds without headers. */
#include <dlfcn.h>
#include <string.h>

enum { DISCRETE_GPU = 2, CPU = 4 };

/* The leading members of VkPhysicalDeviceProperties and VkPhysicalDeviceProperties2. */
typedef struct { unsigned versions_and_ids[4], device_type; } Properties;
typedef struct { unsigned structure_type; void *next; Properties properties; } Properties2;

static void (*driver_get_properties)(void *, Properties *);
static void (*driver_get_properties2)(void *, Properties2 *);

static void invert_type(Properties *properties)
{
    properties->device_type = properties->device_type == CPU ? DISCRETE_GPU : CPU;
}

static void get_properties(void *device, Properties *properties)
{
    driver_get_properties(device, properties);
    invert_type(properties);
}

static void get_properties2(void *device, Properties2 *properties)
{
    driver_get_properties2(device, properties);
    invert_type(&properties->properties);
}

int vk_icdNegotiateLoaderICDInterfaceVersion(unsigned *version)
{
    int (*negotiate)(unsigned *) = dlsym(dlopen(DRIVER, RTLD_NOW), __func__);
    return negotiate(version);
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name)
{
    void *(*get_address)(void *, const char *) = dlsym(dlopen(DRIVER, RTLD_NOW), __func__);
    void *function = get_address(instance, name);
    if (function && !strcmp(name, "vkGetPhysicalDeviceProperties")) {
        driver_get_properties = function;
        return get_properties;
    }
    if (function && !strcmp(name, "vkGetPhysicalDeviceProperties2")) {
        driver_get_properties2 = function;
        return get_properties2;
    }
    return function;
}
