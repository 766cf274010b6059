/* The runtime's own work on particles: finding those that leave, closing the gaps, births and
 * sorting.
 *
 * A job goes through a range in chunks, in any order or all at once. One that tallies leaves a few
 * counts for each chunk. The host adds those up, and the next job then knows for each element the
 * weight of all before it. So both devices put particles in the same order.
 */
#ifndef SLV_RUNTIME_DEVICE_PARTICLE_JOB_H
#define SLV_RUNTIME_DEVICE_PARTICLE_JOB_H

#include <selvedge/adapt.h>
#include <selvedge/detail/swarm.h>
#include <selvedge/particles.h>

enum {
    SLV_CHUNK = 2048,
    SLV_WORDS_AT_ONCE = 4, /* of each particle, which fit where its keys were */
    SLV_BOUNDS = 6, /* ints of a member: its least cell on each axis, then minus its greatest */
    SLV_MOST_COLUMNS = SLV_MAX_PARTICLE_VARS + 1
};

/* The variables that every set has. */
enum {
    SLV_POSITION_VAR,
    SLV_ALIVE_VAR,
    SLV_NUMBER_VAR,
    SLV_MEMBER_VAR /* of a family alone */
};

/* Judging leaves these in `alive`. */
typedef enum slv_fate {
    SLV_DIED,
    SLV_STAYS,
    SLV_EMIGRATES,
    SLV_ESCAPED,
    SLV_NOWHERE, /* its position is not finite, or its member does not exist */
    SLV_FATES
} slv_fate;

/* A chunk's count for each fate. Of sources, the births count as staying, and each negative count
 * as nowhere. Of disorder, the misplaced count as staying. */
typedef struct slv_chunk_tally {
    int64_t of[SLV_FATES];
} slv_chunk_tally;

typedef enum slv_particle_job_kind {
    SLV_JUDGE,        /* tallies fates, and brings positions back through periodic walls */
    SLV_COUNT_BIRTHS, /* tallies the sources */
    SLV_LIST_FILLERS, /* lists those that stay but lie beyond the new end, the last one first */
    SLV_FILL_GAPS,    /* moves each to a gap; what was there goes to its place, if it is wanted */
    SLV_LIST_SOURCES, /* lists the births before each source */
    SLV_BEAR,         /* gives the newborn their first values */

    SLV_COUNT_DISORDER, /* tallies those that belong well before their predecessors */
    SLV_LIST_KEYS,
    SLV_SORT_KEYS,       /* all at once, and not by chunks. Equal keys keep their order */
    SLV_GATHER_IN_ORDER, /* some words of one column, to where the keys were */
    SLV_PUT_BACK,

    SLV_BOUND /* lowers the members' bounds, on the host alone */
} slv_particle_job_kind;

/* Values of any type are moved as these. */
typedef uint32_t slv_word __attribute__((may_alias));
typedef uint64_t slv_word_pair __attribute__((may_alias));

typedef struct slv_column {
    slv_word *values;
    const slv_word *inherited; /* the parents' values, or NULL for zeros */
    int words;                 /* of one particle */
} slv_column;

typedef struct slv_mapped_patch {
    int level; /* 0 for an empty place */
    int at[3];
    int home; /* SLV_NO_HOME for another rank's */
} slv_mapped_patch;

/* Finds a position's home on a refined grid, by hashing. It has this rank's patches on the finer
 * levels, and those of others that lie over its blocks. */
typedef struct slv_level_map {
    int levels; /* 0 on a grid that is not refined */
    int bits;   /* it has 2^bits places, of which half or more are empty */
    const slv_mapped_patch *patches;
    slv_locator finest;
    signed char coarser[SLV_MAX_LEVELS][3]; /* each level than the finest, as a power of two */
    int patch_cells[SLV_MAX_LEVELS][3];
} slv_level_map;

