import csv
import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from tests.service.example_files import NEW_WINE, NEW_WINE_CULTIVARS, WINE, slow_to_tune, write_csv
from tests.service.harness import MERCER, eventually, free_port

TRAIN_WINE = ["train", WINE, "--target", "cultivar"]


@pytest.fixture
def env(server):
    return server.env | {"MERCER_URL": server.url}


@pytest.fixture
def mercer(env):
    def run(*arguments, **settings):
        return subprocess.run(
            [MERCER, *arguments], env=env | settings, capture_output=True, text=True, check=False
        )

    return run


def error_line(result):
    assert result.returncode != 0
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    assert line.startswith("error: ")
    return line


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", MERCER, "train", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "--target" in result.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "mercer", "fastapi", "httpx"}


def test_a_model_is_trained_listed_and_used(mercer):
    trained = mercer(*TRAIN_WINE, "--name", "cli-wine", "--cv", "5")
    assert (trained.returncode, trained.stderr) == (0, "")
    assert "cli-wine@1" in trained.stdout
    assert "held out" in trained.stdout
    assert "cli-wine@1" in mercer("models").stdout
    assert len(json.loads(mercer("models", "cli-wine", "--json").stdout)) == 1

    predicted = mercer("predict", "cli-wine", NEW_WINE, "--keep", "proline")
    rows = list(csv.DictReader(predicted.stdout.splitlines()))
    assert [row["prediction"] for row in rows] == NEW_WINE_CULTIVARS
    assert rows[0]["proline"] == "922.5"


def test_any_field_of_train_is_an_option(mercer):
    options = ["--kernel", '{"type": "poly", "degree": 2}', "--probability", "--C=10"]
    options += ["--class-weight", "balanced", "--ignore", "ash", "--ignore", "hue", "--json"]
    card = json.loads(mercer(*TRAIN_WINE, *options).stdout)
    assert (card["kernel"]["degree"], card["parameters"]["C"]) == (2, 10)
    assert (card["probability"], card["n_features"]) == (True, 11)


def test_options_may_come_before_the_file(mercer):
    options = ["--kernel", '{"type": "linear"' + " " * 300 + "}", "--probability"]
    card = json.loads(mercer("train", *options, WINE, "--target", "cultivar", "--json").stdout)
    assert (card["kernel"]["type"], card["probability"]) == ("linear", True)


def test_rows_can_come_from_a_pipe(mercer, env):
    mercer(*TRAIN_WINE, "--name", "cli-piped")
    command = [MERCER, "predict", "cli-piped", "/dev/stdin", "--format", "csv"]
    lines = subprocess.check_output(command, env=env, input=NEW_WINE.read_text(), text=True)
    assert lines.split() == ["prediction", *NEW_WINE_CULTIVARS]


def test_the_version_is_the_servers(mercer, server):
    served = server.client.get("/openapi.json").json()["info"]["version"]
    assert mercer("version").stdout == f"{served}\n"


def test_labels_can_come_from_a_second_file(mercer, tmp_path):
    labels = write_csv(tmp_path / "y.csv", ["kind"], [[name] for name in NEW_WINE_CULTIVARS])
    card = json.loads(mercer("train", NEW_WINE, "--y", f"@{labels}", "--json").stdout)
    assert card["classes"] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", WINE, "--target", "grape"], "grape"),
        ([*TRAIN_WINE, "--colour", "red"], "colour"),
        ([*TRAIN_WINE, "stray"], "stray"),
        (["train", "absent.csv"], "absent.csv"),
        (["predict", "cli-absent", NEW_WINE], "cli-absent"),
        (["predict"], "MODEL"),
        (["models", "--url", "http://127.0.0.1:port"], "--url"),
    ],
)
def test_an_error_is_one_line_that_names_its_cause(mercer, arguments, cause):
    assert cause in error_line(mercer(*arguments))


def test_a_missing_server_or_a_bad_setting_is_one_line(mercer):
    assert "mercer serve" in error_line(mercer("models", "--url", f"127.0.0.1:{free_port()}"))
    assert "MERCER_JOB_WORKERS" in error_line(mercer("serve", MERCER_JOB_WORKERS="many"))


def test_users_text_stays_text_and_warnings_stay_off_standard_output(mercer, tmp_path):
    classes = ["[/bold]:smile:", "\x1b[2Jplain"]
    rows = [[["red", "blue"][n % 2], classes[n % 2]] for n in range(20)]
    file = write_csv(tmp_path / "odd.csv", ["colour", "kind"], rows)
    shown = mercer("train", file, "--target", "kind", "--name", "cli-odd").stdout
    assert r"\x1b[2Jplain, [/bold]:smile:" in shown

    unseen = mercer("predict", "cli-odd", write_csv(file, ["colour"], [["[green]"]]))
    assert len(unseen.stdout.splitlines()) == 2
    assert unseen.stderr.startswith("warning: ")
    assert "[green]" in unseen.stderr


def test_a_terminal_shows_progress_and_ctrl_c_cancels_the_job(server, env, tmp_path):
    command = [MERCER, "train", slow_to_tune(tmp_path), "--target", "label", "--tune"]
    screen, terminal = pty.openpty()
    with subprocess.Popen(command, env=env | {"TERM": "xterm"}, stderr=terminal) as process:
        os.close(terminal)
        eventually(lambda: b"Training" in os.read(screen, 4096))
        process.send_signal(signal.SIGINT)
    os.close(screen)
    assert process.returncode == 130
    eventually(lambda: server.client.get("/jobs").json()["jobs"][0]["state"] == "cancelled")


def test_the_key_that_is_printed_opens_a_server_that_needs_it(mercer, start_server, tmp_path):
    folder = {"MERCER_DATA_DIR": str(tmp_path)}
    key = mercer("key", **folder).stdout.strip()
    url = start_server(env={"MERCER_API_KEY": key}).url
    assert "MERCER_API_KEY" in error_line(mercer("models", "--url", url))
    assert mercer("models", "--url", url, MERCER_API_KEY=key).returncode == 0
    assert mercer("models", "--url", url, **folder).returncode == 0
