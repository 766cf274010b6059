/* The shared-memory protocol of runtime/comm/allreduce.c, for spin.
 *
 * Each statement is one load, store or atomic addition. The model's memory is sequentially
 * consistent; the code's release and acquire on the stamps and counters order the same accesses.
 *
 * Four members climb this tree, so that it has nested counters and an uneven top:
 *
 *            top          On one node, every member reads the top's two slots. Otherwise a relay
 *           /   \         does, and writes the top's own slot, which releases the members.
 *       outer    3
 *       /   \             Spin checks that nobody leaves before all have arrived, that every result
 *    inner   2            holds each member's term of that round, and that nobody waits for ever.
 *    /   \
 *   0     1
 */
#ifndef PARITIES
#define PARITIES 2 /* with 1, a fast member overwrites what a slow one has yet to read */
#endif
#define MEMBERS 4
#define ROUNDS 3 /* the third uses the slots of the first again */
#define INNER 4
#define OUTER 5
#define TOP 6

#define AT(junction) ((junction) * PARITIES + round % PARITIES)

/* A value is a round, and a bit for each member whose term is in it. */
#define VALUE(members) (16 * round + (members))

byte parts[7 * PARITIES];
byte stamps[7 * PARITIES];
byte arrivals[7];
byte started[MEMBERS];
bool relayed;

inline merge(left, right) {
    value = parts[AT(left)];
    d_step {
        assert(value / 16 == round && parts[AT(right)] / 16 == round);
        value = value + parts[AT(right)] % 16
    }
}

inline stop_at(junction, left, right) {
    d_step {
        arrivals[junction]++;
        last = arrivals[junction] >= 2 * round
    }
    if
    :: last ->
        merge(left, right);
        parts[AT(junction)] = value
    :: else -> goto leave
    fi
}

inline pass_top() {
    stamps[AT(OUTER)] == round;
    stamps[AT(3)] == round;
    merge(OUTER, 3)
}

proctype member(byte me) {
    byte round, value;
    bool last;
    for (round : 1 .. ROUNDS) {
        d_step {
            started[me] = round;
            parts[AT(me)] = VALUE(1 << me)
        }
        if
        :: me < 2 -> stop_at(INNER, 0, 1)
        :: else
        fi;
        if
        :: me < 3 ->
            stop_at(OUTER, INNER, 2);
            stamps[AT(OUTER)] = round
        :: else -> stamps[AT(3)] = round
        fi;
leave:
        if
        :: relayed ->
            stamps[AT(TOP)] == round;
            value = parts[AT(TOP)]
        :: else -> pass_top()
        fi;
        d_step {
            assert(value == VALUE(15));
            assert(started[0] >= round && started[1] >= round);
            assert(started[2] >= round && started[3] >= round);
            value = 0;
            last = false
        }
    }
}

proctype relay() {
    byte round, value;
    for (round : 1 .. ROUNDS) {
        pass_top();
        parts[AT(TOP)] = value;
        stamps[AT(TOP)] = round
    }
}

init {
    atomic {
        if
        :: relayed = true; run relay()
        :: skip
        fi;
        run member(0);
        run member(1);
        run member(2);
        run member(3)
    }
}
