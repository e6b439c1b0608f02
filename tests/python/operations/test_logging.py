"""Everything that the server writes to standard error has the log's format."""

import json

import tensorweir as tw
from tensorweir import ops


def test_what_a_graph_prints_is_json_in_a_json_log(serve):
    server = serve("--log_format=json", "--log_level=error")
    with tw.Session(server.target) as session:
        session.run(ops.print_v2('"}\nforged'))
        session.run(ops.print(1.0, [2.5], message="it is "))
    first, second = (json.loads(line)["message"] for line in server.log.read_text().splitlines())
    assert first.endswith(r"prints: \"}\nforged") and "prints: it is " in second


def test_the_reason_for_not_starting_is_json_in_a_json_log(refusal):
    lines = refusal("--log_format=json", "--log_level=off", "--evaluators=abacus").splitlines()
    assert "abacus" in json.loads(lines[-1])["message"]
