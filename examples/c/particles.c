/* Animates particles with an OpenCL kernel, in a vertex buffer that OpenGL then draws.
 *
 *     cc particles.c -o particles -lOpenCL -lEGL -lOpenGL -lX11 -lm
 *     ./particles --window       shows the animation until a key is pressed
 *     ./particles [FILE.ppm]     renders 60 frames without a display, and checks the last
 */
#define CL_TARGET_OPENCL_VERSION 300
#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <X11/Xlib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PARTICLE_COUNT = 4096, SIZE = 512, FRAME_COUNT = 60 };

/* Each particle orbits the center, and the inner ones are faster. */
static const char *kernel_source =
    "kernel void advance(global float2 *positions) {\n"
    "    float2 p = positions[get_global_id(0)];\n"
    "    float c, s = sincos(0.01f / length(p), &c);\n"
    "    positions[get_global_id(0)] = (float2)(c * p.x - s * p.y, s * p.x + c * p.y);\n"
    "}\n";

static const char *vertex_source =
    "#version 330 core\n"
    "layout(location = 0) in vec2 position;\n"
    "out float radius;\n"
    "void main() { radius = length(position); gl_Position = vec4(position, 0, 1); }\n";

static const char *fragment_source =
    "#version 330 core\n"
    "in float radius;\n"
    "out vec4 color;\n"
    "void main() { color = vec4(1, 1 - radius, radius, 1); }\n";

static void require(int condition, const char *step)
{
    if (!condition) {
        fprintf(stderr, "%s failed\n", step);
        exit(EXIT_FAILURE);
    }
}

static void check_status(cl_int status, const char *step)
{
    if (status != CL_SUCCESS) fprintf(stderr, "OpenCL error %d: ", status);
    require(status == CL_SUCCESS, step);
}

/* The position of a particle after `frame` frames. They start on four spokes. */
static void compute_position(int index, int frame, float position[2])
{
    double radius = 0.1 + 0.85 * index / PARTICLE_COUNT;
    double angle = index % 4 * M_PI / 2 + frame * 0.01 / radius;
    position[0] = radius * cos(angle);
    position[1] = radius * sin(angle);
}

/* Makes a context current on a new window of `x_display`, or on a pbuffer if that is NULL. */
static void create_gl_context(Display *x_display)
{
    EGLDisplay display;
    if (x_display) {
        display = eglGetPlatformDisplay(EGL_PLATFORM_X11_KHR, x_display, NULL);
    } else {
        PFNEGLQUERYDEVICESEXTPROC query_devices = (void *)eglGetProcAddress("eglQueryDevicesEXT");
        EGLDeviceEXT device;
        require(query_devices && query_devices(1, &device, &(EGLint){0}), "finding an EGL device");
        display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    }
    require(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API), "initializing EGL");

    EGLint config_attributes[] = {
        EGL_SURFACE_TYPE, x_display ? EGL_WINDOW_BIT : EGL_PBUFFER_BIT,
        EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_RED_SIZE, 8, EGL_NONE};
    EGLConfig config;
    EGLint config_count = 0;
    eglChooseConfig(display, config_attributes, &config, 1, &config_count);
    require(config_count == 1, "choosing an EGL config");
    EGLSurface surface;
    if (x_display) {
        Window root = DefaultRootWindow(x_display);
        Window window = XCreateSimpleWindow(x_display, root, 0, 0, SIZE, SIZE, 0, 0, 0);
        XSelectInput(x_display, window, KeyPressMask);
        XMapWindow(x_display, window);
        surface = eglCreateWindowSurface(display, config, window, NULL);
    } else {
        EGLint size[] = {EGL_WIDTH, SIZE, EGL_HEIGHT, SIZE, EGL_NONE};
        surface = eglCreatePbufferSurface(display, config, size);
    }
    EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, version);
    require(context && eglMakeCurrent(display, surface, surface, context), "creating a GL context");
}

