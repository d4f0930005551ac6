import os
import sys
import threading
from types import SimpleNamespace

import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue, run_queue
from pelican_lib.records import load_record
from pelican_lib.settings import parse_assignments

# Runs an array's tasks after it has answered, as the real one does.
SBATCH = """\
#!/bin/sh
cp "$1" "$MOCK/script"
[ -z "$MOCK_REFUSAL" ] || { echo "$MOCK_REFUSAL" >&2; exit 1; }
export SUBMITIT_EXECUTOR=slurm SLURM_ARRAY_JOB_ID=7
for task in 0 1; do
  SLURM_JOB_ID=7$task SLURM_ARRAY_TASK_ID=$task sh "$MOCK/script" > /dev/null 2>&1 &
done
echo "Submitted batch job 7"
"""
SRUN = """\
#!/bin/sh
while [ "$1" != "$MOCK_PYTHON" ]; do shift; done
exec "$@"
"""


def jobs(tmp_path, experiment, *changes):
    settings = [catalogue.settings_for(experiment, {"profile": "smoke"} | x) for x in changes]
    return [run_queue.Job(f"run {n}", each, tmp_path / str(n)) for n, each in enumerate(settings)]


def started(monkeypatch, queued, together, **options):
    """Each process's environment. They wait for each other in groups of `together`."""
    seen, running, barrier = [], [], threading.Barrier(together, timeout=20)

    def pretend(command, env, **_):
        running.append(env)
        barrier.wait()
        assert len(running) == together
        gpus = sorted(each.get("CUDA_VISIBLE_DEVICES", "") for each in running)
        seen.append({"threads": env["OMP_NUM_THREADS"], "gpus": gpus})
        barrier.wait()
        running.remove(env)
        return SimpleNamespace(returncode=0)

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(run_queue, "subprocess", SimpleNamespace(run=pretend))
    run_queue.run(queued, **options)
    return seen


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux has it")
@pytest.mark.parametrize(("workers", "together", "threads"), [(None, 2, "1"), (1, 1, "2")])
def test_runs_share_the_cores_that_the_process_has(
    tmp_path, monkeypatch, workers, together, threads
):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {5, 6})
    seen = started(monkeypatch, jobs(tmp_path, "theory", *[{}] * 4), together, workers=workers)
    assert [each["threads"] for each in seen] == [threads] * 4


@pytest.mark.parametrize(
    ("visible", "workers", "gpus"),
    [(None, None, ["0", "1"]), ("3, 5", None, ["3", "5"]), ("3,5", 4, ["3", "3", "5", "5"])],
)
def test_each_run_gets_one_of_the_visible_gpus(tmp_path, monkeypatch, visible, workers, gpus):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    seen = started(monkeypatch, jobs(tmp_path, "calcutec", *[{}] * 8), len(gpus), workers=workers)
    assert [each["gpus"] for each in seen] == [gpus] * 8


def test_the_command_of_every_planned_run_gives_its_settings_back(tmp_path):
    for name, experiment in catalogue.every().items():
        for variant in experiment.study.variants:
            settings = experiment.study.settings_for(variant, seed=1)
            words = run_queue.Job("", settings, tmp_path).command()
            assert words[3:6] == ["run", name, "--profile"]
            values = {"profile": words[6]} | parse_assignments(words[8:-1:2])
            assert catalogue.settings_for(name, values) == settings


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name, text in {"sbatch": SBATCH, "srun": SRUN, "sacct": "#!/bin/sh\n"}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MOCK", str(folder))
    monkeypatch.setenv("MOCK_PYTHON", sys.executable)
    return folder


def test_slurm_gets_one_array_and_a_run_that_fails_there_is_named(tmp_path, cluster):
    queued = jobs(tmp_path, "theory", {"calcutec_tasks": 0}, {"world_file": "missing.json"})
    with pytest.raises(PelicanError, match=r"1 of 2 runs failed.*\nrun 1: .*missing\.json"):
        run_queue.run(queued, workers=1, slurm={"time": "90", "cpus-per-task": "4"})
    assert load_record(queued[0].folder).settings == queued[0].settings.model_dump(mode="json")
    lines = (cluster / "script").read_text().splitlines()
    assert {f"#SBATCH --{x}" for x in ("time=90", "cpus-per-task=4", "array=0-1%1")} <= {*lines}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"partition": "gpu"}, "limit in minutes"), ({"time": "9"}, "invalid partition")],
)
def test_what_slurm_cannot_take_is_one_error(tmp_path, cluster, monkeypatch, options, message):
    monkeypatch.setenv("MOCK_REFUSAL", "invalid partition")
    with pytest.raises(PelicanError, match=message):
        run_queue.run(jobs(tmp_path, "theory", {}, {}), slurm=options)


def test_ctrl_c_cancels_the_array(tmp_path, cluster, monkeypatch):
    def interrupt(job):
        raise KeyboardInterrupt

    (cluster / "srun").write_text("#!/bin/sh\n")  # no task ever ends
    (cluster / "scancel").write_text('#!/bin/sh\necho "$1" >> "$MOCK/cancelled"\n')
    (cluster / "scancel").chmod(0o755)
    monkeypatch.setattr("submitit.SlurmJob.wait", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run_queue.run(jobs(tmp_path, "theory", {}, {}), slurm={"time": "9"})
    assert (cluster / "cancelled").read_text().split() == ["7_0", "7_1"]


def test_slurm_without_submitit_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "submitit", None)
    with pytest.raises(PelicanError, match=r"pelican-lib\[slurm\]"):
        run_queue.run(jobs(tmp_path, "theory", {}), slurm={"time": "9"})
