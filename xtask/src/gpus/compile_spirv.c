// Creates a pipeline from each SPIR-V file that the arguments name, on the first Vulkan device, and
// prints its statistics as `vulcl compile --emit statistics` does.
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#define MAX_STATISTICS 64
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define VK(name) ((PFN_vk##name)get_function(instance, "vk" #name))
#define REQUIRE(condition) \
    if (!(condition)) fprintf(stderr, "Vulkan: failed: %s\n", #condition), exit(1)

static PFN_vkGetInstanceProcAddr get_function;
static VkInstance instance;

// The device has every feature enabled that shaders of its profile may use.
static VkDevice create_device(void) {
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    REQUIRE(VK(CreateInstance)(&instance_info, NULL, &instance) == VK_SUCCESS);
    uint32_t count = 1;
    VkPhysicalDevice physical;
    REQUIRE(VK(EnumeratePhysicalDevices)(instance, &count, &physical) >= 0 && count == 1);

    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics = {
        TYPE(PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR)};
    VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR layout = {
        TYPE(PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR), .pNext = &statistics};
    VkPhysicalDeviceVulkan11Features v11 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), .pNext = &layout};
    VkPhysicalDeviceVulkan12Features v12 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .pNext = &v11};
    VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = &v12};
    VK(GetPhysicalDeviceFeatures2)(physical, &features);
    features.features.robustBufferAccess = VK_FALSE;

    const float priority = 1;
    const char *extensions[] = {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
                                VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME};
    VkDeviceQueueCreateInfo queue = {
        TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {
        TYPE(DEVICE_CREATE_INFO), .pNext = &features, .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue, .enabledExtensionCount = 2, .ppEnabledExtensionNames = extensions};
    VkDevice device;
    REQUIRE(VK(CreateDevice)(physical, &info, NULL, &device) == VK_SUCCESS);
    return device;
}

// A layout with a descriptor for each image variable of the module.
static VkPipelineLayout create_layout(VkDevice device, const uint32_t *words, size_t word_count) {
    enum { OP_TYPE_IMAGE = 25, OP_TYPE_POINTER = 32, OP_VARIABLE = 59, OP_DECORATE = 71 };
    enum { BINDING = 33, DIM_BUFFER = 5, STORAGE = 2, UNIFORM_CONSTANT = 0, MAX_BINDINGS = 256 };
    // By id: the binding number of a variable, or the descriptor type of an image or pointer type.
    uint32_t *values = calloc(words[3], sizeof *values), binding_count = 0;
    VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
    for (const uint32_t *w = words + 5; w < words + word_count; w += w[0] >> 16) {
        uint32_t op = w[0] & 0xffff;
        if (op == OP_DECORATE && w[2] == BINDING) values[w[1]] = w[3];
        if (op == OP_TYPE_POINTER) values[w[1]] = values[w[3]];
        if (op == OP_TYPE_IMAGE) {
            int sampled = w[3] == DIM_BUFFER ? VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER
                                             : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
            values[w[1]] = sampled + (w[7] == STORAGE);
        }
        if (op == OP_VARIABLE && w[3] == UNIFORM_CONSTANT) {
            uint32_t number = values[w[2]];
            REQUIRE(number < MAX_BINDINGS);
            bindings[number] = (VkDescriptorSetLayoutBinding){number, values[w[1]], 1, VK_SHADER_STAGE_COMPUTE_BIT};
            if (number >= binding_count) binding_count = number + 1;
        }
    }
    free(values);
    VkDescriptorSetLayoutCreateInfo set_info = {
        TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = binding_count, .pBindings = bindings};
    VkDescriptorSetLayout set;
    REQUIRE(VK(CreateDescriptorSetLayout)(device, &set_info, NULL, &set) == VK_SUCCESS);
    VkPushConstantRange range = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT, .size = 128};
    VkPipelineLayoutCreateInfo info = {
        TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &set,
        .pushConstantRangeCount = 1, .pPushConstantRanges = &range};
    VkPipelineLayout layout;
    REQUIRE(VK(CreatePipelineLayout)(device, &info, NULL, &layout) == VK_SUCCESS);
    return layout;
}

static VkPipeline create_pipeline(VkDevice device, const char *path) {
    int file = open(path, O_RDONLY);
    VkShaderModuleCreateInfo code = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = lseek(file, 0, SEEK_END)};
    code.pCode = mmap(NULL, code.codeSize, PROT_READ, MAP_PRIVATE, file, 0);
    REQUIRE(code.pCode != MAP_FAILED);
    VkComputePipelineCreateInfo info = {
        TYPE(COMPUTE_PIPELINE_CREATE_INFO), .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR,
        .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
        .layout = create_layout(device, code.pCode, code.codeSize / 4)};
    REQUIRE(VK(CreateShaderModule)(device, &code, NULL, &info.stage.module) == VK_SUCCESS);
    VkPipeline pipeline;
    REQUIRE(VK(CreateComputePipelines)(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline) == VK_SUCCESS);
    return pipeline;
}

static void print_statistics(VkDevice device, VkPipeline pipeline, const char *name) {
    // An empty shader has no executable on PanVK.
    VkPipelineInfoKHR info = {TYPE(PIPELINE_INFO_KHR), .pipeline = pipeline};
    uint32_t executable_count = 0;
    REQUIRE(VK(GetPipelineExecutablePropertiesKHR)(device, &info, &executable_count, NULL) == VK_SUCCESS);
    if (executable_count == 0) return;
    VkPipelineExecutableInfoKHR executable = {TYPE(PIPELINE_EXECUTABLE_INFO_KHR), .pipeline = pipeline};
    VkPipelineExecutableStatisticKHR statistics[MAX_STATISTICS] = {0};
    uint32_t count = MAX_STATISTICS;
    for (uint32_t i = 0; i < count; i++)
        statistics[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
    REQUIRE(VK(GetPipelineExecutableStatisticsKHR)(device, &executable, &count, statistics) >= 0);
    printf("%s: ", name);
    for (uint32_t i = 0; i < count; i++) {
        if (statistics[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR)
            printf("%s=%lu; ", statistics[i].name, statistics[i].value.u64);
    }
    printf("\n");
}

int main(int argument_count, char **arguments) {
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    REQUIRE(loader != NULL);
    get_function = (PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr");
    VkDevice device = create_device();
    for (int i = 1; i < argument_count; i++)
        print_statistics(device, create_pipeline(device, arguments[i]), arguments[i]);
    return 0;
}
