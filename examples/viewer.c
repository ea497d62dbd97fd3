/* A pond in a window. A click drops a stone, space pauses, and escape closes it. */
#include <GLFW/glfw3.h>
#include <stdbool.h>

#include "example.h"

enum { WIDTH = 900, HEIGHT = 600, STEPS_A_SECOND = 400 };

typedef struct {
    stencil_field *u;
    stencil_solver *wave;
    bool paused;
} pond;

/* The water is lifted for one step, which pushes it, in a shape that adds no volume. */
static void drop_stone(const pond *p, double x, double y) {
    const char *preamble = "real ripple(real r) { return (1 - r * r) * exp(-r * r); }";
    check(stencil_field_map(p->u, STENCIL_FORMULA(.expression = "u + ripple(hypot(coord(0) - x, coord(1) - y) / 9)",
                                                  .preamble = preamble, .fields = STENCIL_FIELDS({"u", p->u}),
                                                  .parameters = STENCIL_PARAMETERS({"x", x}, {"y", y}))));
}

static void on_click(GLFWwindow *window, int button, int action, int modifiers) {
    (void)modifiers;
    double x = 0, y = 0;
    int width = 0, height = 0;
    glfwGetCursorPos(window, &x, &y);
    glfwGetWindowSize(window, &width, &height);
    if (button == GLFW_MOUSE_BUTTON_LEFT && action == GLFW_PRESS)
        drop_stone(glfwGetWindowUserPointer(window), x * WIDTH / width, (1 - y / height) * HEIGHT);
}

static void on_key(GLFWwindow *window, int key, int scancode, int action, int modifiers) {
    (void)scancode;
    (void)modifiers;
    pond *p = glfwGetWindowUserPointer(window);
    if (key == GLFW_KEY_SPACE && action == GLFW_PRESS) {
        p->paused = !p->paused;
        glfwSetWindowTitle(window, p->paused ? "libstencil (paused)" : "libstencil");
    }
    if (key == GLFW_KEY_ESCAPE)
        glfwSetWindowShouldClose(window, GLFW_TRUE);
}

static void on_error(int code, const char *text) {
    (void)code;
    FAIL("cannot show a window: %s", text);
}

/* Waves are slower over a round shoal, which focuses them. The bank below reflects, and the other sides are open. */
static pond make_pond(void) {
    pond p = {0};
    stencil_grid *grid = NULL;
    stencil_field *c = NULL;
    const stencil_boundary *bank = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN);
    const stencil_boundary *open = STENCIL_BOUNDARY(.kind = STENCIL_ABSORBING);
    check(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {WIDTH, HEIGHT}), &grid));
    check(stencil_field_create(grid, STENCIL_FIELD(.sides = {{open, open}, {bank, open}}), &p.u));
    check(stencil_field_create(grid, NULL, &c));
    check(stencil_field_map(c, STENCIL_FORMULA(.expression = "hypot(coord(0) - 550, coord(1) - 300) < 130 ? 0.6 : 1")));
    check(stencil_wave_create(p.u, STENCIL_WAVE(.velocity_array = STENCIL_ARRAY(.field = c)), &p.wave));
    check(stencil_solver_step(p.wave, 1));
    stencil_field_release(c);
    stencil_grid_release(grid);
    return p;
}

static void draw(GLFWwindow *window, const stencil_field *u) {
    int width = 0, height = 0;
    glfwGetFramebufferSize(window, &width, &height);
    if (width == 0 || height == 0)
        return;
    uint8_t *pixels = allocate((int64_t)width * height, 4);
    check(stencil_field_render(
        u, STENCIL_RENDER(.width = width, .height = height, .low = -1, .high = 1, .colormap = STENCIL_DIVERGING),
        pixels, (uint64_t)width * height * 4, NULL));
    /* OpenGL counts rows from the bottom. */
    glViewport(0, 0, width, height);
    glRasterPos2i(-1, 1);
    glPixelZoom(1, -1);
    glDrawPixels(width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    glfwSwapBuffers(window);
    free(pixels);
}

int main(void) {
    glfwSetErrorCallback(on_error);
    glfwInit();
    pond p = make_pond();
    drop_stone(&p, 250, 250);
    GLFWwindow *window = glfwCreateWindow(WIDTH, HEIGHT, "libstencil", NULL, NULL);
    glfwSetWindowUserPointer(window, &p);
    glfwSetMouseButtonCallback(window, on_click);
    glfwSetKeyCallback(window, on_key);
    glfwMakeContextCurrent(window);
    glfwSwapInterval(1);
    puts("Click to drop a stone. Space pauses, and escape closes the window.");
    for (double last = seconds(); !glfwWindowShouldClose(window);) {
        int64_t due = (int64_t)((seconds() - last) * STEPS_A_SECOND);
        last += (double)due / STEPS_A_SECOND;
        /* A slow device falls behind the clock, and still answers. */
        check(stencil_solver_step(p.wave, p.paused ? 0 : due < 40 ? due : 40));
        draw(window, p.u);
        if (p.paused)
            glfwWaitEvents();
        else
            glfwPollEvents();
    }
    glfwTerminate();
    stencil_solver_release(p.wave);
    stencil_field_release(p.u);
    return 0;
}
