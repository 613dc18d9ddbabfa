"""Downloads from an imitation of UCI on the loopback address."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from vsel_scratch import DataWarning
from vsel_scratch.datasets import uci
from vsel_scratch.datasets.catalog import Entry
from vsel_scratch.datasets.sources import gather_tables

pytestmark = pytest.mark.filterwarnings("ignore:.*where the catalog says")
ROWS = [f"{i},{i % 7},{i % 3},{['None', 'Mild'][i % 2]},{'ab'[i % 2]},{i % 2}" for i in range(40)]
ROLES = [("ID", "Integer"), ("Feature", "Continuous"), ("Feature", "Categorical"), ("Feature", "Integer")]


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        server, is_table = self.server, self.path.endswith(".csv")
        server.requests.append(self.path)
        fault = server.faults.pop(0) if server.faults and is_table == server.fault_in_table else None
        if fault in ("502", "404"):
            return self.send_error(int(fault))
        if fault == "stall":
            return server.done.wait(5)
        names = ["id", "size", "code", "pain", server.target, "second"]
        kinds = [*ROLES, ("Target", "Binary"), ("Target", "Binary")]
        metadata = {
            "name": "A table",
            "data_url": None if fault == "not importable" else f"{server.url}/data.csv",
            "variables": [{"name": n, "role": r, "type": t} for n, (r, t) in zip(names, kinds, strict=True)],
            "additional_info": None,
            "intro_paper": None,
        }
        text = (
            "\n".join([",".join(names), *ROWS]) if is_table else json.dumps({"status": 200, "data": metadata})
        )
        body = b"<html>" if fault == "not JSON" else text.encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    server.url, server.done = f"http://127.0.0.1:{server.server_port}", threading.Event()
    server.requests, server.faults, server.fault_in_table, server.target = [], [], False, "Class"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(uci, "API", f"{server.url}/api")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(uci, "PAUSES", (0, 0))
    yield server
    server.done.set()
    server.shutdown()
    server.server_close()


def test_a_good_reply_is_cached_and_a_size_mismatch_is_named(site):
    with pytest.warns(DataWarning, match="raisin has 40 complete rows, where the catalog says 900"):
        table = gather_tables(["raisin"])[0]["raisin"]
    assert site.requests == ["/api?id=850", "/data.csv"]
    # The catalog calls nothing categorical, which overrides UCI; the ID and second target are no features.
    assert (table.numeric_names, table.categorical_names) == (("size", "code"), ("pain",))
    assert set(table.categorical[:, 0]) == {"None", "Mild"}
    site.requests.clear()
    assert gather_tables(["raisin"], offline=True)[0]["raisin"].checksum() == table.checksum()
    assert not site.requests


def test_uci_roles_stand_in_for_names_that_its_table_lacks(site):
    site.target = "outcome"
    with pytest.warns(DataWarning) as caught:
        table = gather_tables(["thyroid_recurrence"])[0]["thyroid_recurrence"]
    assert "no column 'Recurred'; using UCI's own target: ['outcome']" in str(caught[0].message)
    assert (table.classes, table.categorical_names) == (("a", "b"), ("code", "pain"))


@pytest.mark.parametrize("in_table", [False, True])
@pytest.mark.parametrize(
    ("fault", "cause"), [("502", "502"), ("stall", "timed out"), ("cut", "IncompleteRead")]
)
def test_a_lasting_fault_is_retried_then_named_and_caches_nothing(site, fault, cause, in_table, monkeypatch):
    monkeypatch.setattr(uci, "TIMEOUT", 0.1 if fault == "stall" else 30)
    site.faults, site.fault_in_table = [fault] * 3, in_table
    tables, missing = gather_tables(["haberman", "raisin"])
    assert list(tables) == ["haberman"]
    assert "3 times" in missing["raisin"] and cause in missing["raisin"]
    assert not list(uci.cache_folder().glob("*"))


@pytest.mark.parametrize("fault", ["502", "cut", "not JSON"])
def test_a_passing_fault_is_overcome(site, fault):
    site.faults = [fault] * 2
    assert len(gather_tables(["raisin"])[0]["raisin"]) == 40


def test_a_site_that_is_down_is_not_asked_for_every_table(site):
    site.faults = ["502"] * 9
    assert list(gather_tables(["haberman", "raisin", "isolet", "spambase"])[1]) == [
        "raisin",
        "isolet",
        "spambase",
    ]
    assert len(site.requests) == 3


@pytest.mark.parametrize(("fault", "cause"), [("not importable", "does not offer"), ("404", "no table with")])
def test_a_table_that_uci_lacks_does_not_stop_the_next(site, fault, cause):
    site.faults = [fault]
    tables, missing = gather_tables(["isolet", "raisin"])
    assert list(tables) == ["raisin"]
    assert f"{cause} id 54" in missing["isolet"]


def test_certificates_are_checked_even_if_the_system_has_none(site, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none"))
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    contexts, urlopen = [], uci.urlopen
    monkeypatch.setattr(
        uci, "urlopen", lambda url, **options: contexts.append(options["context"]) or urlopen(url)
    )
    gather_tables(["raisin"])
    assert [(c.verify_mode, len(c.get_ca_certs()) > 0) for c in contexts] == [(ssl.CERT_REQUIRED, True)] * 2


@pytest.mark.filterwarnings("error")
def test_ucis_own_spellings_are_read_without_comment(monkeypatch):
    names = ["size", "jaundice", "family_pdd", "Trouble_Sleeping", "class"]
    variables = [{"name": name, "role": "Feature", "type": "Integer"} for name in names]
    replies = [
        json.dumps({"status": 200, "data": {"data_url": "table", "variables": variables}}),
        f"{','.join(names)}\n1,0,1,2,a\nNaNN,0,1,2,a\n3,1,0,3,b\n",
    ]
    monkeypatch.setattr(uci, "_get", lambda url: replies.pop(0).encode())
    uci.download(entry := Entry("t", "Class/ASD", (), ("jundice", "austim", "Trouble Sleeping"), 1, 2))
    table = uci.load_cached(entry)
    assert (table.numeric.tolist(), table.categorical_names) == ([[1], [3]], tuple(names[1:4]))


@pytest.mark.parametrize(("wanted", "features"), [((), ("size",)), (("note",), ("size", "note"))])
def test_a_column_with_the_role_other_is_left_out_unless_the_catalog_wants_it(monkeypatch, wanted, features):
    roles = {"size": "Feature", "note": "Other", "class": "Target"}
    variables = [{"name": name, "role": role, "type": "Integer"} for name, role in roles.items()]
    replies = [
        json.dumps({"status": 200, "data": {"data_url": "table", "variables": variables}}),
        "size,note,class\n1,0,a\n3,1,b\n",
    ]
    monkeypatch.setattr(uci, "_get", lambda url: replies.pop(0).encode())
    uci.download(entry := Entry("t", "class", (), wanted, 1))
    table = uci.load_cached(entry)
    assert table.numeric_names + table.categorical_names == features