typedef struct slv_domain {
    slv_locator locator; /* of the whole grid */
    double lower[3];     /* the particles' walls */
    double upper[3];
    bool periodic[3];
    int dimensions;
    slv_box own; /* this rank's cells, on level 0 */
    slv_level_map map;

    /* Corners of a box in which any particle stays. It leaves out a thin rim, or may be empty. */
    double safe_from[3];
    double safe_to[3];
} slv_domain;

/* Cells of one block that give birth. */
typedef struct slv_source_box {
    slv_box cells;
    slv_placing placing;
    int64_t first; /* the cells in the boxes before it */
    int home;
} slv_source_box;

/* What gives birth: cells or parents, each with a count, or else nothing at all. */
typedef struct slv_sources {
    int64_t count;
    const int *births;    /* NULL for neither */
    int64_t first_number; /* with neither */

    /* Of cells. */
    const slv_source_box *boxes;
    int box_count;
    slv_geometry geometry;
} slv_sources;

/* Both lists have room for the particles twice. The spare bytes follow the second. */
typedef struct slv_sorting {
    uint64_t *keys;
    uint32_t *order;
    size_t spare_bytes;
    int key_bits;
    int column;
    int first_word;
} slv_sorting;

typedef struct slv_particle_job {
    slv_particle_job_kind kind;
    slv_range range; /* of particles or of sources */
    int64_t first_chunk;

    slv_chunk_tally *tallies; /* by chunk, in pinned memory, as is the next */
    const int64_t *before;
    int64_t *list;
    int *bounds;

    int64_t staying; /* in the whole range that was judged */
    bool may_escape;
    slv_domain domain;
    slv_sources sources;
    slv_sorting sorting;
    int members;
    int column_count;
    slv_column columns[SLV_MOST_COLUMNS]; /* on a refined grid, the homes are last */
} slv_particle_job;

SLV_FUNCTION int64_t slv_chunks_in(slv_range range)
{
    return (range.end - range.first + SLV_CHUNK - 1) / SLV_CHUNK;
}

SLV_FUNCTION slv_range slv_chunk_of(const slv_particle_job *job, int64_t chunk)
{
    const int64_t first = job->range.first + chunk * SLV_CHUNK;
    const slv_range range = {first, job->range.end - first < SLV_CHUNK ? job->range.end
                                                                       : first + SLV_CHUNK};
    return range;
}

SLV_FUNCTION int *slv_fates_in(const slv_particle_job *job)
{
    return (int *)job->columns[SLV_ALIVE_VAR].values;
}

SLV_FUNCTION double *slv_position_in(const slv_particle_job *job, int64_t particle)
{
    return (double *)job->columns[SLV_POSITION_VAR].values + 3 * particle;
}

SLV_FUNCTION int *slv_homes_in(const slv_particle_job *job)
{
    return (int *)job->columns[job->column_count - 1].values;
}

SLV_FUNCTION int slv_member_in(const slv_particle_job *job, int64_t particle)
{
    return job->members ? (int)job->columns[SLV_MEMBER_VAR].values[particle] : 0;
}

SLV_FUNCTION bool slv_lacks_member(const slv_particle_job *job, int64_t particle)
{
    return job->members && (unsigned)slv_member_in(job, particle) >= (unsigned)job->members;
}

/* The place that has a patch, or else an empty one. */
SLV_FUNCTION uint32_t slv_place_in_map(const slv_level_map *map, int level, const int at[3])
{
    const uint32_t hash = (uint32_t)at[0] * 0x9E3779B1U + (uint32_t)at[1] * 0x7FEB352DU +
                          (uint32_t)at[2] * 0x846CA68BU + (uint32_t)level * 0x2C1B3C6DU;
    for (uint32_t place = hash >> (32 - map->bits);;
         place = (place + 1) & ((UINT32_C(1) << map->bits) - 1)) {
        const slv_mapped_patch *it = &map->patches[place];
        if (it->level == 0 ||
            (it->level == level && it->at[0] == at[0] && it->at[1] == at[1] && it->at[2] == at[2]))
            return place;
    }
}

