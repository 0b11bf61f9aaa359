"""Feeds to SeaweedFS, kinesalite and Kafka. Read back with other clients, they give the source's table, also after
kills."""
import base64
import contextlib
import json
import os
import random
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

import pytest

import conda_forge
from fed import change, load, parse, records, replay, without_repeats
from network import reserved_port
from node_scripts import node
from preload import build_preload
from simulator import Simulator
from tool import Tool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, and preloads a library")
KEY_ID, SECRET = "anna", "s3cret/key+="


@pytest.fixture
def sim(tmp_path_factory):
    with Simulator(tmp_path_factory.mktemp("sim")) as simulator:
        yield simulator


@pytest.fixture
def tool(sim, tmp_path):
    tool = Tool(tmp_path / "sap.db", sim.env())
    tool.env = {name: value for name, value in tool.env.items() if not name.startswith("AWS_")}
    load(sim, tool, 300)
    return tool


@contextlib.contextmanager
def running(command, log, **options):
    with open(log, "wb") as output, subprocess.Popen(command, stdout=output, stderr=output, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, process, log):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)
    return result


def assert_only_loopback(process):
    """Of each TCP and UDP socket that it has, both ends."""
    held = set()
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            held.add(os.readlink(link))
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6", "udp", "udp6")]
    lines = [line.split() for table in tables if table.exists() for line in table.read_text().splitlines()[1:]]
    ends = [(line[1][:-5], line[2][:-5]) for line in lines if f"socket:[{line[9]}]" in held]
    loopback = {"0100007F", "0" * 16 + "FFFF00000100007F", "0" * 24 + "01000000"}
    assert ends
    assert all(local in loopback and (remote in loopback or not int(remote, 16)) for local, remote in ends), ends


def s3(url, *options):
    """Through the curl program. None if the request fails."""
    done = subprocess.run(["curl", "--silent", "--fail", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:s3",
                           "--user", f"{KEY_ID}:{SECRET}", "--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD",
                           "--max-time", "20", *options, url], capture_output=True)
    return None if done.returncode else done.stdout


