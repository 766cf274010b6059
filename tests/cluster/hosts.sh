#!/usr/bin/env bash
# Runs the apps across hosts made of network namespaces, which MPI takes for nodes. It needs root.
# shellcheck source=tests/cluster/common.sh
. "$(dirname "$0")/common.sh"

prefix=selvedge$$-

clean_up() {
    for host in hub 1 2 3 4; do
        ip netns delete "$prefix$host" 2>/dev/null || true
    done
    rm -rf "$scratch"
}
trap clean_up EXIT

ip netns add "${prefix}hub"
ip -n "${prefix}hub" link add switch up type bridge
for host in 1 2 3 4; do
    ip netns add "$prefix$host"
    ip -n "${prefix}hub" link add "port$host" up master switch type veth peer name eth0 netns "$prefix$host"
    ip -n "$prefix$host" address add "10.0.0.$host/24" dev eth0
    ip -n "$prefix$host" link set eth0 up
    ip -n "$prefix$host" link set lo up
done

# In place of ssh: enter ADDRESS COMMAND...
cat >enter <<END
#!/bin/sh
host=\${1##*.}
shift
exec ip netns exec $prefix\$host unshare --uts sh -c "hostname node\$host; \$*"
END
chmod +x enter

# across "RANKS ON EACH HOST" COMMAND...
across() {
    local hosts="" host=0 count
    for count in $1; do
        hosts+=${hosts:+,}10.0.0.$((++host)):$count
    done
    ./enter 1 timeout 60 mpirun --mca plm_rsh_agent "$scratch/enter" --host "$hosts" \
        --bind-to none "${@:2}"
}

# check "RANKS ON EACH HOST" EXPECTED APP FLAG...
check() {
    local found
    found=$(across "$1" "$bin/$3" "${@:4}" --threads 1 | checksums)
    [ "$found" = "$2" ] || fail "${*:3} on hosts of $1 ranks gave $found, not $2"
    echo "ok: ${*:3} on hosts of $1 ranks"
}

[ "$(across "1 1 1 1" hostname | sort -u | wc -l)" = 4 ] || fail "the hosts are not apart"

# Each iteration of CG feeds two sums into the field.
solve=(poisson --solver cg --cells 12 --patch 3 --steps 1 --reproducible)
expected=$(alone "${solve[@]}")
for hosts in "2 2" "2 1 2" "1 2 1 1"; do
    for shape in auto machine nodes flat doubling mpi; do
        check "$hosts" "$expected" "${solve[@]}" --no-output --tree-shape $shape --tree-radix 2
    done
done

for app in "poisson --cells 16 --patch 4 --reproducible" "euler --problem blast --cells 12 --patch 4 --steps 3" \
    "burgers --cells 16 --levels 2 --steps 3" "montecarlo --cells 8 --patch 4 --steps 3 --reproducible"; do
    read -ra words <<<"$app"
    check "2 1 1" "$(alone "${words[@]}")" "${words[@]}" --no-output
done

flow=(burgers --cells 16 --patch 4 --io-hints cb_buffer_size=5000)
check "2 2" "$(alone "${flow[@]}" --steps 2)" "${flow[@]}" --steps 2 --output run \
    --checkpoint-every 2 --compress 1
check "1 1 1" "$(alone "${flow[@]}" --steps 4)" "${flow[@]}" --steps 4 --restart run