/* Of a position within the walls of a refined grid. */
SLV_FUNCTION int slv_home_at(const slv_domain *domain, const double *position)
{
    const slv_level_map *map = &domain->map;
    int cell[3];
    for (int axis = 0; axis < 3; axis++)
        cell[axis] = slv_locate(&map->finest, axis, position[axis]);
    for (int level = map->levels - 1; level > 0; level--) {
        int at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = (cell[axis] >> map->coarser[level][axis]) / map->patch_cells[level][axis];
        const slv_mapped_patch *found = &map->patches[slv_place_in_map(map, level, at)];
        if (found->level)
            return found->home;
    }
    bool own = true;
    for (int axis = 0; axis < 3; axis++) {
        const int coarsest = cell[axis] >> map->coarser[0][axis];
        own &= (coarsest >= domain->own.lo[axis]) & (coarsest < domain->own.hi[axis]);
    }
    return own ? 0 : SLV_NO_HOME;
}

/* fmod is exact, and so the same on both devices, but it is slow. */
SLV_FUNCTION double slv_wrap(double coordinate, double lower, double upper)
{
    const double length = upper - lower;
    double inside = coordinate - lower;
    if (fabs(inside) >= 2 * length)
        inside = fmod(inside, length);
    inside += inside < -length ? 2 * length : inside < 0 ? length : inside >= length ? -length : 0;
    return lower + inside < upper ? lower + inside : lower;
}

SLV_FUNCTION slv_fate slv_fate_at(const slv_domain *domain, double *position)
{
    bool finite = true;
    bool inside = true;
    bool own = true;
    for (int axis = 0; axis < 3 && axis < domain->dimensions; axis++) {
        const double lower = domain->lower[axis];
        const double upper = domain->upper[axis];
        double at = position[axis];
        const bool usable = isfinite(at);
        if (usable && domain->periodic[axis] && (at < lower || at >= upper))
            position[axis] = at = slv_wrap(at, lower, upper);
        const int cell = slv_locate(&domain->locator, axis, at);
        finite &= usable;
        inside &= (at >= lower) & (at <= upper);
        own &= (cell >= domain->own.lo[axis]) & (cell < domain->own.hi[axis]);
    }
    return !finite ? SLV_NOWHERE : !inside ? SLV_ESCAPED : own ? SLV_STAYS : SLV_EMIGRATES;
}

/* A quick test, which most particles pass. */
SLV_FUNCTION bool slv_plainly_stays(const slv_particle_job *job, int64_t particle)
{
    const double *position = slv_position_in(job, particle);
    int stays = slv_fates_in(job)[particle] == SLV_STAYS && !slv_lacks_member(job, particle);
    for (int axis = 0; axis < 3; axis++)
        stays &= (position[axis] >= job->domain.safe_from[axis]) &
                 (position[axis] <= job->domain.safe_to[axis]);
    return stays;
}

SLV_FUNCTION slv_fate slv_judge(const slv_particle_job *job, int64_t particle)
{
    int *const noted = &slv_fates_in(job)[particle];
    double *const position = slv_position_in(job, particle);
    slv_fate fate = !*noted                           ? SLV_DIED
                    : slv_lacks_member(job, particle) ? SLV_NOWHERE
                                                      : slv_fate_at(&job->domain, position);
    if (job->domain.map.levels && (fate == SLV_STAYS || fate == SLV_EMIGRATES)) {
        const int home = slv_homes_in(job)[particle] = slv_home_at(&job->domain, position);
        fate = home == SLV_NO_HOME ? SLV_EMIGRATES : SLV_STAYS;
    }
    *noted = (int)fate;
    return fate;
}