@pytest.fixture
def seaweed(tmp_path_factory):
    """The address of an S3 server that has the bucket `lake`."""
    weed = conda_forge.install("seaweedfs") / "bin" / "weed"
    folder = tmp_path_factory.mktemp("weed")
    (folder / "s3.json").write_text(json.dumps({"identities": [{
        "name": KEY_ID, "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}], "actions": ["Admin"]}]}))
    with contextlib.ExitStack() as stack:
        ports = {f"-{server}.port{kind}": stack.enter_context(reserved_port())
                 for server in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")}
        command = [weed, "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", f"-dir={folder}",
                   "-s3", f"-s3.config={folder}/s3.json", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=16",
                   "-volume.max=30", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
                   "-s3.localSocket=s3.sock", *(f"{flag}={port}" for flag, port in ports.items())]
        process = stack.enter_context(running(command, folder / "log", cwd=folder))
        url = f"http://127.0.0.1:{ports['-s3.port']}"
        # A PUT that timed out may have made the bucket, and the next one is then refused.
        wait_for(lambda: s3(f"{url}/lake", "--request", "PUT") is not None or s3(f"{url}/lake"), process,
                 folder / "log")
        wait_for(lambda: s3(f"{url}/lake/ready", "--upload-file", folder / "s3.json") is not None, process,
                 folder / "log")
        assert_only_loopback(process)
        yield url
        assert_only_loopback(process)


@pytest.fixture
def kafka(tmp_path):
    """The address of librdkafka's mock cluster, which lives in a producer that never gets any input."""
    log = tmp_path / "kafka.log"
    with reserved_port() as unused, running(["kcat", "-P", "-b", f"127.0.0.1:{unused}", "-t", "idle", "-X",
                                             "test.mock.num.brokers=1"], log, stdin=subprocess.PIPE) as process:
        address = wait_for(lambda: re.search(r"replaced with (127\.0\.0\.1:\d+)", log.read_text()), process, log)[1]
        assert_only_loopback(process)
        yield address


@pytest.fixture
def kinesalite():
    """The address of a server that has the stream `changes`, with three shards."""
    with subprocess.Popen(**node("kinesis_server.js"), stdout=subprocess.PIPE) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:"), "kinesalite did not start"
            assert_only_loopback(process)
            kinesis(url, "CreateStream", StreamName="changes", ShardCount=3)
            while kinesis(url, "DescribeStream", StreamName="changes")["StreamDescription"]["StreamStatus"] != "ACTIVE":
                time.sleep(0.05)
            yield url
        finally:
            process.kill()


def kinesis(url, action, **request):
    reply = subprocess.run(["curl", "--silent", "--fail", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:kinesis",
                            "--user", f"{KEY_ID}:{SECRET}", "--header", f"X-Amz-Target: Kinesis_20131202.{action}",
                            "--header", "Content-Type: application/x-amz-json-1.1", "--max-time", "60", "--data",
                            json.dumps(request), url], capture_output=True, check=True).stdout
    return json.loads(reply or "{}")


def feed_with_kills(sim, tool, target, *options):
    """Kills runs as they record a batch or its acceptance, and syncs between them. Ends with one that is left alone."""
    preload = build_preload(tool.path.parent)
    choose = random.Random(6)
    exits = []
    for number in range(12):
        change(sim, tool, number)
        exits.append(tool("feed", "t", "--to", target, "--rows-per-file", choose.choice([2, 70, 100]), *options,
                          env={**preload, "KILL_AT_WRITE": str(choose.randrange(20, 45))}, exit=None).returncode)
    assert set(exits) <= {0, -signal.SIGKILL} and exits.count(-signal.SIGKILL) >= 3
    tool("feed", "t", "--to", target, *options)


def assert_give_the_table(sim, arrived):
    """Both in the order of their numbers, and as each key's last to arrive, which a compacted topic would keep."""
    once = without_repeats(arrived)
    assert replay(sorted(once, key=lambda record: (record["_sync"], record["_seq"]))) == sim.rows("T")
    latest = {record["ID"]: record for record in arrived}
    assert sorted((key, record["NAME"], str(record["NET"])) for key, record in latest.items()
                  if record["_op"] != "D") == sim.rows("T")


def test_s3(sim, tool, seaweed):
    target = "s3://lake/säp data"
    tool.env |= {"AWS_ENDPOINT_URL": seaweed, "AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
    assert "SignatureDoesNotMatch" in tool("feed", "t", "--to", target, env={"AWS_SECRET_ACCESS_KEY": "mistyped"},
                                           exit=3).stderr
    options = "--compress", "gz", "--names", "{table}/day={date}/{sync}-{part}"
    feed_with_kills(sim, tool, target, *options)
    names = [key.text for key in ElementTree.fromstring(s3(f"{seaweed}/lake")).iterfind(".//{*}Key")]
    batches = {name: s3(f"{seaweed}/lake/{quote(name)}") for name in sorted(names) if name.startswith("säp data/t/")}
    assert replay(records(batches)) == sim.rows("T")

    other = tool.another("other.db")
    other.env |= sim.env("COLLEAGUE")
    other.load("ZT_SRV")
    assert "another mirror" in other("feed", "t", "--to", target, *options, exit=5).stderr


def test_kinesis(sim, tool, kinesalite):
    tool.env |= {"AWS_ENDPOINT_URL": kinesalite, "AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
    assert "3 shards" in tool.run("doctor", "--feed", "kinesis://changes").stdout
    assert "ResourceNotFoundException" in tool("feed", "t", "--to", "kinesis://other", exit=1).stderr
    feed_with_kills(sim, tool, "kinesis://changes")
    messages = []
    for shard in kinesis(kinesalite, "ListShards", StreamName="changes")["Shards"]:
        start = kinesis(kinesalite, "GetShardIterator", StreamName="changes", ShardId=shard["ShardId"],
                        ShardIteratorType="TRIM_HORIZON")
        found = kinesis(kinesalite, "GetRecords", **start)["Records"]
        assert found
        messages += [(entry["PartitionKey"], *parse("", base64.b64decode(entry["Data"]))) for entry in found]
    assert all(key == f't/["{record["ID"]}"]' for key, record in messages)
    assert_give_the_table(sim, [record for _, record in messages])


def test_kafka(sim, tool, kafka):
    target = f"exec:kcat -P -b {kafka} -t \"$ODP_FEED_TABLE.$ODP_FEED_KIND\" -K '\\t' -X enable.idempotence=true "
    target += "&& ${THEN:-true} $PPID"
    tool("feed", "t", "--to", target, "--keyed", "--rows-per-file", 50, env={"THEN": "kill -9"}, exit=-signal.SIGKILL)
    feed_with_kills(sim, tool, target, "--keyed")
    read = subprocess.run(["kcat", "-C", "-b", kafka, "-t", "t.data", "-e", "-q", "-f", r"%k\t%s\n"], check=True,
                          capture_output=True, timeout=120).stdout
    pairs = (line.split(b"\t") for line in read.splitlines())
    messages = [(json.loads(key), *parse("", value)) for key, value in pairs]
    assert all(key == [record["ID"]] for key, record in messages)
    assert len(messages) >= len(without_repeats(record for _, record in messages)) + 50
    assert_give_the_table(sim, [record for _, record in messages])


def table_in_duckdb(tool, key):
    query = f"""SELECT ID, NAME, NET::VARCHAR AS NET FROM read_parquet('lake/t/*.parquet', union_by_name = true)
                QUALIFY row_number() OVER (PARTITION BY {key} ORDER BY _sync DESC, _seq DESC) = 1 AND _op <> 'D'"""
    found = subprocess.run([conda_forge.install("duckdb-cli") / "bin" / "duckdb", "-json", "-c", query], check=True,
                           cwd=tool.path.parent, capture_output=True).stdout
    return sorted(tuple(row.values()) for row in json.loads(found))


def test_duckdb_finds_the_table_in_a_parquet_feed_also_under_a_new_key(sim, tool):
    feed_with_kills(sim, tool, "lake", "--format", "parquet")
    assert table_in_duckdb(tool, "ID") == sim.rows("T")
    tool("set", "t", "--key", "ID,NET", "--reload")
    tool("feed", "t", "--to", "lake", "--format", "parquet")
    assert table_in_duckdb(tool, "ID, NET") == sim.rows("T")
