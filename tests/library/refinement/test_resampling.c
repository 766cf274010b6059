/* What interpolation and averaging keep, around one coarse point. */
#include "runtime/base/box.h"
#include "runtime/device/copy.h"
#include "support/harness.h"
#include "support/random.h"

enum {
    PARTS = 4, /* components */
    SIDE = 3,  /* of the coarse cube */
    CUBE = SIDE * SIDE * SIDE,
    MOST_FINE = 5 * 5 * 5
};

/* A point of a coarse cube between walls, and the fine points of its cell with all their faces. */
typedef struct scene {
    int axes, finer, face_axis;
    int at[3];
    double coarse[PARTS][CUBE];
    double fine[PARTS][MOST_FINE];
    slv_box fine_box;
} scene;

static scene random_scene(dice *d, bool faces)
{
    scene it = {.axes = roll(d, 1, 3), .finer = roll(d, 1, 2), .face_axis = -1};
    if (faces)
        it.face_axis = roll(d, -1, it.axes - 1);
    for (int axis = 0; axis < 3; axis++) {
        const bool is_face = axis == it.face_axis;
        it.at[axis] = is_face ? roll(d, 0, 1) : one_in(d, 3) ? roll(d, 0, 2) : 1;
        it.fine_box.hi[axis] = axis < it.axes ? (1 << it.finer) + is_face : 1;
    }
    return it;
}

static slv_copy copy_in(const scene *it, slv_copy_kind kind, const slv_copy_box *box)
{
    slv_copy copy = {kind,
                     SLV_DOUBLE,
                     PARTS,
                     .boxes = box,
                     .box_count = 1,
                     .stagger = it->face_axis < 0 ? 0 : (unsigned char)(1 << it->face_axis),
                     .walled = {SIDE, SIDE, SIDE}};
    for (int axis = 0; axis < it->axes; axis++)
        copy.finer[axis] = it->finer;
    copy.steepest = slv_steepest_slope(copy.finer, copy.stagger);
    return copy;
}

static int coarse_index(const int at[3])
{
    return at[0] + SIDE * (at[1] + SIDE * at[2]);
}

static int fine_index(const int at[3])
{
    return at[0] + 5 * (at[1] + 5 * at[2]);
}

static void interpolate(scene *it)
{
    slv_copy_box box = {{0, 5, 25}, .from = {coarse_index(it->at), SIDE, (int64_t)SIDE * SIDE}};
    for (int axis = 0; axis < 3; axis++) {
        box.extent[axis] = it->fine_box.hi[axis];
        box.start[axis] = it->at[axis] << (axis < it->axes ? it->finer : 0);
    }
    slv_copy copy = copy_in(it, SLV_COPY_INTERPOLATE, &box);
    copy.to = it->fine;
    copy.to_component = MOST_FINE;
    copy.from = it->coarse;
    copy.from_component = CUBE;
    slv_copy_on_host(&copy);
}

static void average(const scene *it, double means[PARTS])
{
    const slv_copy_box box = {.from = {0, 5, 25}, .extent = {1, 1, 1}};
    slv_copy copy = copy_in(it, SLV_COPY_RESTRICT, &box);
    copy.to = means;
    copy.to_component = 1;
    copy.from = it->fine;
    copy.from_component = MOST_FINE;
    slv_copy_on_host(&copy);
}

static void interpolation_conserves_and_keeps_the_sign_exactly(void)
{
    static const double scales[] = {1, -0.37, 1e-9, 5e-324};
    dice d = {6};
    for (int trial = 0; trial < 4000; trial++) {
        scene it = random_scene(&d, true);
        for (int c = 0; c < PARTS; c++)
            for (int n = 0; n < CUBE; n++)
                it.coarse[c][n] = scales[c] * roll(&d, 0, 9) * pow(7, roll(&d, 0, 3));
        interpolate(&it);
        double means[PARTS];
        average(&it, means);
        for (int c = 0; c < PARTS; c++) {
            for (int n = 0; n < MOST_FINE; n++)
                assert_true(scales[c] > 0 ? it.fine[c][n] >= 0 : it.fine[c][n] <= 0);
            const double value = it.coarse[c][coarse_index(it.at)];
            assert_true(fabs(means[c] - value) <= 1e-14 * fabs(value));
        }
    }
}