/* Returns the box that the cell is in. */
SLV_FUNCTION const slv_source_box *slv_source_cell(const slv_sources *sources, int64_t source,
                                                   int cell[3])
{
    const slv_source_box *box = sources->boxes;
    for (int left = sources->box_count; left > 1; left -= left / 2)
        box += box[left / 2].first <= source ? left / 2 : 0;
    source -= box->first;
    for (int axis = 0; axis < 3; axis++) {
        const int length = box->cells.hi[axis] - box->cells.lo[axis];
        cell[axis] = box->cells.lo[axis] + (int)(source % length);
        source /= length;
    }
    return box;
}

SLV_FUNCTION int slv_births_of(const slv_particle_job *job, int64_t source)
{
    if (!job->sources.boxes)
        return job->sources.births[source];
    int cell[3];
    const slv_placing at = slv_source_cell(&job->sources, source, cell)->placing;
    return job->sources.births[at.origin + cell[0] + cell[1] * at.row + cell[2] * at.plane];
}

SLV_FUNCTION void slv_count_births(const slv_particle_job *job, int64_t source,
                                   slv_chunk_tally *tally)
{
    const int births = slv_births_of(job, source);
    tally->of[SLV_STAYS] += births < 0 ? 0 : births;
    tally->of[SLV_NOWHERE] += births < 0;
}

/* Before a birth, as number `thread` of `threads` that share the work. */
SLV_FUNCTION void slv_clear_column(slv_column column, slv_range range, int thread, int threads)
{
    for (int64_t word = range.first * column.words + thread; word < range.end * column.words;
         word += threads)
        column.values[word] = 0;
}

/* The last whose births start at or before this one. */
SLV_FUNCTION int64_t slv_source_of(const slv_particle_job *job, int64_t birth)
{
    int64_t found = 0;
    for (int64_t left = job->sources.count; left > 1; left -= left / 2)
        found += job->list[found + left / 2] <= birth ? left / 2 : 0;
    return found;
}

SLV_FUNCTION void slv_bear(const slv_particle_job *job, int64_t particle)
{
    const slv_sources *sources = &job->sources;
    const int64_t birth = particle - job->range.first;
    const int64_t source = sources->births ? slv_source_of(job, birth) : 0;
    for (int n = 0; sources->births && n < job->column_count; n++) {
        const slv_column column = job->columns[n];
        for (int word = 0; column.inherited && word < column.words; word++)
            column.values[particle * column.words + word] =
                column.inherited[source * column.words + word];
    }
    slv_fates_in(job)[particle] = SLV_STAYS;
    ((double *)job->columns[SLV_NUMBER_VAR].values)[particle] =
        (double)(sources->births ? birth - job->list[source] : birth + sources->first_number);
    if (!sources->boxes)
        return;
    int cell[3];
    const int home = slv_source_cell(sources, source, cell)->home;
    if (job->domain.map.levels)
        slv_homes_in(job)[particle] = home;
    for (int axis = 0; axis < 3 && axis < job->domain.dimensions; axis++)
        slv_position_in(job, particle)[axis] = slv_position(&sources->geometry, axis, cell[axis]);
}

/* A GPU thread waits for each load that follows a store, so it takes few and wide ones. */
SLV_FUNCTION void slv_move_words(slv_word *to, const slv_word *from, int words)
{
    slv_word_pair *const to_pairs = (slv_word_pair *)to;
    const slv_word_pair *const from_pairs = (const slv_word_pair *)from;
    if (words == 6) {
        const uint64_t vector[] = {from_pairs[0], from_pairs[1], from_pairs[2]};
        for (int n = 0; n < 3; n++)
            to_pairs[n] = vector[n];
    } else if (words == 1) {
        *to = *from;
    } else if (words % 2 == 0) {
        for (int n = 0; n < words / 2; n++)
            to_pairs[n] = from_pairs[n];
    } else {
        for (int n = 0; n < words; n++)
            to[n] = from[n];
    }
}

