// The loop of the `nbody` kernel in baselines.cu, for one core of the host.
#include <math.h>
#include <stdint.h>

void nbody(const float (*body)[4], float (*accel)[4], float softening2, uint32_t n) {
    for (uint32_t i = 0; i < n; i++) {
        float x = body[i][0], y = body[i][1], z = body[i][2], ax = 0.0f, ay = 0.0f, az = 0.0f;
        for (uint32_t j = 0; j < n; j++) {
            float dx = body[j][0] - x, dy = body[j][1] - y, dz = body[j][2] - z;
            float inv = 1.0f / sqrtf(softening2 + dx * dx + dy * dy + dz * dz);
            float pull = body[j][3] * inv * inv * inv;
            ax += dx * pull, ay += dy * pull, az += dz * pull;
        }
        accel[i][0] = ax, accel[i][1] = ay, accel[i][2] = az, accel[i][3] = 0.0f;
    }
}
