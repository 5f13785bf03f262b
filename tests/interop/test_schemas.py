"""klog's field lists say what the schemas in Kafka's jar say, in every version that Kafka serves."""

import json
import re
import subprocess

import pytest

from harness import BINARY, ROOT
from schemas import read_schema, versions

APIS = sorted(
    header.stem.title().replace("_", "")
    for header in (ROOT / "lib/protocol/messages").glob("*.h")
    if header.stem not in ("common", "compact_partitions", "describe_tiers", "describe_activity")  # klog's own.
)
ZEROS = {"bool": False, "string": "", "uuid": "A" * 22}


@pytest.fixture(scope="module")
def our_messages():
    program = BINARY.parent / "tests/schema_dump"
    lines = subprocess.run([program], check=True, capture_output=True, text=True).stdout
    return {message["name"]: message for message in map(json.loads, lines.splitlines())}


def served_versions(request):
    valid = versions(request["validVersions"])
    return valid[:-1] if request.get("latestVersionUnstable") else valid


def our_name(name):
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower().replace("error_code", "error")


def their_default(field):
    """As schema_dump prints it: an array by its length, and an error code by name."""
    text = str(field.get("default", ""))
    if "nullableVersions" in field and field["type"] != "records":
        # Where a schema names no default, Java starts with an empty value and klog with null. The wire cannot tell.
        return text if text not in ("", "null") else None
    if field["name"].endswith("ErrorCode"):
        return "NONE" if text in ("", "0") else text
    if not text:
        return ZEROS.get(field["type"], 0)
    if field["type"] == "bool":
        return text.lower() == "true"
    return text if field["type"] == "string" else int(text, 0)


def their_fields(fields, version, structs):
    """The fields of one version, in the form of `our_fields`."""
    found = []
    for field in fields:
        if version not in versions(field["versions"]):
            continue
        assert "flexibleVersions" not in field, "the codec cannot make an exception for one field"
        element = field["type"].removeprefix("[]")
        members = field.get("fields", structs.get(element))
        wire_type = field["type"].replace(element, "struct") if members else field["type"]
        # klog reads null records as empty, and never writes them.
        nullable = version in versions(field.get("nullableVersions", "none")) and wire_type != "records"
        found.append(
            {
                "name": our_name(field["name"]),
                "type": wire_type,
                "nullable": nullable,
                "tag": int(field["tag"]) if version in versions(field.get("taggedVersions", "none")) else None,
                "default": None if wire_type == "struct" else their_default(field),
                "fields": their_fields(members or [], version, structs),
            }
        )
    return found


def our_fields(fields, version):
    return [
        {
            "name": field["name"],
            "type": field["type"],
            "nullable": field["null_since"] is not None and field["null_since"] <= version,
            "tag": field["tag"],
            "default": field.get("default"),
            "fields": our_fields(field.get("fields", []), version),
        }
        for field in fields
        if field["since"] <= version <= field["until"]
    ]


@pytest.mark.parametrize("kind", ["Request", "Response"])
@pytest.mark.parametrize("api", APIS)
def test_a_message_matches_its_schema(api, kind, our_messages, kafka_clients_jar):
    ours = our_messages[api + kind]
    theirs = read_schema(kafka_clients_jar, api + kind)
    served = served_versions(read_schema(kafka_clients_jar, api + "Request"))
    structs = {struct["name"]: struct["fields"] for struct in theirs.get("commonStructs", [])}

    assert ours["key"] == theirs["apiKey"]
    assert range(ours["min_version"], ours["max_version"] + 1) == served
    for version in served:
        assert (version >= ours["flexible_since"]) == (version in versions(theirs["flexibleVersions"])), version
        assert our_fields(ours["fields"], version) == their_fields(theirs["fields"], version, structs), version