static void fill_with_fractions(dice *d, scene *it, double total)
{
    for (int n = 0; n < CUBE; n++) {
        double left = total;
        for (int c = 0; c < PARTS - 1; c++)
            left -= it->coarse[c][n] = one_in(d, 4) ? 0 : left * roll(d, 0, 1000) / 1024;
        it->coarse[PARTS - 1][n] = left;
    }
}

static void fractions_keep_their_sum_and_their_bounds(void)
{
    dice d = {7};
    for (int trial = 0; trial < 4000; trial++) {
        scene it = random_scene(&d, true);
        const double total = one_in(&d, 2) ? 1 : 1.2e3;
        fill_with_fractions(&d, &it, total);
        interpolate(&it);
        SLV_FOR_BOX (it.fine_box, i, j, k) {
            double sum = 0;
            for (int c = 0; c < PARTS; c++) {
                const double fraction = it.fine[c][fine_index((int[3]){i, j, k})];
                assert_true(fraction >= 0);
                sum += fraction;
            }
            assert_true(fabs(sum / total - 1) < 1e-14);
        }
    }
}

static void a_rough_component_does_not_flatten_a_smooth_one(void)
{
    dice d = {8};
    scene it = {1, 1, -1, {1, 1, 1}, .fine_box.hi = {2, 1, 1}};
    for (int trial = 0; trial < 200; trial++) {
        for (int n = 0; n < CUBE; n++) {
            it.coarse[0][n] = 5 + n % SIDE;
            for (int c = 1; c < PARTS; c++)
                it.coarse[c][n] = roll(&d, -9, 9) * (c == 1 ? 1e-17 : 1e-2);
        }
        interpolate(&it);
        assert_exactly(it.fine[0][0], 5.75);
    }
}

/* As a velocity along the axis would, one component changes its sign. */
static void a_mirror_image_gets_the_same_bits(void)
{
    static const double signs[PARTS] = {1, -1, 1, 1};
    static const slv_box cube = {.hi = {SIDE, SIDE, SIDE}};
    dice d = {9};
    for (int trial = 0; trial < 2000; trial++) {
        scene it = random_scene(&d, true);
        fill_with_fractions(&d, &it, 0.7);
        for (int n = 0; n < CUBE && trial % 2; n++)
            it.coarse[1][n] = roll(&d, -999, 999) / 7.0;
        const int axis = roll(&d, 0, it.axes - 1);
        scene image = it;
        image.at[axis] = SIDE - 1 - (axis == it.face_axis) - it.at[axis];
        SLV_FOR_BOX (cube, i, j, k) {
            int at[3] = {i, j, k};
            const int from = coarse_index(at);
            at[axis] = SIDE - 1 - at[axis];
            for (int c = 0; c < PARTS; c++)
                image.coarse[c][coarse_index(at)] = signs[c] * it.coarse[c][from];
        }
        interpolate(&it);
        interpolate(&image);
        SLV_FOR_BOX (it.fine_box, i, j, k) {
            int at[3] = {i, j, k};
            const int from = fine_index(at);
            at[axis] = it.fine_box.hi[axis] - 1 - at[axis];
            for (int c = 0; c < PARTS; c++)
                assert_true(image.fine[c][fine_index(at)] == signs[c] * it.fine[c][from]);
            image.fine[0][fine_index(at)] = it.fine[0][from] = pow(1.7, roll(&d, 0, 40));
        }
        double means[2][PARTS];
        average(&it, means[0]);
        average(&image, means[1]);
        assert_true(means[0][0] == means[1][0] || axis == it.face_axis);
    }
}

SUITE(refined_resampling) = {
    TEST(interpolation_conserves_and_keeps_the_sign_exactly, 1, CPU),
    TEST(fractions_keep_their_sum_and_their_bounds, 1, CPU),
    TEST(a_rough_component_does_not_flatten_a_smooth_one, 1, CPU),
    TEST(a_mirror_image_gets_the_same_bits, 1, CPU),
    {0},
};