SLV_FUNCTION void slv_fill_gap(const slv_particle_job *job, int64_t gap, int64_t filler)
{
    const int fate = slv_fates_in(job)[gap];
    const bool wanted = fate != SLV_DIED && !(fate == SLV_ESCAPED && job->may_escape);
    for (int n = 0; n < job->column_count; n++) {
        const int words = job->columns[n].words;
        slv_word *const to = job->columns[n].values + gap * words;
        slv_word *const from = job->columns[n].values + filler * words;
        if (!wanted)
            slv_move_words(to, from, words);
        for (int word = 0; wanted && word < words; word++) {
            const slv_word moved = from[word];
            from[word] = to[word];
            to[word] = moved;
        }
    }
}

SLV_FUNCTION const slv_locator *slv_finest_locator(const slv_domain *domain)
{
    return domain->map.levels ? &domain->map.finest : &domain->locator;
}

SLV_FUNCTION uint64_t slv_key_of(const slv_particle_job *job, int64_t particle)
{
    const slv_locator *locator = slv_finest_locator(&job->domain);
    uint64_t key = (uint64_t)slv_member_in(job, particle);
    for (int axis = 2; axis >= 0; axis--)
        key = key * (uint64_t)(locator->last[axis] + 1) +
              (uint64_t)slv_locate(locator, axis, slv_position_in(job, particle)[axis]);
    return key;
}

/* Particles that drift together change their order of cells, but stay as near to each other. */
SLV_FUNCTION bool slv_is_misplaced(const slv_particle_job *job, int64_t particle)
{
    if (particle == 0 || slv_key_of(job, particle) >= slv_key_of(job, particle - 1))
        return false;
    const double *own = slv_position_in(job, particle);
    bool is_far = slv_member_in(job, particle) != slv_member_in(job, particle - 1);
    for (int axis = 0; axis < 3 && axis < job->domain.dimensions; axis++)
        is_far |= fabs(own[axis] - own[axis - 3]) *
                      slv_finest_locator(&job->domain)->cells_per_length[axis] >
                  1.5;
    return is_far;
}

/* One particle's share of listing the keys, gathering or putting back. */
SLV_FUNCTION void slv_help_sort(const slv_particle_job *job, int64_t particle)
{
    const slv_sorting *it = &job->sorting;
    if (job->kind == SLV_LIST_KEYS) {
        it->keys[particle] = slv_key_of(job, particle);
        it->order[particle] = (uint32_t)particle;
        return;
    }
    const slv_column column = job->columns[it->column];
    const bool gathers = job->kind == SLV_GATHER_IN_ORDER;
    slv_word *const kept = (slv_word *)it->keys + particle * SLV_WORDS_AT_ONCE;
    slv_word *const own =
        column.values + (gathers ? it->order[particle] : particle) * column.words + it->first_word;
    for (int word = 0; word < SLV_WORDS_AT_ONCE && it->first_word + word < column.words; word++)
        (gathers ? kept : own)[word] = (gathers ? own : kept)[word];
}

/* The two parts of a job that does not tally, for one element. */
SLV_FUNCTION int slv_job_weight(const slv_particle_job *job, slv_particle_job_kind kind,
                                int64_t element)
{
    if (kind == SLV_BEAR)
        return 0;
    return kind == SLV_LIST_SOURCES ? slv_births_of(job, element)
                                    : slv_fates_in(job)[element] == SLV_STAYS;
}

SLV_FUNCTION void slv_job_act(const slv_particle_job *job, slv_particle_job_kind kind,
                              int64_t element, int weight, int64_t before)
{
    const int64_t place = element - job->range.first;
    if (kind == SLV_LIST_FILLERS && weight && place >= job->staying)
        job->list[job->staying - before - 1] = element;
    else if (kind == SLV_FILL_GAPS && !weight)
        slv_fill_gap(job, element, job->list[place - before]);
    else if (kind == SLV_LIST_SOURCES)
        job->list[place] = before;
    else if (kind == SLV_BEAR)
        slv_bear(job, element);
}

SLV_BEGIN_C
void slv_particle_job_on_host(const slv_particle_job *job, slv_range chunks);
SLV_END_C

#endif