/* Sets up drawing, and returns the vertex buffer. */
static GLuint create_scene(void)
{
    GLuint program = glCreateProgram(), vertex_array, buffer;
    for (int is_fragment = 0; is_fragment < 2; is_fragment++) {
        GLuint shader = glCreateShader(is_fragment ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        glShaderSource(shader, 1, is_fragment ? &fragment_source : &vertex_source, NULL);
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    glLinkProgram(program);
    glUseProgram(program);

    static float positions[PARTICLE_COUNT][2];
    for (int i = 0; i < PARTICLE_COUNT; i++) compute_position(i, 0, positions[i]);
    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof positions, positions, GL_DYNAMIC_DRAW);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    glPointSize(3);
    require(glGetError() == GL_NO_ERROR, "creating the scene");
    return buffer;
}

/* Checks that a pixel is lit at each particle's position, and nowhere else. */
static void check_picture(const char *output_path)
{
    static unsigned char pixels[SIZE][SIZE][3], is_near_particle[SIZE][SIZE];
    glReadPixels(0, 0, SIZE, SIZE, GL_RGB, GL_UNSIGNED_BYTE, pixels);
    if (output_path) {
        FILE *file = fopen(output_path, "wb");
        require(file && fprintf(file, "P6 %d %d 255\n", SIZE, SIZE) > 0, "creating the output file");
        require(fwrite(pixels, sizeof pixels, 1, file) == 1 && !fclose(file), "writing the picture");
    }
    for (int i = 0; i < PARTICLE_COUNT; i++) {
        float position[2];
        compute_position(i, FRAME_COUNT, position);
        int x = (position[0] + 1) * SIZE / 2, y = (position[1] + 1) * SIZE / 2;
        require(pixels[y][x][0] == 255, "finding each particle at its expected pixel");
        for (int row = y - 2; row <= y + 2; row++) memset(&is_near_particle[row][x - 2], 1, 5);
    }
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++)
            require(is_near_particle[y][x] || pixels[y][x][0] == 0, "finding a black background");
    printf("All %d particles are at their expected pixels\n", PARTICLE_COUNT);
}

int main(int argc, char **argv)
{
    int has_window = argc > 1 && !strcmp(argv[1], "--window");
    Display *x_display = has_window ? XOpenDisplay(NULL) : NULL;
    require(!has_window || x_display, "opening the X display");
    cl_platform_id platform;
    cl_device_id device;
    check_status(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check_status(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    create_gl_context(x_display);
    GLuint vertex_buffer = create_scene();

    cl_int status;
    cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)platform,
        CL_GL_CONTEXT_KHR, (cl_context_properties)eglGetCurrentContext(),
        CL_EGL_DISPLAY_KHR, (cl_context_properties)eglGetCurrentDisplay(), 0};
    cl_context context = clCreateContext(properties, 1, &device, NULL, NULL, &status);
    check_status(status, "creating a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check_status(status, "creating a queue");
    cl_mem positions = clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, vertex_buffer, &status);
    check_status(status, "sharing the vertex buffer");
    cl_program program = clCreateProgramWithSource(context, 1, &kernel_source, NULL, NULL);
    check_status(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "building the program");
    cl_kernel kernel = clCreateKernel(program, "advance", NULL);
    check_status(clSetKernelArg(kernel, 0, sizeof positions, &positions), "setting the argument");

    /* With cl_khr_gl_event, acquire and release order the two APIs: no glFinish or clFinish. */
    for (int frame = 0; has_window || frame < FRAME_COUNT; frame++) {
        size_t count = PARTICLE_COUNT;
        check_status(clEnqueueAcquireGLObjects(queue, 1, &positions, 0, NULL, NULL), "acquiring");
        status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
        check_status(status, "launching the kernel");
        check_status(clEnqueueReleaseGLObjects(queue, 1, &positions, 0, NULL, NULL), "releasing");
        glClear(GL_COLOR_BUFFER_BIT);
        glDrawArrays(GL_POINTS, 0, PARTICLE_COUNT);
        if (has_window) {
            eglSwapBuffers(eglGetCurrentDisplay(), eglGetCurrentSurface(EGL_DRAW));
            if (XCheckMaskEvent(x_display, KeyPressMask, &(XEvent){0})) break;
        }
    }
    if (!has_window) check_picture(argv[1]);

    check_status(clFinish(queue), "finishing the queue");
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseMemObject(positions);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
