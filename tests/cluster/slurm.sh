#!/usr/bin/env bash
# Runs the job scripts of docs/guides/cluster.md under a Slurm of one host, in a network namespace
# of its own. It needs root, two cores, and Debian's slurmctld, slurmd and slurm-client.
[ -n "${HAS_OWN_NETWORK:-}" ] || HAS_OWN_NETWORK=1 exec unshare --net --uts "$0" "$@"
# shellcheck source=tests/cluster/common.sh
. "$(dirname "$0")/common.sh"

hostname localhost
ip link set lo up
# Open MPI wants an interface beside loopback. This one leads nowhere.
ip link add eth0 up type veth peer name eth1
ip link set eth1 up
ip address add 10.0.0.1/24 dev eth0
export SLURM_CONF=$scratch/slurm.conf PATH=$scratch/bin:$PATH
mkdir bin state spool
ln -s "$bin/burgers" bin/selvedge-burgers
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost
AuthType=auth/none
CredType=cred/none
MpiDefault=pmix
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
$(slurmd -C | head -1)
PartitionName=all Nodes=ALL Default=YES
END
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &

clean_up() {
    [ $? = 0 ] || tail ./*.log ./*.out || true
    timeout 5 scancel --me || true
    jobs -p | xargs kill || true
    wait
    rm -rf "$scratch"
}
trap clean_up EXIT

# await WHAT COMMAND...
await() {
    local deadline=$((SECONDS + 90))
    until "${@:2}" >/dev/null 2>&1; do
        [ $SECONDS -lt $deadline ] || fail "$1 never happened"
        sleep 0.2
    done
}

is_in_state() {
    scontrol show job "$1" | grep -E "JobState=($2)"
}

awk '/^#!\/bin\/bash/ { file = "job" ++count ".sh" } /^```/ { file = "" } file { print >file }' \
    "$source_folder/docs/guides/cluster.md"
sed -Ei 's/--nodes=4 --ntasks-per-node=4 --cpus-per-task=[0-9]+/--nodes=1 --ntasks-per-node=2 --cpus-per-task=1/
    s/ --gpus-per-node=4| --device gpu//
    s/--time=12:00:00 --signal=USR1@300/--time=1:00 --signal=USR1@59/
    s/--cells 1024/--cells 16 --patch 8/' job?.sh

export SLV_OVERWRITE=1
expected=$(alone burgers --cells 16 --patch 8)
for script in job1.sh job2.sh; do
    job=$(sbatch --parsable $script)
    await "the end of $script" is_in_state "$job" 'COMPLETED|FAILED'
    grep -q '^2 ranks' "slurm-$job.out" || fail "$script did not run as one job of 2 ranks"
    [ "$(checksums <"slurm-$job.out")" = "$expected" ] || fail "$script gave other bits"
    echo "ok: $script"
done
unset SLV_OVERWRITE

# The run has no end, until the job's second start finds this file.
# shellcheck disable=SC2016
sed -i 's/--checkpoint-every 10000/--checkpoint-every 1000000000 --steps "$(cat steps)"/' job3.sh
echo 1000000000 >steps
job=$(sbatch --parsable job3.sh)
await "the first step" test -s run/history.csv
# With KILL, Slurm would send TERM first, on which the app saves a checkpoint.
scancel --signal=ALRM "$job"
await "the end of the killed job" is_in_state "$job" FAILED
! compgen -G 'run/checkpoints/step_*.h5' || fail "the killed job left a checkpoint"

job=$(sbatch --parsable job3.sh)
await "the requeue" eval "scontrol show job $job | grep Restarts=1"
await "the wait in the queue" is_in_state "$job" PENDING
stopped=$(grep -oP 'stopped early \(signal\) after step \K[0-9]+' "slurm-$job.out")
echo $((stopped + 5)) >steps
sleep 2 # Slurm refuses a start within the second in which it revoked the last
scontrol update JobId="$job" StartTime=now
await "the end of the requeued job" is_in_state "$job" 'COMPLETED|FAILED'
is_in_state "$job" COMPLETED >/dev/null || fail "the requeued job failed"
[ "$(tail -1 run/history.csv | cut -d, -f1)" = $((stopped + 5)) ] || fail "it did not go on"
[ "$(wc -l <run/history.csv)" = $((stopped + 6)) ] || fail "the history has gaps or repeats"
echo "ok: job3.sh, which went on from step $stopped"
